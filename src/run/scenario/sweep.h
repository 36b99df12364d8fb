/* A scenario with a list of values for some of its keys. Its members are numbered with the last path changing
 * fastest. Paths that vary together count as one, in the place of their first. */
#pragma once

#include "base/checksum.h"
#include "run/scenario/scenario.h"

struct NbSweep {
    NbJson *base; /* without the sweep, and with absolute paths */
    const char *path;
    NbList axes;          /* of NbJsonAxis */
    const char *together; /* as JSON, which is null if no paths vary together */
    size_t members;
    uint64_t most_particles;
    const char *device;        /* that terrains are made on; may be NULL */
    const NbNamedFile *inputs; /* of all members */
    NbArena arena;
};

/* Takes `json`, which has a sweep. Checks each value by its key's table, and gives the first member that can
 * be loaded, which then owns the sweep. */
NbStatus nb_sweep_load(NbJson *json, const NbScenarioSource *source, const char *path, NbScenario **first,
                       NbError *error);
void nb_sweep_destroy(NbSweep *sweep);

NbStatus nb_sweep_load_member(const NbSweep *sweep, size_t member, NbScenario **scenario, NbError *error);

/* The value that a member has on an axis, as the user wrote it. */
const char *nb_sweep_label(const NbSweep *sweep, size_t member, size_t axis);

/* A scenario that repeats the sweep from anywhere. */
NbStatus nb_sweep_print(const NbSweep *sweep, NbText *text, NbError *error);

/* Notes what differs from an earlier print, but for what cannot change a result. */
void nb_sweep_compare(const char *earlier, const char *printed, NbProblems *changes);

/* Of the contents of all input files. */
uint64_t nb_sweep_inputs_checksum(const NbSweep *sweep);
