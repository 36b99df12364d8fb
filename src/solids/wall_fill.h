/* The wall particles that stand for the solids. */
#pragma once

#include "solids/solid.h"

NbStatus nb_wall_particles_fill(NbScene *scene, NbError *error);

/* Sets each solid's `wall_count`. */
NbStatus nb_wall_particles_count(NbScene *scene, NbError *error);
