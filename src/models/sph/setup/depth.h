/* How deep each fluid particle starts, found column by column, so that any filling is in balance. */
#pragma once

#include "models/sph/water.h"

/* Sets each fluid point's depth, and the water's depth and fall height. */
NbStatus nb_measure_depths(NbScene *scene, NbError *error);
