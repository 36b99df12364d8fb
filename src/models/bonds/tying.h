/* Ties each particle of an elastic group to those near it. */
#pragma once

#include "models/sph/water.h"

/* The springs between particles, from both ends. Ids here count from the first. */
typedef struct {
    NbRange ids;
    uint32_t *starts, *partners;
    float *lengths; /* at rest, in radii; 0 if it is broken */
    double (*rest_positions)[3];
    float (*kinds)[2]; /* for each group, as in bonds.cl */
} NbBondLists;

extern const NbModule nb_bonds_module;

static inline NbBondLists *nb_bond_lists_of(const NbScene *scene) {
    return nb_scene_part(scene, &nb_bonds_module);
}

NbStatus nb_bonds_tie(NbScene *scene, NbError *error);
