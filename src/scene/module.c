#include "scene/module.h"

#include <string.h>

_Static_assert((int)NB_MAX_MODULES <= (int)NB_MAX_PARTS, "each module may have a part in the stepper");

NbStatus nb_setup_overrule(NbSetup *setup, NbOverruledKey key, NbError *error) {
    if (setup->wants_only_constants) return NB_OK;
    NbOverruledKey *kept = nb_arena_allocate(setup->arena, 1, sizeof *kept);
    key.path = nb_arena_copy(setup->arena, key.path);
    key.reason = nb_arena_copy(setup->arena, key.reason);
    key.next = setup->overruled;
    if (!kept || !key.path || !key.reason) return nb_fail_memory(error);
    *kept = key;
    setup->overruled = kept;
    return NB_OK;
}

bool nb_setup_feature(NbSetup *setup, const char *name, bool is_needed) {
    const NbPlan *running = setup->running;
    for (size_t k = 0; running && k < running->switch_count; k++)
        is_needed |= running->switches[k].value && strcmp(running->switches[k].name, name) == 0;
    nb_plan_switch(&setup->plan, name, is_needed);
    return is_needed;
}

static bool is_used(const NbScene *scene, const NbModule *module) {
    return !module->is_used || module->is_used(scene);
}

NbStatus nb_modules_declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    setup->plan =
        (NbPlan){&scene->space,
                 &scene->fields,
                 scene->seed,
                 .advice = scene->model->stability_advice,
                 .nearest = scene->scale.nearest,
                 .peak = {[NB_PEAK_SPEED] = (float)scene->top_speed, [NB_PEAK_SCALAR] = scene->top_scalar}};
    for (size_t k = 0; k < scene->module_count; k++) {
        const NbModule *module = scene->modules[k];
        if (module->declare && is_used(scene, module)) NB_TRY(module->declare(scene, setup, error));
    }
    return setup->wants_only_constants ? NB_OK : nb_plan_finish(&setup->plan, error);
}

NbStatus nb_modules_start(const NbScene *scene, NbStepper *stepper, NbError *error) {
    for (size_t k = 0; k < scene->module_count; k++) {
        const NbModule *module = scene->modules[k];
        if (!module->start || !is_used(scene, module)) continue;
        void *part = nb_stepper_add_part(stepper, module, module->run_size);
        NB_TRY(part ? module->start(part, scene, stepper, error) : nb_fail_memory(error));
    }
    return NB_OK;
}

/* The part of module k, if it has started. */
static void *part_of(const NbScene *scene, const NbStepper *stepper, size_t k) {
    return nb_stepper_part(stepper, scene->modules[k]);
}

void nb_modules_stop(const NbScene *scene, const NbStepper *stepper) {
    for (size_t k = scene->module_count; k-- > 0;) {
        if (scene->modules[k]->stop && part_of(scene, stepper, k))
            scene->modules[k]->stop(part_of(scene, stepper, k));
    }
}

void nb_modules_state(const NbScene *scene, const NbStepper *stepper, NbState *state) {
    for (size_t k = 0; k < scene->module_count; k++) {
        if (scene->modules[k]->state && part_of(scene, stepper, k))
            scene->modules[k]->state(part_of(scene, stepper, k), state);
    }
}

void nb_modules_watch(const NbScene *scene, const NbStepper *stepper, double time, NbWarnings *warnings) {
    for (size_t k = 0; k < scene->module_count; k++) {
        if (scene->modules[k]->watch && part_of(scene, stepper, k))
            scene->modules[k]->watch(part_of(scene, stepper, k), time, warnings);
    }
}

void nb_modules_sum_up(const NbScene *scene, const NbStepper *stepper, double time, NbWarnings *warnings) {
    for (size_t k = 0; k < scene->module_count; k++) {
        if (scene->modules[k]->sum_up && part_of(scene, stepper, k))
            scene->modules[k]->sum_up(part_of(scene, stepper, k), time, warnings);
    }
}

NbStatus nb_modules_describe(const NbScene *scene, const NbStepper *stepper, double time,
                             NbSnapshotContext *context, NbArena *arena, NbError *error) {
    for (size_t k = 0; k < scene->module_count; k++) {
        if (scene->modules[k]->describe && part_of(scene, stepper, k))
            NB_TRY(scene->modules[k]->describe(part_of(scene, stepper, k), time, context, arena, error));
    }
    return NB_OK;
}
