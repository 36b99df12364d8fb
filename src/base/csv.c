#include "base/csv.h"

#include "base/text_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

NbStatus nb_csv_open(NbCsv *csv, NbError *error) {
    NB_TRY(nb_read_text_file(csv->path, NB_MAX_TEXT_BYTES, &csv->text, error));
    return nb_csv_find_columns(csv, error);
}

void nb_csv_close(NbCsv *csv) {
    free(csv->text);
    csv->text = NULL;
}

/* Such as 1,500 or -12.000. */
static bool could_be_thousands(NbCell cell) {
    const char *digits = cell.start + (*cell.start == '-');
    size_t leading = strspn(digits, "0123456789");
    return leading >= 1 && leading <= 3 && *digits != '0' &&
           (digits[leading] == ',' || digits[leading] == '.') &&
           digits + leading + 4 == cell.start + cell.length &&
           strspn(digits + leading + 1, "0123456789") >= 3;
}

/* A mark that groups thousands would be read as a decimal one. */
static NbStatus check_marks(NbCsv *csv, const char *name, NbCell cell, NbError *error) {
    bool comma = memchr(cell.start, ',', cell.length);
    bool point = memchr(cell.start, '.', cell.length);
    if (comma && !csv->comma_line) csv->comma_line = csv->row.line;
    if (point && !csv->point_line) csv->point_line = csv->row.line;
    if (comma || point) csv->has_sure_decimal = csv->has_sure_decimal || !could_be_thousands(cell);
    csv->has_hundreds |= !comma && !point && cell.length == 3 && strspn(cell.start, "0123456789") >= 3;
    if (csv->comma_line && csv->point_line) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "'%s' is ambiguous: a number on line %zu has a point, and one on line %zu a comma; use "
            "one decimal mark, and no thousands separator",
            csv->path, csv->point_line, csv->comma_line);
    }
    if (!comma || csv->separator != ',' || !could_be_thousands(cell)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "'%s', line %zu: %s is \"%s\", which is ambiguous: a decimal comma, or a thousands "
                   "separator? Save the file with decimal points, or with semicolons between the values",
                   csv->path, csv->row.line, name, nb_cell_excerpt(cell).text);
}

static NbStatus read_value(NbCsv *csv, size_t w, double *value, NbError *error) {
    NbCell cell = nb_csv_cell(&csv->row, (size_t)csv->column_of[w]);
    *value = NAN;
    if (csv->wanted[w].may_lack && nb_cell_is_nothing(cell)) return NB_OK;
    bool parsed = nb_cell_number(cell, value);
    *value = *value * csv->unit_of[w].times / csv->unit_of[w].over;
    if (parsed && isfinite(*value)) return check_marks(csv, csv->wanted[w].name, cell, error);
    bool grouped = !parsed && memchr(cell.start, ',', cell.length) && memchr(cell.start, '.', cell.length);
    return nb_fail(error, NB_BAD_INPUT, "'%s', line %zu: %s is \"%s\"; expected a finite number%s", csv->path,
                   csv->row.line, csv->wanted[w].name, nb_cell_excerpt(cell).text,
                   grouped ? ", with no thousands separator" : "");
}

/* As in a column of 900 and 1,500, where the mark is not the usual decimal one for this separator. */
static NbStatus check_for_thousands(const NbCsv *csv, NbError *error) {
    size_t line = csv->separator == ';' ? csv->point_line : csv->comma_line;
    if (!line || csv->has_sure_decimal || !csv->has_hundreds) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "'%s', line %zu, is ambiguous: the mark in its number may be a thousands separator; save "
                   "the file without those, or with decimal points and commas between the values",
                   csv->path, line);
}

/* A row whose label starts with #, or a spreadsheet's error, must not vanish as a comment. */
static NbStatus skip_comment(NbCsv *csv, NbError *error) {
    const char *rest = csv->place.at + nb_csv_comment_mark(csv->place.at);
    NbCsvPlace place = {rest, csv->place.line};
    nb_csv_skip_line(&csv->place);
    if (*rest == ' ' || csv->separator == ' ') return NB_OK;
    nb_csv_split(&place, csv->separator, &csv->row);
    bool first_is_wanted = false;
    for (size_t w = 0; csv->wanted[w].name; w++) first_is_wanted |= csv->column_of[w] == 0;
    bool commented_out = first_is_wanted && nb_cell_number(nb_csv_cell(&csv->row, 0), &(double){0});
    if (csv->row.count != csv->columns || commented_out) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "'%s', line %zu, is ambiguous: a comment, or a row? Put a space after a comment's mark, "
                   "or quote the row's first cell",
                   csv->path, csv->row.line);
}

NbStatus nb_csv_next(NbCsv *csv, double *values, bool *found, NbError *error) {
    while ((*found = nb_csv_seek_row(&csv->place, false)) && nb_csv_comment_mark(csv->place.at))
        NB_TRY(skip_comment(csv, error));
    if (!*found) return check_for_thousands(csv, error);
    nb_csv_split(&csv->place, csv->separator, &csv->row);
    if (csv->row.count > csv->columns) {
        return nb_fail(
            error, NB_BAD_INPUT, "'%s', line %zu, has %zu values; expected %zu, as in the %s%s", csv->path,
            csv->row.line, csv->row.count, csv->columns, csv->has_header ? "header" : "first row",
            csv->separator == ',' ? ". Decimal commas need semicolons or tabs between the values" : "");
    }
    for (size_t w = 0; csv->wanted[w].name; w++) {
        double *value = &values[csv->wanted[w].place];
        *value = 0;
        if (csv->column_of[w] >= 0) NB_TRY(read_value(csv, w, value, error));
    }
    return NB_OK;
}
