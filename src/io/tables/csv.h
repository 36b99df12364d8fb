/* Tables of numbers in text files, as editors, scripts and spreadsheets save them. docs/input_files.md gives
 * the rules. */
#pragma once

#include "base/keys.h"
#include "io/tables/csv_names.h"

enum { NB_CSV_MAX_WANTED = 8 };

/* The key that goes with every table's file. */
#define NB_COLUMNS_KEY(Struct)                                                                               \
    {                                                                                                        \
        NB_KEY(Struct, columns, TEXTS),                                                                      \
            .most_items = NB_MAX_CSV_COLUMNS,                                                                \
            .help = "a name for each of the file's columns, as in \"x [mm]\", or \"skip\""                   \
    }

/* Where a wanted value is in the file. */
typedef struct {
    int column; /* -1 if the file lacks it */
    NbShortText unit_name;
    NbUnit unit; /* negative for a value whose sign is turned */
} NbCsvSource;

typedef struct {
    /* Given. */
    const char *path;
    const NbCsvColumn *wanted; /* ends with {0} */
    NbList names;              /* of const char *: the user's, which go before the header's. May be absent */
    bool in_si_units;          /* values are converted to them; otherwise units need only agree */
    bool zeros_are_idle;       /* a column of zeros says no more than one that is left out */

    /* Found. */
    char *text;
    NbCsvPlace place;
    size_t first_line; /* of the data */
    char separator;
    size_t columns;
    size_t labels;   /* 1 if the first column only names the rows, else 0 */
    NbCsvRow header; /* with no cells if there is none */
    bool in_order;   /* nothing names the columns, so they are taken as they come */
    NbCsvSource sources[NB_CSV_MAX_WANTED];
    bool is_idle[NB_MAX_CSV_COLUMNS];
    NbCsvRow row; /* the last that was read */
    NbMarks marks;
} NbCsv;

/* Finds the wanted columns by the user's names or the header's, or else takes them in order. Close the file
 * whether or not this succeeds. */
NbStatus nb_csv_open(NbCsv *csv, NbError *error);
void nb_csv_close(NbCsv *csv);

static inline bool nb_csv_has(const NbCsv *csv, size_t wanted) {
    return csv->sources[wanted].column >= 0;
}

/* Reads the wanted values of the next row, all finite, into their places. Those that the file lacks are zero.
 */
NbStatus nb_csv_next(NbCsv *csv, double *values, bool *found, NbError *error);

/* ---- csv_report.c. The file must still be open. ---- */

/* How the columns were taken, as a sentence that starts with the file's name. */
void nb_csv_describe(const NbCsv *csv, NbText *text);

/* The first few columns that are not used though they may be meant to be. Empty if there are none. */
NbShortText nb_csv_overlooked(const NbCsv *csv);

/* Ends a message about missing columns with what the file has, and how to name them. */
NbStatus nb_csv_ask_for_names(const NbCsv *csv, const char *example, NbError *error);

/* ---- The stages of nb_csv_open ---- */

/* csv_header.c: finds the separator, the header, any row of units under it, and where the data start. */
NbStatus nb_csv_find_header(NbCsv *csv, NbCsvRow *units, NbError *error);

/* csv_columns.c: finds the sources. */
NbStatus nb_csv_find_columns(NbCsv *csv, const NbCsvRow *units, NbError *error);

/* csv_header.c: a title or a comment that names columns or units could be meant as the header. */
NbStatus nb_csv_check_titles(const NbCsv *csv, NbError *error);
