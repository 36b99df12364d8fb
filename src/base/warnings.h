/* What a user should know about a run that goes on nonetheless. */
#pragma once

#include "base/state.h"
#include "base/text.h"

/* Starts as {0}. */
typedef struct {
    const char **messages;
    size_t count, capacity;
    NbArena arena;
} NbWarnings;

/* One that is there already is not added again. */
void nb_warn(NbWarnings *warnings, const char *format, ...) NB_PRINTF(2);

/* Adds each line of a text as a warning. */
void nb_warn_of_lines(NbWarnings *warnings, const char *lines);
void nb_warnings_add_all(NbWarnings *warnings, const NbWarnings *more);

void nb_warnings_free(NbWarnings *warnings);
void nb_warnings_state(NbWarnings *warnings, NbState *state);
