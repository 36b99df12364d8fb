/* Height maps that are written row by row, from the north. */
#pragma once

#include "geometry/terrain/height_map.h"

bool nb_is_esri_grid(const char *text);
NbStatus nb_read_esri_grid(NbHeightMap *map, const char *text, NbError *error);
NbStatus nb_read_height_table(NbHeightMap *map, const char *text, const char *points_advice, NbError *error);
