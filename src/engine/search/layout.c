#include "engine/search/layout.h"

#include <string.h>

/* Along x, more would let rounding move a cell's faces. Along the others, more would overflow a segment's
 * key. */
static const double most_cells_along[3] = {0x1p24 - NB_SEGMENT_CELLS, 0x1p22, 0x1p22};

/* Room for the particles to move before the window must follow them: in radii, and as a share of its side. */
#define LEAST_LEEWAY 4
#define LEEWAY_SHARE 0.03

/* The cells' share of the rounding: a place within one is known to 2^-24 of its size. */
float nb_grid_safe_reach(const NbDeviceGrid *grid, double reach) {
    double cell = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (grid->cells[axis] > 1) cell = fmax(cell, grid->cell_size[axis]);
    }
    return (float)(reach * NB_ROUNDING_MARGIN + 1e-6 * cell);
}

static double radii_per_unit(const NbSpace *space, int axis) {
    return space->unit[axis] / space->radius;
}

/* A particle at the edge still sees the solids within a radius, and those that may come so near. */
static int64_t interaction_units(const NbSpace *space, int axis) {
    return nb_space_units(space, axis, (1.001 + space->solid_travel) * space->radius);
}

NbWindow nb_window_whole(const NbSpace *space) {
    NbWindow window = {.extent = {1, 1, 1}};
    for (int axis = 0; axis < space->dimensions; axis++) {
        int64_t margin = nb_space_units(space, axis, fmax(space->slack, space->overhang));
        if (space->boundary[axis] == NB_OPEN) margin = NB_FARTHEST;
        margin = nb_space_periodic(space, axis) ? 0 : margin + interaction_units(space, axis);
        window.min[axis] = -margin;
        window.extent[axis] = (uint64_t)(space->size[axis] + 2 * margin);
    }
    return window;
}

/* Rounded up, since it was measured as a float. */
static int64_t bound_units(NbU32 bits) {
    float units = 0;
    memcpy(&units, &bits, sizeof units);
    return (int64_t)(units * (1 + 1e-6)) + 1;
}

NbWindow nb_window_round(const NbSpace *space, const NbBounds *bounds, bool moving, double *leeway) {
    NbWindow window = nb_window_whole(space);
    *leeway = INFINITY;
    for (int axis = 0; axis < space->dimensions; axis++) {
        if (nb_space_periodic(space, axis)) continue;
        int64_t low = bounds->reference[axis] - bound_units(bounds->beyond[3 + axis]);
        int64_t high = bounds->reference[axis] + bound_units(bounds->beyond[axis]);
        double room =
            moving ? LEAST_LEEWAY + LEEWAY_SHARE * (double)(high - low) * radii_per_unit(space, axis) : 0;
        int64_t margin = nb_space_units(space, axis, room * space->radius) + interaction_units(space, axis);

        int64_t first = window.min[axis], end = first + (int64_t)window.extent[axis];
        if (low - margin > first || high + margin < end) *leeway = fmin(*leeway, room);
        if (low - margin > first && low < end) first = low - margin;
        if (high + margin < end && high > first) end = high + margin;
        window.min[axis] = first;
        window.extent[axis] = (uint64_t)(end - first);
    }
    return window;
}

double nb_window_leeway(const NbSpace *space, const NbWindow *window, const NbBounds *bounds) {
    NbWindow whole = nb_window_whole(space);
    double leeway = INFINITY;
    for (int axis = 0; axis < space->dimensions; axis++) {
        int64_t first = window->min[axis], end = first + (int64_t)window->extent[axis];
        int64_t low =
            bounds->reference[axis] - bound_units(bounds->beyond[3 + axis]) - interaction_units(space, axis);
        int64_t high =
            bounds->reference[axis] + bound_units(bounds->beyond[axis]) + interaction_units(space, axis);
        if (first > whole.min[axis])
            leeway = fmin(leeway, (double)(low - first) * radii_per_unit(space, axis));
        if (end < whole.min[axis] + (int64_t)whole.extent[axis])
            leeway = fmin(leeway, (double)(end - high) * radii_per_unit(space, axis));
    }
    return leeway;
}

static double cells_along(const NbSpace *space, const NbGridRequest *request, int axis, uint64_t extent,
                          double least_size) {
    double size = fmax(request->reach * (1 + 2e-4) / request->divisions[axis], least_size);
    return fmax(floor((double)extent * radii_per_unit(space, axis) / size), 1);
}

static double count_cells(const NbSpace *space, const NbGridRequest *request, double least_size) {
    double count = 1;
    for (int axis = 0; axis < 3; axis++) {
        count *= cells_along(space, request, axis, request->window.extent[axis], least_size);
    }
    return count;
}

double nb_cells_wanted(const NbSpace *space, const NbGridRequest *request) {
    return count_cells(space, request, 0);
}

/* 2^64 * cells / extent, rounded down, so that the last unit is still in the last cell. */
static uint64_t cells_per_unit(uint64_t cells, uint64_t extent) {
    uint64_t quotient = 0, remainder = cells;
    if (cells >= extent) return 0;
    for (int bit = 0; bit < 64; bit++) {
        remainder *= 2;
        quotient = 2 * quotient + (remainder >= extent);
        if (remainder >= extent) remainder -= extent;
    }
    return quotient;
}

static void lay_axis(NbDeviceGrid *grid, const NbSpace *space, const NbGridRequest *request, int axis,
                     double least_size) {
    uint64_t extent = request->window.extent[axis];
    double cells = cells_along(space, request, axis, extent, least_size);
    /* A hashed grid folds an axis that is too long over itself, and the search then tells the layers apart by
     * their full positions. */
    bool folds = request->hashed && cells > most_cells_along[axis];
    for (int bits = 62; folds && cells > most_cells_along[axis]; bits--) {
        extent = (uint64_t)1 << bits;
        cells = cells_along(space, request, axis, extent, least_size);
    }
    cells = fmin(cells, most_cells_along[axis]);

    grid->origin[axis] = request->window.min[axis];
    grid->extent[axis] = extent;
    grid->wraps[axis] = folds || nb_space_periodic(space, axis);
    grid->fold[axis] = grid->wraps[axis] ? extent - 1 : UINT64_MAX;
    grid->cells[axis] = (int)cells;
    grid->cells_per_unit[axis] = cells_per_unit((uint64_t)cells, extent);
    double size = (double)extent / cells * radii_per_unit(space, axis);
    grid->cell_size[axis] = (float)size;
    grid->cells_per_radius[axis] = (float)(1 / size);

    /* Candidates are up to a reach and a cell away, and may have moved since. */
    bool wraps_with_low_words = nb_space_periodic(space, axis) && space->size[axis] == (int64_t)1 << 32;
    bool far = (2 * request->reach + 2 + size) / radii_per_unit(space, axis) >= 0x1p31;
    if (folds || (far && !wraps_with_low_words)) grid->coarse = 1;
}

bool nb_same_cells(const NbDeviceGrid *a, const NbDeviceGrid *b) {
    bool same = a->hashed == b->hashed && a->coarse == b->coarse;
    for (int axis = 0; axis < 3; axis++) {
        same &= a->origin[axis] == b->origin[axis] && a->extent[axis] == b->extent[axis] &&
                a->cells[axis] == b->cells[axis] && a->wraps[axis] == b->wraps[axis];
    }
    return same;
}

NbDeviceGrid nb_grid_layout(const NbSpace *space, const NbGridRequest *request) {
    double least_size = request->reach / 16;
    while (!request->hashed && count_cells(space, request, least_size) > fmax(request->most_cells, 1))
        least_size *= 1.02;
    NbDeviceGrid grid = {.hashed = request->hashed};
    for (int axis = 0; axis < 3; axis++) lay_axis(&grid, space, request, axis, least_size);
    return grid;
}
