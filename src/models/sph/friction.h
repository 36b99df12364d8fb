/* The friction of walls, and which stage takes the viscosity. */
#pragma once

#include "models/sph/water.h"

/* Gives a solid the material of its drag or its roughness. A message starts with the key at fault. */
NbStatus nb_friction_choose(NbSolid *solid, NbError *error);

/* For how many steps the friction between particles can be held. */
unsigned nb_held_steps(const NbScene *scene);

/* If not, the force stage takes it in every step. */
bool nb_viscosity_is_held(const NbScene *scene);

/* Whether some wall is rough, or is smooth under a fluid with viscosity. */
bool nb_walls_shed_eddies(const NbScene *scene);
