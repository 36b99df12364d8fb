#include "engine/device/build_log.h"

#include <stdlib.h>
#include <string.h>

#define WHOLE_SOURCE "<kernel>:"
#define DIRECTIVE "#line "

typedef struct {
    const char *file; /* not terminated; NULL before any is named */
    size_t file_length;
    unsigned long line;
} Position;

/* Gives what follows the number, or NULL if there is none. */
static const char *read_number(const char *text, unsigned long *number) {
    if (*text < '0' || *text > '9') return NULL;
    char *end = NULL;
    *number = strtoul(text, &end, 10);
    return end;
}

/* Moves on from the line that starts at `text` to the next. */
static void pass_line(Position *position, const char *text) {
    position->line++;
    if (strncmp(text, DIRECTIVE, strlen(DIRECTIVE)) != 0) return;
    const char *rest = read_number(text + strlen(DIRECTIVE), &position->line);
    if (!rest || strncmp(rest, " \"", 2) != 0) return;
    position->file = rest + 2;
    position->file_length = strcspn(position->file, "\"\n");
}

static bool find_position(const char *source, unsigned long line, Position *position) {
    *position = (Position){.line = 1};
    for (unsigned long passed = 1; passed < line; passed++) {
        pass_line(position, source);
        source = strchr(source, '\n');
        if (!source) return false;
        source++;
    }
    return position->file != NULL;
}

void nb_build_log_locate(NbText *located, const char *log, const char *source) {
    for (const char *mark = NULL; (mark = strstr(log, WHOLE_SOURCE));) {
        unsigned long line = 0;
        const char *digits = mark + strlen(WHOLE_SOURCE), *rest = read_number(digits, &line);
        Position position;
        if (rest && *rest == ':' && find_position(source, line, &position)) {
            nb_text_add(located, "%.*s%.*s:%lu", (int)(mark - log), log, (int)position.file_length,
                        position.file, position.line);
            log = rest;
        } else {
            nb_text_add(located, "%.*s", (int)(digits - log), log);
            log = digits;
        }
    }
    nb_text_add(located, "%s", log);
}

/* Compilers put the word "warning" before the place or after it. */
static void add_warning(NbText *warnings, const char *line, const char *end) {
    static const char word[] = "warning: ";
    const char *mark = strstr(line, word), *place = mark == line ? line + strlen(word) : line;
    if (!mark || mark >= end) return;
    size_t name = strcspn(place, ":/<\n");
    unsigned long number = 0;
    const char *rest = place[name] == ':' ? read_number(place + name + 1, &number) : NULL;
    if (!rest) return;
    const char *text = mark == line ? strstr(rest, ": ") : mark + strlen(word) - 2;
    if (text && text < end)
        nb_text_add(warnings, "%.*s:%lu%.*s\n", (int)name, place, number, (int)(end - text), text);
}

void nb_build_log_warnings(NbText *warnings, const char *log) {
    for (const char *end = NULL; *log; log = end + (*end == '\n')) {
        end = log + strcspn(log, "\n");
        add_warning(warnings, log, end);
    }
}
