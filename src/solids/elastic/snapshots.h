/* The elastic solids in a snapshot, and in a run that starts from one. */
#pragma once

#include "solids/elastic/stepping.h"

NbStatus nb_elastics_describe(NbElastics *all, NbSnapshotContext *context, NbArena *arena, NbError *error);

/* Gives each the state that a snapshot has for a solid that is drawn so. */
NbStatus nb_elastics_carry_on(NbScene *scene, NbError *error);
