/* Values over time, from a CSV file. */
#pragma once

#include "base/arena.h"
#include "base/csv.h"

enum { NB_RECORD_VALUES = 6 };

typedef struct {
    double time, values[NB_RECORD_VALUES];
} NbRecordRow;

typedef struct {
    NbRecordRow *rows;
    size_t count;
    NbShortText unused; /* the header's other names */
} NbRecord;

/* `columns` ends with {0}. Under a header any may be left out. Without one, the time comes first, and then
 * all of them or the first `fewest`. */
NbStatus nb_record_read(NbRecord *record, const char *path, const NbCsvColumn *columns, int fewest,
                        NbArena *arena, NbError *error);

/* Any column may be left out, so a misspelled one would otherwise go unnoticed. */
void nb_record_warn(const NbRecord *record, const char *list, size_t index, NbText *warnings);

/* Linear between the rows, and constant beyond them. */
void nb_record_at(const NbRecord *record, double time, double values[NB_RECORD_VALUES]);
