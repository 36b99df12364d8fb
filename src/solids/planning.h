/* From the keys of "solids" to their shapes and motions. */
#pragma once

#include "solids/solid.h"

extern const NbTable nb_solid_table;

void nb_solids_plan(NbScene *scene, NbProblems *problems);
