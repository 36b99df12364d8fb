/* What the calls that read and change a run between its steps share. */
#pragma once

#include "run/simulation/run.h"

/* ---- live.c ---- */

/* Before a step, and after any other change. */
void nb_live_forget(NbLive *live);
void nb_live_destroy(NbLive *live);

/* Refuses a run that has no state, or has only a share of it. `what` starts the message. */
NbStatus nb_live_require(const NbSimulation *run, const char *what, NbError *error);

/* Makes the live frame and table current; with `derives`, the fields that are on demand too. */
NbStatus nb_live_read_table(NbSimulation *run, bool derives, NbError *error);

/* One that is shown, or NULL. */
const NbField *nb_live_find_field(const NbSimulation *run, const char *name);

/* In the live table. `count` is of the values that the caller has. */
NbStatus nb_live_find_array(NbSimulation *run, const char *name, size_t count, const NbArray **found,
                            NbError *error);

/* ---- agents.c ---- */

/* Where agents keep a speed that differs between the two scenes, gives their velocities the new one. */
NbStatus nb_live_follow_speeds(NbSimulation *run, const NbScene *before, const NbScene *after,
                               NbError *error);

/* ---- assigning.c. Each is about one particle, whose name should go before the message. ---- */

NbStatus nb_live_check_finite(const char *name, const double *values, size_t count, NbError *error);
NbStatus nb_live_check_position(const NbSimulation *run, const double point[3], NbError *error);
NbStatus nb_live_check_heading(const NbScene *scene, const double velocity[3], NbError *error);
NbStatus nb_live_check_species(const NbScene *scene, double species, NbError *error);
NbStatus nb_live_set_field(NbFrame *frame, size_t index, const NbField *field, const double *values,
                           NbError *error);
