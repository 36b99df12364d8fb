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

/* Such as 1,500 or -12,000. */
static bool could_be_thousands(NbCell cell) {
    const char *digits = cell.start + (*cell.start == '-');
    size_t leading = strspn(digits, "0123456789");
    return leading >= 1 && leading <= 3 && *digits != '0' && digits[leading] == ',' &&
           digits + leading + 4 == cell.start + cell.length &&
           strspn(digits + leading + 1, "0123456789") >= 3;
}

/* A mark that groups thousands would be read as a decimal one. */
static NbStatus check_marks(NbCsv *csv, const char *name, NbCell cell, NbError *error) {
    bool comma = memchr(cell.start, ',', cell.length);
    if (comma && !csv->comma_line) csv->comma_line = csv->row.line;
    if (!csv->point_line && memchr(cell.start, '.', cell.length)) csv->point_line = csv->row.line;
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
    bool parsed = nb_cell_number(cell, value);
    *value = *value * csv->unit_of[w].times / csv->unit_of[w].over;
    if (parsed && isfinite(*value)) return check_marks(csv, csv->wanted[w].name, cell, error);
    bool grouped = !parsed && memchr(cell.start, ',', cell.length) && memchr(cell.start, '.', cell.length);
    return nb_fail(error, NB_BAD_INPUT, "'%s', line %zu: %s is \"%s\"; expected a finite number%s", csv->path,
                   csv->row.line, csv->wanted[w].name, nb_cell_excerpt(cell).text,
                   grouped ? ", with no thousands separator" : "");
}

NbStatus nb_csv_next(NbCsv *csv, double *values, bool *found, NbError *error) {
    *found = nb_csv_seek_row(&csv->place, true);
    if (!*found) return NB_OK;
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
