#include "solids/carried.h"

#include <string.h>

/* In spacings: two places that are this near are the same. */
#define SAME_PLACE 1e-3

static bool is_drawn_as(const NbSolid *solid, const NbSolidState *state) {
    double tolerance = SAME_PLACE * solid->body.shell.spacing;
    return nb_distance(solid->body.bounds.min, state->drawn_min) < tolerance &&
           nb_distance(solid->body.bounds.max, state->drawn_max) < tolerance;
}

/* The most by which two poses put a point of the solid apart, in spacings. */
static double apart(const NbSolid *solid, const NbTransform *a, const NbTransform *b) {
    double most = 0, corner[3], places[2][3];
    for (int k = 0; k < 8; k++) {
        nb_box_corner(&solid->body.bounds, k, corner);
        nb_transform_apply(a, corner, places[0]);
        nb_transform_apply(b, corner, places[1]);
        most = fmax(most, nb_distance(places[0], places[1]));
    }
    return most / solid->body.shell.spacing;
}

static NbTransform pose_of(const NbSolidState *state) {
    return nb_transform_by_quaternion(state->drawn_center, state->orientation, state->center);
}

static bool was_displaced(const NbSolid *solid, const NbSolidState *state) {
    NbTransform pose = pose_of(state),
                drawn = nb_transform_by_turn(pose.from, (double[3]){0}, (double[3]){0});
    return apart(solid, &pose, &drawn) > SAME_PLACE;
}

static NbShortText label_of(const NbScene *scene, const NbSolid *solid) {
    return nb_item_label("solids", (size_t)(solid - scene->solids), solid->keys->name);
}

/* The solid of the same index comes first, so that an unchanged list is matched at once. */
static NbSolid *find_match(NbScene *scene, const NbSolidState *state) {
    size_t count = scene->solid_count, first = state->index >= 0 ? (size_t)state->index : 0;
    for (size_t k = 0; k < count; k++) {
        NbSolid *solid = &scene->solids[(first + k) % count];
        if (!solid->carried && is_drawn_as(solid, state)) return solid;
    }
    return NULL;
}

static bool is_sound(const NbSolidState *state) {
    double size = hypot(state->orientation[0], nb_length(state->orientation + 1));
    return fabs(size - 1) < 1e-6 &&
           !isnan(nb_length(state->center) + nb_length(state->drawn_center) + state->angle +
                  nb_length(state->velocity) + nb_length(state->angular_velocity));
}

/* Gives whether some solid of the snapshot has no match. */
static bool match_solids(NbScene *scene, const NbSnapshotContext *context) {
    bool strays = false;
    for (const NbSolidState *state = context->solids; state < context->solids + context->solid_count;
         state++) {
        NbSolid *solid = is_sound(state) ? find_match(scene, state) : NULL;
        strays |= !solid;
        if (solid && nb_motion_moves_whole(&solid->motion)) {
            solid->carried = state;
            solid->start = pose_of(state);
        } else if (solid && was_displaced(solid, state)) {
            nb_text_add(&scene->warnings,
                        "%s is fixed where it is drawn, but the snapshot's run left its center at %s\n",
                        label_of(scene, solid).text, nb_point(state->center, scene->space.dimensions).text);
        }
    }
    return strays;
}

void nb_carried_plan(NbScene *scene) {
    const char *doubtful = NULL;
    for (const NbOrigin *origin = scene->origins; origin; origin = origin->next) {
        bool knows_solids = origin->context.domain.has_domain;
        if (match_solids(scene, &origin->context) || (!knows_solids && origin->context.step > 0))
            doubtful = origin->path;
    }
    size_t carried = 0;
    const NbSolid *fresh = NULL;
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        carried += solid->carried && solid->motion.is_free;
        if (!fresh && !solid->carried && !solid->elastic && nb_motion_displaces(&solid->motion))
            fresh = solid;
    }
    if (carried > 0)
        nb_text_add(&scene->notes, "%zu free solid%s on from the snapshot's pose and velocity\n", carried,
                    carried > 1 ? "s go" : " goes");
    if (fresh && doubtful)
        nb_text_add(&scene->warnings,
                    "%s starts where it is drawn, since '%s' has no pose for a solid that is drawn so\n",
                    label_of(scene, fresh).text, doubtful);
}

static NbStartMotion given_motion(const NbSolid *solid) {
    const NbSolidState *state = solid->carried;
    const double *velocity = solid->keys->velocity.at, *spin = solid->keys->angular_velocity.at;
    NbStartMotion start = {.orientation = {1}};
    memcpy(start.center, solid->motion.center, sizeof start.center);
    memcpy(start.velocity, velocity, sizeof start.velocity);
    nb_add_scaled(start.spin, M_PI / 180, spin, start.spin);
    if (!state) return start;
    nb_transform_apply(&solid->start, start.center, start.center);
    memcpy(start.orientation, state->orientation, sizeof start.orientation);
    start.angle = state->angle * M_PI / 180;

    /* A key that the snapshot's run had too has done its work. */
    double own_spin[3] = {0}, arm[3], swing[3];
    nb_add_scaled(own_spin, M_PI / 180, state->angular_velocity, own_spin);
    nb_subtract(start.center, state->center, arm);
    nb_cross(own_spin, arm, swing);
    if (!solid->keys->velocity.components || nb_distance(velocity, state->given_velocity) == 0)
        nb_add_scaled(state->velocity, 1, swing, start.velocity);
    if (!solid->keys->angular_velocity.components || nb_distance(spin, state->given_angular_velocity) == 0)
        memcpy(start.spin, own_spin, sizeof own_spin);
    for (int axis = 0; axis < 3; axis++) {
        if (solid->rigid.fixed_along >> axis & 1) start.velocity[axis] = 0;
        if (solid->rigid.fixed_about >> axis & 1) start.spin[axis] = 0;
    }
    return start;
}

NbStartMotion nb_solid_start_motion(const NbSolid *solid) {
    NbStartMotion start = given_motion(solid);
    if (!solid->rigid.is_joined) return start;
    memcpy(start.velocity, solid->rigid.start_velocity, sizeof start.velocity);
    memcpy(start.spin, solid->rigid.start_spin, sizeof start.spin);
    return start;
}

/* A message starts with the key at fault. */
static NbStatus continue_motion(NbScene *scene, NbSolid *solid, NbError *error) {
    const NbSolidState *state = solid->carried;
    double time = state->motion_time;
    NbTransform pose = nb_motion_pose(&solid->motion, isnan(time) ? 0 : time);
    bool agrees = !isnan(time) && apart(solid, &pose, &solid->start) <= SAME_PLACE;
    if (!was_displaced(solid, state)) {
        /* Any motion may be passing through where it began; only the same one does so at the same speed. */
        double velocity[3], spin[3];
        if (agrees) nb_motion_rates(&solid->motion, time, velocity, spin);
        agrees = agrees && nb_distance(velocity, state->velocity) <= 1e-3 * nb_length(velocity) &&
                 nb_distance(spin, state->angular_velocity) <= 1e-3 * nb_length(spin);
        if (!agrees) return NB_OK;
    }
    if (!agrees) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "motion does not lead to where the snapshot's run left the solid, with its center moved "
            "from %s to %s. Give it that run's motion, or draw it where it should start",
            nb_point(state->drawn_center, scene->space.dimensions).text,
            nb_point(state->center, scene->space.dimensions).text);
    }
    NbMotionKeys *keys = nb_arena_allocate(&scene->arena, 1, sizeof *keys);
    if (!keys) return nb_fail_memory(error);
    *keys = *solid->motion.keys;
    keys->start -= time;
    keys->stop -= time;
    solid->motion.keys = keys;
    solid->motion.correction.time = 0;
    solid->motion_time = time;
    nb_text_add(&scene->notes, "%s goes on with its motion from time %g, where the snapshot left it\n",
                label_of(scene, solid).text, time);
    return NB_OK;
}

NbStatus nb_carried_motions_continue(NbScene *scene, NbError *error) {
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (!scene->solids[k].carried || scene->solids[k].motion.is_free) continue;
        NbStatus status = continue_motion(scene, &scene->solids[k], error);
        if (status != NB_OK) nb_error_extend_path(error, "solids.%zu", k);
        NB_TRY(status);
    }
    return NB_OK;
}
