/* What newcomers get wrong in a rule, and its compiler does not explain. */
#include "models/agents/rules/rule.h"

#include <stdio.h>
#include <string.h>

enum { MOST_WARNINGS = 8 };

static NbShortText text_of(NbToken token) {
    NbShortText text;
    snprintf(text.text, sizeof text.text, "%.*s", (int)token.length, token.at);
    return text;
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) > strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* Why nbsim does not call a function that is named like one of a rule's; or NULL. */
static const char *find_why_idle(const NbRule *rule, const char *name) {
    if (strcmp(name, "birth") == 0) return rule->births ? NULL : "set model.births to true";
    if (strcmp(name, "pair") == 0) return rule->sums.count ? NULL : "name its sums in model.sums";
    bool is_pair = ends_with(name, "_pair");
    if (!is_pair && !ends_with(name, "_update")) return NULL;
    size_t length = (size_t)(strrchr(name, '_') - name);
    for (size_t k = 0; k < rule->passes.count; k++) {
        const NbRulePass *pass = (const NbRulePass *)rule->passes.items + k;
        if (nb_token_is((NbToken){name, length}, pass->name))
            return is_pair && pass->sums.count == 0 ? "give its item of model.passes some sums" : NULL;
    }
    return "list its pass in model.passes";
}

static void warn_of_idle_functions(const NbRule *rule, NbText *warnings) {
    size_t looks = 0;
    for (NbToken token = nb_next_token((NbToken){rule->text}); token.length && looks < MOST_WARNINGS;
         token = nb_next_token(token)) {
        if (!nb_token_is(token, "void")) continue;
        NbToken name = nb_next_token(token);
        const char *fix = find_why_idle(rule, text_of(name).text);
        looks += fix != NULL;
        if (fix && nb_count_tokens(rule->text, name) == 1)
            nb_text_add(warnings, "the rule's function %s is never called; %s\n", text_of(name).text, fix);
    }
}

static void warn_of_lost_writes(const NbRule *rule, const char *type, NbText *warnings) {
    NbVariables copies = nb_find_variables(rule->text, type);
    for (NbToken owner = nb_next_token((NbToken){rule->text}); owner.length; owner = nb_next_token(owner)) {
        NbToken dot = nb_next_token(owner);
        if (!nb_token_is(dot, ".") || !nb_is_variable(&copies, owner)) continue;
        NbToken member = nb_next_token(dot);
        NbShortText name = text_of(member);
        bool is_kept =
            nb_list_has_name(rule->fields, name.text) || nb_is_among(name.text, "species removed children");
        if (!is_kept || !nb_is_among(text_of(nb_next_token(member)).text, "= += -= *= /= ++ --")) continue;
        nb_text_add(
            warnings,
            "the rule sets %s.%s, which changes only a copy; an agent can change only itself in an update, "
            "and a child in birth\n",
            text_of(owner).text, name.text);
        return;
    }
}

static void warn_of_loose_lists(const NbRule *rule, NbText *warnings) {
    for (size_t k = 0; k < rule->parameters.count; k++) {
        const char *name = nb_named_at(rule->parameters, k)->name;
        if (rule->loose_lists >> k & 1)
            nb_text_add(warnings,
                        "the rule takes model.parameters.%s as a pointer, so a read past its end would go "
                        "unnoticed; write each read as p.%s[index]\n",
                        name, name);
    }
}

void nb_rule_warn_of_mistakes(const NbRule *rule, NbText *warnings) {
    warn_of_idle_functions(rule, warnings);
    warn_of_lost_writes(rule, "Agent", warnings);
    warn_of_lost_writes(rule, "Other", warnings);
    warn_of_loose_lists(rule, warnings);
}

static bool names(const NbRule *rule, const char *word) {
    return nb_count_tokens(rule->text, (NbToken){word, strlen(word)}) > 0;
}

const char *nb_rule_missing_key(const NbRule *rule) {
    bool uses_grids = names(rule, "grid_value") || names(rule, "grid_gradient") || names(rule, "deposit") ||
                      names(rule, "consume");
    if (!rule->births && names(rule, "children") && !nb_list_has_name(rule->fields, "children"))
        return "children need \"births\": true in the model";
    if (uses_grids && rule->grids.list.count == 0) return "a grid must be listed in model.grids";
    if (names(rule, "totals") && rule->totals.count == 0) return "a total must be listed in model.totals";
    return NULL;
}
