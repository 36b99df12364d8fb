/* Making the first particles on several ranks, with the same result as on one. In the order of the ids, a
 * group's or solid's points are those of each rank in turn. */
#pragma once

#include "scene/scene.h"

/* Of so many points on each rank: how many the earlier ranks have, and all together. */
NbStatus nb_count_off(const NbScene *scene, size_t own, size_t *before, size_t *total, NbError *error);

/* Some of the points of all ranks, in the order of their ids; or for a rank that is alone, all. Starts
 * as {0}. */
typedef struct {
    NbPoints *points, gathered;
} NbSubset;

typedef bool (*NbPointTest)(const NbScene *scene, size_t point, const void *context);
NbStatus nb_subset_gather(NbSubset *subset, NbScene *scene, NbPointTest wanted, const void *context,
                          NbError *error);

void nb_subset_free(NbSubset *subset);

/* Comes last: counts the points of all ranks, and gives this one's their ids. */
NbStatus nb_number_points(NbScene *scene, NbError *error);
