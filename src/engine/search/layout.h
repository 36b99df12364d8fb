/* Choosing the cells of a grid. */
#pragma once

#include "base/space.h"

/* The part of space that a grid covers, in units. */
typedef struct {
    int64_t min[3];
    uint64_t extent[3];
} NbWindow;

/* All that a particle can ever reach or see. */
NbWindow nb_window_whole(const NbSpace *space);

/* A window round the bounds. Gives in `leeway` how far, in radii, particles may then go before it no longer
 * covers all that they can see; that is infinite if the domain's faces stop them first. */
NbWindow nb_window_round(const NbSpace *space, const NbBounds *bounds, bool moving, double *leeway);

/* The leeway that is left in a window, for particles with these bounds. It may be negative. */
double nb_window_leeway(const NbSpace *space, const NbWindow *window, const NbBounds *bounds);

typedef struct {
    NbWindow window;
    double reach;        /* in radii */
    double divisions[3]; /* cells to a reach */
    double most_cells;   /* of a dense grid */
    bool hashed;
} NbGridRequest;

/* Cells as small as asked for. A dense grid gets larger ones if there would be too many. */
NbDeviceGrid nb_grid_layout(const NbSpace *space, const NbGridRequest *request);

/* The cells that a dense grid would have with no limit. */
double nb_cells_wanted(const NbSpace *space, const NbGridRequest *request);

bool nb_same_cells(const NbDeviceGrid *a, const NbDeviceGrid *b);

/* Of a dense grid. */
static inline uint32_t nb_cell_count(const NbDeviceGrid *grid) {
    return (uint32_t)grid->cells[0] * (uint32_t)grid->cells[1] * (uint32_t)grid->cells[2];
}

/* Distances are widened by this factor wherever rounding must not lose a pair. */
#define NB_ROUNDING_MARGIN (1 + 1e-4)

/* A reach that rounding cannot make too short in this grid. */
float nb_grid_safe_reach(const NbDeviceGrid *grid, double reach);
