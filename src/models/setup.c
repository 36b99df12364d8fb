/* Filling in what a model asks of the engine, within the engine's limits. */
#include "models/model.h"

void nb_setup_param(NbModelSetup *setup, const char *name, double value) {
    size_t index = setup->param_count++;
    if (index >= NB_MAX_PARAMS) return;
    setup->param_names[index] = name;
    setup->params[index] = (float)value;
}

void nb_setup_vector(NbModelSetup *setup, const char *const names[3], const double vector[3], double factor) {
    for (int axis = 0; axis < 3; axis++) nb_setup_param(setup, names[axis], factor * vector[axis]);
}

void nb_setup_switch(NbModelSetup *setup, const char *name, int value) {
    size_t index = setup->switch_count++;
    if (index >= NB_MAX_SWITCHES) return;
    setup->switch_names[index] = name;
    setup->switches[index] = value;
}

NbStatus nb_setup_overrule(NbModelSetup *setup, NbOverruledKey key, NbError *error) {
    NbOverruledKey *kept = nb_arena_allocate(setup->arena, 1, sizeof *kept);
    key.path = nb_arena_copy(setup->arena, key.path);
    key.reason = nb_arena_copy(setup->arena, key.reason);
    key.next = setup->overruled;
    if (!kept || !key.path || !key.reason) return nb_fail_memory(error);
    *kept = key;
    setup->overruled = kept;
    return NB_OK;
}

void nb_setup_scale_excess(NbModelSetup *setup, double dt) {
    if (isnan(dt)) return;
    NbStepExcess *excess = &setup->excess;
    setup->dt = dt;
    excess->fixed = (float)(dt * excess->fixed);
    for (int k = 0; k < NB_PEAK_COUNT; k++) excess->per_peak[k] = (float)(dt * excess->per_peak[k]);
}

bool nb_setup_may_split_steps(const NbModelSetup *setup) {
    bool splits = setup->excess.fixed > 1;
    for (int k = 0; k < NB_PEAK_COUNT; k++) splits |= setup->excess.per_peak[k] > 0;
    return splits;
}

NbStatus nb_setup_count_substeps(const NbModelSetup *setup, const float *peak, uint32_t *count,
                                 NbError *error) {
    double excess = nb_step_excess(&setup->excess, peak);
    *count = nb_substep_count((float)excess);
    if (*count) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "time.dt is %g, but the largest safe step for %s is %.3g, and a step is split into at most "
        "%d; lower it",
        setup->dt, setup->stiff_keys, setup->dt / excess, NB_MAX_SUBSTEPS);
}

static NbStatus require_room(const NbModel *model, size_t count, size_t limit, const char *noun,
                             NbError *error) {
    if (count <= limit) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "the model %s needs %zu %s, and the limit is %zu. This is a fault in nbsim; please report it",
        model->table.name, count, noun, limit);
}

NbStatus nb_model_derive(const NbModel *model, void *keys, int dimensions, const NbSceneFacts *facts,
                         NbArena *arena, NbModelSetup *setup, NbError *error) {
    *setup = (NbModelSetup){model->passes, model->faults, arena};
    NB_TRY(model->derive(keys, dimensions, facts, setup, error));
    size_t passes = 0, faults = 0;
    while (setup->passes[passes].name) passes++;
    while (setup->faults && setup->faults[faults].name) faults++;
    NB_TRY(require_room(model, setup->param_count, NB_MAX_PARAMS, "params", error));
    NB_TRY(require_room(model, setup->switch_count, NB_MAX_SWITCHES, "switches", error));
    NB_TRY(require_room(model, passes, NB_MAX_PASSES, "passes", error));
    return require_room(model, faults, NB_FAULT_COUNT - NB_FIRST_MODEL_FAULT, "faults", error);
}
