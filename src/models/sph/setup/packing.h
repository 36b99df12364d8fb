/* Evens out the fluid where a lattice was cut by a solid or another group. Pressure would otherwise fling
 * particles into the gaps at the first step (Colagrossi et al. 2012). */
#pragma once

#include "models/sph/water.h"

NbStatus nb_pack_near_cuts(NbScene *scene, NbError *error);
