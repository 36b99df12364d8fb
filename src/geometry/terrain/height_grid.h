/* Finding the regular grid that a list of points lies on. */
#pragma once

#include "base/points.h"
#include "geometry/terrain/height_map.h"

/* The points may come in any order, cover little of the grid, and have rounded coordinates. `moved` is the
 * farthest that one was from its cell's center, in cells. */
NbStatus nb_place_heights(NbHeightMap *map, const NbPoints *points, double *moved, NbError *error);
