#include "solids/bodies/bodies.h"

#include "solids/bodies/contacts.h"

#include <string.h>

/* The spin that turns a body is that of halfway, which is found by this many tries. */
enum { MIDPOINT_ROUNDS = 3 };

static NbMatrix inertia_at(const NbRigid *rigid, const double orientation[4]) {
    NbTransform turned = nb_transform_by_quaternion((double[3]){0}, orientation, (double[3]){0});
    NbMatrix rotation;
    memcpy(rotation.at, turned.rotation, sizeof rotation.at);
    return nb_matrix_turned(&rigid->inertia, &rotation);
}

NbMatrix nb_bodies_inverse_inertia(const NbBodies *bodies, size_t solid) {
    const NbRigid *rigid = &bodies->scene->solids[solid].rigid;
    return nb_matrix_inverse(inertia_at(rigid, bodies->states[solid].orientation), rigid->fixed_about);
}

NbStatus nb_bodies_create(NbBodies *bodies, const NbScene *scene, NbError *error) {
    *bodies = (NbBodies){scene};
    if (!scene->facts.solids_are_free) return NB_OK;
    bodies->states = nb_arena_allocate(&bodies->arena, scene->solid_count, sizeof *bodies->states);
    bodies->pulls = nb_arena_allocate(&bodies->arena, scene->springs.count, sizeof *bodies->pulls);
    bodies->leavers = nb_arena_allocate(&bodies->arena, scene->solid_count, sizeof *bodies->leavers);
    if (!bodies->states || !bodies->pulls || !bodies->leavers) return nb_fail_memory(error);
    for (size_t k = 0; k < scene->solid_count; k++) {
        const NbSolid *solid = &scene->solids[k];
        NbBodyState *state = &bodies->states[k];
        NbStartMotion start = nb_solid_start_motion(solid);
        memcpy(state->center, start.center, sizeof state->center);
        memcpy(state->orientation, start.orientation, sizeof state->orientation);
        memcpy(state->velocity, start.velocity, sizeof state->velocity);
        state->angle = start.angle;
        NbMatrix inertia = inertia_at(&solid->rigid, start.orientation);
        double angular[3];
        nb_matrix_times(&inertia, start.spin, angular);
        nb_bodies_push(bodies, k, (double[3]){0}, angular);
    }
    return nb_contacts_create(bodies, error);
}

void nb_bodies_destroy(NbBodies *bodies) {
    nb_contacts_destroy(bodies->contacts);
    nb_arena_free(&bodies->arena);
}

void nb_bodies_state(NbBodies *bodies, NbState *state) {
    static const NbStateField fields[] = {
        NB_SAVED("time", NbBodies, time), NB_SAVED("last_dt", NbBodies, last_dt), {0}};
    if (!bodies->states) return;
    nb_state_fields(state, "bodies", fields, bodies);
    nb_state_values(
        state, "bodies",
        &(NbArray){"states", NB_F64, bodies->scene->solid_count, sizeof(NbBodyState) / sizeof(double)},
        bodies->states);
}

/* ---- Drifting ---- */

static void turn(const double from[4], const double spin[3], double time, double to[4]) {
    double axis[3] = {spin[0], spin[1], spin[2]}, half = nb_normalize(axis) * time / 2, across[3];
    double sine = sin(half), cosine = cos(half);
    nb_cross(axis, from + 1, across);
    to[0] = cosine * from[0] - sine * nb_dot(axis, from + 1);
    for (int k = 0; k < 3; k++) to[k + 1] = cosine * from[k + 1] + sine * (from[0] * axis[k] + across[k]);
    double size = sqrt(to[0] * to[0] + nb_dot(to + 1, to + 1));
    for (int k = 0; k < 4; k++) to[k] /= size;
}

/* The angular momentum is the state, so tumbling keeps it exactly. */
static NbBodyState drifted(const NbBodies *bodies, size_t solid, double time) {
    const NbRigid *rigid = &bodies->scene->solids[solid].rigid;
    const NbBodyState *now = &bodies->states[solid];
    NbBodyState later = *now;
    if (time == 0) return later;
    int rounds = bodies->scene->space.dimensions == 3 ? MIDPOINT_ROUNDS : 1;
    double spin[3] = {0};
    for (int round = 1; round <= rounds; round++) {
        NbMatrix inverse = nb_matrix_inverse(inertia_at(rigid, later.orientation), rigid->fixed_about);
        nb_matrix_times(&inverse, now->momentum, spin);
        turn(now->orientation, spin, round < rounds ? time / 2 : time, later.orientation);
    }
    later.angle += time * spin[2];
    nb_add_scaled(now->center, time, now->velocity, later.center);
    return later;
}

NbTransform nb_bodies_pose(const NbBodies *bodies, size_t solid, double time) {
    const NbMotion *motion = &bodies->scene->solids[solid].motion;
    if (!motion->is_free) return nb_motion_pose(motion, nb_motion_displaces(motion) ? time : -1);
    NbBodyState state = drifted(bodies, solid, time - bodies->time);
    return nb_transform_by_quaternion(motion->center, state.orientation, state.center);
}

void nb_bodies_describe(const NbBodies *bodies, size_t solid, double time, double *values) {
    const NbSpace *space = &bodies->scene->space;
    const NbMotion *motion = &bodies->scene->solids[solid].motion;
    NbTransform pose = nb_bodies_pose(bodies, solid, time);
    for (int axis = 0; axis < space->dimensions; axis++) {
        double side = nb_space_side(space, axis), laps = floor((pose.to[axis] - space->box.min[axis]) / side);
        values[axis] = pose.to[axis] - (nb_space_periodic(space, axis) ? laps * side : 0);
    }
    if (space->dimensions == 2) {
        values[2] = motion->is_free ? bodies->states[solid].angle * 180 / M_PI
                                    : nb_motion_angle(motion, nb_motion_displaces(motion) ? time : -1);
    } else if (motion->is_free) {
        memcpy(values + 3, bodies->states[solid].orientation, sizeof(double[4]));
    } else {
        nb_transform_quaternion(&pose, values + 3);
    }
}

void nb_bodies_point_velocity(const NbBodies *bodies, size_t solid, const double point[3], double dt,
                              double velocity[3]) {
    memset(velocity, 0, sizeof(double[3]));
    const NbMotion *motion = solid == NB_NO_SOLID ? NULL : &bodies->scene->solids[solid].motion;
    if (motion && motion->is_free) {
        const NbBodyState *state = &bodies->states[solid];
        NbMatrix inverse = nb_bodies_inverse_inertia(bodies, solid);
        double spin[3], arm[3];
        nb_matrix_times(&inverse, state->momentum, spin);
        nb_subtract(point, state->center, arm);
        nb_cross(spin, arm, velocity);
        nb_add_scaled(velocity, 1, state->velocity, velocity);
    } else if (motion && motion->keys && dt != 0) {
        NbTransform now = nb_motion_pose(motion, bodies->time),
                    next = nb_motion_pose(motion, bodies->time + dt);
        double from[3], to[3], own[3];
        nb_subtract(now.to, now.from, from);
        nb_add_scaled(point, nb_motion_displaces(motion) ? 0 : 1, from, from);
        nb_transform_undo(&now, from, own);
        nb_transform_apply(&next, own, to);
        for (int axis = 0; axis < 3; axis++) velocity[axis] = (to[axis] - from[axis]) / dt;
    }
}

static bool has_left(const NbSpace *space, const double center[3], double reach) {
    for (int axis = 0; axis < space->dimensions; axis++) {
        double beyond = fmax(space->box.min[axis] - center[axis], center[axis] - space->box.max[axis]);
        if (space->boundary[axis] == NB_REMOVE && beyond > reach + space->slack + space->radius) return true;
    }
    return false;
}

void nb_bodies_drift(NbBodies *bodies, double time, double dt) {
    const NbScene *scene = bodies->scene;
    bodies->leaver_count = 0;
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (!nb_bodies_is_loose(bodies, k)) continue;
        NbBodyState *state = &bodies->states[k];
        *state = drifted(bodies, k, dt);
        if (!has_left(&scene->space, state->center, scene->solids[k].motion.reach)) continue;
        memset(state->velocity, 0, sizeof state->velocity);
        memset(state->momentum, 0, sizeof state->momentum);
        state->is_gone = true;
        bodies->leavers[bodies->leaver_count++] = k;
    }
    bodies->time = time + dt;
    bodies->last_dt = dt;
}

/* ---- Kicking ---- */

void nb_bodies_push(NbBodies *bodies, size_t solid, const double impulse[3], const double angular[3]) {
    if (!nb_bodies_is_loose(bodies, solid)) return;
    const NbRigid *rigid = &bodies->scene->solids[solid].rigid;
    NbBodyState *state = &bodies->states[solid];
    for (int axis = 0; axis < 3; axis++) {
        if (!(rigid->fixed_along >> axis & 1)) state->velocity[axis] += impulse[axis] / rigid->mass;
        if (!(rigid->fixed_about >> axis & 1)) state->momentum[axis] += angular[axis];
    }
}

static NbStatus check_speed(const NbBodies *bodies, size_t index, double dt, NbError *error) {
    const NbSpace *space = &bodies->scene->space;
    const NbSolid *solid = &bodies->scene->solids[index];
    const NbBodyState *state = &bodies->states[index];
    NbMatrix inverse = nb_bodies_inverse_inertia(bodies, index);
    double spin[3];
    nb_matrix_times(&inverse, state->momentum, spin);
    double speed = nb_length(state->velocity) + nb_length(spin) * solid->motion.reach;
    if (speed * dt <= space->radius) return NB_OK;
    return nb_fail(error, NB_RUN_FAILED,
                   "%s at %s has a velocity that moves it over an interaction radius in one step. Leave "
                   "time.dt on \"auto\", or raise model.sound_speed to ten times the top speed",
                   nb_item_label("solids", index, solid->keys->name).text,
                   nb_point(state->center, space->dimensions).text);
}

NbStatus nb_bodies_kick(NbBodies *bodies, const double acceleration[3], double dt, NbError *error) {
    const NbScene *scene = bodies->scene;
    nb_springs_kick(bodies, dt);
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (!nb_bodies_is_loose(bodies, k)) continue;
        double impulse[3];
        for (int axis = 0; axis < 3; axis++)
            impulse[axis] =
                scene->solids[k].rigid.mass * (scene->scale.gravity[axis] + acceleration[axis]) * dt;
        nb_bodies_push(bodies, k, impulse, (double[3]){0});
        NB_TRY(check_speed(bodies, k, dt, error));
    }
    NB_TRY(nb_contacts_find(bodies, dt, error));
    nb_contacts_resolve(bodies, dt);
    return NB_OK;
}
