/* The rebuild test on relative motion, by engine/motion.cl. docs/neighbor_search.md has the argument. */
#pragma once

#include "engine/search/grid.h"

/* Upper bounds since the last rebuild, in radii. */
typedef struct {
    double near;     /* on the relative motion of two particles whose blocks touch */
    double far;      /* on that of any two, along one axis */
    double far_room; /* how much of that the particles of blocks that do not touch need to become neighbors */
} NbRelativeMotion;

/* A block is this many reaches wide. */
#define NB_BLOCK_REACHES 2

typedef struct {
    NbBuffer *spreads;
    NbBuffer *of_solids;       /* kept for solids that never move */
    NbDeviceGrid solid_blocks; /* what those were gathered for */
} NbMotionTest;

NbStatus nb_motion_test_create(NbMotionTest *test, NbGpu *gpu, NbError *error);

/* The window is the grid's. */
NbStatus nb_measure_relative_motion(NbMotionTest *test, const NbGrid *grid, NbWindow window,
                                    NbRelativeMotion *motion, NbError *error);
