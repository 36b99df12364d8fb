#include "models/agents/rules/rule.h"

#include <string.h>

enum { LONGEST_NAME = 32 };

#define KEYWORDS                                                                                             \
    "auto bool break case char const constant continue default do double else enum extern false float for "  \
    "global goto half if inline int kernel local long private register restrict return short signed sizeof " \
    "static struct switch true typedef uchar uint ulong union unsigned ushort void volatile while"

#define AGENTS_MEMBERS "position velocity shift species id step time removed random"
#define OTHERS_MEMBERS "offset distance inverse_distance"

bool nb_list_has_name(NbList named, const char *name) {
    for (size_t k = 0; k < named.count; k++) {
        if (strcmp(nb_named_at(named, k)->name, name) == 0) return true;
    }
    return false;
}

static NbStatus check_name(const char *name, const char *key, bool is_taken, NbError *error) {
    size_t length = strspn(name, NB_WORD_CHARACTERS);
    if (length == 0 || length > LONGEST_NAME || name[length] || !strchr(NB_LETTERS, *name))
        return nb_fail(error, NB_BAD_INPUT,
                       "model.%s has the name \"%s\"; expected a letter, and then up to %d letters, "
                       "digits or underscores",
                       key, nb_excerpt(name).text, LONGEST_NAME - 1);
    if (!is_taken && !nb_is_among(name, KEYWORDS)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "model.%s has the name \"%s\", which is already in use; choose another", key, name);
}

static bool is_in_parameters(const NbRule *rule, const char *name) {
    return strcmp(name, "radius") == 0 || (rule->totals.count > 0 && strcmp(name, "totals") == 0);
}

static bool is_in_agent(const NbRule *rule, const char *name) {
    return nb_is_among(name, AGENTS_MEMBERS " " OTHERS_MEMBERS " neighbors") ||
           (rule->births && nb_is_among(name, "children sibling")) ||
           (rule->grids.list.count > 0 && strcmp(name, "eaten") == 0);
}

static NbStatus check_passes(const NbRule *rule, NbError *error) {
    const NbRulePass *earlier = rule->passes.items;
    for (size_t k = 0; k < rule->passes.count; k++) {
        bool repeats = false;
        for (size_t n = 0; n < k; n++) repeats |= strcmp(earlier[n].name, earlier[k].name) == 0;
        NB_TRY(check_name(earlier[k].name, "passes", repeats, error));
    }
    for (size_t k = 0; k < nb_rule_pass_count(rule); k++) {
        NbRulePass pass = nb_rule_pass(rule, k);
        NbShortText key = pass.name ? nb_key_path("passes", k, "sums") : (NbShortText){"sums"};
        for (size_t n = 0; n < pass.sums.count; n++)
            NB_TRY(check_name(nb_named_at(pass.sums, n)->name, key.text, false, error));
    }
    return NB_OK;
}

static NbStatus check_grids(const NbRule *rule, NbError *error) {
    for (size_t k = 0; k < rule->grids.list.count; k++) {
        const char *name = nb_grid_keys_at(&rule->grids, k)->name;
        bool is_taken = is_in_parameters(rule, name) || nb_list_has_name(rule->parameters, name);
        for (size_t n = 0; n < k; n++) is_taken |= strcmp(nb_grid_keys_at(&rule->grids, n)->name, name) == 0;
        NB_TRY(check_name(name, "grids", is_taken, error));
    }
    return NB_OK;
}

NbStatus nb_rule_check_names(const NbRule *rule, NbError *error) {
    for (size_t k = 0; k < rule->parameters.count; k++) {
        const char *name = nb_named_at(rule->parameters, k)->name;
        NB_TRY(check_name(name, "parameters", is_in_parameters(rule, name), error));
    }
    NB_TRY(check_passes(rule, error));
    for (size_t k = 0; k < rule->fields.count; k++) {
        const char *name = nb_named_at(rule->fields, k)->name;
        NB_TRY(check_name(name, "fields", is_in_agent(rule, name), error));
    }
    const char *const *totals = rule->totals.items;
    for (size_t k = 0; k < rule->totals.count; k++) {
        bool repeats = false;
        for (size_t n = 0; n < k; n++) repeats |= strcmp(totals[n], totals[k]) == 0;
        NB_TRY(check_name(totals[k], "totals", repeats, error));
    }
    return check_grids(rule, error);
}
