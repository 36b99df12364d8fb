/* Four constants for each wall particle of some solids, which kernels look up with wall_row. A particle may
 * come to any rank, so each has the whole table on its device. */
#pragma once

#include "engine/device/gpu.h"
#include "solids/solid.h"

typedef struct {
    bool (*has_rows)(const NbSolid *solid); /* those of other solids read as zeros */
    void (*find_row)(const NbScene *scene, const NbPoint *point, float row[4]); /* it starts as zeros */
} NbWallTable;

/* For a `find_row`: where its point would be, if the solid did not go on from a snapshot. */
void nb_wall_particle_as_drawn(const NbScene *scene, const NbPoint *point, double drawn[3]);

NbStatus nb_wall_table_create(const NbScene *scene, NbWallTable table, NbGpu *gpu, NbBuffer **buffer,
                              NbError *error);
