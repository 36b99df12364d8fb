/* Sums over all agents, which a rule reads as p.totals. They stay on the device in a run that is alone. */
#include "models/agents/rules/rule.h"

#include "engine/fields/saving.h"
#include "models/agents/agents.h"

#include <string.h>

typedef struct {
    size_t count;
    NbBuffer *bins, *totals;
} Totals;

extern const NbModule nb_totals_module;

static NbStatus add_term(const NbRule *rule, const NbScene *scene, const char *name, NbText *macros,
                         NbError *error) {
    size_t matches = 0;
    for (size_t k = 0; k < scene->groups.count; k++) {
        const char *group = nb_scene_group(scene, k)->name;
        if (group && strcmp(group, name) == 0 && matches++ == 0)
            nb_text_add(macros, "COUNT_OF_SPECIES(%zu)", k);
    }
    if (nb_list_has_name(rule->fields, name) && matches++ == 0)
        nb_text_add(macros, "VALUE_OF_FIELD(%s)", name);
    if (matches == 0 && strcmp(name, "agents") == 0 && matches++ == 0) nb_text_add(macros, "1.0f");
    if (matches == 1) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        matches ? "model.totals has \"%s\", which names more than one field or group; rename one"
                : "model.totals has \"%s\"; expected a name in model.fields, that of a group, or agents",
        name);
}

NbStatus nb_totals_declare(const NbRule *rule, const NbScene *scene, NbPlan *plan, NbText *macros,
                           NbError *error) {
    nb_text_add(macros, "#define RULE_TOTAL_COUNT %zu\n#define RULE_TOTALS(X)", rule->totals.count);
    for (size_t k = 0; k < rule->totals.count; k++) {
        const char *name = ((const char *const *)rule->totals.items)[k];
        nb_text_add(macros, " X(%s, %zu, ", name, k);
        NB_TRY(add_term(rule, scene, name, macros, error));
        nb_text_add(macros, ")");
    }
    nb_text_add(macros, "\n");
    if (rule->totals.count == 0) return NB_OK;
    nb_plan_bind(plan, NB_READ_ONLY, "float", "totals");
    nb_plan_file(plan, NB_RULES, "models/agents/rules/totals.cl");
    return NB_OK;
}

static NbStatus sum_over_ranks(const NbStepper *stepper, const Totals *totals, NbError *error) {
    int64_t bins[NB_MAX_RULE_TOTALS * NB_FLOAT_BINS];
    size_t count = totals->count * NB_FLOAT_BINS;
    NB_TRY(nb_buffer_read(totals->bins, 0, count * sizeof *bins, bins, error));
    NB_TRY(nb_ranks_sum(stepper->ranks, bins, count, error));
    return nb_buffer_write(totals->bins, 0, count * sizeof *bins, bins, error);
}

static NbStatus add_up(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    (void)time;
    const Totals *totals = nb_stepper_part(stepper, &nb_totals_module);
    NbArguments arguments = {{NB_BUFFER(bins, totals->bins), NB_BUFFER(finished, totals->totals)}};
    nb_stepper_offer(stepper, &arguments);
    NB_TRY(nb_launch_stretches(stepper->program, "add_to_totals", stepper->store->set[NB_MOBILE], &arguments,
                               error));
    if (stepper->ranks) NB_TRY(sum_over_ranks(stepper, totals, error));
    return nb_launch(stepper->program, "finish_totals", (NbRange){0, (uint32_t)totals->count}, &arguments,
                     error);
}

const NbStage nb_totals_stage = {"add up totals", NB_PHASE_MOVE, .run = add_up};

static bool is_used(const NbScene *scene) {
    return nb_rule_of(scene) && nb_rule_of(scene)->totals.count > 0;
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    Totals *totals = part;
    totals->count = nb_rule_of(scene)->totals.count;
    NB_TRY(nb_buffer_create(stepper->gpu, totals->count * NB_FLOAT_BINS * sizeof(int64_t), &totals->bins,
                            error));
    NB_TRY(nb_buffer_create(stepper->gpu, totals->count * sizeof(float), &totals->totals, error));
    nb_stepper_bind(stepper, NB_BUFFER(totals, totals->totals));
    return NB_OK;
}

/* For births that are still due. */
static void visit_state(void *part, NbState *state) {
    const Totals *totals = part;
    nb_buffer_state(totals->totals, 0, state, "rule", (NbArray){"totals", NB_F32, totals->count});
}

const NbModule nb_totals_module = {&nb_agent_family, .is_used = is_used, .run_size = sizeof(Totals),
                                   .start = start, .state = visit_state};
