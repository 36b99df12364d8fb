/* A list among the parameters is a pointer, and OpenCL C cannot check what is read through one. So the check
 * is written into the rule's text: p.list[index] becomes p.list[INDEX_IN_list(p._fault, (index))]. */
#include "models/agents/rules/rule.h"

#include <string.h>

enum { DEEPEST_BRACKETS = 64, REMEMBERED = 4 };

/* Its place among the parameters, or their number. */
static size_t find_list(const NbRule *rule, NbToken name) {
    size_t k = 0;
    while (k < rule->parameters.count && !(nb_named_at(rule->parameters, k)->numbers.is_list &&
                                           nb_token_is(name, nb_named_at(rule->parameters, k)->name)))
        k++;
    return k;
}

typedef struct {
    NbText *text;
    const char *copied; /* up to here */
    uint64_t checks;    /* a bit for each bracket that is open, the innermost lowest */
    size_t depth;
} Copy;

static void copy_to(Copy *copy, const char *end) {
    nb_text_add(copy->text, "%.*s", (int)(end - copy->copied), copy->copied);
    copy->copied = end;
}

static void open_bracket(Copy *copy, bool checks) {
    copy->checks = copy->checks << 1 | checks;
    copy->depth++;
}

static void close_bracket(Copy *copy, NbToken bracket) {
    if (copy->checks & 1) {
        copy_to(copy, bracket.at);
        nb_text_add(copy->text, "))");
    }
    copy->checks >>= 1;
    copy->depth -= copy->depth > 0;
}

uint64_t nb_rule_check_indices(const NbRule *rule, const char *text, NbText *checked) {
    NbVariables variables = nb_find_variables(text, "Parameters");
    Copy copy = {checked, text};
    uint64_t loose = 0;
    NbToken before[REMEMBERED] = {0}; /* the latest first */
    for (NbToken token = nb_next_token((NbToken){text}); token.length; token = nb_next_token(token)) {
        NbToken member = before[0], access = before[1], owner = before[2];
        size_t list = nb_token_is(access, ".") || nb_token_is(access, "->") ? find_list(rule, member)
                                                                            : rule->parameters.count;
        const char *name = list < rule->parameters.count ? nb_named_at(rule->parameters, list)->name : NULL;
        bool is_ours = name && nb_is_variable(&variables, owner);
        bool checks = is_ours && nb_token_is(token, "[") && copy.depth < DEEPEST_BRACKETS &&
                      !nb_token_is(before[3], "&") && !nb_token_is(before[3], ".") &&
                      !nb_token_is(before[3], "->");
        if (name && !checks && (is_ours || nb_token_is(token, "["))) loose |= (uint64_t)1 << list;
        if (checks) {
            copy_to(&copy, token.at + 1);
            nb_text_add(checked, "INDEX_IN_%s(%.*s%.*s_fault, (", name, (int)owner.length, owner.at,
                        (int)access.length, access.at);
        }
        if (nb_token_is(token, "[")) open_bracket(&copy, checks);
        if (nb_token_is(token, "]")) close_bracket(&copy, token);
        memmove(before + 1, before, sizeof before - sizeof *before);
        before[0] = token;
    }
    nb_text_add(checked, "%s", copy.copied);
    return loose;
}
