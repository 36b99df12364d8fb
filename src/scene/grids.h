/* Grids over the domain, for output. */
#pragma once

#include "engine/fields/frame.h"
#include "io/snapshots/grid_file.h"
#include "scene/scene.h"

/* The domain, and along an open axis all the particles too. */
NbStatus nb_grid_box(const NbScene *scene, const NbFrame *frame, NbBox *box, NbError *error);

/* The cells grow if there would be too many. */
void nb_grid_lay_cells(NbGridData *map, const NbBox *box, double cell_size);
void nb_grid_set_cells(NbGridData *map, const NbBox *box, const int cells[3]);

/* Counts the particles in each cell. It fills in all of the grid but its moment. */
NbStatus nb_heat_map_count(NbGridData *map, const NbScene *scene, double cell_size, const NbFrame *frame,
                           NbArena *arena, NbError *error);
