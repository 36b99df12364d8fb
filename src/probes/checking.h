/* Checking a scenario's probes against its scene, and naming their columns. */
#pragma once

#include "probes/probe.h"

typedef struct {
    const char **names;
    size_t count;
} NbColumnNames;

/* `probes` is a list of NbVariant, of these kinds. The scene must have been planned. */
NbColumnNames nb_probes_check(NbScene *scene, NbList probes, const NbTable *const *kinds,
                              NbProblems *problems);
