/* Particles that the user lists: in the scenario, a CSV file or a snapshot. */
#pragma once

#include "scene/module.h"

NbStatus nb_listed_plan(const NbScene *scene, const NbGroup *group, double *count, NbError *error);
NbStatus nb_listed_fill(NbScene *scene, size_t index, NbError *error);
