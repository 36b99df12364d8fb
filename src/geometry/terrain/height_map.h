/* Elevations on a regular grid. */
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

/* The values that mapping tools write for it, whether or not they say so. */
bool nb_means_no_data(double height);

/* Gives each cell without data the mean of its neighbors that have some, working inward. */
NbStatus nb_height_map_fill_gaps(NbHeightMap *map, NbError *error);
