/* The wall particles that stand for the solids. */
#pragma once

#include "solids/solid.h"

NbStatus nb_wall_particles_fill(NbScene *scene, NbError *error);
