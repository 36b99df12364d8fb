/* Keys of a model that change over time. The model's constants are derived at each time that a ramp names,
 * and a run interpolates between those; so only a key that they are linear in can be ramped, which is
 * checked. */
#pragma once

#include "models/model.h"

extern const NbTable nb_ramp_table;

/* Starts as {0}. */
typedef struct {
    double *times;
    float *rows; /* for each time: the params, then the table */
    size_t count, param_count, table_count;
} NbRamps;

/* What a model's setup is derived from. */
typedef struct {
    const NbVariant *keys;
    int dimensions;
    const NbSceneFacts *facts;
    NbArena *arena;
} NbModelSource;

/* Leaves the keys as they were, and the setup as it is at the start; but for its excess, which is the
 * largest at any time. */
NbStatus nb_ramps_create(NbRamps *ramps, NbList items, const NbModelSource *source, NbModelSetup *setup,
                         NbError *error);

bool nb_ramps_name(NbList items, const char *path);

/* For a ramp on a key that cannot change. */
NbStatus nb_refuse_ramps(NbError *error);

void nb_ramps_apply(const NbRamps *ramps, double time, float *params, float *table);
