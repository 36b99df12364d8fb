/* The keys that nbsim works out from the scene unless they are given. Another build may work them out a
 * little differently, and that is no change to a run's scenario. */
#pragma once

#include "io/json/json.h"

/* The dotted paths of those that a document gives, each between two newlines. */
NbStatus nb_derived_list_given(const NbJson *json, NbArena *arena, const char **paths, NbError *error);

typedef struct {
    NbJson *resolved;
    const char *given; /* as listed above */
} NbResolution;

/* Puts back the earlier value of each that was given neither time, and adds a line to the notes if that
 * changes it. */
NbStatus nb_derived_restore(NbResolution now, NbResolution earlier, NbText *notes, NbError *error);
