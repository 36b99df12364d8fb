#include "solids/solid.h"

#include "base/names.h"

#include <string.h>

/* In spacings. A wall is found if it is thicker than this. */
#define SHORTEST_STRIDE 0.02

/* It keeps enough thickness for a fill to find it. */
double nb_solid_slack(const NbSolid *solid) {
    const NbBody *body = &solid->body;
    bool is_plate = body->sheets && body->parts.count == 0;
    for (uint32_t sheet = 1; sheet <= body->sheets; sheet++) is_plate &= body->sheet_sides[sheet] == 0;
    double grown = is_plate ? body->shell.spacing / 2 : body->padding;
    return body->cut_count > 0 ? 0 : fmax(grown - 0.05 * body->shell.spacing, 0);
}

NbStatus nb_find_solid(const NbScene *scene, const char *key, const char *name, size_t *index,
                       NbError *error) {
    return nb_find_named(scene->solid_keys, sizeof(NbSolidKeys), "solid", key, name, index, error);
}

NbStatus nb_find_rigid_solid(const NbScene *scene, const char *key, const char *name, size_t *index,
                             NbError *error) {
    NB_TRY(nb_find_solid(scene, key, name, index, error));
    if (!((const NbSolidKeys *)scene->solid_keys.items)[*index].elastic) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "%s is \"%s\", which is elastic; only elastic.clamp can hold that, so name a rigid solid",
                   key, nb_excerpt(name).text);
}

double nb_solid_distance(const NbSolid *solid, const double point[3]) {
    if (solid->pieces.items) return nb_pieces_distance(solid->pieces, solid->body.space, point);
    return (solid->keys->inside ? -1 : 1) * nb_body_distance(&solid->body, point) + solid->slack;
}

double nb_solid_posed_distance(const NbSolid *solid, const NbTransform *pose, const double point[3]) {
    double drawn[3];
    nb_space_offset(solid->body.space, pose->to, point, drawn);
    nb_add_scaled(pose->to, 1, drawn, drawn);
    nb_transform_undo(pose, drawn, drawn);
    return nb_solid_distance(solid, drawn);
}

NbTransform nb_solid_start_pose(const NbSolid *solid) {
    double center[3] = {solid->motion.center[0], solid->motion.center[1], solid->motion.center[2]};
    NbTransform pose =
        solid->carried ? solid->start : nb_transform_by_turn(center, (double[3]){0}, (double[3]){0});
    nb_transform_apply(&pose, center, center);
    memcpy(pose.from, solid->motion.center, sizeof center);
    memcpy(pose.to, center, sizeof center);
    return pose;
}

double nb_solid_start_distance(const NbSolid *solid, const double point[3]) {
    if (solid->elastic && solid->elastic->carried) return nb_surface_distance(solid->elastic->carried, point);
    return solid->carried ? nb_solid_posed_distance(solid, &solid->start, point)
                          : nb_solid_distance(solid, point);
}

static double distance_to_one(const void *solids, size_t index, const double point[3]) {
    return nb_solid_start_distance((const NbSolid *)solids + index, point);
}

double nb_solids_distance(const NbScene *scene, const double point[3]) {
    return nb_box_tree_nearest(&scene->solid_tree, point, INFINITY, distance_to_one, scene->solids).distance;
}

const NbSolid *nb_solid_around(const NbScene *scene, const double point[3]) {
    size_t index = nb_box_tree_nearest(&scene->solid_tree, point, 0, distance_to_one, scene->solids).item;
    return index == SIZE_MAX ? NULL : &scene->solids[index];
}

bool nb_solids_move_alike(const NbSolid *a, const NbSolid *b) {
    return !a->elastic && !b->elastic && nb_motions_agree(a, b);
}

static bool stays(const NbSolid *solid) {
    return solid->elastic ? !solid->motion.keys : !nb_motion_displaces(&solid->motion);
}

bool nb_motions_agree(const NbSolid *a, const NbSolid *b) {
    if (stays(a) || stays(b)) return stays(a) && stays(b);
    if (a->motion.is_free || b->motion.is_free) return false;
    if (nb_motion_makes_waves(&a->motion) || nb_motion_makes_waves(&b->motion)) return false;
    /* Compared at times that no period is likely to fall in with. */
    for (int k = 0; k < 32; k++) {
        NbTransform poses[2] = {nb_motion_pose(&a->motion, 1e-3 * pow(1.6, k)),
                                nb_motion_pose(&b->motion, 1e-3 * pow(1.6, k))};
        double ends[2][3];
        for (int n = 0; n < 2; n++) nb_transform_apply(&poses[n], a->body.bounds.min, ends[n]);
        if (nb_distance(ends[0], ends[1]) > 1e-3 * a->body.shell.spacing) return false;
    }
    return true;
}

double nb_solids_march(const NbScene *scene, const double from[3], double clear, const double to[3]) {
    double spacing = scene->scale.spacing, way[3], point[3];
    nb_subtract(to, from, way);
    double length = nb_normalize(way) / spacing;
    if (clear > 2 * length) return clear - length;
    for (double gone = 0; gone < length;) {
        gone = fmin(gone + fmax(clear, SHORTEST_STRIDE), length);
        nb_add_scaled(from, gone * spacing, way, point);
        clear = nb_solids_distance(scene, point) / spacing;
        if (clear < 1e-4) return 0;
    }
    return fmin(clear, 1e9);
}

bool nb_solid_between(const NbScene *scene, const double from[3], const double to[3]) {
    double clear = nb_solids_distance(scene, from) / scene->scale.spacing;
    return clear <= 0 || nb_solids_march(scene, from, clear, to) == 0;
}
