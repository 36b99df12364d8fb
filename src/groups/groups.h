/* Groups of mobile particles: what all models check and do, round their family's own layout. */
#pragma once

#include "scene/module.h"

/* Gives their particles' count, from above. It may be called again, if the solids have changed. */
double nb_groups_plan(NbScene *scene, NbProblems *problems);
NbStatus nb_groups_fill(NbScene *scene, NbError *error);

/* With a kept speed above 0, the velocity is a heading, and a random one if it is zero. Otherwise a random
 * speed that is not NaN gives it that size and a random direction. */
void nb_start_velocity(const NbScene *scene, uint64_t id, double kept_speed, double random_speed,
                       double velocity[3]);
