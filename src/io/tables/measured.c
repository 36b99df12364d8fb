/* A table of measurements: all of its columns as numbers, whatever they are called. */
#include "base/reserve.h"
#include "base/text_file.h"
#include "io/tables/csv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 256 << 20, MOST_VALUES = 1 << 25 };

/* It only helps to find the header, so nothing is read as that column. */
static const NbCsvColumn wanted[] = {NB_CSV_TIME(0), {0}};

void nbsim_measured_free(NbMeasured *table) {
    free(table->columns);
    free(table->values);
    free(table->titles);
    *table = (NbMeasured){0};
}

static void copy_cell(char *to, size_t room, NbCell cell) {
    memcpy(to, cell.start, cell.length < room ? cell.length : room - 1);
}

static NbStatus take_columns(const NbCsv *csv, const NbCsvRow *units, NbMeasured *table, NbError *error) {
    table->column_count = csv->columns - csv->labels;
    table->columns = calloc(table->column_count + 1, sizeof *table->columns);
    if (!table->columns) return nb_fail_memory(error);
    for (size_t k = 0; k < table->column_count; k++) {
        NbMeasuredColumn *column = &table->columns[k];
        NbCell heading = nb_csv_cell(&csv->header, csv->labels + k);
        copy_cell(column->heading, sizeof column->heading, heading);
        copy_cell(column->unit, sizeof column->unit, nb_csv_cell(units, csv->labels + k));
        column->time_merit = (int)nb_heading_names(heading, wanted);
    }
    return NB_OK;
}

static NbStatus take_titles(const NbCsv *csv, size_t unit_line, NbMeasured *table, NbError *error) {
    NbText titles = {0};
    NbCsvPlace data = csv->place, place = {csv->text, 1};
    nb_csv_seek_row(&data, true);
    for (; nb_csv_seek_row(&place, false) && place.at < data.at; nb_csv_skip_line(&place)) {
        if (place.line != csv->header.line && place.line != unit_line)
            nb_text_add(&titles, "%.*s\n", (int)strcspn(place.at, "\r\n"), place.at);
    }
    table->titles = titles.failed ? NULL : strdup(nb_text_string(&titles));
    nb_text_free(&titles);
    return table->titles ? NB_OK : nb_fail_memory(error);
}

/* A column of remarks or dates does no harm unless it is used, so its first fault is only noted. */
static double read_cell(NbCsv *csv, NbCell cell, NbMeasuredColumn *column) {
    double value = NAN;
    if (nb_cell_is_nothing(cell)) return NAN;
    bool is_number = nb_cell_number(cell, &value) && fabs(value) <= NB_LARGEST;
    if (is_number && !nb_cell_has_ambiguous_comma(cell, csv->separator)) {
        nb_marks_note(&csv->marks, cell, csv->row.line);
        return value;
    }
    if (!*column->fault.message) {
        nb_error_set(&column->fault, "line %zu has \"%s\", %s", csv->row.line, nb_cell_excerpt(cell).text,
                     is_number ? NB_AMBIGUOUS_COMMA
                               : "where a finite number with no thousands separator, or an empty cell, was "
                                 "expected");
    }
    return NAN;
}

static NbStatus take_rows(NbCsv *csv, NbMeasured *table, NbError *error) {
    size_t width = table->column_count;
    for (size_t capacity = 0;; table->row_count++) {
        bool found = false;
        NB_TRY(nb_csv_next(csv, &(double){0}, &found, error));
        if (!found) return NB_OK;
        size_t first = table->row_count * width;
        if (first + width > MOST_VALUES) {
            return nb_fail(error, NB_BAD_INPUT,
                           "'%s' has over %d values; keep only the rows and columns that are needed",
                           csv->path, MOST_VALUES);
        }
        if (!NB_RESERVE(table->values, capacity, first + width)) return nb_fail_memory(error);
        for (size_t k = 0; k < width; k++)
            table->values[first + k] =
                read_cell(csv, nb_csv_cell(&csv->row, csv->labels + k), &table->columns[k]);
    }
}

static NbStatus read_table(NbCsv *csv, NbMeasured *table, NbError *error) {
    NB_TRY(nb_read_text_file(csv->path, MOST_BYTES, &csv->text, error));
    NbCsvRow units = {0};
    NB_TRY(nb_csv_find_header(csv, &units, error));
    NB_TRY(take_columns(csv, &units, table, error));
    NB_TRY(take_titles(csv, units.line, table, error));
    return take_rows(csv, table, error);
}

NbStatus nbsim_measured_read(const char *path, NbMeasured *table, NbError *error) {
    NbCsv csv = {path, wanted, .sources = {{.column = -1}}};
    *table = (NbMeasured){0};
    NbStatus status = read_table(&csv, table, error);
    nb_csv_close(&csv);
    if (status != NB_OK) nbsim_measured_free(table);
    return status;
}

double nbsim_unit_size(const char *name, const char *usual) {
    NbShortText plain = nb_cell_unit((NbCell){name, strlen(name)});
    for (NbQuantity quantity = NB_LENGTH; quantity <= NB_UNIT_DISCHARGE; quantity++) {
        NbUnit unit;
        if (strcmp(nb_usual_unit(quantity), usual) == 0 && nb_find_unit(plain.text, quantity, &unit))
            return unit.times / unit.over;
    }
    return NAN;
}
