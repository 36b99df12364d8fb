/* Tables of numbers in text files, as editors, scripts and spreadsheets save them. docs/input.md gives the
 * rules. */
#pragma once

#include "base/csv_row.h"
#include "base/units.h"

enum { NB_CSV_MAX_WANTED = 8 };

typedef struct {
    const char *name;
    NbQuantity quantity;
    int place;           /* among the values that a row gives */
    const char *aliases; /* in lower case without punctuation, separated by spaces; may be NULL */
    bool may_lack;       /* a missing value reads as NaN */
} NbCsvColumn;

/* Columns that several kinds of table have. The aliases are DualSPHysics's and ParaView's. */
#define NB_CSV_POSITION(axis, name)                                                                          \
    { #name, NB_LENGTH, axis, "pos" #name " position" #name " position" #axis " points" #axis }
#define NB_CSV_VELOCITY(axis, name)                                                                          \
    { "v" #name, NB_SPEED, 3 + (axis), "vel" #name " velocity" #name " velocity" #axis }

typedef struct {
    /* Given. */
    const char *path;
    const NbCsvColumn *wanted; /* ends with {0} */
    bool in_si_units;          /* values are converted to them; otherwise units need only agree */

    /* Found. */
    char *text;
    NbCsvPlace place;
    char separator;
    bool has_header;
    size_t columns;
    int column_of[NB_CSV_MAX_WANTED]; /* -1 for a wanted column that the file lacks */
    NbUnit unit_of[NB_CSV_MAX_WANTED];
    NbShortText unused;            /* the first few other names in the header, quoted */
    NbCsvRow row;                  /* the last that was read; at first the header, or the first of the data */
    size_t point_line, comma_line; /* the first with either decimal mark, or 0 */
    bool has_sure_decimal, has_hundreds;
} NbCsv;

/* Finds the wanted columns by the header's names, or without a header takes them in order. Close the file
 * whether or not this succeeds. */
NbStatus nb_csv_open(NbCsv *csv, NbError *error);
void nb_csv_close(NbCsv *csv);

/* Reads the wanted values of the next row, all finite, into their places. Those that the file lacks are zero.
 */
NbStatus nb_csv_next(NbCsv *csv, double *values, bool *found, NbError *error);

/* csv_header.c: all that nb_csv_open does once it has the text. */
NbStatus nb_csv_find_columns(NbCsv *csv, NbError *error);
