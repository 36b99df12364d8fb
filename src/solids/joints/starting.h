/* The velocities that joined solids start with. */
#pragma once

#include "solids/joints/mechanism.h"

/* In seconds: over which a motion's first velocity is found. */
#define NB_INSTANT 1e-5

/* Of a bare mechanism, whose movers have the velocities that were given. Notes them in the scene. */
void nb_mechanism_choose_start(NbMechanism *mechanism, NbScene *scene);
