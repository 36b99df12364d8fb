#include "run/output/context.h"

static bool describe_groups(const NbScene *scene, NbSnapshotContext *context, NbArena *arena) {
    size_t count = context->group_count = scene->groups.count;
    context->group_names = nb_arena_allocate(arena, count, sizeof(char *));
    context->group_traits = nb_arena_allocate(arena, count, sizeof *context->group_traits);
    if (!context->group_names || !context->group_traits) return false;
    for (size_t k = 0; k < count; k++) {
        const NbGroup *group = (const NbGroup *)scene->groups.items + k;
        context->group_names[k] = group->name ? group->name : "";
        const NbFlowCurve *curve = group->rheology.values;
        /* A group's speed lasts only in a model whose agents keep theirs. */
        context->group_traits[k] = (NbGroupTraits){.density = group->density,
                                                   .viscosity = group->viscosity,
                                                   .shear_modulus = group->shear_modulus,
                                                   .breaking_strain = group->breaking_strain,
                                                   .speed = scene->scale.speed > 0 ? group->speed : NAN,
                                                   .temperature = group->temperature,
                                                   .yield_stress = curve ? curve->yield_stress : NAN,
                                                   .consistency = curve ? curve->consistency : NAN,
                                                   .flow_index = curve ? curve->index : NAN};
    }
    return true;
}

NbStatus nb_context_gather(const NbScenario *scenario, const NbStepper *stepper, double time,
                           NbSnapshotContext *context, NbArena *arena, NbError *error) {
    const NbScene *scene = &scenario->scene;
    *context = (NbSnapshotContext){{true}, .random_key = (int64_t)scene->seed};
    for (int axis = 0; axis < 3; axis++) {
        context->domain.min[axis] = scene->space.box.min[axis];
        context->domain.max[axis] = scene->space.box.max[axis];
        context->domain.periodic[axis] = nb_space_periodic(&scene->space, axis);
    }
    if (!describe_groups(scene, context, arena)) return nb_fail_memory(error);
    return nb_modules_describe(scene, stepper, time, context, arena, error);
}
