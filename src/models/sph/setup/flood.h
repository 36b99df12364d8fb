/* Filling a vessel: all the lattice points that water can reach from one, up to a level. */
#pragma once

#include "models/sph/setup/flood_cells.h"

/* A message starts with the key at fault. Water that is far past the most particles is only counted, roughly.
 */
NbStatus nb_flood(NbScene *scene, const NbFill *fill, NbFlood *flood, NbError *error);
