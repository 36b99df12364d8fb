/* The arrays of a snapshot, made from the particles as the device has them. */
#pragma once

#include "base/scratch.h"
#include "run/scenario/scenario.h"

typedef struct {
    int set;
    const NbFrame *frame;
    const int32_t *neighbors; /* in the frame's order; may be NULL */
} NbSnapshotSource;

enum {
    NB_ENGINE_ARRAYS = 5,
    NB_MOST_ARRAYS = NB_ENGINE_ARRAYS + NB_MAX_SCALAR_OUTPUTS + NB_MAX_EXTRA_FIELDS
};

/* Starts as {0}. It keeps its memory when it is made again. */
typedef struct {
    uint32_t *order; /* each row's index in the frame */
    size_t rows;
    NbArray arrays[NB_MOST_ARRAYS];
    size_t array_count;
    NbScratch order_memory, array_memory[NB_MOST_ARRAYS];
} NbSnapshotTable;

NbStatus nb_table_make(NbSnapshotTable *table, const NbScenario *scenario, const NbSnapshotSource *source,
                       NbError *error);
void nb_table_free(NbSnapshotTable *table);
