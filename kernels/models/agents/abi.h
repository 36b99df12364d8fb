/* What the host and the kernels both know of the built-in models of agents. */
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

/* Where hunters have a handling time, the table goes on with one of these for each species about each. */
typedef struct {
    float takes_within, taken_within; /* for the captures that both must agree on */
    float handling_time, unused;
} NbBoidMeal;

/* The other models' constants, which are params or a row of the table for each species. */
#define NB_VICSEK_CONSTANTS(X) X(speed) X(noise) X(radius_squared) X(is_vectorial) X(moves_forward)
#define NB_COUZIN_CONSTANTS(X)                                                                               \
    X(speed)                                                                                                 \
    X(repulsion_radius)                                                                                      \
    X(orientation_radius)                                                                                    \
    X(outer_radius)                                                                                          \
    X(view_cosine) X(turn_rate) X(noise) X(avoidance_radius) /* negative: by its tightest turn */

/* A pair loads the first four at once. */
#define NB_BROWNIAN_CONSTANTS(X)                                                                             \
    X(speed)                                                                                                 \
    X(diameter) X(root_of_stiffness) X(stiffness) X(rotational_diffusion) X(diffusion) X(unused_0) X(unused_1)

#define NB_AS_FLOAT(name) float name;

typedef struct {
    NB_VICSEK_CONSTANTS(NB_AS_FLOAT)
} NbVicsekRow;

typedef struct {
    NB_COUZIN_CONSTANTS(NB_AS_FLOAT)
} NbCouzinRow;

typedef struct {
    NB_BROWNIAN_CONSTANTS(NB_AS_FLOAT)
} NbBrownianRow;

#endif
