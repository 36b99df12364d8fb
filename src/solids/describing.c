#include "solids/describing.h"

#include <string.h>

/* Gives whether there is anything to carry on. */
static bool describe_solid(const NbBodies *bodies, size_t index, double time, NbSolidState *state) {
    const NbSolid *solid = &bodies->scene->solids[index];
    NbTransform pose = nb_bodies_pose(bodies, index, time);
    *state = (NbSolidState){(double)index, .motion_time = NAN, .wave_gauge = NAN};
    memcpy(state->drawn_min, solid->body.bounds.min, sizeof state->drawn_min);
    memcpy(state->drawn_max, solid->body.bounds.max, sizeof state->drawn_max);
    memcpy(state->drawn_center, pose.from, sizeof pose.from);
    memcpy(state->center, pose.to, sizeof pose.to);
    if (solid->motion.is_free) {
        const NbBodyState *body = &bodies->states[index];
        NbMatrix inverse = nb_bodies_inverse_inertia(bodies, index);
        memcpy(state->orientation, body->orientation, sizeof state->orientation);
        memcpy(state->velocity, body->velocity, sizeof state->velocity);
        nb_matrix_times(&inverse, body->momentum, state->angular_velocity);
        for (int axis = 0; axis < 3; axis++) state->angular_velocity[axis] *= 180 / M_PI;
        state->angle = body->angle * 180 / M_PI;
        memcpy(state->given_velocity, solid->keys->velocity.at, sizeof state->given_velocity);
        memcpy(state->given_angular_velocity, solid->keys->angular_velocity.at, sizeof state->given_velocity);
        return true;
    }
    nb_transform_quaternion(&pose, state->orientation);
    nb_motion_rates(&bodies->motions[index], time, state->velocity, state->angular_velocity);
    state->angle = nb_motion_angle(&bodies->motions[index], time);
    state->motion_time = solid->motion_time + time;
    if (nb_motion_makes_waves(&solid->motion)) {
        state->wave_depth = solid->motion.keys->waves.depth;
        state->wave_level = solid->face.level;
        memcpy(state->wave_direction, solid->motion.keys->waves.direction.at, sizeof state->wave_direction);
    }
    return nb_distance(pose.from, pose.to) + nb_length(state->orientation + 1) + nb_length(state->velocity) +
               nb_length(state->angular_velocity) >
           0;
}

bool nb_solids_describe(const NbBodies *bodies, double time, NbSnapshotContext *context, NbArena *arena) {
    const NbScene *scene = bodies->scene;
    if (!nb_solids_of(scene)->move) return true;
    context->solids = nb_arena_allocate(arena, scene->solid_count, sizeof *context->solids);
    for (size_t k = 0; context->solids && k < scene->solid_count; k++) {
        if (nb_motion_moves_whole(&scene->solids[k].motion))
            context->solid_count += describe_solid(bodies, k, time, &context->solids[context->solid_count]);
    }
    return context->solids != NULL;
}
