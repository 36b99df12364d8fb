/* What the host and the kernels both know of the boids. */
#ifndef NB_MODELS_AGENTS_ABI_H
#define NB_MODELS_AGENTS_ABI_H

#include "engine/abi.h"

/* The boids' table: the traits of each species, and then each one's attitude to each. Lengths are in radii.
 */
typedef struct {
    float cohesion, alignment, separation, inverse_separation_radius, min_speed, max_speed, max_force,
        view_cosine;
    float avoidance; /* negative: by the boid's own speed */
    float avoidance_radius, goal_weight, goal_is_point, goal[3], radius;
    float most_flight, unused[3];
} NbBoidTraits;

typedef struct {
    float flock_range; /* negative: any of the nearest */
    float drive;       /* toward the other, or if negative away from it */
    float range, captured_within;
} NbBoidAttitude;

#endif
