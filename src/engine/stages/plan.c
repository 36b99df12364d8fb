#include "engine/stages/plan.h"

#include <string.h>

/* ---- Adding ---- */

static bool has_room(NbPlan *plan, size_t count, size_t limit, const char *noun) {
    if (count >= limit) plan->overflow = noun;
    return count < limit;
}

void nb_plan_stage(NbPlan *plan, NbStage stage) {
    if (!has_room(plan, plan->stage_count, NB_MAX_STAGES, "stages")) return;
    size_t place = plan->stage_count++;
    for (; place > 0 && plan->stages[place - 1].phase > stage.phase; place--)
        plan->stages[place] = plan->stages[place - 1];
    plan->stages[place] = stage;
}

void nb_plan_term(NbPlan *plan, NbTerm term) {
    if (has_room(plan, plan->term_count, NB_MAX_TERMS, "terms")) plan->terms[plan->term_count++] = term;
}

void nb_plan_bind(NbPlan *plan, NbAccess access, const char *type, const char *name) {
    if (has_room(plan, plan->binding_count, NB_MAX_BINDINGS, "bindings"))
        plan->bindings[plan->binding_count++] = (NbBinding){type, name, access};
}

void nb_plan_local(NbPlan *plan, const char *type, const char *name) {
    if (has_room(plan, plan->local_count, NB_MAX_BINDINGS, "locals"))
        plan->locals[plan->local_count++] = (NbBinding){type, name};
}

void nb_plan_file(NbPlan *plan, NbFilePlace place, const char *name) {
    if (!has_room(plan, plan->file_count, NB_MAX_FILES, "kernel files")) return;
    plan->files[plan->file_count].name = name;
    plan->files[plan->file_count++].place = place;
}

size_t nb_param_size(const NbParam *param) {
    size_t count = param->columns ? 0 : 1;
    for (const char *const *column = param->columns; column && *column; column++) count += param->rows;
    return count;
}

void nb_plan_rows(NbPlan *plan, const char *name, const char *const *columns, size_t rows,
                  const double *values) {
    size_t count = nb_param_size(&(NbParam){name, columns, rows});
    if (count == 0 || !has_room(plan, plan->value_count + count - 1, NB_MAX_PARAMS, "params")) return;
    plan->params[plan->param_count++] = (NbParam){name, columns, rows};
    for (size_t k = 0; k < count; k++) plan->values[plan->value_count++] = (float)values[k];
}

void nb_plan_param(NbPlan *plan, const char *name, double value) {
    nb_plan_rows(plan, name, NULL, 0, &value);
}

void nb_plan_vector(NbPlan *plan, const char *const names[3], const double vector[3], double factor) {
    for (int axis = 0; axis < 3; axis++) nb_plan_param(plan, names[axis], factor * vector[axis]);
}

void nb_plan_switch(NbPlan *plan, const char *name, int value) {
    if (!has_room(plan, plan->switch_count, NB_MAX_SWITCHES, "switches")) return;
    plan->switches[plan->switch_count].name = name;
    plan->switches[plan->switch_count++].value = value;
}

void nb_plan_fault(NbPlan *plan, const char *name, const char *problem) {
    if (!has_room(plan, plan->fault_count, NB_MAX_FAULTS, "faults")) return;
    plan->faults[plan->fault_count].name = name;
    plan->faults[plan->fault_count++].problem = problem;
}

/* ---- What stages read and write ---- */

static bool lists(const char *const *names, const char *name) {
    while (names && *names && strcmp(*names, name) != 0) names++;
    return names && *names;
}

bool nb_plan_reads(const NbPlan *plan, const NbField *field) {
    bool found = false;
    for (size_t k = 0; k < plan->stage_count; k++) found |= lists(plan->stages[k].reads, field->name);
    for (size_t k = 0; k < plan->term_count; k++) found |= lists(plan->terms[k].reads, field->name);
    return found && field->role == NB_STATE;
}

static bool reads_any_state(const NbPlan *plan) {
    bool found = false;
    for (size_t k = 0; k < plan->fields->count; k++) found |= nb_plan_reads(plan, &plan->fields->rows[k]);
    return found;
}

static NbStatus note_write(const NbPlan *plan, NbStage *stage, const char *name, NbError *error) {
    const NbField *field = nb_fields_find(plan->fields, name);
    bool moves = strcmp(name, "position") == 0, turns = strcmp(name, "velocity") == 0;
    if (field && field->role == NB_STATE) {
        stage->written |= NB_PACK_BIT(state);
        /* Even with no word to send, what is read of a ghost's state must follow the swap. */
        if (reads_any_state(plan)) stage->sent.packs |= NB_PACK_BIT(state);
        for (size_t word = field->word; nb_plan_reads(plan, field) && word < field->word + field->width;
             word++)
            stage->sent.state_words.bits[word / 64] |= (uint64_t)1 << word % 64;
    } else if (field && field->role == NB_ON_DEMAND) {
        stage->written |= NB_PACK_BIT(derived);
    } else if (moves || turns || strcmp(name, "scalar") == 0) {
        unsigned packs = NB_PACK_BIT(velocity) | (moves ? NB_PACK_BIT(low) : 0);
        stage->written |= packs | (moves ? NB_PACK_BIT(high) | NB_PACK_BIT(travel) : 0);
        stage->sent.packs |= packs;
        stage->sets_velocity |= moves || turns;
        stage->sent.is_scalar_only = !stage->sets_velocity;
    } else {
        return nb_fail(error, NB_BAD_INPUT, "the stage %s writes %s, which is no field. " NB_OWN_FAULT,
                       stage->name, name);
    }
    return NB_OK;
}

static NbStatus note_writes(const NbPlan *plan, NbStage *stage, const char *const *names, NbError *error) {
    for (; names && *names; names++) NB_TRY(note_write(plan, stage, *names, error));
    return NB_OK;
}

/* Completes "the stage NAME", or NULL. */
static const char *find_problem(const NbStage *stage) {
    if (!stage->run == !stage->sums) return "needs either sums or a function";
    if (stage->run) return NULL;
    /* Solids are written in place. */
    if (stage->over == NB_SOLID && (stage->with & NB_SET_BIT(NB_SOLID) || nb_stage_moves(stage)))
        return "is over solids, so it cannot move them or take them as neighbors";
    if (stage->phase == NB_PHASE_ON_DEMAND && stage->written & NB_KEPT_PACKS)
        return "is on demand, so it cannot change the run";
    return NULL;
}

NbStatus nb_plan_finish(NbPlan *plan, NbError *error) {
    if (plan->overflow)
        return nb_fail(error, NB_BAD_INPUT, "the run needs too many %s. " NB_OWN_FAULT, plan->overflow);
    for (const NbTerm *term = plan->terms; term < plan->terms + plan->term_count; term++) {
        NbStage *stage = plan->stages, *end = stage + plan->stage_count;
        while (stage < end && (stage->run || strcmp(stage->name, term->stage) != 0)) stage++;
        if (stage == end)
            return nb_fail(error, NB_BAD_INPUT,
                           "the term %s is for %s, which is no pair stage. " NB_OWN_FAULT, term->name,
                           term->stage);
        NB_TRY(note_writes(plan, stage, term->writes, error));
    }
    for (NbStage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        NB_TRY(note_writes(plan, stage, stage->writes, error));
        const char *problem = find_problem(stage);
        if (problem)
            return nb_fail(error, NB_BAD_INPUT, "the stage %s %s. " NB_OWN_FAULT, stage->name, problem);
    }
    return NB_OK;
}

size_t nb_plan_step_length(const NbPlan *plan) {
    size_t length = 0;
    while (length < plan->stage_count && plan->stages[length].phase != NB_PHASE_ON_DEMAND) length++;
    return length;
}

int nb_plan_moves_per_step(const NbPlan *plan) {
    int moves = 0;
    for (size_t k = 0; k < plan->stage_count; k++) moves += nb_stage_moves(&plan->stages[k]);
    return moves;
}

bool nb_plan_is_solitary(const NbPlan *plan) {
    unsigned with = 0;
    for (size_t k = 0; k < nb_plan_step_length(plan); k++) with |= plan->stages[k].with;
    return with == 0;
}

/* ---- Constants ---- */

bool nb_plans_share_program(const NbPlan *a, const NbPlan *b) {
    bool same = a->value_count == b->value_count && a->table_count == b->table_count &&
                a->stage_count == b->stage_count && a->switch_count == b->switch_count &&
                a->captures == b->captures && a->shifts == b->shifts &&
                (!a->prelude || strcmp(a->prelude, b->prelude) == 0);
    for (size_t k = 0; same && k < a->stage_count; k++) same = a->stages[k].chooses == b->stages[k].chooses;
    for (size_t k = 0; same && k < a->switch_count; k++) same = a->switches[k].value == b->switches[k].value;
    return same;
}

void nb_plan_copy_constants(const NbPlan *plan, float *params, float *table) {
    memcpy(params, plan->values, plan->value_count * sizeof *params);
    if (plan->table_count) memcpy(table, plan->table, plan->table_count * sizeof *table);
}

/* ---- Substeps ---- */

void nb_plan_scale_excess(NbPlan *plan, double dt) {
    if (isnan(dt)) return;
    NbStepExcess *excess = &plan->excess;
    plan->dt = dt;
    excess->fixed = (float)(dt * excess->fixed);
    for (int k = 0; k < NB_PEAK_COUNT; k++) excess->per_peak[k] = (float)(dt * excess->per_peak[k]);
}

bool nb_plan_may_split_steps(const NbPlan *plan) {
    bool splits = plan->excess.fixed > 1;
    for (int k = 0; k < NB_PEAK_COUNT; k++) splits |= plan->excess.per_peak[k] > 0;
    return splits;
}

NbStatus nb_plan_count_substeps(const NbPlan *plan, const float *peak, uint32_t *count, NbError *error) {
    double excess = nb_step_excess(&plan->excess, peak);
    *count = nb_substep_count((float)excess);
    if (*count) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "time.dt is %g, but the largest safe step for %s is %.3g, and a step is split into at most "
        "%d; lower it",
        plan->dt, plan->stiff_keys, plan->dt / excess, NB_MAX_SUBSTEPS);
}
