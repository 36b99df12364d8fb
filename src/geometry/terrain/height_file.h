/* Height maps, from the files that mapping tools export. docs/terrain.md gives the rules. */
#pragma once

#include "base/keys.h"
#include "base/text.h"
#include "geometry/terrain/height_map.h"

typedef struct {
    const char *path; /* of an ESRI ASCII grid, or a CSV file */
    bool is_table;    /* a CSV file is a table of heights, and does not have the columns x, y and z */
    NbList names;     /* the user's, for those columns */
    const char *points_advice; /* how to have a table read as those instead */
} NbHeightMapSource;

/* Adds a sentence to `description`, on how the file was taken. */
NbStatus nb_height_map_read(NbHeightMap *map, const NbHeightMapSource *source, NbText *description,
                            NbError *error);
