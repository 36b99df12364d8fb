#include "solids/waves/face.h"

#include <string.h>

#define TOUCHING 1.5 /* spacings */

/* The water beside one face of the paddle. */
typedef struct {
    NbBox wet;      /* in the paddle's axes: along the waves, across them, and up */
    int64_t beyond; /* all the particles on that side */
} Side;

/* Infinite if it spans a period. */
static double width_of(const NbScene *scene, const NbBox *box, int axis) {
    double width = box->max[axis] - box->min[axis];
    return nb_space_periodic(&scene->space, axis) && width > 0.99 * nb_space_side(&scene->space, axis)
               ? INFINITY
               : width;
}

/* By default it pushes along the level axis on which it is thinnest. */
static NbStatus find_axis(const NbScene *scene, const NbSolid *solid, double axis[3], NbError *error) {
    const NbBox *box = &solid->body.bounds;
    const NbVector *given = &solid->motion.keys->waves.direction;
    int up = scene->space.dimensions - 1;
    memcpy(axis, given->at, sizeof given->at);
    if (!given->components) axis[up == 2 && width_of(scene, box, 1) < width_of(scene, box, 0)] = 1;
    if (axis[up] == 0 && nb_normalize(axis) > 0) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "direction must be level, and not zero, such as %s",
                   up == 2 ? "[1, 0, 0]" : "[1, 0]");
}

static NbStatus survey_sides(const NbScene *scene, const NbSolid *solid, const NbPaddleFace *face,
                             Side sides[2], NbError *error) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    double touching = TOUCHING * scene->scale.spacing, middle[3];
    nb_box_center(&solid->body.bounds, middle);
    if (solid->carried) nb_transform_apply(&solid->start, middle, middle);
    sides[0] = sides[1] = (Side){NB_EMPTY_BOX};
    for (size_t k = 0; k < points->count; k++) {
        if (nb_solids_of(scene)->gas_materials >> points->items[k].material & 1) continue;
        const double *at = points->items[k].position;
        double own[3] = {nb_dot(at, face->direction), nb_dot(at, face->across),
                         at[scene->space.dimensions - 1]};
        Side *side = &sides[own[0] > nb_dot(middle, face->direction)];
        side->beyond++;
        if ((solid->carried || nb_box_gap_squared(&solid->body.bounds, at) < touching * touching) &&
            nb_solid_start_distance(solid, at) < touching)
            nb_box_include(&side->wet, own);
    }
    for (Side *side = sides; side < sides + 2; side++) {
        NB_TRY(nb_ranks_sum(scene->ranks, &side->beyond, 1, error));
        NB_TRY(nb_ranks_enclose(scene->ranks, side->wet.min, side->wet.max, error));
    }
    return NB_OK;
}

/* The water in a snapshot is not still, so what the paddle was fitted to before holds. */
static bool recall_water(const NbSolid *solid, int up, NbWaveKeys *keys, NbPaddleFace *face) {
    const NbSolidState *state = solid->carried;
    if (!state || !(state->wave_depth > 0)) return false;
    const double *direction = state->wave_direction;
    if (!keys->direction.components)
        keys->direction = (NbVector){{direction[0], direction[1], direction[2]}, up + 1};
    if (isnan(keys->depth)) keys->depth = state->wave_depth;
    face->level = state->wave_level;
    return true;
}

/* From the water back to the solid, as that was drawn. It ends halfway up the wet face. */
static void find_middle(const NbScene *scene, const NbSolid *solid, const NbBox *wet, NbPaddleFace *face) {
    enum { ROUNDS = 8 };
    double *point = face->foot;
    nb_box_center(&solid->body.bounds, point);
    nb_add_scaled(point, (wet->min[1] + wet->max[1]) / 2 - nb_dot(point, face->across), face->across, point);
    nb_add_scaled(point, nb_distance(solid->body.bounds.min, solid->body.bounds.max), face->direction, point);
    point[scene->space.dimensions - 1] = (wet->min[2] + face->level) / 2;
    for (int round = 0; round < ROUNDS; round++)
        nb_add_scaled(point, -nb_solid_distance(solid, point), face->direction, point);
}

/* The floor may be far below a paddle that stands on a step. */
static double measure_depth(const NbScene *scene, const NbBox *wet, const NbPaddleFace *face) {
    int up = scene->space.dimensions - 1;
    double spacing = scene->scale.spacing, bottom = wet->min[2] - spacing / 2, point[3];
    nb_add_scaled(face->foot, scene->space.radius, face->direction, point);
    point[up] = wet->min[2];
    while (point[up] > scene->space.box.min[up] && nb_solids_distance(scene, point) > 0)
        point[up] -= spacing / 8;
    return face->level - (bottom - point[up] > spacing ? point[up] : bottom);
}

static void take_depth(NbScene *scene, double depth, const char *label, NbWaveKeys *keys) {
    if (isnan(keys->depth)) keys->depth = depth;
    if (fabs(keys->depth - depth) > 0.25 * depth)
        nb_text_add(&scene->warnings, "%s: its depth is %g m, but the water at its face is %.3g m deep\n",
                    label, keys->depth, depth);
}

NbStatus nb_paddle_find_face(NbScene *scene, NbSolid *solid, const char *label, NbError *error) {
    NbWaveKeys *keys = &((NbMotionKeys *)solid->keys->motion.values)->waves;
    NbPaddleFace *face = &solid->face;
    int up = scene->space.dimensions - 1;
    bool is_recalled = recall_water(solid, up, keys, face);
    Side sides[2];
    NB_TRY(find_axis(scene, solid, face->direction, error));
    if (up == 2) nb_cross((double[3]){0, 0, 1}, face->direction, face->across);
    NB_TRY(survey_sides(scene, solid, face, sides, error));
    bool forward = keys->direction.components || sides[1].beyond >= sides[0].beyond;
    const NbBox *wet = &sides[forward].wet;
    if (wet->min[0] > wet->max[0])
        return nb_fail(error, NB_BAD_INPUT,
                       "type is a wave maker, but no water touches the solid%s; fill the water up to it",
                       keys->direction.components ? " on the side that direction points to" : "");
    double *way = face->direction;
    for (int k = 0; k < 3; k++) way[k] = (forward ? way[k] : -way[k]) + 0.0;
    if (!keys->direction.components) keys->direction = (NbVector){{way[0], way[1], way[2]}, up + 1};
    if (!is_recalled) face->level = wet->max[2] + scene->scale.spacing / 2;
    face->width = wet->max[1] - wet->min[1] + scene->scale.spacing;
    find_middle(scene, solid, wet, face);
    if (!is_recalled) take_depth(scene, measure_depth(scene, wet, face), label, keys);
    double draft = face->level - solid->body.bounds.min[up];
    face->draft =
        draft < keys->depth - scene->scale.spacing ? fmax(draft, scene->scale.spacing) : keys->depth;
    face->foot[up] = face->level - face->draft;
    return NB_OK;
}
