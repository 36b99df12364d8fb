/* Tries the joints out before the run: whether they can move at all, and with what velocities they start. */
#pragma once

#include "scene/scene.h"

/* After the motions are fitted. */
NbStatus nb_joints_try(NbScene *scene, NbError *error);
