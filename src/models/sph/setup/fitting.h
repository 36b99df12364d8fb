/* Fitting a fill's lattice to the flat walls that it has met, so that it leaves no gap for the water to fall
 * into.
 */
#pragma once

#include "models/sph/setup/flood_cells.h"

/* Gives a lattice that suits the walls better, by its pitch and a corner of one cell; or false if none does.
 */
bool nb_flood_fit(const NbScene *scene, const NbFlood *flood, double anchor[3], double pitch[3]);
