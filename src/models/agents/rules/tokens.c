#include "models/agents/rules/tokens.h"

#include <string.h>

bool nb_token_is(NbToken token, const char *text) {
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

static bool is_double_sign(const char *at) {
    return (at[1] == '=' && strchr("=!<>+-*/", *at)) || (at[1] == *at && strchr("&+-", *at)) ||
           strncmp(at, "->", 2) == 0;
}

NbToken nb_next_token(NbToken last) {
    const char *at = skip_blanks(last.at + last.length);
    size_t word = strspn(at, NB_WORD_CHARACTERS);
    if (word > 0 || !*at) return (NbToken){at, word};
    if (*at == '"' || *at == '\'') return (NbToken){at, quoted_length(at)};
    return (NbToken){at, is_double_sign(at) ? 2 : 1};
}

static bool are_alike(NbToken a, NbToken b) {
    return a.length == b.length && strncmp(a.at, b.at, a.length) == 0;
}

size_t nb_count_tokens(const char *text, NbToken like) {
    size_t count = 0;
    for (NbToken token = nb_next_token((NbToken){text}); token.length; token = nb_next_token(token))
        count += are_alike(token, like);
    return count;
}

bool nb_has_token(const char *text, const char *word) {
    return nb_count_tokens(text, (NbToken){word, strlen(word)}) > 0;
}

bool nb_is_variable(const NbVariables *variables, NbToken token) {
    for (const NbToken *name = variables->names; name < variables->names + variables->count; name++) {
        if (are_alike(*name, token)) return true;
    }
    return false;
}

NbVariables nb_find_variables(const char *text, const char *type) {
    NbVariables found = {0};
    bool follows_type = false;
    for (NbToken token = nb_next_token((NbToken){text}); token.length; token = nb_next_token(token)) {
        if (nb_token_is(token, "const") || nb_token_is(token, "*")) continue;
        if (follows_type && strchr(NB_LETTERS "_", *token.at) && found.count < NB_MAX_VARIABLES &&
            !nb_is_variable(&found, token))
            found.names[found.count++] = token;
        follows_type = nb_token_is(token, type);
    }
    return found;
}
