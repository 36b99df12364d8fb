/* A list among the parameters is a pointer, and OpenCL C cannot check what is read through one. So the check
 * is written into the rule's text: p.list[index] becomes p.list[INDEX_IN_list(p._fault, (index))]. */
#include "models/agents/rules/rule.h"

#include <string.h>

enum { MOST_VARIABLES = 64, DEEPEST_BRACKETS = 64, REMEMBERED = 4 };

typedef struct {
    const char *at;
    size_t length; /* 0 at the end of the text */
} Token;

static bool is(Token token, const char *text) {
    return token.length == strlen(text) && token.length > 0 && strncmp(token.at, text, token.length) == 0;
}

static const char *skip_blanks(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\n\f\v\\");
        const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
        if (!end && strncmp(at, "//", 2) != 0) return at;
        at = end ? end + 2 : at + strcspn(at, "\n");
    }
}

static size_t quoted_length(const char *at) {
    size_t length = 1;
    while (at[length] && at[length] != *at && at[length] != '\n')
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return length + (at[length] == *at);
}

static Token next_token(Token last) {
    const char *at = skip_blanks(last.at + last.length);
    size_t word = strspn(at, NB_WORD_CHARACTERS);
    if (word > 0 || !*at) return (Token){at, word};
    if (*at == '"' || *at == '\'') return (Token){at, quoted_length(at)};
    return (Token){at, strncmp(at, "->", 2) == 0 || strncmp(at, "&&", 2) == 0 ? 2 : 1};
}

/* The names that the text gives to Parameters, or to pointers to them. */
typedef struct {
    Token names[MOST_VARIABLES];
    size_t count;
} Variables;

static bool is_variable(const Variables *variables, Token token) {
    for (const Token *name = variables->names; name < variables->names + variables->count; name++) {
        if (name->length == token.length && strncmp(name->at, token.at, token.length) == 0) return true;
    }
    return false;
}

static Variables find_variables(const char *text) {
    Variables found = {0};
    bool follows_type = false;
    for (Token token = next_token((Token){text}); token.length; token = next_token(token)) {
        if (is(token, "const") || is(token, "*")) continue;
        if (follows_type && strchr(NB_LETTERS "_", *token.at) && found.count < MOST_VARIABLES &&
            !is_variable(&found, token))
            found.names[found.count++] = token;
        follows_type = is(token, "Parameters");
    }
    return found;
}

/* Its place among the parameters, or their number. */
static size_t find_list(const NbRule *rule, Token name) {
    size_t k = 0;
    while (k < rule->parameters.count && !(nb_named_at(rule->parameters, k)->numbers.is_list &&
                                           is(name, nb_named_at(rule->parameters, k)->name)))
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

static void close_bracket(Copy *copy, Token bracket) {
    if (copy->checks & 1) {
        copy_to(copy, bracket.at);
        nb_text_add(copy->text, "))");
    }
    copy->checks >>= 1;
    copy->depth -= copy->depth > 0;
}

uint64_t nb_rule_check_indices(const NbRule *rule, const char *text, NbText *checked) {
    Variables variables = find_variables(text);
    Copy copy = {checked, text};
    uint64_t loose = 0;
    Token before[REMEMBERED] = {0}; /* the latest first */
    for (Token token = next_token((Token){text}); token.length; token = next_token(token)) {
        Token member = before[0], access = before[1], owner = before[2];
        size_t list = is(access, ".") || is(access, "->") ? find_list(rule, member) : rule->parameters.count;
        const char *name = list < rule->parameters.count ? nb_named_at(rule->parameters, list)->name : NULL;
        bool is_ours = name && is_variable(&variables, owner);
        bool checks = is_ours && is(token, "[") && copy.depth < DEEPEST_BRACKETS && !is(before[3], "&") &&
                      !is(before[3], ".") && !is(before[3], "->");
        if (name && !checks && (is_ours || is(token, "["))) loose |= (uint64_t)1 << list;
        if (checks) {
            copy_to(&copy, token.at + 1);
            nb_text_add(checked, "INDEX_IN_%s(%.*s%.*s_fault, (", name, (int)owner.length, owner.at,
                        (int)access.length, access.at);
        }
        if (is(token, "[")) open_bracket(&copy, checks);
        if (is(token, "]")) close_bracket(&copy, token);
        memmove(before + 1, before, sizeof before - sizeof *before);
        before[0] = token;
    }
    nb_text_add(checked, "%s", copy.copied);
    return loose;
}
