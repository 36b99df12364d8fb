/* The points of a lattice that a fill has reached. */
#pragma once

#include "models/sph/water.h"

struct NbFlood {
    double origin[3], pitch[3], level;
    int64_t rows[3];
    int64_t least[3], most[3]; /* the rows that have any */
    uint8_t *wet;              /* a bit for each */
    double count;
};

static inline size_t nb_flood_cell_number(const NbFlood *flood, const int32_t at[3]) {
    return (size_t)((at[2] * flood->rows[1] + at[1]) * flood->rows[0] + at[0]);
}

static inline bool nb_flood_is_wet(const NbFlood *flood, const int32_t at[3]) {
    size_t cell = nb_flood_cell_number(flood, at);
    return flood->wet[cell / 8] >> cell % 8 & 1;
}

/* Wraps the cell along periodic axes. Returns the axis on which it is off the lattice, or -1. */
static inline int nb_flood_wrap(const NbFlood *flood, const NbSpace *space, int32_t at[3]) {
    for (int axis = 0; axis < 3 && axis < space->dimensions; axis++) {
        int32_t rows = (int32_t)flood->rows[axis];
        if (nb_space_periodic(space, axis) && axis < space->dimensions - 1)
            at[axis] = (at[axis] % rows + rows) % rows;
        if (at[axis] < 0 || at[axis] >= rows) return axis;
    }
    return -1;
}

static inline void nb_flood_cell_at(const NbFlood *flood, int dimensions, const double point[3],
                                    int32_t at[3]) {
    for (int axis = 0; axis < 3; axis++) {
        double cells = axis < dimensions ? (point[axis] - flood->origin[axis]) / flood->pitch[axis] : 0;
        at[axis] = (int32_t)nb_clamp(floor(cells), -2e9, 2e9);
    }
}

static inline bool nb_flood_covers(const NbFlood *flood, const NbSpace *space, const double point[3]) {
    int32_t at[3];
    nb_flood_cell_at(flood, space->dimensions, point, at);
    return nb_flood_wrap(flood, space, at) < 0 && nb_flood_is_wet(flood, at);
}
