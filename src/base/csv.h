/* Tables of numbers in text files, as editors, scripts and spreadsheets save them. */
#pragma once

#include "base/error.h"

enum { NB_CSV_MAX_COLUMNS = 64, NB_CSV_MAX_WANTED = 8 };

typedef struct {
    const char *path;
    char *text, *rest;
    char separator; /* a space stands for any run of blanks */
    size_t line;    /* of the row last read, from 1 */
    size_t columns;
    bool has_header;
    char *cells[NB_CSV_MAX_COLUMNS];
    bool holds_row; /* `cells` is a row of data that has not been handed out */

    const char *const *wanted;        /* ends with NULL */
    int column_of[NB_CSV_MAX_WANTED]; /* -1 for a wanted column that the file lacks */
} NbCsv;

/* Finds the wanted columns by the header's names, or without a header takes them in order. Close the file
 * whether or not this succeeds. */
NbStatus nb_csv_open(NbCsv *csv, const char *path, const char *const *wanted, NbError *error);
void nb_csv_close(NbCsv *csv);

/* Reads the wanted values of the next row, all finite; those that the file lacks are zero. */
NbStatus nb_csv_next(NbCsv *csv, double *values, bool *found, NbError *error);
