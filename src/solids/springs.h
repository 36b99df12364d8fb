/* Springs: their keys, and what they ask of the time step. */
#pragma once

#include "solids/solid.h"

extern const NbTable nb_spring_table;

void nb_springs_plan(NbScene *scene, NbProblems *problems);

/* The most acceleration that a unit of force gives a point of a solid, which may be NB_NO_SOLID. */
double nb_point_mobility(const NbScene *scene, size_t solid, const double point[3]);

/* After the free solids have their masses. */
NbStatus nb_springs_prepare(NbScene *scene, NbError *error);
