#include "engine/stages/stepper.h"

#include "engine/search/rebuild.h"

#include <string.h>

/* ---- Constants ---- */

static const NbPlan *plan_of(const NbStepper *stepper, size_t member) {
    return stepper->plans ? stepper->plans[member] : stepper->plan;
}

/* A struct cannot be empty. */
static size_t param_stride(const NbPlan *plan) {
    return plan->value_count ? plan->value_count : 1;
}

static NbStatus write_constants(NbStepper *stepper, double time, NbError *error) {
    size_t params = param_stride(stepper->plan), table = stepper->plan->table_count,
           count = stepper->member_count;
    for (size_t m = 0; m < count; m++) {
        const NbPlan *plan = plan_of(stepper, m);
        if (plan->follow)
            NB_TRY(plan->follow(plan, stepper->constants_time, time, stepper->params + m * params,
                                stepper->tables + m * table, error));
    }
    stepper->constants_time = time;
    if (stepper->plans)
        NB_TRY(nb_buffer_write(stepper->device_params, 0, count * params * sizeof(float), stepper->params,
                               error));
    return nb_buffer_write(stepper->device_tables, 0, count * table * sizeof(float), stepper->tables, error);
}

NbStatus nb_stepper_follow_tracks(NbStepper *stepper, double time, NbError *error) {
    return stepper->constants_change ? write_constants(stepper, time, error) : NB_OK;
}

static NbStatus create_constants(NbStepper *stepper, NbError *error) {
    size_t params = param_stride(stepper->plan), table = stepper->plan->table_count,
           count = stepper->member_count;
    stepper->params = nb_arena_allocate(&stepper->arena, count, params * sizeof(float));
    stepper->tables = nb_arena_allocate(&stepper->arena, count, table * sizeof(float));
    if (!stepper->params || !stepper->tables) return nb_fail_memory(error);
    for (size_t m = 0; m < count; m++) {
        nb_plan_copy_constants(plan_of(stepper, m), stepper->params + m * params,
                               stepper->tables + m * table);
        stepper->constants_change |= plan_of(stepper, m)->follow != NULL;
    }
    if (stepper->plans)
        NB_TRY(
            nb_buffer_create(stepper->gpu, count * params * sizeof(float), &stepper->device_params, error));
    NB_TRY(nb_buffer_create(stepper->gpu, count * table * sizeof(float), &stepper->device_tables, error));
    return write_constants(stepper, 0, error);
}

NbStatus nb_stepper_change_plan(NbStepper *stepper, const NbPlan *plan, NbError *error) {
    stepper->plan = plan;
    stepper->ahead.has_run = false; /* it was launched with the old params */
    stepper->constants_time = 0;
    nb_plan_copy_constants(plan, stepper->params, stepper->tables);
    return write_constants(stepper, 0, error);
}

/* ---- Creating ---- */

double nb_stepper_stride(const NbStepper *stepper) {
    double per_step =
        (double)stepper->step.peak[NB_PEAK_SPEED] * stepper->step.dt * stepper->space.radii_per_length;
    return per_step / stepper->search->schedule.work.moves_per_step;
}

static NbStatus make_room_for_captures(NbStepper *stepper, NbError *error) {
    size_t bytes = stepper->plan->captures ? stepper->store->capacity * sizeof(NbCapture) : 0;
    return nb_buffer_reserve(stepper->gpu, bytes, &stepper->population.capture_log, error);
}

/* Ghosts may make the store grow. */
NbStatus nb_stepper_update_search(NbStepper *stepper, bool starts_step, NbError *error) {
    NB_TRY(nb_search_update(stepper->search, nb_stepper_stride(stepper), starts_step, error));
    return make_room_for_captures(stepper, error);
}

NbStatus nb_stepper_create(NbStepper *stepper, double dt, NbError *error) {
    if (!stepper->plans) stepper->member_count = 1;
    const NbPlan *plan = stepper->plan = plan_of(stepper, 0);
    stepper->space = nb_space_for_device(plan->space);
    stepper->step = (NbDeviceStep){.dt = (float)dt, .seed = plan->seed};
    memcpy(stepper->step.peak, plan->peak, sizeof plan->peak);
    stepper->step_share = 1;
    for (size_t k = 0; k < plan->stage_count; k++) {
        const NbStage *stage = &plan->stages[k];
        for (int has_lists = 0; has_lists < 2; has_lists++)
            stepper->kernel_names[k][has_lists] =
                nb_stage_kernel_name(stage, nb_stage_finds(stage, plan, has_lists), stepper->plans);
    }
    NB_TRY(create_constants(stepper, error));
    if (stepper->plans) return NB_OK;
    NB_TRY(nb_far_create(&stepper->far, stepper->gpu, plan->nearest ? stepper->store : NULL,
                         plan->space->dimensions, error));
    NB_TRY(nb_buffer_create(stepper->gpu, NB_REPORT_SLOTS * sizeof(NbReport), &stepper->reports, error));
    return make_room_for_captures(stepper, error);
}

/* The lists come last, since they take what room is left; and the teams follow from them. */
NbStatus nb_stepper_build(NbStepper *stepper, NbError *error) {
    const NbPlan *plan = stepper->plan;
    if (stepper->plans)
        return nb_plan_build(plan, &(NbGrid){stepper->gpu, stepper->store, plan->space}, stepper->teams, true,
                             &stepper->program, error);
    NB_TRY(nb_stepper_update_search(stepper, true, error));
    stepper->teams = nb_teams_for(&stepper->search->schedule.work);
    return nb_plan_build(plan, &stepper->search->grid, stepper->teams, false, &stepper->program, error);
}

void nb_stepper_destroy(NbStepper *stepper) {
    nb_population_destroy(&stepper->population);
    nb_arena_free(&stepper->arena);
}

void nb_stepper_state(NbStepper *stepper, NbState *state) {
    static const NbStateField fields[] = {
        NB_SAVED("dt", NbStepper, step.dt),
        NB_SAVED("peak_speed", NbStepper, step.peak[NB_PEAK_SPEED]),
        NB_SAVED("peak_scalar", NbStepper, step.peak[NB_PEAK_SCALAR]),
        NB_SAVED("peak_acceleration", NbStepper, step.peak[NB_PEAK_ACCELERATION]),
        NB_SAVED("removed", NbStepper, population.removed),
        {0}};
    nb_state_fields(state, "stepper", fields, stepper);
    if (stepper->plan->captures)
        nb_state_values(state, "stepper", &(NbArray){"captured", NB_U64, 1}, &stepper->population.captured);

    static const NbStateField births[] = {NB_SAVED("born", NbPopulation, born),
                                          NB_SAVED("next_id", NbPopulation, next_id),
                                          NB_SAVED("parents_due", NbPopulation, due.parents),
                                          NB_SAVED("dying_due", NbPopulation, due.dying),
                                          NB_SAVED("children_due", NbPopulation, due.children),
                                          {0}};
    NbPopulation *population = &stepper->population;
    if (state->restoring ? nb_state_holds(state, "births", "born")
                         : population->born || population->due.children)
        nb_state_fields(state, "births", births, population);
}

/* ---- For modules ---- */

void *nb_stepper_add_part(NbStepper *stepper, const void *owner, size_t size) {
    void *state = stepper->part_count < NB_MAX_PARTS ? nb_arena_allocate(&stepper->arena, 1, size) : NULL;
    if (!state) return NULL;
    stepper->parts[stepper->part_count].owner = owner;
    return stepper->parts[stepper->part_count++].state = state;
}

void *nb_stepper_part(const NbStepper *stepper, const void *owner) {
    for (size_t k = 0; k < stepper->part_count; k++) {
        if (stepper->parts[k].owner == owner) return stepper->parts[k].state;
    }
    return NULL;
}

void nb_stepper_bind(NbStepper *stepper, NbArgument argument) {
    for (size_t k = 0; k < stepper->plan->binding_count; k++) {
        if (strcmp(stepper->plan->bindings[k].name, argument.name) == 0) stepper->bound[k] = argument;
    }
}

void nb_stepper_set_param(NbStepper *stepper, const char *name, double value) {
    float *place = stepper->params;
    for (const NbParam *param = stepper->plan->params; strcmp(param->name, name) != 0; param++)
        place += nb_param_size(param);
    *place = (float)value;
}

void nb_stepper_offer(const NbStepper *stepper, NbArguments *arguments) {
    nb_arguments_add(arguments, NB_VALUE(space, stepper->space));
    nb_arguments_add(arguments, (NbArgument){"params", .value = stepper->params,
                                             param_stride(stepper->plan) * sizeof(float)});
    nb_arguments_add(arguments, NB_BUFFER(table, stepper->device_tables));
    nb_store_add_arguments(stepper->store, arguments);
    for (size_t k = 0; k < stepper->plan->binding_count; k++) {
        if (stepper->bound[k].name) nb_arguments_add(arguments, stepper->bound[k]);
    }
}

NbStatus nb_stepper_launch(const NbStepper *stepper, const char *kernel, NbRange range,
                           NbArguments *arguments, NbError *error) {
    nb_arguments_add(arguments, NB_VALUE(step, stepper->step));
    nb_stepper_offer(stepper, arguments);
    return nb_launch(stepper->program, kernel, range, arguments, error);
}
