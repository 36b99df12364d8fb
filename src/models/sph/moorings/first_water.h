/* Hangs the lines in the water as it starts, which is still on the host. */
#pragma once

#include "scene/scene.h"

/* After the water has its pressures. */
NbStatus nb_moorings_settle(NbScene *scene, NbError *error);
