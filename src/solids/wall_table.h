/* Four constants for each wall particle of some solids, which kernels look up with wall_row. A particle may
 * come to any rank, so each has the whole table on its device. */
#pragma once

#include "engine/device/gpu.h"
#include "solids/solid.h"

typedef struct {
    bool (*has_rows)(const NbSolid *solid); /* those of other solids read as zeros */
    void (*find_row)(const NbScene *scene, const NbPoint *point, float row[4]); /* it starts as zeros */
} NbWallTable;

NbStatus nb_wall_table_create(const NbScene *scene, NbWallTable table, NbGpu *gpu, NbBuffer **buffer,
                              NbError *error);
