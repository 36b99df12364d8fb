/* The solids on the device: what the guard keeps particles out of, and where each solid is now. */
#pragma once

#include "engine/search/grid.h"
#include "solids/bodies/bodies.h"

typedef struct {
    const NbScene *scene;
    NbBodies bodies;
    NbBuffer *colliders, *nodes, *corners, *poses;
    NbBuffer *arms;  /* each wall particle's offset from its solid's center, as drawn, by id */
    NbBuffer *loads; /* sums on the free solids, laid out as the probes'; and then the guard's impulses */
    uint32_t collider_count;

    NbPose *host_poses;
    NbTransform *placed; /* where the wall particles were last put */
    int64_t *host_loads;
    double window;                      /* over which accelerations are averaged */
    double top_speed, top_acceleration; /* of any surface, as last aimed */
} NbWalls;

/* Destroy them whether or not this succeeds. `dt` is about the first step. */
NbStatus nb_walls_create(NbWalls *walls, const NbScene *scene, NbGpu *gpu, double dt, NbError *error);
void nb_walls_destroy(NbWalls *walls);

/* Puts the wall particles where they are at this time, with the velocities that take them to where they are
 * `ahead` later. Gives the most that one moved, in radii. */
NbStatus nb_walls_place(NbWalls *walls, NbProgram *program, const NbGrid *grid, double time, double ahead,
                        double *moved, NbError *error);

/* Tells only the guard, after the free solids have been kicked. */
NbStatus nb_walls_aim(NbWalls *walls, double time, double ahead, NbError *error);

/* Pushes the free solids by the sums in `loads`, which it clears. `unit` is the impulse of a sum of 1. The
 * guard takes a solid to be too heavy to give way, so of its impulses a light one gets only a share. */
NbStatus nb_walls_take_loads(NbWalls *walls, double unit, bool from_collisions, NbError *error);

/* For a thin solid: from now on the guard sums its impulses on it, as velocities times inertia. */
NbStatus nb_walls_count_impulses(NbWalls *walls, size_t solid, NbError *error);

/* Gives NB_LOAD_SUMS for each solid, over all ranks. They are never cleared, and may wrap round. */
NbStatus nb_walls_read_impulses(const NbWalls *walls, int64_t *sums, NbError *error);

/* Adds the kernels' WALL_ARGUMENTS. */
void nb_walls_add_arguments(const NbWalls *walls, NbArguments *arguments);

/* Of a point that rides on a solid and was drawn at `point`. */
void nb_walls_follow(const NbWalls *walls, size_t solid, double time, const double point[3],
                     double position[3], double acceleration[3]);
