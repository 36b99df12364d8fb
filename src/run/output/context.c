#include "run/output/context.h"

#include <string.h>

static bool describe_groups(const NbScene *scene, NbSnapshotContext *context, NbArena *arena) {
    size_t count = context->group_count = scene->groups.count;
    context->group_names = nb_arena_allocate(arena, count, sizeof(char *));
    context->group_traits = nb_arena_allocate(arena, count, sizeof *context->group_traits);
    if (!context->group_names || !context->group_traits) return false;
    for (size_t k = 0; k < count; k++) {
        const NbGroup *group = (const NbGroup *)scene->groups.items + k;
        context->group_names[k] = group->name ? group->name : "";
        /* A group's speed lasts only in a model whose agents keep theirs. */
        context->group_traits[k] = (NbGroupTraits){.density = group->density,
                                                   .viscosity = group->viscosity,
                                                   .shear_modulus = group->shear_modulus,
                                                   .breaking_strain = group->breaking_strain,
                                                   .speed = scene->scale.speed > 0 ? group->speed : NAN,
                                                   .temperature = group->temperature};
    }
    return true;
}

/* Gives whether there is anything to carry on. */
static bool describe_solid(const NbBodies *bodies, size_t index, double time, NbSolidState *state) {
    const NbSolid *solid = &bodies->scene->solids[index];
    NbTransform pose = nb_bodies_pose(bodies, index, time);
    *state = (NbSolidState){(double)index, .motion_time = NAN};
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
    nb_solid_rates(solid, time, state->velocity, state->angular_velocity);
    state->angle = nb_motion_angle(&solid->motion, time);
    state->motion_time = solid->motion_time + time;
    if (nb_motion_makes_waves(&solid->motion)) {
        state->wave_depth = solid->motion.keys->depth;
        state->wave_level = solid->wave_level;
        memcpy(state->wave_direction, solid->motion.keys->direction.at, sizeof state->wave_direction);
    }
    return nb_distance(pose.from, pose.to) + nb_length(state->orientation + 1) + nb_length(state->velocity) +
               nb_length(state->angular_velocity) >
           0;
}

static bool describe_solids(const NbBodies *bodies, double time, NbSnapshotContext *context, NbArena *arena) {
    const NbScene *scene = bodies->scene;
    if (!scene->facts.solids_move) return true;
    context->solids = nb_arena_allocate(arena, scene->solid_count, sizeof *context->solids);
    for (size_t k = 0; context->solids && k < scene->solid_count; k++) {
        if (nb_motion_displaces(&scene->solids[k].motion))
            context->solid_count += describe_solid(bodies, k, time, &context->solids[context->solid_count]);
    }
    return context->solids != NULL;
}

NbStatus nb_context_gather(const NbScenario *scenario, const NbStepper *stepper, double time,
                           NbSnapshotContext *context, NbArena *arena, NbError *error) {
    const NbScene *scene = &scenario->scene;
    *context = (NbSnapshotContext){{true},
                                   .random_key = (int64_t)scene->seed,
                                   .spacing = scene->scale.spacing,
                                   .rest_density = scene->scale.fluid.density,
                                   .sound_speed = scenario->setup.sound_speed};
    for (int axis = 0; axis < 3; axis++) {
        context->domain.min[axis] = scene->space.box.min[axis];
        context->domain.max[axis] = scene->space.box.max[axis];
        context->domain.periodic[axis] = nb_space_periodic(&scene->space, axis);
    }
    if (!describe_groups(scene, context, arena) ||
        !describe_solids(&stepper->walls.bodies, time, context, arena))
        return nb_fail_memory(error);
    return nb_bonds_describe(&stepper->bonds, &context->bonds, arena, error);
}
