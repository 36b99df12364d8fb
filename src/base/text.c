#include "base/text.h"

#include "base/reserve.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/utf8.h>

enum { LONGEST_EXCERPT = 60 };

bool nb_text_reserve(NbText *text, size_t more) {
    return NB_RESERVE(text->data, text->capacity, text->length + more + 1);
}

void nb_text_add(NbText *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    text->failed = text->failed || length < 0 || !nb_text_reserve(text, (size_t)length);
    if (text->failed) return;

    va_start(arguments, format);
    vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

const char *nb_text_string(const NbText *text) {
    return text->data ? text->data : "";
}

void nb_text_free(NbText *text) {
    free(text->data);
    *text = (NbText){0};
}

static locale_t plain_locale;

static void make_plain_locale(void) {
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* A host program may have set a locale with decimal commas. Returns the locale to go back to. */
static locale_t use_plain_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_locale);
    return uselocale(plain_locale);
}

NbShortText nb_rounded(double value, int digits) {
    locale_t previous = use_plain_locale();
    NbShortText result;
    snprintf(result.text, sizeof result.text, "%.*g", digits, value);
    uselocale(previous);
    return result;
}

NbShortText nb_number(double value) {
    for (int digits = 15;; digits++) {
        NbShortText result = nb_rounded(value, digits);
        double read = 0;
        if (digits == 17 || (nb_parse_number(result.text, &read) && read == value)) return result;
    }
}

NbShortText nb_point(const double *coordinates, int dimensions) {
    NbShortText result;
    if (dimensions == 2) {
        snprintf(result.text, sizeof result.text, "(%.10g, %.10g)", coordinates[0], coordinates[1]);
    } else {
        snprintf(result.text, sizeof result.text, "(%.10g, %.10g, %.10g)", coordinates[0], coordinates[1],
                 coordinates[2]);
    }
    return result;
}

NbShortText nb_rounded_point(const double *coordinates, int dimensions, double grain) {
    double scale = pow(10, -floor(log10(grain))), rounded[3] = {0};
    for (int axis = 0; axis < dimensions; axis++)
        rounded[axis] = rint(coordinates[axis] * scale) / scale + 0.0;
    return nb_point(rounded, dimensions);
}

NbShortText nb_bytes(double bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    double scaled = bytes / 1024;
    for (; scaled >= 1024 && unit + 1 < NB_COUNT(units); unit++) scaled /= 1024;
    NbShortText result;
    snprintf(result.text, sizeof result.text, "%.4g %s (%.16g bytes)", scaled, units[unit], ceil(bytes));
    return result;
}

bool nb_parse_number(const char *text, double *value) {
    locale_t previous = use_plain_locale();
    char *end = NULL;
    *value = strtod(text, &end);
    uselocale(previous);
    return end != text && *end == '\0' && !strpbrk(text, "xX");
}

size_t nb_utf8_length(const char *text) {
    int32_t length = 0;
    UChar32 character = 0;
    U8_NEXT((const uint8_t *)text, length, -1, character);
    return character < 0 ? 0 : (size_t)length;
}

static void make_printable(char *text) {
    for (size_t length = 0; *text; text += length ? length : 1) {
        length = nb_utf8_length(text);
        if (length == 0 || (unsigned char)*text < ' ' || *text == 0x7f) *text = '?';
    }
}

NbShortText nb_excerpt(const char *text) {
    NbShortText excerpt;
    size_t length = 0;
    while (length < LONGEST_EXCERPT && text[length])
        length += nb_utf8_length(text + length) + !nb_utf8_length(text + length);
    snprintf(excerpt.text, sizeof excerpt.text, "%.*s%s", (int)length, text, text[length] ? "..." : "");
    make_printable(excerpt.text);
    return excerpt;
}

char *nb_cut_line(char *line) {
    char *end = line + strcspn(line, "\r\n"),
         *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    return next;
}

bool nb_is_among(const char *word, const char *words) {
    for (size_t length = 0; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (strlen(word) == length && strncmp(word, words, length) == 0) return true;
    }
    return false;
}

enum { LONGEST_WORD = 64 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of adjacent letters, ignoring case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST_WORD), columns = strnlen(b, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) cost[i][0] = i;
    for (size_t j = 0; j <= columns; j++) cost[0][j] = j;
    for (size_t i = 1; i <= rows; i++) {
        for (size_t j = 1; j <= columns; j++) {
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[rows][columns];
}

void nb_suggest(NbSuggestion *suggestion, const char *candidate) {
    size_t distance = edit_distance(suggestion->word, candidate), length = strlen(suggestion->word);
    bool contained = length >= 4 && strstr(candidate, suggestion->word);
    bool close = distance <= 1 + length / 4 || contained;
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

void nb_americanize(char *word) {
    static const char *const spellings[][2] = {
        {"neighbour", "neighbor"}, {"centre", "center"}, {"polarisation", "polarization"}};
    for (size_t k = 0; k < NB_COUNT(spellings); k++) {
        char *found = strstr(word, spellings[k][0]);
        if (!found) continue;
        size_t british = strlen(spellings[k][0]), american = strlen(spellings[k][1]);
        memcpy(found, spellings[k][1], american);
        memmove(found + american, found + british, strlen(found + british) + 1);
    }
}
