/* The text that fits a rule to the engine: macros from the scenario's names, then
 * kernels/models/agents/rules. */
#include "models/agents/rules/rule.h"

#include "base/embedded.h"
#include "models/agents/agents.h"
#include "models/agents/grids/grids.h"

#include <string.h>

enum { MOST_CHILDREN = 1000, COMMON_FAULTS = 8 };

_Static_assert(COMMON_FAULTS + NB_MAX_RULE_PARAMETERS + NB_MAX_SUMS_OF_ALL_PASSES <= NB_MAX_FAULTS,
               "each list and each sum has a fault of its own");

typedef struct {
    const NbRule *rule;
    const NbScene *scene;
    NbSetup *setup;
    NbText text;
} Program;

/* A want of memory is noted in the program's text. */
static const char *keep(Program *program, const char *text) {
    const char *kept = nb_arena_copy(program->setup->arena, text);
    program->text.failed |= !kept;
    return kept ? kept : "";
}

static const char *numbered(Program *program, const char *name, size_t number) {
    NbError text;
    nb_error_set(&text, "%s%zu", name, number);
    return keep(program, text.message);
}

/* Gives its number. */
static size_t add_fault(Program *program, const NbError *problem) {
    NbPlan *plan = &program->setup->plan;
    nb_plan_fault(plan, numbered(program, "OF_RULE_", plan->fault_count), keep(program, problem->message));
    return NB_FIRST_MODEL_FAULT + plan->fault_count - 1;
}

static void add_common_faults(Program *program) {
    NbPlan *plan = &program->setup->plan;
    NbError problem;
    nb_plan_fault(plan, "FIELD", "has a field that is not finite");
    nb_error_set(&problem,
                 "has been given a species that does not exist; the groups in particles are 0 to %zu",
                 program->scene->groups.count - 1);
    nb_plan_fault(plan, "SPECIES", keep(program, problem.message));
    nb_error_set(&problem, "has asked for fewer than 0 children, or for more than %d in one step",
                 MOST_CHILDREN);
    nb_plan_fault(plan, "CHILDREN", keep(program, problem.message));
    nb_plan_fault(
        plan, "ONLY_IN_UPDATE",
        "has set its shift or its children in an earlier pass, or had children at birth; do that in update");
}

/* ---- Parameters ---- */

static void add_numbers(Program *program) {
    NbList parameters = program->rule->parameters;
    nb_text_add(&program->text, "#define RULE_NUMBERS(X)");
    for (size_t k = 0; k < parameters.count; k++) {
        const NbNamedNumbers *item = nb_named_at(parameters, k);
        if (item->numbers.is_list) continue;
        NbError name;
        nb_error_set(&name, "own_%s", item->name);
        nb_plan_param(&program->setup->plan, keep(program, name.message), item->numbers.values[0]);
        nb_text_add(&program->text, " X(%s)", item->name);
    }
    nb_text_add(&program->text, "\n");
}

/* They follow the grids' rates in the table. */
static NbStatus add_lists(Program *program, NbError *error) {
    NbList parameters = program->rule->parameters;
    NbPlan *plan = &program->setup->plan;
    size_t offset = plan->table_count = nb_grids_table_size(&program->rule->grids);
    for (size_t k = 0; k < parameters.count; k++)
        plan->table_count +=
            nb_named_at(parameters, k)->numbers.is_list ? nb_named_at(parameters, k)->numbers.count : 0;
    plan->table = nb_arena_allocate(program->setup->arena, plan->table_count, sizeof *plan->table);
    if (!plan->table) return nb_fail_memory(error);

    NbText members = {0};
    for (size_t k = 0; k < parameters.count; k++) {
        const NbNamedNumbers *item = nb_named_at(parameters, k);
        if (!item->numbers.is_list) continue;
        NbError problem;
        nb_error_set(&problem, "has read outside model.parameters.%s, whose indices are 0 to %zu", item->name,
                     item->numbers.count - 1);
        nb_text_add(&program->text,
                    "#define INDEX_IN_%s(fault, index) checked_index(fault, index, %zu, %zu)\n", item->name,
                    item->numbers.count, add_fault(program, &problem));
        nb_text_add(&members, " X(%s, %zu)", item->name, offset);
        for (size_t n = 0; n < item->numbers.count; n++)
            plan->table[offset++] = (float)item->numbers.values[n];
    }
    nb_text_add(&program->text, "#define RULE_LISTS(X)%s\n", nb_text_string(&members));
    program->text.failed |= members.failed;
    nb_text_free(&members);
    return NB_OK;
}

/* ---- Passes ---- */

static void add_sums(Program *program, size_t index, const char **names) {
    NbRulePass pass = nb_rule_pass(program->rule, index);
    NbShortText key = pass.name ? nb_key_path("passes", index, "sums") : (NbShortText){"sums"};
    nb_text_add(&program->text, "#define THIS_PASS_HAS_SUMS %d\n#define THESE_SUMS(X)", pass.sums.count > 0);
    names[0] = "_none"; /* a struct cannot be empty */
    for (size_t k = 0; k < pass.sums.count; k++) {
        const NbNamedNumbers *sum = nb_named_at(pass.sums, k);
        /* A term that is at its bound may be over it by rounding. */
        float bound = (float)(1.0001 * sum->numbers.values[0]);
        uint32_t bits = 0;
        memcpy(&bits, &bound, sizeof bits);
        NbError problem;
        nb_error_set(&problem,
                     "has a neighbor whose term is not finite, or is larger than model.%s.%s allows",
                     key.text, sum->name);
        nb_text_add(&program->text, " X(%s, %zu, %uU)", sum->name, add_fault(program, &problem), bits);
        names[k] = sum->name;
    }
    nb_text_add(&program->text, "\n");
}

/* Every pass counts as a move, though only the last takes the agents anywhere. So each may remove an agent,
 * change its species or stop the run. */
static NbStatus add_pass(Program *program, size_t index, NbStage stage, NbError *error) {
    const NbRule *rule = program->rule;
    NbRulePass pass = nb_rule_pass(rule, index);
    NbPlan *plan = &program->setup->plan;
    const char **sums = nb_arena_allocate(program->setup->arena, pass.sums.count + 2, sizeof *sums);
    if (!sums) return nb_fail_memory(error);
    stage.name = pass.name ? numbered(program, "custom_", index) : "custom";
    stage.sums = sums;
    stage.advance = pass.name ? 0 : 1;
    stage.with = pass.sums.count > 0 ? NB_SET_BIT(NB_MOBILE) : 0;
    add_sums(program, index, sums);
    nb_text_add(&program->text, "#define THIS_PASS %zu\n#define STAGE(part) %s_##part\n", index, stage.name);
    if (pass.name) nb_text_add(&program->text, "#define USERS(part) %s_##part\n", pass.name);
    nb_add_kernel_file(&program->text, "models/agents/rules/pass.cl");

    if (rule->totals.count > 0) nb_plan_stage(plan, nb_totals_stage);
    nb_plan_stage(plan, stage);
    nb_grids_follow_pass(&rule->grids, plan);
    return NB_OK;
}

/* A pass may read and write every field. */
static NbStatus add_passes(Program *program, NbError *error) {
    const NbRule *rule = program->rule;
    NbArena *arena = program->setup->arena;
    const char **reads = nb_arena_allocate(arena, rule->fields.count + 1, sizeof *reads);
    const char **writes = nb_arena_allocate(arena, rule->fields.count + 3, sizeof *writes);
    if (!reads || !writes) return nb_fail_memory(error);
    writes[0] = "position";
    for (size_t k = 0; k < rule->fields.count; k++)
        reads[k] = writes[1 + k] = nb_named_at(rule->fields, k)->name;
    writes[1 + rule->fields.count] = nb_grids_written_field(&rule->grids);
    NbStage stage = {.phase = NB_PHASE_MOVE, .over = NB_MOBILE, .reads = reads, .writes = writes};
    for (size_t k = 0; k < nb_rule_pass_count(rule); k++) NB_TRY(add_pass(program, k, stage, error));
    return NB_OK;
}

static NbStatus write_program(Program *program, NbError *error) {
    const NbRule *rule = program->rule;
    const NbScene *scene = program->scene;
    NbText *text = &program->text;
    add_common_faults(program);
    add_numbers(program);
    NB_TRY(add_lists(program, error));
    NB_TRY(nb_grids_put_rates(&rule->grids, scene, (NbGridRates *)program->setup->plan.table, error));
    if (program->setup->wants_only_constants) return NB_OK;
    nb_text_add(text, "#define RULE_FIELDS(X)");
    for (size_t k = 0; k < rule->fields.count; k++)
        nb_text_add(text, " X(%s)", nb_named_at(rule->fields, k)->name);
    nb_text_add(text, "\n#define RULE_PASS_COUNT %zu\n#define MOST_CHILDREN %d\n", nb_rule_pass_count(rule),
                MOST_CHILDREN);
    NB_TRY(nb_totals_declare(rule, scene, &program->setup->plan, text, error));
    nb_grids_declare(&rule->grids, scene, &program->setup->plan, text);
    if (rule->totals.count > 0 || rule->grids.list.count > 0) nb_add_kernel_file(text, "engine/float_sum.cl");
    nb_add_kernel_file(text, "models/agents/rules/agent.cl");
    NB_TRY(add_passes(program, error));
    if (rule->births) nb_add_kernel_file(text, "models/agents/rules/birth.cl");
    program->setup->plan.prelude = keep(program, nb_text_string(text));
    return text->failed ? nb_fail_memory(error) : NB_OK;
}

NbStatus nb_rule_declare_program(const NbRule *rule, const NbScene *scene, NbSetup *setup, NbError *error) {
    NbPlan *plan = &setup->plan;
    nb_plan_param(plan, "radius", rule->radius);
    nb_plan_param(plan, "search_radius", scene->space.radius);
    nb_plan_param(plan, "species_count", (double)scene->groups.count);
    nb_plan_vector(plan, NB_NAMES("origin_x", "origin_y", "origin_z"), scene->space.box.min, 1);
    plan->shifts = plan->removes = true;
    plan->breeds = rule->births;
    plan->users_rule = rule->text;
    Program program = {rule, scene, setup};
    NbStatus status = write_program(&program, error);
    nb_text_free(&program.text);
    return status;
}
