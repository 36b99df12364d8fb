/* The particles on a grid over the domain. */
#pragma once

#include "io/snapshots/grid_file.h"
#include "run/scenario/scenario.h"

/* Both fill in all of the grid but its moment. The first counts the particles in each cell; the second gives
 * the share of space that water fills, with its speed and pressure. */
NbStatus nb_heat_map_count(NbGridData *map, const NbScenario *scenario, const NbFrame *frame, NbArena *arena,
                           NbError *error);
NbStatus nb_resample(NbGridData *grid, const NbScenario *scenario, const NbFrame *frame, NbArena *arena,
                     NbError *error);
