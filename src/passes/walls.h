/* The solids on the device: what the guard keeps particles out of, and where each solid is now. */
#pragma once

#include "init/scene.h"
#include "particles/store.h"

typedef struct {
    const NbScene *scene;
    NbBuffer *barriers, *nodes, *corners, *poses;
    NbBuffer *arms; /* each wall particle's offset from its solid's center, as drawn, by id */
    uint32_t barrier_count;

    NbPose *host_poses;
    double time;                        /* of the last placing */
    double window;                      /* over which accelerations are averaged */
    double top_speed, top_acceleration; /* of any surface, at that time */
} NbWalls;

/* Destroy them whether or not this succeeds. `dt` is about the first step. */
NbStatus nb_walls_create(NbWalls *walls, const NbScene *scene, NbGpu *gpu, double dt, NbError *error);
void nb_walls_destroy(NbWalls *walls);

/* Puts the wall particles where they are at this time, with the velocities that take them to where they are
 * `ahead` later. Gives the most that one moved, in radii. */
NbStatus nb_walls_place(NbWalls *walls, NbProgram *program, NbStore *store, double time, double ahead,
                        double *moved, NbError *error);

/* Adds the kernels' WALL_ARGUMENTS. */
void nb_walls_add_arguments(const NbWalls *walls, NbArguments *arguments);

/* Of a point that rides on a solid and was drawn at `point`. */
void nb_walls_follow(const NbWalls *walls, size_t solid, double time, const double point[3],
                     double position[3], double acceleration[3]);
