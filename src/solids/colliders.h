/* The parts of the solids that particles are kept out of, on the device. */
#pragma once

#include "engine/device/gpu.h"
#include "solids/slabs.h"
#include "solids/solid.h"

typedef struct {
    const NbScene *scene;
    size_t count;
    NbCollider *items;
    NbBox *drawn, *placed; /* round each */
    NbSlabs slabs;
    NbBuffer *device_items, *nodes, *corners, *device_slabs;
    NbArena arena;
} NbColliders;

/* Destroy them whether or not this succeeds. */
NbStatus nb_colliders_create(NbColliders *colliders, const NbScene *scene, NbGpu *gpu, NbError *error);
void nb_colliders_destroy(NbColliders *colliders);

/* Tells the device where to look for them: within a margin of where a pose for each solid puts them. */
NbStatus nb_colliders_place(NbColliders *colliders, const NbTransform *poses, double margin, NbError *error);

/* From a solid's center to a point as it was drawn, in radii. */
void nb_solid_arm(const NbScene *scene, const NbSolid *solid, const double point[3], float offset[3]);
