#include "neighbors/layout.h"

/* Cell coordinates pass through floats, which hold whole numbers up to here. */
#define MOST_CELLS_ALONG 0x1p24

/* The cells' share of the rounding: a place within one is known to 2^-24 of its size. */
float nb_grid_safe_reach(const NbDeviceGrid *grid, double reach) {
    double cell = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (grid->cells[axis] > 1) cell = fmax(cell, grid->cell_size[axis]);
    }
    return (float)(reach * (1 + 1e-4) + 1e-6 * cell);
}

/* Off a periodic axis the grid also covers the solids that a particle at a face can see. */
static int64_t margin_units(const NbSpace *space, int axis) {
    if (axis >= space->dimensions || nb_space_periodic(space, axis)) return 0;
    return nb_space_units(space, axis, space->slack + 1.001 * space->radius);
}

static uint64_t extent_units(const NbSpace *space, int axis) {
    if (axis >= space->dimensions) return 1;
    return (uint64_t)(space->size[axis] + 2 * margin_units(space, axis));
}

static double count_cells(const NbSpace *space, const NbGridRequest *request, double least_size,
                          double cells[3]) {
    for (int axis = 0; axis < 3; axis++) {
        double radii = (double)extent_units(space, axis) * space->unit[axis] / space->radius;
        double size = fmax(request->reach * (1 + 2e-4) / request->divisions[axis], least_size);
        cells[axis] = nb_clamp(floor(radii / size), 1, MOST_CELLS_ALONG);
    }
    return cells[0] * cells[1] * cells[2];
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

NbDeviceGrid nb_grid_layout(const NbSpace *space, const NbGridRequest *request) {
    double cells[3], least_size = request->reach / 16;
    while (count_cells(space, request, least_size, cells) > fmax(request->most_cells, 1)) least_size *= 1.02;

    NbDeviceGrid grid = {.cell_count = (uint32_t)(cells[0] * cells[1] * cells[2])};
    for (int axis = 0; axis < 3; axis++) {
        grid.origin[axis] = -margin_units(space, axis);
        grid.extent[axis] = extent_units(space, axis);
        grid.cells[axis] = (int)cells[axis];
        grid.cells_per_unit[axis] = cells_per_unit((uint64_t)cells[axis], grid.extent[axis]);
        double radii_per_unit = space->unit[axis] / space->radius;
        double size = (double)grid.extent[axis] / cells[axis] * radii_per_unit;
        grid.cell_size[axis] = (float)size;
        grid.cells_per_radius[axis] = (float)(1 / size);

        /* Candidates are up to a reach and a cell away, and may have moved since. */
        bool wraps_with_low_words = nb_space_periodic(space, axis) && space->size[axis] == (int64_t)1 << 32;
        if (!wraps_with_low_words && (2 * request->reach + 2 + size) / radii_per_unit >= 0x1p31)
            grid.coarse = 1;
    }
    return grid;
}
