#include "io/json/scan.h"

#include "base/limits.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

typedef struct {
    bool is_object;
    const char *key; /* that it is the value of, at its opening quote; or NULL */
    size_t objects;  /* among a list's items */
} Container;

typedef struct {
    char *text, *at;
    int line;
    char *last_mark, *last_key; /* where the token before starts, and the last key */
    bool comma_follows_value;
    Container open[NB_MAX_NESTING];
    int depth;
    NbValueLines *lines; /* only counted, until they have room */
    NbError *error;
} Scanner;

static bool ends_line(const char *at) {
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

NbStatus nb_json_fail_at(const char *text, const char *at, const char *problem, NbError *error) {
    size_t line = 1, column = 1;
    for (; text < at; text++) {
        if (ends_line(text)) {
            line++;
            column = 1;
        } else if ((*text & 0xc0) != 0x80) {
            column++;
        }
    }
    return nb_fail(error, NB_BAD_INPUT, "line %zu, column %zu: %s", line, column, problem);
}

static NbStatus fail(const Scanner *scanner, const char *problem) {
    return nb_json_fail_at(scanner->text, scanner->at, problem, scanner->error);
}

/* Leaves the scanner where it is, and the line ends as they are. */
static void blank(char *from, size_t length) {
    for (; length > 0; from++, length--) {
        if (*from != '\r' && *from != '\n') *from = ' ';
    }
}

static NbStatus blank_comment(Scanner *scanner) {
    char *at = scanner->at;
    const char *end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : at + strcspn(at, "\r\n");
    if (!end) return fail(scanner, "this comment is never closed with */");
    blank(at, (size_t)(end - at) + (*end == '*' ? 2 : 0));
    return NB_OK;
}

static NbStatus skip_string(Scanner *scanner) {
    for (scanner->at++; *scanner->at != '"';) {
        const char *at = scanner->at;
        if (!*at || *at == '\r' || *at == '\n')
            return fail(scanner, "the text before this lacks its closing quote");
        size_t length = *at == '\\' ? 2 : nb_utf8_length(at);
        if (length == 0) return fail(scanner, "this character is not UTF-8; save the file as UTF-8");
        if (*at == '\\' && (!at[1] || !strchr("\"\\/bfnrtu", at[1]) ||
                            (at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") < 4))) {
            return fail(scanner, "a backslash starts an escape in JSON; in a path, write / instead");
        }
        if (strncmp(at, "\\u0000", 6) == 0) return fail(scanner, "text cannot hold \\u0000; remove it");
        scanner->at += length;
    }
    scanner->at++;
    return NB_OK;
}

static NbStatus open_container(Scanner *scanner, bool after_key) {
    char problem[160];
    if (scanner->depth == NB_MAX_NESTING) {
        snprintf(problem, sizeof problem, "the nesting is too deep; the limit is %d levels", NB_MAX_NESTING);
        return fail(scanner, problem);
    }
    bool is_object = *scanner->at == '{';
    Container *outer = scanner->depth > 0 ? &scanner->open[scanner->depth - 1] : NULL;
    if (is_object && outer && !outer->is_object && ++outer->objects > NB_MAX_LISTED_OBJECTS) {
        const char *name = outer->key ? outer->key + 1 : "this list";
        snprintf(problem, sizeof problem, "%.*s has too many items; the limit is %d",
                 (int)(strcspn(name, "\"") % 64), name, NB_MAX_LISTED_OBJECTS);
        return fail(scanner, problem);
    }
    scanner->open[scanner->depth++] = (Container){is_object, after_key ? scanner->last_key : NULL};
    scanner->at++;
    return NB_OK;
}

static NbStatus take_value_or_key(Scanner *scanner, char before) {
    bool is_key = scanner->depth > 0 && scanner->open[scanner->depth - 1].is_object && before != ':';
    NbValueLines *lines = scanner->lines;
    if (!is_key && lines->items) lines->items[lines->count] = scanner->line;
    lines->count += !is_key;
    if (*scanner->at == '{' || *scanner->at == '[') return open_container(scanner, before == ':');
    if (*scanner->at != '"') {
        scanner->at += 1 + strcspn(scanner->at + 1, " \t\r\n,:{}[]\"/#\xc2");
        return NB_OK;
    }
    if (is_key) scanner->last_key = scanner->at;
    return skip_string(scanner);
}

static NbStatus take_token(Scanner *scanner) {
    char *last = scanner->last_mark, before = (char)(last ? *last : '['), mark = *scanner->at;
    scanner->last_mark = scanner->at;
    if (!strchr(",:}]", mark)) return take_value_or_key(scanner, before);
    if (mark == ',') scanner->comma_follows_value = !strchr(",:{[", before);
    if (mark == '}' || mark == ']') {
        if (before == ',' && scanner->comma_follows_value) *last = ' ';
        scanner->depth -= scanner->depth > 0;
    }
    scanner->at++;
    return NB_OK;
}

static NbStatus scan(char *text, NbValueLines *lines, NbError *error) {
    Scanner scanner = {text, text, .line = 1, .lines = lines, .error = error};
    lines->count = 0;
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0) blank(text, 3);
    while (*scanner.at) {
        char *at = scanner.at;
        if ((unsigned char)*at <= ' ') {
            scanner.line += ends_line(scanner.at++);
        } else if (*at == '#' || (*at == '/' && (at[1] == '/' || at[1] == '*'))) {
            NB_TRY(blank_comment(&scanner));
        } else if (*at == NO_BREAK_SPACE[0] && at[1] == NO_BREAK_SPACE[1]) {
            blank(at, 2);
        } else {
            NB_TRY(take_token(&scanner));
        }
    }
    return NB_OK;
}

/* Twice, so that a refusal takes no memory. */
NbStatus nb_json_scan(char *text, NbValueLines *lines, NbError *error) {
    *lines = (NbValueLines){0};
    NB_TRY(scan(text, lines, error));
    lines->items = calloc(lines->count + 1, sizeof *lines->items);
    return lines->items ? scan(text, lines, error) : nb_fail_memory(error);
}
