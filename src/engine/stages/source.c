#include "engine/stages/source.h"

#include "base/embedded.h"

#include <stdio.h>
#include <string.h>

int nb_stage_finds(const NbStage *stage, const NbPlan *plan, bool has_lists) {
    if (plan->nearest && !stage->is_in_range) return NB_FINDS_NEAREST;
    return has_lists ? NB_FINDS_IN_LISTS : NB_FINDS_BY_WALKING;
}

/* Teams pay where lists are long, and where there are too few particles to fill a device. */
NbTeams nb_teams_for(const NbWorkload *work) {
    const double crowded = 60;
    if (work->vector_loops) return (NbTeams){0};
    bool are_few = nb_too_few_to_fill(work);
    bool are_used = are_few || work->crowding >= crowded;
    return (NbTeams){are_used, are_used && !are_few};
}

static bool is_in_teams(const NbStage *stage, int finds, NbTeams teams) {
    return teams.are_used && finds == NB_FINDS_IN_LISTS && !stage->chooses &&
           (stage->over == NB_SOLID || stage->phase != NB_PHASE_ON_DEMAND);
}

size_t nb_stage_share(const NbStage *stage, int finds, NbTeams teams, const NbTuning *tuning) {
    size_t group = tuning->group_size;
    if (!is_in_teams(stage, finds, teams)) return group * tuning->block_size;
    return teams.take_turns ? group : group / NB_TEAM_SIZE;
}

/* Teams are bound by their loads, and scalars that lie side by side take a third as long as those of whole
 * records. */
bool nb_stage_packs_scalars(const NbStage *stage, int finds, NbTeams teams) {
    return stage->needs_no_velocity && teams.take_turns && is_in_teams(stage, finds, teams);
}

NbShortText nb_stage_kernel_name(const NbStage *stage, int finds, bool batched) {
    static const char *const ways[] = {
        [NB_FINDS_IN_LISTS] = "listed", [NB_FINDS_BY_WALKING] = "walking", [NB_FINDS_NEAREST] = "nearest"};
    NbShortText name;
    snprintf(name.text, sizeof name.text, "%s_%s", stage->name, batched ? "batched" : ways[finds]);
    return name;
}

/* ---- What the plan names ---- */

static void add_params(NbText *source, const NbPlan *plan) {
    nb_text_add(source, "typedef struct {\n%s", plan->param_count ? "" : "    float unused;\n");
    for (const NbParam *param = plan->params; param < plan->params + plan->param_count; param++) {
        if (!param->columns) {
            nb_text_add(source, "    float %s;\n", param->name);
            continue;
        }
        nb_text_add(source, "    struct {");
        for (const char *const *column = param->columns; *column; column++)
            nb_text_add(source, " float %s;", *column);
        nb_text_add(source, " } %s[%zu];\n", param->name, param->rows);
    }
    nb_text_add(source, "} Params;\n");
}

static void add_switches(NbText *source, const NbPlan *plan, bool batched) {
    bool may_remove = plan->removes || plan->captures;
    for (int axis = 0; axis < plan->space->dimensions; axis++)
        may_remove |= plan->space->boundary[axis] == NB_REMOVE;
    const struct {
        const char *name;
        int value;
    } own[] = {{"PARTICLES_SHIFT", plan->shifts},
               {"PARTICLES_BREED", plan->breeds},
               {"PARTICLES_ARE_HELD", plan->holds},
               {"PARTICLES_COLLIDE", plan->collides},
               {"MOVES_ARE_WATCHED", plan->watches_moves},
               {"NEAREST", plan->nearest},
               {"NEAREST_AND_IN_RANGE", plan->nearest && plan->also_in_range},
               {"SPLITS_STEPS", batched && nb_plan_may_split_steps(plan)},
               {"CAPTURES", plan->captures},
               {"MAY_REMOVE", may_remove}};
    for (size_t k = 0; k < NB_COUNT(own); k++)
        nb_text_add(source, "#define %s %d\n", own[k].name, own[k].value);
    for (size_t k = 0; k < plan->switch_count; k++)
        nb_text_add(source, "#define %s %d\n", plan->switches[k].name, plan->switches[k].value);
    for (size_t k = 0; k < plan->fault_count; k++)
        nb_text_add(source, "#define FAULT_%s %zu\n", plan->faults[k].name, NB_FIRST_MODEL_FAULT + k);
}

/* A field that no stage says it reads has no accessor, since its ghosts would be stale. */
static void add_accessors(NbText *source, const NbPlan *plan) {
    for (const NbField *field = plan->fields->rows; field < plan->fields->rows + plan->fields->count;
         field++) {
        if (nb_plan_reads(plan, field))
            nb_text_add(source, "#define STAGE_READS_%s %zu\n", field->name, field->word);
    }
}

static void add_bindings(NbText *source, const NbPlan *plan) {
    static const char *const forms[] = {[NB_BY_VALUE] = "X(%s, %s, )",
                                        [NB_READ_ONLY] = "X(const global %s *, %s, restrict)",
                                        [NB_READ_WRITE] = "X(global %s *, %s, )"};
    nb_text_add(source, "#define BINDINGS(X) ");
    for (const NbBinding *binding = plan->bindings; binding < plan->bindings + plan->binding_count; binding++)
        nb_text_add(source, forms[binding->access], binding->type, binding->name);
    nb_text_add(source, "\n#define PARTICLE_LOCALS");
    for (size_t k = 0; k < plan->local_count; k++)
        nb_text_add(source, " %s %s;", plan->locals[k].type, plan->locals[k].name);
    nb_text_add(source, "\n");
}

static void add_files(NbText *source, const NbPlan *plan, NbFilePlace place) {
    for (size_t k = 0; k < plan->file_count; k++) {
        if (plan->files[k].place == place) nb_add_kernel_file(source, plan->files[k].name);
    }
}

static void add_sum_types(NbText *source, const char *name, const char *const *sums, bool has_rank,
                          bool has_factors) {
    nb_text_add(source, "#define %s_each_sum(X)", name);
    for (; *sums; sums++) nb_text_add(source, " X(%s)", *sums);
    nb_text_add(source, "\ntypedef struct { %s_each_sum(SUM_AS_FLOAT) } %s_sums;\n", name, name);
    nb_text_add(source, "typedef struct { %s_each_sum(SUM_AS_REAL) } %s_factors;\n", name, name);
    nb_text_add(source, "typedef struct { %s_each_sum(SUM_AS_REAL) %s", name, has_rank ? "real rank; " : "");
    if (has_factors) nb_text_add(source, "%s_factors times; ", name);
    nb_text_add(source, "} %s_terms;\n", name);
}

/* ---- Kernels. engine/pass.cl says what each macro is. ---- */

static void list_sums(NbText *source, const char *owner, const char *const *sums, size_t rough) {
    for (size_t k = 0; sums[k]; k++)
        nb_text_add(source, " X(%s_%s, %s.%s, %d)", owner, sums[k], owner, sums[k], k < rough);
}

static void add_terms(NbText *source, const NbPlan *plan, const NbStage *stage) {
    const NbTerm *end = plan->terms + plan->term_count;
    nb_text_add(source, "#define PASS_TERMS(X)");
    for (const NbTerm *term = plan->terms; term < end; term++) {
        if (strcmp(term->stage, stage->name) == 0)
            nb_text_add(source, " X(%s, %d)", term->name, term->updates_last);
    }
    nb_text_add(source, "\n#define PASS_SUMS(X)");
    list_sums(source, "own", stage->sums, stage->rough_sums);
    for (const NbTerm *term = plan->terms; term < end; term++) {
        if (strcmp(term->stage, stage->name) == 0) list_sums(source, term->name, term->sums, 0);
    }
    nb_text_add(source, "\n");
}

static void add_kernel(NbText *source, const NbPlan *plan, const NbStage *stage, int finds, NbTeams teams,
                       bool batched, const NbGrid *grid) {
    bool has_solids = nb_store_has_solids(grid->store);
    NbShortText name = nb_stage_kernel_name(stage, finds, batched);
    nb_text_add(source,
                "#define RULE(part) %s_##part\n#define PASS_KERNEL %s\n#define FUSED(part) %s_##part\n",
                stage->name, name.text, name.text);
    add_terms(source, plan, stage);
    nb_define_packs(source, "PASS_PACKS", nb_field_set(plan->fields, false), stage->written & NB_KEPT_PACKS);
    const struct {
        const char *name;
        unsigned value;
    } values[] = {{"WITH_SOLID", has_solids && stage->with & NB_SET_BIT(NB_SOLID)},
                  {"WITH_MOBILE", (stage->with & NB_SET_BIT(NB_MOBILE)) != 0},
                  {"NEARS", has_solids && nb_stage_moves(stage)},
                  {"OVER_SOLIDS", stage->over == NB_SOLID},
                  {"MOVES", nb_stage_moves(stage)},
                  {"SETS_VELOCITY", stage->sets_velocity},
                  {"SETS_SCALAR", (stage->written & NB_PACK_BIT(velocity)) != 0},
                  {"SETS_STATE", (stage->written & NB_PACK_BIT(state)) != 0},
                  {"DERIVES", (stage->written & NB_PACK_BIT(derived)) != 0},
                  {"IS_ROUGH", stage->rough_sums > 0},
                  {"HAS_FACTORS", stage->has_factors},
                  {"HELD_DIFFER", plan->holds && stage->held_differ},
                  {"BEGINS", stage->begins},
                  {"CHOOSES", stage->chooses},
                  {"FINDS", (unsigned)finds},
                  {"IN_TEAMS", is_in_teams(stage, finds, teams)},
                  {"SHARE", (unsigned)nb_stage_share(stage, finds, teams, nb_gpu_tuning(grid->gpu))},
                  {"PACKS_SCALARS", nb_stage_packs_scalars(stage, finds, teams)},
                  {"BATCHED", batched}};
    for (size_t k = 0; k < NB_COUNT(values); k++)
        nb_text_add(source, "#define PASS_%s %u\n", values[k].name, values[k].value);
    nb_add_kernel_file(source, "engine/pass.cl");
    for (size_t k = 0; k < NB_COUNT(values); k++) nb_text_add(source, "#undef PASS_%s\n", values[k].name);
}

static void add_kernels(NbText *source, const NbPlan *plan, const NbGrid *grid, NbTeams teams, bool batched) {
    bool has_solids = nb_store_has_solids(grid->store);
    size_t count = batched ? nb_plan_step_length(plan) : plan->stage_count;
    for (const NbStage *stage = plan->stages; stage < plan->stages + count; stage++) {
        if (stage->run || (stage->over == NB_SOLID && !has_solids)) continue;
        int finds = nb_stage_finds(stage, plan, false);
        add_kernel(source, plan, stage, finds, teams, batched, grid);
        if (!batched && finds != NB_FINDS_NEAREST)
            add_kernel(source, plan, stage, NB_FINDS_IN_LISTS, teams, batched, grid);
    }
}

void nb_plan_source(NbText *source, const NbPlan *plan, const NbGrid *grid, NbTeams teams, bool batched) {
    static const char *const files[] = {"engine/far.cl",        "engine/particle.cl",
                                        "engine/list_loads.cl", "engine/pass_support.cl",
                                        "engine/sums.cl",       "engine/loops.cl"};
    nb_grid_begin_source(source, grid);
    nb_fields_declare(source, plan->fields);
    add_params(source, plan);
    add_switches(source, plan, batched);
    add_accessors(source, plan);
    add_bindings(source, plan);
    add_files(source, plan, NB_TYPES);
    for (size_t k = 0; k < NB_COUNT(files); k++) nb_add_kernel_file(source, files[k]);
    if (teams.are_used) nb_add_kernel_file(source, "engine/teams.cl");
    if (plan->nearest && !batched) nb_add_kernel_file(source, "engine/nearest.cl");
    add_files(source, plan, NB_HELPERS);
    for (const NbStage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        if (stage->sums) add_sum_types(source, stage->name, stage->sums, stage->chooses, stage->has_factors);
    }
    for (size_t k = 0; k < plan->term_count; k++)
        add_sum_types(source, plan->terms[k].name, plan->terms[k].sums, false, false);
    if (plan->prelude) nb_text_add(source, "%s\n", plan->prelude);
    add_files(source, plan, NB_RULES);
    add_kernels(source, plan, grid, teams, batched);
    if (plan->breeds) nb_add_kernel_file(source, "engine/births.cl");
    if (plan->users_rule) nb_text_add(source, NB_USERS_TEXT "%s", plan->users_rule);
}

NbStatus nb_plan_build(const NbPlan *plan, const NbGrid *grid, NbTeams teams, bool batched,
                       NbProgram **program, NbError *error) {
    NbText source = {0};
    nb_plan_source(&source, plan, grid, teams, batched);
    NbStatus status = nb_program_build(grid->gpu, &source, program, error);
    const char *log = status == NB_OK ? NULL : strstr(error->message, NB_BUILD_LOG_HEADING);
    if (!log || !plan->users_rule) return status;
    NbError found = *error;
    bool clashes = strstr(log, "redefinition") || strstr(log, "conflicting types");
    const char *hint = clashes ? "nbsim may already use one of its names, so try another" : plan->users_hint;
    return nb_fail(error, NB_BAD_INPUT, "the rule in model.file does not compile%s%s:\n%s", hint ? "; " : "",
                   hint ? hint : "", found.message + (log - error->message) + strlen(NB_BUILD_LOG_HEADING));
}
