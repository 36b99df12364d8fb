/* A rule's text as words and signs, without its comments. Macros are not expanded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define NB_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NB_WORD_CHARACTERS NB_LETTERS "0123456789_"

/* The first of a text comes after (NbToken){text}. */
typedef struct {
    const char *at;
    size_t length; /* 0 at the end of the text */
} NbToken;

NbToken nb_next_token(NbToken last);
bool nb_token_is(NbToken token, const char *text);
size_t nb_count_tokens(const char *text, NbToken like);
bool nb_has_token(const char *text, const char *word);

enum { NB_MAX_VARIABLES = 64 };

typedef struct {
    NbToken names[NB_MAX_VARIABLES];
    size_t count;
} NbVariables;

/* The names that a text gives to a type, or to pointers to it. */
NbVariables nb_find_variables(const char *text, const char *type);
bool nb_is_variable(const NbVariables *variables, NbToken token);
