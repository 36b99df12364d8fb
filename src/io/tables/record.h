/* Values over time, from a CSV file. */
#pragma once

#include "base/arena.h"
#include "io/tables/csv.h"

enum { NB_RECORD_VALUES = 6 };

typedef struct {
    double time, values[NB_RECORD_VALUES];
} NbRecordRow;

typedef struct {
    const char *path;
    NbList names;               /* the user's, for its columns */
    const NbCsvColumn *columns; /* besides the time; ends with {0} */
    int fewest;         /* With no names, the time comes first, and then all of the columns or this many. */
    double start, stop; /* of its use, in the run's time; stop may be NaN */
} NbRecordSource;

typedef struct {
    NbRecordRow *rows; /* NULL if there is no record */
    size_t count;
    double (*tangents)[NB_RECORD_VALUES]; /* for each row, and NaN at a corner; NULL if all are corners */
    const char *path;
    double start, stop;
    const char *description;
    NbShortText overlooked;
} NbRecord;

/* Any of the named columns may be left out. */
NbStatus nb_record_read(NbRecord *record, const NbRecordSource *source, NbArena *arena, NbError *error);

/* Says how the columns were taken, and warns of the others, since a misspelled one would go unnoticed. */
void nb_record_report(const NbRecord *record, const char *list, size_t index, NbText *notes,
                      NbText *warnings);

/* Refuses a record that a run with this end would never come to. */
NbStatus nb_record_check_times(const NbRecord *record, double end, NbError *error);

/* ---- record_curve.c ---- */

/* Where the rows are samples of a smooth curve, makes the record follow that. Corners and pauses stay. */
NbStatus nb_record_smooth(NbRecord *record, NbArena *arena, NbError *error);

/* The first of the two rows that this time lies between, or is nearest to. */
const NbRecordRow *nb_record_find(const NbRecord *record, double time);

/* Linear between the rows unless it was smoothed, and constant beyond them. */
void nb_record_at(const NbRecord *record, double time, double values[NB_RECORD_VALUES]);

static inline bool nb_record_covers(const NbRecord *record, double time) {
    return time >= record->rows[0].time && time <= record->rows[record->count - 1].time;
}
