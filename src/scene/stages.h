/* What the files of this folder share. */
#pragma once

#include "scene/scene.h"

/* Comes first, since a snapshot may add groups. */
void nb_origins_plan(NbScene *scene, NbProblems *problems);

/* For a group that starts from a snapshot; NULL if that could not be read. */
const NbSnapshotContext *nb_origin_of(const NbScene *scene, const NbGroup *group);
size_t nb_origin_rows(const NbScene *scene, const NbGroup *group);

/* The one that it takes from its snapshot. */
static inline size_t nb_group_species(const NbGroup *group) {
    return group->species == NB_UNSET ? 0 : (size_t)group->species;
}

/* Gives the solids their poses from the snapshots; and, once the wave makers are fitted, their clocks. */
void nb_carried_plan(NbScene *scene);
NbStatus nb_carried_motions_continue(NbScene *scene, NbError *error);

/* Counts the wall particles from above. */
double nb_solids_plan(NbScene *scene, NbProblems *problems);
NbStatus nb_solids_fill(NbScene *scene, NbError *error);

NbStatus nb_scene_make_body(NbScene *scene, const NbVariant *shape, const char *label, double spacing,
                            NbBody *body, NbError *error);

/* Checks the keys that are for free solids, so far as that is quick. A message starts with the key at fault.
 */
NbStatus nb_rigid_plan(const NbScene *scene, NbSolid *solid, NbError *error);

/* For a point that should be on the solid. */
void nb_warn_if_off_solid(NbScene *scene, const NbSolid *solid, const double point[3], const char *label,
                          const char *key);

void nb_springs_plan(NbScene *scene, NbProblems *problems);

/* These take time, so they wait until the run is known to fit. Springs come second. */
NbStatus nb_rigids_prepare(NbScene *scene, NbError *error);
NbStatus nb_springs_prepare(NbScene *scene, NbError *error);

/* These three are of the solids as they start. */
double nb_solid_start_distance(const NbSolid *solid, const double point[3]);

/* To the nearest. */
double nb_solids_distance(const NbScene *scene, const double point[3]);

bool nb_solid_between(const NbScene *scene, const double from[3], const double to[3]);

double nb_solid_slack(const NbSolid *solid);
bool nb_solids_move_alike(const NbSolid *a, const NbSolid *b);

/* A solid that the point is inside, or NULL. */
const NbSolid *nb_solid_around(const NbScene *scene, const double point[3]);

NbStatus nb_group_plan(NbScene *scene, size_t index, double *count, NbError *error);
NbStatus nb_group_fill(NbScene *scene, size_t index, NbError *error);

/* To the space that a group fills; infinite if it lists its particles. For a fill, only the sign is right. */
double nb_region_distance(const NbScene *scene, size_t index, const double point[3]);

/* Makes the tree that the next call needs. */
NbStatus nb_regions_index(NbScene *scene, NbError *error);

/* The least of those distances, for the groups before `end`; but at most a spacing. */
double nb_regions_distance(const NbScene *scene, size_t end, const double point[3]);

/* A message starts with the key at fault. Water that is far past the most particles is only counted, roughly.
 */
NbStatus nb_flood(NbScene *scene, const NbFill *fill, NbFlood *flood, NbError *error);
bool nb_flood_covers(const NbFlood *flood, const NbSpace *space, const double point[3]);

/* Gives a lattice that suits the walls better, by its pitch and a corner of one cell; or false if none does.
 */
bool nb_flood_fit(const NbScene *scene, const NbFlood *flood, double anchor[3], double pitch[3]);

/* An open sheet with water on one side only is a vessel's face, and gets a full wall behind it. Gives whether
 * any does. */
NbStatus nb_choose_sheet_sides(NbScene *scene, bool *any, NbError *error);
void nb_note_narrow_gaps(NbScene *scene);
NbStatus nb_find_free_surface(NbScene *scene, NbError *error);

static inline bool nb_region_is_primitive(const NbRegion *region) {
    return !region->body.kind || nb_body_is_primitive(&region->body);
}

static inline bool nb_region_is_box(const NbRegion *region) {
    return nb_region_is_primitive(region) && !region->piece.round;
}

static inline bool nb_group_is_listed(const NbGroup *group) {
    return group->positions.items || group->file;
}

static inline bool nb_group_is_snapshot(const NbGroup *group) {
    return group->file && nb_h5_has_signature(group->file);
}

static inline bool nb_group_is_fill(const NbGroup *group) {
    return group->shape.values && !nb_shape_kind(&group->shape)->distance;
}

NbStatus nb_listed_plan(const NbScene *scene, const NbGroup *group, double *count, NbError *error);
NbStatus nb_listed_fill(NbScene *scene, size_t index, NbError *error);

double nb_lattice_count(const NbScene *scene, const NbPiece *region);
NbStatus nb_lattice_fill(NbScene *scene, size_t index, NbError *error);

/* Gives the model's fields their first values: from a snapshot that has them, or else the model's own. */
NbStatus nb_fields_fill(NbScene *scene, NbError *error);

/* Once there is water. */
NbStatus nb_paddles_fit(NbScene *scene, NbError *error);

/* Gives the particles a temperature, if the scenario has any. */
NbStatus nb_heat_plan(NbScene *scene, NbError *error);
NbStatus nb_heat_fill(NbScene *scene, NbError *error);

/* Counts the buffers' particles from above. */
double nb_openings_plan(NbScene *scene, NbProblems *problems);

/* Takes the particles of both sets out of the buffers' way. */
NbStatus nb_buffers_clear(NbScene *scene, NbError *error);

/* Comes last, so that no other stage meets their particles. */
NbStatus nb_buffers_fill(NbScene *scene, NbError *error);

/* The opening whose buffer has room at this point, or NULL. */
const NbOpening *nb_opening_around(const NbScene *scene, const double point[3]);

/* Whether air can come in by some opening. */
bool nb_openings_vent(const NbScene *scene);

/* ---- Where ranks each make a share of the mobile points. In the order of the ids, a group's points are
 * those of each rank in turn. ---- */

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

/* Finds them, gathers their particles in their middle, and tells the fluid which side it is on. */
NbStatus nb_thin_walls_mark(NbScene *scene, NbError *error);

/* For fluid that is by one; of about unit length. */
void nb_way_from_thin_wall(const NbPoint *point, double way[3]);

/* Gives the offsets at which fluid by a thin wall feels a neighbor, and their number: none if the wall is
 * between them, and a row of images if the neighbor is of the wall. Each has the same share of a volume. */
enum { NB_MOST_IMAGES = 8 };
int nb_thin_wall_images(const NbScene *scene, const NbPoint *own, const NbPoint *other,
                        double offsets[NB_MOST_IMAGES][3], double *volume);

NbStatus nb_bonds_tie(NbScene *scene, NbError *error);

NbStatus nb_pack_near_cuts(NbScene *scene, NbError *error);

/* Sets each fluid point's depth, and the facts about depth and fall. */
NbStatus nb_measure_depths(NbScene *scene, NbError *error);
