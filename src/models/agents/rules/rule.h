/* The keys of a rule that the user writes in OpenCL C, and the parts of its model. docs/rules.md describes
 * them.
 */
#pragma once

#include "models/agents/grids/keys.h"
#include "models/agents/rules/tokens.h"
#include "scene/module.h"

enum {
    NB_MAX_RULE_PARAMETERS = 40,
    NB_MAX_RULE_SUMS = 16,
    NB_MAX_SUMS_OF_ALL_PASSES = 32,
    NB_MAX_RULE_FIELDS = 16,
    NB_MAX_RULE_TOTALS = 16,
    NB_MAX_EARLIER_PASSES = 5
};

typedef struct {
    const char *name; /* NULL for the last, which is the rule's own pair and update */
    NbList sums;
} NbRulePass;

typedef struct {
    const char *file;
    double radius;
    NbList parameters, sums, fields, passes, totals;
    bool births;
    NbGridKeys grids;
    int64_t nearest;

    /* No keys: these are set when the fields are planned. */
    const char *text;     /* with its includes, and with its reads of lists checked */
    uint64_t loose_lists; /* a bit for each parameter that is read in a way that cannot be checked */
} NbRule;

extern const NbModel nb_custom_model;

/* NULL for any other model. */
static inline const NbRule *nb_rule_of(const NbScene *scene) {
    return scene->model == &nb_custom_model ? scene->model_keys : NULL;
}

static inline const NbNamedNumbers *nb_named_at(NbList list, size_t index) {
    return (const NbNamedNumbers *)list.items + index;
}

static inline size_t nb_rule_pass_count(const NbRule *rule) {
    return rule->passes.count + 1;
}

static inline NbRulePass nb_rule_pass(const NbRule *rule, size_t index) {
    return index < rule->passes.count ? ((const NbRulePass *)rule->passes.items)[index]
                                      : (NbRulePass){NULL, rule->sums};
}

/* ---- names.c ---- */

/* Names become members of structs, so nothing but a plain one may pass. */
NbStatus nb_rule_check_names(const NbRule *rule, NbError *error);

bool nb_list_has_name(NbList named, const char *name);

/* ---- lists.c ---- */

/* Copies a rule, with a check round each index into a list of its parameters. Gives its `loose_lists`. */
uint64_t nb_rule_check_indices(const NbRule *rule, const char *text, NbText *checked);

/* ---- mistakes.c ---- */

/* Of what compiles, but does not do what it seems to. */
void nb_rule_warn_of_mistakes(const NbRule *rule, NbText *warnings);

/* The key that a rule which does not compile may lack; or NULL. */
const char *nb_rule_missing_key(const NbRule *rule);

/* ---- starts.c ---- */

extern const NbTable *const nb_distribution_tables[];

/* Checks how one of model.fields starts, and adds it to the scene. */
NbStatus nb_rule_add_field(const NbNamedNumbers *item, NbScene *scene, NbError *error);

/* ---- totals.c ---- */

NbStatus nb_totals_declare(const NbRule *rule, const NbScene *scene, NbPlan *plan, NbText *macros,
                           NbError *error);

/* It comes before each pass. */
extern const NbStage nb_totals_stage;

/* ---- program.c ---- */

/* Adds the constants, the stages and the text that fits the rule to the engine. */
NbStatus nb_rule_declare_program(const NbRule *rule, const NbScene *scene, NbSetup *setup, NbError *error);
