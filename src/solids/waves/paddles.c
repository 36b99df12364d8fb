#include "solids/waves/paddles.h"

#include "solids/waves/face.h"

#include <stdio.h>
#include <string.h>

#define USUAL_GAMMA 3.3
#define USUAL_RAMP 2 /* periods */

/* In spacings. */
#define LEAST_HEIGHT 5
#define LEAST_LENGTH 20

/* The highest of a few hundred random waves, over the significant height. */
#define HIGHEST_WAVE 1.6

/* A group's crest: over its height from trough to crest; and as it breaks, over that of a regular wave. */
#define CREST_SHARE 0.6
#define BREAKING_CREST 0.4

static NbMotionKeys *keys_of(const NbSolid *solid) {
    return solid->keys->motion.values;
}

/* ---- The waves. Each message starts with the key at fault ---- */

static NbStatus check_height(NbScene *scene, const NbSea *sea, const char *label, NbError *error) {
    double length = nb_wavelength(&sea->flume, sea->period),
           most = nb_breaking_height(&sea->flume, sea->period);
    if (sea->kind == NB_SOLITARY_WAVE) most = NB_HIGHEST_LONG_WAVE * sea->flume.depth;
    if (sea->height > most && sea->kind == NB_SOLITARY_WAVE)
        return nb_fail(
            error, NB_BAD_INPUT,
            "height is %g m, too steep to exist: in %.3g m of water, a solitary wave breaks at %.3g m",
            sea->height, sea->flume.depth, most);
    if (sea->height > most)
        return nb_fail(error, NB_BAD_INPUT,
                       "height is %g m, too steep to exist: in %.3g m of water, a wave with a period of %g s "
                       "is %.3g m long, and breaks at %.3g m. Lower the height, or raise the period",
                       sea->height, sea->flume.depth, sea->period, length, most);
    if (sea->kind == NB_JONSWAP && HIGHEST_WAVE * sea->height > most)
        nb_text_add(
            &scene->warnings,
            "%s: its highest waves will break at the paddle, since a wave breaks at %.3g m, so the sea "
            "will be lower than its height\n",
            label, most);
    if (sea->kind == NB_FOCUSED_GROUP && sea->height > BREAKING_CREST * most)
        nb_text_add(&scene->warnings,
                    "%s: its group will break before its focus, at a crest of about %.2g m\n", label,
                    BREAKING_CREST * most);
    return NB_OK;
}

static void warn_of_slips(NbScene *scene, const NbSolid *solid, const NbSea *sea, const char *label) {
    double crest = nb_sea_is_event(sea) ? sea->height : sea->height / 2, spacing = scene->scale.spacing,
           length = nb_wavelength(&sea->flume, sea->period),
           height = sea->kind == NB_FOCUSED_GROUP ? crest / CREST_SHARE : sea->height,
           finest = fmin(height / LEAST_HEIGHT, length / LEAST_LENGTH);
    if (spacing > finest * (1 + 1e-9) && height > 0)
        nb_text_add(&scene->warnings,
                    "%s: its waves are %.2g spacings high and %.0f long, and will die down too soon; they "
                    "need %d and %d, so a spacing of %.2g m\n",
                    label, height / spacing, length / spacing, LEAST_HEIGHT, LEAST_LENGTH, finest);
    if (solid->body.bounds.max[scene->space.dimensions - 1] < solid->face.level + crest)
        nb_text_add(&scene->warnings,
                    "%s does not reach above its waves' crests, so they will not have their height; make it "
                    "taller\n",
                    label);
}

static NbStatus aim_group(const NbSolid *solid, NbSea *sea, NbError *error) {
    NbMotionKeys *keys = keys_of(solid);
    const NbPaddleFace *face = &solid->face;
    double distance = sea->focus_distance =
        nb_dot(keys->waves.focus.at, face->direction) - nb_dot(face->foot, face->direction);
    if (distance <= 0 || distance > nb_farthest_focus(sea))
        return nb_fail(error, NB_BAD_INPUT, "focus is %.3g m %s the paddle; expected up to %.3g m before it",
                       fabs(distance), distance > 0 ? "before" : "behind", nb_farthest_focus(sea));
    if (isnan(keys->waves.focus_time)) keys->waves.focus_time = keys->start + nb_usual_focus(sea);
    sea->focus_time = keys->waves.focus_time - keys->start;
    if (sea->focus_time >= nb_soonest_focus(sea)) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "focus_time is %g s, but the group's waves cannot be there before %.3g s. Raise it, or leave "
        "it out",
        keys->waves.focus_time, keys->start + nb_soonest_focus(sea));
}

static NbStatus find_sea(const NbScene *scene, const NbSolid *solid, NbSea *sea, NbError *error) {
    NbWaveKeys *keys = &keys_of(solid)->waves;
    bool has_peak = keys->spectrum == NB_JONSWAP || keys->spectrum == NB_FOCUSED_GROUP;
    if (has_peak && isnan(keys->gamma)) keys->gamma = USUAL_GAMMA;
    *sea = (NbSea){{keys->depth, -scene->scale.gravity[scene->space.dimensions - 1], solid->face.lever,
                    solid->face.draft},
                   keys->spectrum,
                   keys->height,
                   keys->period,
                   keys->gamma,
                   scene->given_seed,
                   keys->order == 2};
    if (sea->kind == NB_SOLITARY_WAVE && sea->flume.draft < sea->flume.depth)
        return nb_fail(error, NB_BAD_INPUT,
                       "spectrum is \"solitary\", which moves the water's whole depth, but the piston ends "
                       "%.3g m above the floor; draw it down to there",
                       sea->flume.depth - sea->flume.draft);
    if (sea->kind == NB_SOLITARY_WAVE) sea->period = nb_solitary_period(&sea->flume, sea->height);
    if (isnan(keys->ramp)) keys->ramp = nb_sea_is_event(sea) ? 0 : USUAL_RAMP * sea->period;
    return sea->kind == NB_FOCUSED_GROUP ? aim_group(solid, sea, error) : NB_OK;
}

/* ---- The paddle ---- */

static NbStatus mount(const NbScene *scene, NbSolid *solid, NbError *error) {
    NbMotion *motion = &solid->motion;
    NbPaddleFace *face = &solid->face;
    NbVector *center = &keys_of(solid)->center;
    int up = scene->space.dimensions - 1;
    face->lever = INFINITY;
    if (motion->kind == NB_MOTION_PISTON) {
        memcpy(motion->along, face->direction, sizeof motion->along);
        return NB_OK;
    }
    const double *hinge = solid->carried ? solid->carried->drawn_center : face->foot;
    if (!center->components) *center = (NbVector){{hinge[0], hinge[1], hinge[2]}, up + 1};
    face->lever = face->level - center->at[up];
    if (face->lever < 2 * scene->scale.spacing)
        return nb_fail(error, NB_BAD_INPUT,
                       "center is the flap's hinge, and must be well under the surface, which is at %.6g m",
                       face->level);
    face->draft = fmin(face->draft, face->lever);
    nb_motion_set_center(motion, center->at);
    nb_cross((double[3]){0, up == 1, up == 2}, face->direction, motion->about);
    for (int axis = 0; axis < 3; axis++) motion->about[axis] *= 180 / M_PI / face->lever;
    return NB_OK;
}

static NbStatus add_absorber(NbScene *scene, NbSolid *solid, const NbSea *sea, NbError *error) {
    NbAbsorber *absorber = nb_arena_allocate(&scene->arena, 1, sizeof *absorber);
    if (!absorber) return nb_fail_memory(error);
    nb_absorber_design(absorber, sea, scene->scale.spacing,
                       nb_distance(scene->space.box.min, scene->space.box.max));
    solid->motion.absorber = absorber;
    return NB_OK;
}

/* A shift and a turn, as a stroke. */
static double stroke_of(const NbMotion *motion, const double shift[3], const double turn[3]) {
    return (nb_dot(shift, motion->along) + nb_dot(turn, motion->about)) /
           (nb_dot(motion->along, motion->along) + nb_dot(motion->about, motion->about));
}

/* An absorbing paddle goes on from the place and the speed that a snapshot has. */
static void take_up(NbSolid *solid) {
    const NbSolidState *state = solid->carried;
    NbMotion *motion = &solid->motion;
    double time = state->motion_time, shift[3], turn[3], speed[3], spin[3];
    if (isnan(time)) return;
    nb_subtract(state->center, state->drawn_center, shift);
    memcpy(turn, state->orientation + 1, sizeof turn);
    double angle = 360 / M_PI * atan2(nb_normalize(turn), state->orientation[0]);
    for (int axis = 0; axis < 3; axis++) turn[axis] *= angle;
    double offset = stroke_of(motion, shift, turn) - nb_motion_stroke(motion, time);
    nb_motion_rates(motion, time, speed, spin);
    double lead =
        stroke_of(motion, state->velocity, state->angular_velocity) - stroke_of(motion, speed, spin);
    motion->correction = (NbCorrection){time, offset, lead};
}

static void describe(NbScene *scene, const NbSolid *solid, const NbSea *sea, const char *label) {
    NbStrokeReach reach = nb_stroke_reach(solid->motion.stroke);
    NbText *notes = &scene->notes;
    NbShortText way = nb_rounded_point(solid->face.direction, scene->space.dimensions, 1e-3);
    if (sea->height == 0) {
        nb_text_add(notes, "%s faces %s, and absorbs waves in %.4g m of water\n", label, way.text,
                    sea->flume.depth);
        return;
    }
    if (sea->kind == NB_SOLITARY_WAVE) {
        nb_text_add(notes, "%s makes a solitary wave toward %s in %.4g m of water, moving %.3g m forward",
                    label, way.text, sea->flume.depth, reach.forth);
    } else {
        nb_text_add(
            notes,
            "%s makes waves toward %s, %.4g m long in %.4g m of water, moving up to %.3g m each way at "
            "the surface",
            label, way.text, nb_wavelength(&sea->flume, sea->period), sea->flume.depth,
            fmax(reach.back, reach.forth));
    }
    if (sea->kind == NB_FOCUSED_GROUP)
        nb_text_add(notes, "; they focus at time %.4g", keys_of(solid)->waves.focus_time);
    nb_text_add(notes, solid->motion.absorber ? "; it moves farther to absorb\n" : "\n");
}

/* A message starts with the key at fault. */
static NbStatus fit(NbScene *scene, NbSolid *solid, const char *label, NbError *error) {
    if (!(scene->scale.gravity[scene->space.dimensions - 1] < 0))
        return nb_fail(error, NB_BAD_INPUT,
                       "type is a wave maker, which needs water, and gravity down the last axis");
    NbSea sea;
    NB_TRY(nb_paddle_find_face(scene, solid, label, error));
    NB_TRY(mount(scene, solid, error));
    NB_TRY(find_sea(scene, solid, &sea, error));
    NB_TRY(check_height(scene, &sea, label, error));
    warn_of_slips(scene, solid, &sea, label);
    NB_TRY(nb_stroke_create(&sea, &scene->arena, &solid->motion.stroke, error));
    solid->motion.second_order = 1;
    if (keys_of(solid)->waves.absorb) NB_TRY(add_absorber(scene, solid, &sea, error));
    if (solid->carried && solid->motion.absorber) take_up(solid);
    describe(scene, solid, &sea, label);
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

/* ---- Saved state ---- */

/* Format 1 has no such row. Of its paddles only a piston with regular waves had a second order, and any other
 * would jump if it got one. */
void nb_paddles_state(const NbScene *scene, NbMotion *motions, NbState *state) {
    for (size_t k = 0; k < scene->solid_count; k++) {
        NbMotion *motion = &motions[k];
        if (!motion->stroke) continue;
        NbShortText name;
        snprintf(name.text, sizeof name.text, "second_order_%zu", k);
        if (!state->restoring || nb_state_holds(state, "paddles", name.text))
            nb_state_values(state, "paddles", &(NbArray){name.text, NB_F64, 1}, &motion->second_order);
        else
            motion->second_order =
                motion->kind == NB_MOTION_PISTON && motion->keys->waves.spectrum == NB_REGULAR_WAVES;
    }
}
