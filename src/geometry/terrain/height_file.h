/* Height maps, from the files that mapping tools export. docs/terrain.md gives the rules. */
#pragma once

#include "geometry/terrain/height_map.h"

/* Adds a sentence to `description`, on how the file was taken. */
NbStatus nb_height_map_read(NbHeightMap *map, const NbHeightMapSource *source, NbText *description,
                            NbError *error);
