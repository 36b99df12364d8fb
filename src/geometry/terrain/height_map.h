/* Elevations on a regular grid, from the files that mapping tools export. docs/terrain.md gives the rules. */
#pragma once

#include "base/keys.h"

typedef struct {
    size_t cells[2];
    double first[2]; /* the center of the cell with the lowest x and y */
    double cell[2];
    double *heights; /* x fastest, y rising; NaN where there is no data. The owner frees them */
    bool is_placed;  /* the file says where it lies, and how large its cells are */
    bool has_units;  /* its heights were converted to meters */
} NbHeightMap;

typedef struct {
    const char *path; /* of an ESRI ASCII grid, or a CSV file */
    bool is_table;    /* a CSV file is a table of heights, and does not have the columns x, y and z */
    NbList names;     /* the user's, for those columns */
} NbHeightMapSource;

/* Adds a sentence to `description`, on how the file was taken. */
NbStatus nb_height_map_read(NbHeightMap *map, const NbHeightMapSource *source, NbText *description,
                            NbError *error);

/* Gives each cell without data the mean of its neighbors that have some, working inward. */
NbStatus nb_height_map_fill_gaps(NbHeightMap *map, NbError *error);
