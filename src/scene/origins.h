/* The snapshots that groups start from: their species, their keys, and the noise that follows them. */
#pragma once

#include "io/snapshots/snapshot.h"
#include "scene/scene.h"

/* Comes first, since a snapshot may add groups. */
void nb_origins_plan(NbScene *scene, NbProblems *problems);

/* For a group that starts from a snapshot; NULL if that could not be read. */
const NbSnapshotContext *nb_origin_of(const NbScene *scene, const NbGroup *group);
size_t nb_origin_rows(const NbScene *scene, const NbGroup *group);

/* For this rank's share of its rows, with no scalar. */
NbSnapshotQuery nb_origin_query(const NbScene *scene, const NbGroup *group);

/* The one that it takes from its snapshot. */
static inline size_t nb_group_species(const NbGroup *group) {
    return group->species == NB_UNSET ? 0 : (size_t)group->species;
}

/* Gives a group this value from its snapshot, unless the group has its own or the value is NaN. */
NbStatus nb_inherit_key(NbScene *scene, size_t index, const char *name, double value, NbError *error);

/* Whether the first snapshot that a group starts from had this very period along an axis. */
bool nb_snapshots_wrap(NbList groups, const NbBox *domain, int axis);
