/* Growing strings, numbers as text in any locale, and spelling help. */
#pragma once

#include "base/error.h"

/* Starts as {0}. Running out of memory sets `failed`, so that a caller need check only once, at the end. */
typedef struct {
    char *data;
    size_t length, capacity;
    bool failed;
} NbText;

void nb_text_add(NbText *text, const char *format, ...) NB_PRINTF(2);

/* Makes room for this many more bytes and a terminator. Returns false when memory runs out. */
bool nb_text_reserve(NbText *text, size_t more);
const char *nb_text_string(const NbText *text);
void nb_text_free(NbText *text);

/* Returned by value, for use as an argument: nb_number(x).text */
typedef struct {
    char text[96];
} NbShortText;

/* The shortest text that reads back as the same double. */
NbShortText nb_number(double value);
NbShortText nb_rounded(double value, int digits);
NbShortText nb_point(const double *coordinates, int dimensions);

/* Without the digits that are finer than `grain`. */
NbShortText nb_rounded_point(const double *coordinates, int dimensions, double grain);

/* "1.5 GiB (1610612736 bytes)" */
NbShortText nb_bytes(double bytes);

/* Reads a whole string as a decimal number, with a point whatever the locale. */
bool nb_parse_number(const char *text, double *value);

/* Of the character that starts here, or 0 if it is not valid. */
size_t nb_utf8_length(const char *text);

/* The start of a user's text, fit for a message: on one line, and with nothing that a terminal would obey. */
NbShortText nb_excerpt(const char *text);

/* Ends the line that starts here, whatever its kind of line end, and returns the start of the next. */
char *nb_cut_line(char *line);

/* `words` are separated by spaces. */
bool nb_is_among(const char *word, const char *words);

/* Finds the candidate nearest to a misspelled word. Start with {.word = ...} and offer each in turn. */
typedef struct {
    const char *word;
    const char *best; /* NULL if nothing comes close */
    size_t distance;
} NbSuggestion;

void nb_suggest(NbSuggestion *suggestion, const char *candidate);

/* Rewrites the British spellings that can occur in a key or a choice. The word never grows. */
void nb_americanize(char *word);
