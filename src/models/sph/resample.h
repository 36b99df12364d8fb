/* The water on a grid: the share of space that it fills, with its speed and pressure. */
#pragma once

#include "scene/grids.h"

NbStatus nb_resample(NbGridData *grid, const NbScene *scene, double cell_size, const NbFrame *frame,
                     NbArena *arena, NbError *error);
