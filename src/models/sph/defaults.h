/* The model's defaults that depend on the whole scene. */
#pragma once

#include "models/sph/water.h"

#define NB_SLOWEST_SOUND 1e-9
#define NB_FASTEST_SOUND 1e9

/* Fills them in, and gives each particle its first density. */
NbStatus nb_water_settle(NbScene *scene, NbError *error);
