/* How fast a free solid rings against the fluid, which pushes only along its surface's normal. */
#pragma once

#include "solids/solid.h"

/* Its inertia over that of the layer of fluid that it pushes, for the way of moving that has the least. The
 * layer has this mass for each unit of area. */
NbStatus nb_pushed_mass_ratio(const NbSolid *solid, double layer, double *ratio, NbError *error);
