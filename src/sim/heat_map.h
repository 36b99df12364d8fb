/* The heat map: how many particles lie in each cell of a regular grid. */
#pragma once

#include "base/arena.h"
#include "particles/frame.h"
#include "snapshot/grid_file.h"

#define NB_HEAT_MAP_STEM "heat_map"

/* Covers the domain, and along an open axis the particles too. Cells are about `cell_size` wide, or larger if
 * there would be too many. Leaves the time and the step alone. The values live in the arena. */
NbStatus nb_heat_map_count(NbGridData *map, const NbSpace *space, const NbFrame *frame, double cell_size,
                           NbArena *arena, NbError *error);
