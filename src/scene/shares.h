/* Making the first particles on several ranks, with the same result as on one. In the order of the ids, a
 * group's points are those of each rank in turn. */
#pragma once

#include "scene/scene.h"

/* `reason` completes "since ...". */
void nb_refuse_to_share(NbProblems *problems, const char *what, const char *reason);

/* Whether ranks can each make only their own share of the mobile points. */
bool nb_scene_fills_in_shares(const NbScene *scene);

/* Of so many points on each rank: how many the earlier ranks have, and all together. */
NbStatus nb_count_off(const NbScene *scene, size_t own, size_t *before, size_t *total, NbError *error);

/* Some of the points of all ranks, in the order of their ids; or for a rank that has them all, those. Starts
 * as {0}. */
typedef struct {
    NbPoints *points, gathered;
    size_t *own_index; /* of each in the scene, or SIZE_MAX for another rank's */
} NbSubset;

typedef bool (*NbPointTest)(const NbScene *scene, size_t point, const void *context);
NbStatus nb_subset_gather(NbSubset *subset, NbScene *scene, NbPointTest wanted, const void *context,
                          NbError *error);

/* Puts this rank's own back, with any changes. */
void nb_subset_return(NbSubset *subset, NbScene *scene);

/* Comes last: leaves the rank with its share, and their ids. */
NbStatus nb_keep_share(NbScene *scene, NbError *error);
