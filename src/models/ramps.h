/* Keys of a model that change over time. The model's constants are derived at each time that a ramp names,
 * and a run interpolates between those; so only a key that they are linear in can be ramped, which is
 * checked. */
#pragma once

#include "scene/module.h"

extern const NbTable nb_ramp_table;

/* Gives the plan its track of constants, and the largest excess of any time. The keys are left as they were.
 */
NbStatus nb_ramps_create(const NbScene *scene, NbSetup *setup, NbError *error);

bool nb_ramps_name(NbList items, const char *path);

/* For a ramp on a key that cannot change. */
NbStatus nb_refuse_ramps(NbError *error);
