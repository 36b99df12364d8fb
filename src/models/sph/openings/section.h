/* The part of an opening's face that no wall blocks, as a cross section that water may fill to any level. */
#pragma once

#include "models/sph/openings/openings.h"

size_t nb_section_columns(const NbOpening *opening);

/* Where the first water before a column is. */
void nb_section_front(const NbScene *scene, const NbOpening *opening, size_t column, double front[3]);

/* The solid that blocks the face in line with a point, or NULL. */
const NbSolid *nb_section_blocker(const NbScene *scene, const NbOpening *opening, const double point[3]);

/* Finds the open columns, the lines and the area. */
NbStatus nb_section_measure(NbScene *scene, NbOpening *opening, NbError *error);

/* Under a level; the whole if that is NaN, or the face is not upright. */
double nb_section_area(const NbOpening *opening, double level);

/* Of an upright face: the lowest point that is open, and the level that floods the row there. */
double nb_section_foot(const NbOpening *opening);
double nb_section_least_level(const NbScene *scene, const NbOpening *opening);

/* At which this discharge passes an upright face with the least energy; at most its top. */
double nb_section_critical_level(const NbScene *scene, const NbOpening *opening, double discharge);
