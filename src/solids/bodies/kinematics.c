#include "solids/bodies/kinematics.h"

#include <string.h>

/* The spin that turns a body is that of halfway, which is found by this many tries. */
enum { MIDPOINT_ROUNDS = 3 };

NbMatrix nb_rigid_inertia_at(const NbRigid *rigid, const double orientation[4]) {
    NbTransform turned = nb_transform_by_quaternion((double[3]){0}, orientation, (double[3]){0});
    NbMatrix rotation;
    memcpy(rotation.at, turned.rotation, sizeof rotation.at);
    return nb_matrix_turned(&rigid->inertia, &rotation);
}

NbMatrix nb_bodies_inverse_inertia(const NbBodies *bodies, size_t solid) {
    const NbRigid *rigid = &bodies->scene->solids[solid].rigid;
    return nb_matrix_inverse(nb_rigid_inertia_at(rigid, bodies->states[solid].orientation),
                             rigid->fixed_about);
}

void nb_bodies_push(NbBodies *bodies, size_t solid, const double impulse[3], const double angular[3]) {
    if (!nb_bodies_is_loose(bodies, solid)) return;
    const NbRigid *rigid = &bodies->scene->solids[solid].rigid;
    NbBodyState *state = &bodies->states[solid];
    for (int axis = 0; axis < 3; axis++) {
        if (!(rigid->fixed_along >> axis & 1)) state->velocity[axis] += impulse[axis] / rigid->mass;
        if (!(rigid->fixed_about >> axis & 1)) state->momentum[axis] += angular[axis];
    }
}

static void turn(const double from[4], const double spin[3], double time, double to[4]) {
    double axis[3] = {spin[0], spin[1], spin[2]}, half = nb_normalize(axis) * time / 2, across[3];
    double sine = sin(half), cosine = cos(half);
    nb_cross(axis, from + 1, across);
    to[0] = cosine * from[0] - sine * nb_dot(axis, from + 1);
    for (int k = 0; k < 3; k++) to[k + 1] = cosine * from[k + 1] + sine * (from[0] * axis[k] + across[k]);
    double size = sqrt(to[0] * to[0] + nb_dot(to + 1, to + 1));
    for (int k = 0; k < 4; k++) to[k] /= size;
}

/* By a unit quaternion, or back if `way` is -1. The result may be the vector itself. */
static inline void rotate(const double quaternion[4], double way, const double vector[3], double result[3]) {
    double once[3], twice[3];
    nb_cross(quaternion + 1, vector, once);
    nb_cross(quaternion + 1, once, twice);
    for (int axis = 0; axis < 3; axis++)
        result[axis] = vector[axis] + 2 * (way * quaternion[0] * once[axis] + twice[axis]);
}

/* Locked axes are those of the world. Without any, it is quicker to turn the momentum than the inertia. */
void nb_rigid_spin(const NbRigid *rigid, const double orientation[4], const double momentum[3],
                   double spin[3]) {
    if (rigid->fixed_about) {
        NbMatrix inverse = nb_matrix_inverse(nb_rigid_inertia_at(rigid, orientation), rigid->fixed_about);
        nb_matrix_times(&inverse, momentum, spin);
        return;
    }
    double own[3];
    rotate(orientation, -1, momentum, own);
    nb_matrix_times(&rigid->inverse_inertia, own, spin);
    rotate(orientation, 1, spin, spin);
}

/* The angular momentum is the state, so tumbling keeps it exactly. */
NbBodyState nb_bodies_drifted(const NbBodies *bodies, size_t solid, double time) {
    const NbRigid *rigid = &bodies->scene->solids[solid].rigid;
    const NbBodyState *now = &bodies->states[solid];
    NbBodyState later = *now;
    if (time == 0) return later;
    int rounds = bodies->scene->space.dimensions == 3 ? MIDPOINT_ROUNDS : 1;
    double spin[3] = {0};
    for (int round = 1; round <= rounds; round++) {
        nb_rigid_spin(rigid, later.orientation, now->momentum, spin);
        turn(now->orientation, spin, round < rounds ? time / 2 : time, later.orientation);
    }
    later.angle += time * spin[2];
    nb_add_scaled(now->center, time, now->velocity, later.center);
    return later;
}

NbTransform nb_bodies_pose(const NbBodies *bodies, size_t solid, double time) {
    const NbMotion *motion = &bodies->motions[solid];
    if (!motion->is_free) return nb_motion_pose(motion, nb_motion_displaces(motion) ? time : -1);
    NbBodyState state = nb_bodies_drifted(bodies, solid, time - bodies->time);
    return nb_transform_by_quaternion(motion->center, state.orientation, state.center);
}

void nb_pose_describe_center(const NbSpace *space, const NbTransform *pose, double *values) {
    for (int axis = 0; axis < space->dimensions; axis++) {
        double side = nb_space_side(space, axis),
               laps = floor((pose->to[axis] - space->box.min[axis]) / side);
        values[axis] = pose->to[axis] - (nb_space_periodic(space, axis) ? laps * side : 0);
    }
}

void nb_bodies_describe(const NbBodies *bodies, size_t solid, double time, double *values) {
    const NbSpace *space = &bodies->scene->space;
    const NbMotion *motion = &bodies->motions[solid];
    NbTransform pose = nb_bodies_pose(bodies, solid, time);
    nb_pose_describe_center(space, &pose, values);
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
    const NbMotion *motion = solid == NB_NO_SOLID ? NULL : &bodies->motions[solid];
    if (motion && motion->is_free) {
        const NbBodyState *state = &bodies->states[solid];
        double spin[3], arm[3];
        nb_rigid_spin(&bodies->scene->solids[solid].rigid, state->orientation, state->momentum, spin);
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
