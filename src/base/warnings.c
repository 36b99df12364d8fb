#include "base/warnings.h"

#include "base/reserve.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add(NbWarnings *warnings, const char *text, size_t length) {
    if (!NB_RESERVE(warnings->messages, warnings->capacity, warnings->count + 1)) return;
    char *copy = nb_arena_allocate(&warnings->arena, length + 1, 1);
    if (copy) warnings->messages[warnings->count++] = memcpy(copy, text, length);
}

void nb_warn(NbWarnings *warnings, const char *format, ...) {
    NbError warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    for (size_t k = 0; k < warnings->count; k++) {
        if (strcmp(warnings->messages[k], warning.message) == 0) return;
    }
    add(warnings, warning.message, strlen(warning.message));
}

void nb_warn_of_lines(NbWarnings *warnings, const char *lines) {
    for (size_t length = 0; *lines; lines += length + (lines[length] != '\0')) {
        length = strcspn(lines, "\n");
        add(warnings, lines, length);
    }
}

void nb_warnings_add_all(NbWarnings *warnings, const NbWarnings *more) {
    for (size_t k = 0; k < more->count; k++) add(warnings, more->messages[k], strlen(more->messages[k]));
}

void nb_warnings_free(NbWarnings *warnings) {
    free((void *)warnings->messages);
    nb_arena_free(&warnings->arena);
}

void nb_warnings_state(NbWarnings *warnings, NbState *state) {
    if (state->restoring ? !nb_state_holds(state, "warnings", "messages") : warnings->count == 0) return;
    NbText text = {0};
    for (size_t k = 0; !state->restoring && k < warnings->count; k++)
        nb_text_add(&text, "%s\f", warnings->messages[k]);
    const char *saved = nb_state_text(state, "warnings", "messages", nb_text_string(&text));
    for (const char *end = NULL; state->restoring && (end = strchr(saved, '\f')); saved = end + 1)
        nb_warn(warnings, "%.*s", (int)(end - saved), saved);
    nb_text_free(&text);
}
