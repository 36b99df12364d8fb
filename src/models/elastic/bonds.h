/* The springs between particles, on the device. */
#pragma once

#include "engine/fields/store.h"
#include "scene/scene.h"

typedef struct {
    const NbScene *scene; /* NULL if it has no bonds */
    NbBuffer *kinds, *places, *starts, *partners, *lengths, *broken;
    NbBuffer *pulls; /* the acceleration of each particle, by id */
} NbBonds;

/* The buffers belong to the device, so there is nothing to destroy. */
NbStatus nb_bonds_create(NbBonds *bonds, const NbScene *scene, NbGpu *gpu, NbError *error);
void nb_bonds_state(NbBonds *bonds, NbState *state);

/* Finds the pulls, and breaks what is stretched too far. `program` has the engine's bonds.cl. */
NbStatus nb_bonds_pull(NbBonds *bonds, NbProgram *program, const NbStore *store, NbError *error);

NbStatus nb_bonds_count_broken(const NbBonds *bonds, uint32_t *count, NbError *error);

/* For a snapshot. */
NbStatus nb_bonds_describe(const NbBonds *bonds, NbBondState *state, NbArena *arena, NbError *error);
