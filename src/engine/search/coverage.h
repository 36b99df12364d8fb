/* Laying a grid over the particles: which part of space it covers, and whether it is dense or hashed. */
#pragma once

#include "engine/search/grid.h"

typedef struct {
    NbSearchMethod method;
    NbWindow window;
    double leeway; /* how much farther, in radii, particles may go before the window must follow */
    bool hashed;
} NbCoverage;

/* The cells that suit the device, for particles with about `crowding` neighbors. */
typedef struct {
    double reach; /* in radii */
    bool fine;    /* half a reach across y and z, not a whole one */
} NbCellShape;

bool nb_fine_cells_pay(double crowding, bool vector_loops);

NbGridRoom nb_coverage_room(const NbSpace *space, NbSearchMethod method, double particles);

/* Measures where the mobile particles are, and chooses. They must be sorted again afterwards. */
NbStatus nb_coverage_update(NbCoverage *coverage, NbGrid *grid, NbCellShape shape, NbError *error);

/* Keeps the window, and measures its leeway again, after particles have come from anywhere. */
NbStatus nb_coverage_remeasure(NbCoverage *coverage, NbGrid *grid, NbError *error);

NbDeviceGrid nb_coverage_layout(const NbCoverage *coverage, const NbGrid *grid, NbCellShape shape);
