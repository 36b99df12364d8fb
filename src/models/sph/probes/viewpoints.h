/* Where a probe's points look from, so that they see the water on their own side of a solid and no other. */
#pragma once

#include "models/sph/probes/abi.h"
#include "solids/solid.h"

/* The solids as they are at one time. */
typedef struct {
    const NbScene *scene;
    const NbTransform *poses;  /* for each solid; NULL to leave out those that move */
    const NbSurface *surfaces; /* for each solid, if any is elastic; only theirs are used */
} NbSolidsNow;

typedef struct {
    NbViewpoint device;
    double clear;    /* from the nearest solid; negative inside */
    bool is_buried;  /* and not just in the face of an upright wall, as a gauge on one may be */
    bool has_ground; /* close beneath it */
} NbView;

/* But at most a few radii. */
double nb_fixed_solids_distance(const NbScene *scene, const double point[3]);

NbView nb_view_at(NbSolidsNow solids, const double point[3]);

/* Of a gauge's bins, upward from `foot`. */
void nb_views_of_column(NbSolidsNow solids, const double foot[3], double step, size_t count, NbView *views);
