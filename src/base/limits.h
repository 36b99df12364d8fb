/* The limits on input, far above real use. docs/input_files.md lists them. */
#pragma once

#include <stddef.h>

#define NB_MAX_SCENARIO_BYTES ((size_t)64 << 20)
#define NB_MAX_TEXT_BYTES ((size_t)4 << 30) /* of a CSV, OBJ or text STL file */

#define NB_MAX_VOXELS 0x1p32
#define NB_MAX_MAP_CELLS 0x1p30

enum {
    NB_MAX_NESTING = 32,
    NB_MAX_LISTED_OBJECTS = 1 << 14, /* groups, solids, forces or probes */
    NB_MAX_JOINTS = 1024,
    NB_MAX_TERRAIN_SIDE = 1 << 14,
    NB_MAX_POLYGON_POINTS = 10000,
    NB_MAX_TRIANGLES = 50000000,
    NB_MAX_SNAPSHOTS = 10000000,
    NB_MAX_MEMBERS = 1000000,
    NB_MAX_SWEPT_PATHS = 32,
    NB_MAX_CSV_COLUMNS = 1024,
};
