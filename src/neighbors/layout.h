/* Choosing the cells of the grid. */
#pragma once

#include "base/space.h"

typedef struct {
    double reach;        /* in radii */
    double divisions[3]; /* cells to a reach */
    double most_cells;
} NbGridRequest;

/* Cells as small as asked for, or larger if there would be too many. */
NbDeviceGrid nb_grid_layout(const NbSpace *space, const NbGridRequest *request);

/* A reach that rounding cannot make too short in this grid. */
float nb_grid_safe_reach(const NbDeviceGrid *grid, double reach);
