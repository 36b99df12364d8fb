/* Checks the elastic solids' keys, cuts them into cells, and gives them their wall particles. */
#pragma once

#include "solids/solid.h"

extern const NbTable nb_elastic_table;

/* For a solid with `elastic`. A message starts with the key at fault. */
NbStatus nb_elastic_plan(NbScene *scene, NbSolid *solid, const char *label, NbError *error);

/* Once all solids are planned: refuses overlaps, and notes what each touches at the start. */
NbStatus nb_elastics_meet_others(NbScene *scene, NbError *error);

/* Adds this rank's share. */
NbStatus nb_elastic_add_wall_particles(NbScene *scene, const NbSolid *solid, NbError *error);
