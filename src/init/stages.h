/* What the files of this folder share. */
#pragma once

#include "init/scene.h"

/* "particles.0 (water)", to start a message or a note. */
NbShortText nb_item_label(const char *list, size_t index, const char *name);

NbStatus nb_solids_plan(NbScene *scene, double *count, NbError *error);
NbStatus nb_solids_fill(NbScene *scene, NbError *error);

/* A solid that the point is inside, or NULL. */
const NbSolid *nb_solid_around(const NbScene *scene, const double point[3]);

NbStatus nb_group_plan(const NbScene *scene, size_t index, double *count, NbError *error);
NbStatus nb_group_fill(NbScene *scene, size_t index, NbError *error);

/* The space that a group without listed particles fills. */
NbPiece nb_group_region(const NbScene *scene, const NbGroup *group);

static inline bool nb_group_is_listed(const NbGroup *group) {
    return group->positions.items || group->file;
}

NbStatus nb_listed_plan(const NbGroup *group, double *count, NbError *error);
NbStatus nb_listed_fill(NbScene *scene, size_t index, NbError *error);

double nb_lattice_count(const NbScene *scene, const NbPiece *region);
NbStatus nb_lattice_fill(NbScene *scene, size_t index, NbError *error);

NbStatus nb_pack_near_cuts(NbScene *scene, NbError *error);

/* Sets each fluid point's depth, and the facts about depth and fall. */
NbStatus nb_measure_depths(NbScene *scene, NbError *error);

/* Explains that a point is beyond a face of the domain, unless it is not. `what` starts the message. */
NbStatus nb_require_in_domain(const NbSpace *space, const double point[3], const char *what, NbError *error);
