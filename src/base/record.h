/* Values over time, from a CSV file. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { NB_RECORD_VALUES = 6 };

typedef struct {
    const char *name, *unit;
    int place; /* among a row's values */
} NbRecordColumn;

typedef struct {
    double time, values[NB_RECORD_VALUES];
} NbRecordRow;

typedef struct {
    NbRecordRow *rows;
    size_t count;
} NbRecord;

/* `columns` ends with {0}. Under a header any may be left out. Without one, the time comes first, and then
 * all of them or the first `fewest`. */
NbStatus nb_record_read(NbRecord *record, const char *path, const NbRecordColumn *columns, int fewest,
                        NbArena *arena, NbError *error);

/* Linear between the rows, and constant beyond them. */
void nb_record_at(const NbRecord *record, double time, double values[NB_RECORD_VALUES]);
