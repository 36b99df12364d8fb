/* Values over time, from a CSV file. */
#pragma once

#include "engine/tracks/track.h"
#include "io/tables/csv.h"

enum { NB_RECORD_VALUES = 6 };

typedef struct {
    const char *path;
    NbList names;               /* the user's, for its columns */
    const NbCsvColumn *columns; /* besides the time; ends with {0} */
    int fewest;         /* With no names, the time comes first, and then all of the columns or this many. */
    double start, stop; /* of its use, in the run's time; NaN if there is none */
    bool takes_one;     /* the columns are alternatives, so the file must name exactly one */
    size_t most_rows;   /* 0 for no limit but the file's */
} NbRecordSource;

typedef struct {
    NbTrack track; /* of NB_RECORD_VALUES; it has no rows if there is no record */
    const char *path;
    double start, stop;
    bool has_start;
    int place; /* of the first column that it has */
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
