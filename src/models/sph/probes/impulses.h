/* The mean force of collisions with solids, from one reading of the probes to the next. */
#pragma once

#include "solids/walls.h"

/* Starts as {0}, and does nothing until it watches a solid. Each array has NB_LOAD_SUMS for each solid. */
typedef struct {
    NbWalls *walls;
    int64_t *totals;  /* as they are on the device */
    int64_t *counted; /* what those were at the last reading */
    double *means;    /* for each second up to that reading, in the units of the sums */
    double time;
} NbImpulses;

NbStatus nb_impulses_watch(NbImpulses *impulses, NbWalls *walls, size_t solid, NbArena *arena,
                           NbError *error);
NbStatus nb_impulses_read(NbImpulses *impulses, double time, bool peeks, NbError *error);

/* On all ranks together. */
void nb_impulses_state(NbImpulses *impulses, NbState *state);
