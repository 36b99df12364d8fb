/* Groups of mobile particles: what all models check and do, round their family's own layout. */
#pragma once

#include "scene/module.h"

/* Gives their particles' count, from above. It may be called again, if the solids have changed. */
double nb_groups_plan(NbScene *scene, NbProblems *problems);
NbStatus nb_groups_fill(NbScene *scene, NbError *error);
