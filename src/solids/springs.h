/* Springs: their keys, and what they ask of the time step. */
#pragma once

#include "solids/solid.h"

extern const NbTable nb_spring_table;

void nb_springs_plan(NbScene *scene, NbProblems *problems);

/* After the free solids have their masses. */
NbStatus nb_springs_prepare(NbScene *scene, NbError *error);
