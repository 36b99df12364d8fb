#include "solids/paddles.h"

#include <string.h>

#define USUAL_GAMMA 3.3
#define USUAL_RAMP 2 /* periods */

/* In spacings. */
#define TOUCHING 1.5
#define LEAST_HEIGHT 5
#define LEAST_LENGTH 20

/* The water beside one face of the paddle. */
typedef struct {
    NbBox wet;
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
    const NbVector *given = &solid->motion.keys->direction;
    int up = scene->space.dimensions - 1;
    memcpy(axis, given->at, sizeof given->at);
    if (!given->components) axis[up == 2 && width_of(scene, box, 1) < width_of(scene, box, 0)] = 1;
    if (axis[up] == 0 && nb_normalize(axis) > 0) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "direction must be level, and not zero, such as %s",
                   up == 2 ? "[1, 0, 0]" : "[1, 0]");
}

static NbStatus survey_sides(const NbScene *scene, const NbSolid *solid, const double axis[3], Side sides[2],
                             NbError *error) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    double touching = TOUCHING * scene->scale.spacing, middle[3];
    nb_box_center(&solid->body.bounds, middle);
    sides[0] = sides[1] = (Side){NB_EMPTY_BOX};
    for (size_t k = 0; k < points->count; k++) {
        const NbPoint *point = &points->items[k];
        Side *side = &sides[nb_dot(point->position, axis) > nb_dot(middle, axis)];
        side->beyond++;
        if (nb_box_gap_squared(&solid->body.bounds, point->position) < touching * touching &&
            nb_solid_distance(solid, point->position) < touching)
            nb_box_include(&side->wet, point->position);
    }
    for (Side *side = sides; side < sides + 2; side++) {
        NB_TRY(nb_ranks_sum(scene->ranks, &side->beyond, 1, error));
        NB_TRY(nb_ranks_enclose(scene->ranks, side->wet.min, side->wet.max, error));
    }
    return NB_OK;
}

/* Gives the height of the still surface, and the foot of the wet face. */
static NbStatus find_water(NbScene *scene, const NbSolid *solid, const char *label, NbMotionKeys *keys,
                           double *level, double foot[3], NbError *error) {
    double axis[3], spacing = scene->scale.spacing;
    int up = scene->space.dimensions - 1;
    Side sides[2];
    NB_TRY(find_axis(scene, solid, axis, error));
    NB_TRY(survey_sides(scene, solid, axis, sides, error));
    bool forward = keys->direction.components || sides[1].beyond >= sides[0].beyond;
    const NbBox *wet = &sides[forward].wet;
    if (wet->min[0] > wet->max[0])
        return nb_fail(error, NB_BAD_INPUT,
                       "type is a wave maker, but no water touches the solid%s; fill the water up to it",
                       keys->direction.components ? " on the side that direction points to" : "");
    for (int k = 0; k < 3; k++) axis[k] = (forward ? axis[k] : -axis[k]) + 0.0;
    if (!keys->direction.components) keys->direction = (NbVector){{axis[0], axis[1], axis[2]}, up + 1};
    *level = wet->max[up] + spacing / 2;
    double depth = *level - wet->min[up] + spacing / 2;
    if (isnan(keys->depth)) keys->depth = depth;
    if (fabs(keys->depth - depth) > 0.25 * depth)
        nb_text_add(&scene->warnings, "%s: its depth is %g m, but the water at its face is %.3g m deep\n",
                    label, keys->depth, depth);
    nb_box_center(wet, foot);
    nb_add_scaled(foot, -nb_solid_distance(solid, foot), axis, foot);
    foot[up] = *level - keys->depth;
    return NB_OK;
}

/* The water in a snapshot is not still, so what the paddle was fitted to before holds. */
static void recall_water(const NbSolidState *state, int up, NbMotionKeys *keys, double *level,
                         double foot[3]) {
    const double *direction = state->wave_direction;
    if (!keys->direction.components)
        keys->direction = (NbVector){{direction[0], direction[1], direction[2]}, up + 1};
    if (isnan(keys->depth)) keys->depth = state->wave_depth;
    *level = state->wave_level;
    memcpy(foot, state->drawn_center, sizeof state->drawn_center);
}

static NbStatus check_sea(NbScene *scene, const NbSea *sea, const char *label, NbError *error) {
    double length = nb_wavelength(sea), most = nb_breaking_height(sea), spacing = scene->scale.spacing;
    if (sea->height > most) {
        return nb_fail(error, NB_BAD_INPUT,
                       "height is %g m, too steep to exist: in %.3g m of water, a wave with a period of %g s "
                       "is %.3g m long, and breaks at %.3g m. Lower the height, or raise the period",
                       sea->height, sea->depth, sea->period, length, most);
    }
    double finest = fmin(sea->height / LEAST_HEIGHT, length / LEAST_LENGTH);
    if (spacing > finest * (1 + 1e-9)) {
        nb_text_add(&scene->warnings,
                    "%s: its waves are %.2g spacings high and %.0f long, and will die down too soon; they "
                    "need %d and %d, so a spacing of %.2g m\n",
                    label, sea->height / spacing, length / spacing, LEAST_HEIGHT, LEAST_LENGTH, finest);
    }
    return NB_OK;
}

/* A message starts with the key at fault. */
static NbStatus fit(NbScene *scene, NbSolid *solid, const char *label, NbError *error) {
    NbMotion *motion = &solid->motion;
    NbMotionKeys *keys = solid->keys->motion.values;
    int up = scene->space.dimensions - 1;
    if (!(scene->scale.gravity[up] < 0))
        return nb_fail(error, NB_BAD_INPUT,
                       "type is a wave maker, which needs water, and gravity down the last axis");
    double level = 0, foot[3], upward[3] = {0, up == 1, up == 2};
    if (solid->carried && solid->carried->wave_depth > 0) {
        recall_water(solid->carried, up, keys, &level, foot);
    } else {
        NB_TRY(find_water(scene, solid, label, keys, &level, foot, error));
    }
    solid->wave_level = level;
    if (isnan(keys->ramp)) keys->ramp = USUAL_RAMP * keys->period;
    if (keys->spectrum == NB_JONSWAP && isnan(keys->gamma)) keys->gamma = USUAL_GAMMA;
    NbSea sea = {keys->height,      keys->period, keys->spectrum == NB_JONSWAP, keys->gamma,
                 scene->given_seed, keys->depth,  -scene->scale.gravity[up],    INFINITY};
    double direction[3] = {keys->direction.at[0], keys->direction.at[1], keys->direction.at[2]};
    nb_normalize(direction);
    if (motion->kind == NB_MOTION_FLAP) {
        if (!keys->center.components) keys->center = (NbVector){{foot[0], foot[1], foot[2]}, up + 1};
        sea.lever = level - keys->center.at[up];
        if (sea.lever < 2 * scene->scale.spacing)
            return nb_fail(
                error, NB_BAD_INPUT,
                "center is the flap's hinge, and must be well under the surface, which is at %.6g m", level);
        nb_motion_set_center(motion, keys->center.at);
        nb_cross(upward, direction, motion->about);
        for (int axis = 0; axis < 3; axis++) motion->about[axis] *= 180 / M_PI / sea.lever;
    } else {
        memcpy(motion->along, direction, sizeof direction);
    }
    NB_TRY(check_sea(scene, &sea, label, error));
    if (solid->body.bounds.max[up] < level + sea.height / 2)
        nb_text_add(
            &scene->warnings,
            "%s does not reach above its waves' crests, so they will not have their height; make it taller\n",
            label);
    NB_TRY(nb_stroke_create(&motion->stroke, &sea, &scene->arena, error));
    nb_text_add(&scene->notes,
                "%s makes waves toward %s, %.4g m long in %.4g m of water, moving up to %.3g m each way at "
                "the surface\n",
                label, nb_rounded_point(direction, up + 1, 1e-3).text, nb_wavelength(&sea), sea.depth,
                nb_stroke_peak(&motion->stroke, 0));
    return NB_OK;
}

NbStatus nb_paddles_fit(NbScene *scene, NbError *error) {
    for (size_t k = 0; k < scene->solid_count; k++) {
        NbSolid *solid = &scene->solids[k];
        if (!nb_motion_makes_waves(&solid->motion)) continue;
        NbStatus status = fit(scene, solid, nb_item_label("solids", k, solid->keys->name).text, error);
        if (status != NB_OK) nb_error_extend_path(error, "solids.%zu.motion", k);
        NB_TRY(status);

        scene->driven_speed = fmax(scene->driven_speed, nb_motion_top_speed(&solid->motion));
    }
    return NB_OK;
}
