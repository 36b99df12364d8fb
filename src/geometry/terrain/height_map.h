/* Elevations on a regular grid. */
#pragma once

#include "base/keys.h"
#include "base/text.h"
#include "base/vector.h"

typedef struct {
    size_t cells[2];
    double first[2]; /* the center of the cell with the lowest x and y */
    double cell[2];
    double *heights;         /* x fastest, y rising; NaN where there is no data. The owner frees them */
    bool is_placed;          /* the file says where it lies, and how large its cells are */
    bool is_converted;       /* its coordinates were, to meters */
    bool has_units;          /* its heights were converted to meters */
    bool has_doubtful_units; /* they were not, and may well be in another unit */
} NbHeightMap;

typedef struct {
    const char *path; /* of a GeoTIFF, an ESRI ASCII grid, or a CSV file */
    bool is_table;    /* a CSV file is a table of heights, and does not have the columns x, y and z */
    NbList names;     /* the user's, for those columns */
    const char *points_advice; /* how to have a table read as those instead */
    NbBox needed;              /* a large map is cropped to about this */
    bool is_ground;            /* its values are heights, and not those of a rule's grid */
} NbHeightMapSource;

/* The values that mapping tools write for it, whether or not they say so. */
bool nb_means_no_data(double height);

/* For a map that misses the domain. */
const char *nb_height_map_domain_advice(const NbHeightMap *map);

/* Reverses the order of its columns, or of its rows. */
void nb_height_map_flip(NbHeightMap *map, int axis);

/* Of a large map that is placed, keeps only the cells in and around `needed`, and says so in `description`.
 * `start` is the first column and row that it keeps. The heights may be yet to be read. */
NbStatus nb_height_map_narrow(NbHeightMap *map, NbBox needed, size_t start[2], NbText *description,
                              NbError *error);

/* Gives each cell without data the mean of its neighbors that have some, working inward. */
NbStatus nb_height_map_fill_gaps(NbHeightMap *map, NbError *error);
