/* How far a point is from the space that the groups fill. */
#pragma once

#include "models/sph/water.h"

/* To the space that a group fills; infinite if it lists its particles. For a fill, only the sign is right. */
double nb_region_distance(const NbScene *scene, size_t index, const double point[3]);

/* Makes the tree that the next call needs. */
NbStatus nb_regions_index(NbScene *scene, NbError *error);

/* The least of those distances, for the groups before `end`; but at most a spacing. */
double nb_regions_distance(const NbScene *scene, size_t end, const double point[3]);
