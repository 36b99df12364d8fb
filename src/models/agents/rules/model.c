/* The model "custom": its keys, and what can be told from them and from the rule's text. */
#include "models/agents/rules/rule.h"

#include "models/agents/agents.h"
#include "models/agents/grids/grids.h"
#include "models/agents/rules/text.h"

#include <stdio.h>
#include <string.h>

/* Of the domain's shortest side. */
#define DEFAULT_RADIUS 0.01

#define SUMS_KEY(Struct)                                                                                     \
    {                                                                                                        \
        NB_KEY(Struct, sums, NAMED_NUMBERS),                                                                 \
            .min = 1e-20, .max = 1e20, .most_items = NB_MAX_RULE_SUMS,                                       \
            .help = "for each sum over the neighbors, the largest size that one term can have, such as "     \
                    "{\"count\": 1}"                                                                         \
    }

static const NbKey pass_keys[] = {
    {NB_KEY(NbRulePass, name, TEXT), .required = true, .help = "its functions are NAME_pair and NAME_update"},
    SUMS_KEY(NbRulePass),
    {0}};

static const NbTable pass_table = {NULL, pass_keys, sizeof(NbRulePass)};

static const NbKey keys[] = {
    {NB_KEY(NbRule, file, PATH), .required = true,
     .help = "an OpenCL C file with the functions pair and update"},
    {NB_KEY(NbRule, radius, NUMBER), NB_RADIUS_RANGE,
     .help = "how far an agent sees; needed if there are sums"},
    {NB_KEY(NbRule, parameters, NAMED_NUMBERS), NB_ANY_SIGN, .most_items = NB_MAX_RULE_PARAMETERS,
     .help = "a number or a list for each name"},
    SUMS_KEY(NbRule),
    {NB_KEY(NbRule, fields, NAMED_NUMBERS), NB_ANY_SIGN, .most_items = NB_MAX_RULE_FIELDS,
     .variants = nb_distribution_tables,
     .help = "for each value that an agent keeps, what it starts as: a number, one for each group, or a "
             "distribution"},
    {NB_KEY(NbRule, passes, OBJECTS), .table = &pass_table, .most_items = NB_MAX_EARLIER_PASSES,
     .help = "passes that come before pair and update in each step"},
    {NB_KEY(NbRule, totals, TEXTS), .most_items = NB_MAX_RULE_TOTALS,
     .help = "fields to add up over all agents, and groups to count, before each pass"},
    {NB_KEY(NbRule, births, FLAG), .preset = "false", .help = "whether agents may have children"},
    NB_GRID_KEYS(NbRule),
    NB_NEAREST_KEY(NbRule),
    {0}};

static NbStatus count_sums(const NbRule *rule, size_t *count, NbError *error) {
    for (size_t k = 0; k < nb_rule_pass_count(rule); k++) {
        NbRulePass pass = nb_rule_pass(rule, k);
        *count += pass.sums.count;
        for (size_t n = 0; n < pass.sums.count; n++) {
            if (!nb_named_at(pass.sums, n)->numbers.is_list) continue;
            return nb_fail(error, NB_BAD_INPUT, "model.%s.%s is a list; expected one number",
                           pass.name ? nb_key_path("passes", k, "sums").text : "sums",
                           nb_named_at(pass.sums, n)->name);
        }
    }
    if (*count <= NB_MAX_SUMS_OF_ALL_PASSES) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "model.passes and model.sums have %zu sums together; the limit is %d",
                   *count, NB_MAX_SUMS_OF_ALL_PASSES);
}

static NbStatus resolve(void *values, const NbScene *scene, NbModelScale *scale, NbError *error) {
    NbRule *rule = values;
    size_t sums = 0;
    NB_TRY(nb_rule_check_names(rule, error));
    NB_TRY(count_sums(rule, &sums, error));
    if (sums > 0 && isnan(rule->radius))
        return nb_fail(error, NB_BAD_INPUT, "model.radius is missing: how far an agent sees, for its sums");
    if (sums == 0 && rule->nearest != NB_UNSET)
        return nb_fail(error, NB_BAD_INPUT, "model.nearest does nothing without sums; remove it");
    if (isnan(rule->radius))
        rule->radius = nb_clamp(DEFAULT_RADIUS * nb_space_shortest_side(&scene->space), 1e-9, 1e9);
    *scale = (NbModelScale){rule->radius, .nearest = nb_nearest(rule->nearest), .species_change = true};
    return NB_OK;
}

/* ---- The text ---- */

static NbStatus list_included_files(const void *values, NbArena *arena, NbList *paths, NbError *error) {
    NbText text = {0};
    NbStatus status = nb_rule_read(((const NbRule *)values)->file, &text, arena, paths, error);
    nb_text_free(&text);
    return status;
}

static NbStatus read_text(NbRule *rule, NbArena *arena, NbError *error) {
    NbText text = {0}, checked = {0};
    NbStatus status = nb_rule_read(rule->file, &text, arena, &(NbList){0}, error);
    if (status == NB_OK) rule->loose_lists = nb_rule_check_indices(rule, nb_text_string(&text), &checked);
    rule->text = checked.failed ? NULL : nb_arena_copy(arena, nb_text_string(&checked));
    nb_text_free(&text);
    nb_text_free(&checked);
    return status == NB_OK && !rule->text ? nb_fail_memory(error) : status;
}

static NbStatus require_pass(const NbRule *rule, NbRulePass pass, NbError *error) {
    NbShortText prefix = {""}, sums = {"Sums"}, pair, update;
    if (pass.name) snprintf(prefix.text, sizeof prefix.text, "%s_", pass.name);
    if (pass.name) snprintf(sums.text, sizeof sums.text, "%s_sums", pass.name);
    snprintf(pair.text, sizeof pair.text, "%.40spair", prefix.text);
    snprintf(update.text, sizeof update.text, "%.40supdate", prefix.text);
    if (pass.sums.count > 0 && !strstr(rule->text, pair.text))
        return nb_fail(
            error, NB_BAD_INPUT,
            "model.file: '%s' lacks the function void %s(Parameters p, Agent self, Other other, %s *sums)",
            rule->file, pair.text, sums.text);
    if (strstr(rule->text, update.text)) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "model.file: '%s' lacks the function void %s(Parameters p, Agent *self, %s sums, float dt)",
        rule->file, update.text, sums.text);
}

static NbStatus require_functions(const NbRule *rule, NbError *error) {
    if (strstr(rule->text, "#error")) return NB_OK; /* the compiler will name an include that is missing */
    for (size_t k = 0; k < nb_rule_pass_count(rule); k++)
        NB_TRY(require_pass(rule, nb_rule_pass(rule, k), error));
    if (!rule->births || nb_has_token(rule->text, "birth")) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "model.file: '%s' lacks the function void birth(Parameters p, Agent parent, Agent *child), "
        "which model.births needs; it may be empty",
        rule->file);
}

static NbStatus add_fields(const void *values, NbScene *scene, NbError *error) {
    (void)values;
    NbRule *rule = scene->model_keys;
    for (size_t k = 0; k < rule->fields.count; k++)
        NB_TRY(nb_rule_add_field(nb_named_at(rule->fields, k), scene, error));
    NB_TRY(read_text(rule, &scene->arena, error));
    NbGridUse use = {nb_has_token(rule->text, "deposit"), nb_has_token(rule->text, "consume"),
                     nb_rule_pass_count(rule)};
    return nb_grids_plan(&rule->grids, use, scene, error);
}

/* ---- Declaring ---- */

/* Any name may be a parameter, so a misspelled one would otherwise pass. */
static NbStatus note_unused_parameters(const NbRule *rule, NbSetup *setup, NbError *error) {
    if (strstr(rule->text, "##")) return NB_OK; /* a macro may put the name together */
    for (size_t k = 0; k < rule->parameters.count; k++) {
        const char *name = nb_named_at(rule->parameters, k)->name;
        if (nb_has_token(rule->text, name)) continue;
        NbShortText path;
        snprintf(path.text, sizeof path.text, "model.parameters.%s", name);
        const char *reason = "the rule never names it; check its spelling, or remove it";
        NB_TRY(nb_setup_overrule(setup, (NbOverruledKey){path.text, reason, .misleads = true}, error));
    }
    return NB_OK;
}

static NbStatus declare(void *values, const NbScene *scene, NbSetup *setup, NbError *error) {
    const NbRule *rule = values;
    snprintf(setup->summary, sizeof setup->summary, "%s, radius %g",
             nb_excerpt(strrchr(rule->file, '/') + 1).text, rule->radius);
    NB_TRY(nb_rule_declare_program(rule, scene, setup, error));
    if (setup->wants_only_constants) return NB_OK;
    NB_TRY(require_functions(rule, error));
    if (setup->warnings) nb_rule_warn_of_mistakes(rule, setup->warnings);
    setup->plan.users_hint = nb_rule_missing_key(rule);
    return note_unused_parameters(rule, setup, error);
}

const NbModel nb_custom_model = {
    .table = {"custom", keys, sizeof(NbRule)},
    .family = &nb_agent_family,
    .stability_advice = "Check the rule, its keys and time.dt",
    .resolve = resolve,
    .declare = declare,
    .add_fields = add_fields,
    .list_included_files = list_included_files,
};
