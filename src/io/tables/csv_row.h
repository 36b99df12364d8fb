/* The rows and cells of a CSV file, and the numbers in them. The text is left as it is. */
#pragma once

#include "base/limits.h"
#include "base/text.h"

typedef struct {
    const char *start; /* without blanks or quotes */
    size_t length;
} NbCell;

typedef struct {
    const char *at;
    size_t line; /* from 1 */
} NbCsvPlace;

typedef struct {
    NbCell cells[NB_MAX_CSV_COLUMNS];
    size_t count; /* up to the last cell that is not empty; it may be more than are stored */
    size_t line;
} NbCsvRow;

/* Moves to the next line that has any value, and returns false at the end. Comments may be left in. */
bool nb_csv_seek_row(NbCsvPlace *place, bool skips_comments);

void nb_csv_skip_line(NbCsvPlace *place);

/* The length of the mark that makes this line a comment, or 0. */
size_t nb_csv_comment_mark(const char *line);

/* A space stands for any run of blanks. */
char nb_csv_guess_separator(const char *line);

/* Takes the cell at this place, moves past it, and gives whether the row has another. */
bool nb_csv_take_cell(NbCsvPlace *place, char separator, NbCell *cell);

/* Takes the row at this place, and moves past it. */
void nb_csv_split(NbCsvPlace *place, char separator, NbCsvRow *row);

/* Empty beyond the row's end. */
NbCell nb_csv_cell(const NbCsvRow *row, size_t column);

/* With a decimal point or a decimal comma. */
bool nb_cell_number(NbCell cell, double *value);

/* In any case. */
bool nb_cell_is_word(NbCell cell, const char *word);

/* Whether it is empty, or one of the words for a missing value. */
bool nb_cell_is_nothing(NbCell cell);

NbShortText nb_cell_excerpt(NbCell cell);

/* What a file's numbers show of its decimal mark, since one that groups thousands would be read as such.
 * Starts as {0}. */
typedef struct {
    size_t point_line, comma_line; /* the first with either mark, or 0 */
    bool has_sure_decimal, has_hundreds;
} NbMarks;

/* Such as "1,500" between commas. */
bool nb_cell_has_ambiguous_comma(NbCell number, char separator);

#define NB_AMBIGUOUS_COMMA                                                                                   \
    "which is ambiguous: a decimal comma, or a thousands separator? Save the file with decimal points, or "  \
    "with semicolons between the values"

void nb_marks_note(NbMarks *marks, NbCell number, size_t line);

/* Once all numbers are noted. The message is for the caller to name the file. */
NbStatus nb_marks_check(const NbMarks *marks, char separator, NbError *error);
