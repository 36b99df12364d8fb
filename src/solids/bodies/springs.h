/* The springs' forces. */
#pragma once

#include "solids/bodies/kinematics.h"

NbPull nb_spring_pull(const NbBodies *bodies, size_t index);
void nb_springs_kick(NbBodies *bodies, double dt);
