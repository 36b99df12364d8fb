/* The springs between particles, on the device. */
#pragma once

#include "models/bonds/tying.h"

typedef struct {
    const NbScene *scene;
    NbBuffer *kinds, *places, *starts, *partners, *lengths, *broken;
    NbBuffer *pulls;             /* the acceleration of each particle, by id */
    int64_t (*shared_places)[4]; /* on ranks: a copy of the places */
} NbBonds;

/* A module's functions, whose part is an NbBonds. */
NbStatus nb_bonds_start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error);
void nb_bonds_state(void *part, NbState *state);
NbStatus nb_bonds_describe(const void *part, double time, NbSnapshotContext *context, NbArena *arena,
                           NbError *error);

/* A stage: finds the pulls, and breaks what is stretched too far. */
NbStatus nb_bonds_pull(NbStepper *stepper, const NbStageTime *time, NbError *error);
