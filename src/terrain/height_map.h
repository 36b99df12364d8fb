/* Elevations on a regular grid, from the files that mapping tools export. docs/terrain.md gives the rules. */
#pragma once

#include "base/error.h"

typedef struct {
    size_t cells[2];
    double first[2]; /* the center of the cell with the lowest x and y */
    double cell[2];
    double *heights; /* x fastest, y rising; NaN where there is no data. The owner frees them */
    bool is_placed;  /* the file says where it lies, and how large its cells are */
    bool has_units;  /* its heights were converted to meters */
} NbHeightMap;

/* An ESRI ASCII grid, or a CSV file. That is a table of heights if `is_table`, and otherwise has the columns
 * x, y and z. */
NbStatus nb_height_map_read(NbHeightMap *map, const char *path, bool is_table, NbError *error);

/* Gives each cell without data the mean of its neighbors that have some, working inward. */
NbStatus nb_height_map_fill_gaps(NbHeightMap *map, NbError *error);
