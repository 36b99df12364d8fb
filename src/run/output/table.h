/* The arrays of a snapshot, made from the particles as the device has them. */
#pragma once

#include "base/scratch.h"
#include "run/scenario/scenario.h"

/* The id, the position, the velocity and the species come first, and then the fields that are shown. */
enum { NB_FIRST_FIELD_ARRAY = 4, NB_MOST_ARRAYS = NB_FIRST_FIELD_ARRAY + NB_MAX_FIELDS };

/* Starts as {0}. It keeps its memory when it is made again. */
typedef struct {
    uint32_t *order; /* each row's index in the frame */
    size_t rows;
    NbArray arrays[NB_MOST_ARRAYS];
    size_t array_count;
    NbScratch order_memory, array_memory[NB_MOST_ARRAYS];
} NbSnapshotTable;

NbStatus nb_table_make(NbSnapshotTable *table, const NbScenario *scenario, int set, const NbFrame *frame,
                       NbError *error);
void nb_table_free(NbSnapshotTable *table);
