#include "io/tables/csv.h"

#include "base/text_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

NbStatus nb_csv_open(NbCsv *csv, NbError *error) {
    NB_TRY(nb_read_text_file(csv->path, NB_MAX_TEXT_BYTES, &csv->text, error));
    NbCsvRow units = {0};
    NB_TRY(nb_csv_find_header(csv, &units, error));
    NB_TRY(nb_csv_find_columns(csv, &units, error));
    return nb_csv_check_titles(csv, error);
}

void nb_csv_close(NbCsv *csv) {
    free(csv->text);
    csv->text = NULL;
}

static NbStatus judge_marks(const NbCsv *csv, NbError *error) {
    NbStatus status = nb_marks_check(&csv->marks, csv->separator, error);
    if (status != NB_OK) nb_error_prefix(error, "'%s'", csv->path);
    return status;
}

static NbStatus check_marks(NbCsv *csv, const char *name, NbCell cell, NbError *error) {
    nb_marks_note(&csv->marks, cell, csv->row.line);
    if (csv->marks.comma_line && csv->marks.point_line) return judge_marks(csv, error);
    if (!nb_cell_has_ambiguous_comma(cell, csv->separator)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "'%s', line %zu: %s is \"%s\", " NB_AMBIGUOUS_COMMA, csv->path,
                   csv->row.line, name, nb_cell_excerpt(cell).text);
}

static NbStatus read_value(NbCsv *csv, size_t w, double *value, NbError *error) {
    NbCell cell = nb_csv_cell(&csv->row, (size_t)csv->sources[w].column);
    *value = NAN;
    if (csv->wanted[w].may_lack && nb_cell_is_nothing(cell)) return NB_OK;
    bool parsed = nb_cell_number(cell, value);
    *value = *value * csv->sources[w].unit.times / csv->sources[w].unit.over;
    if (parsed && isfinite(*value)) return check_marks(csv, csv->wanted[w].name, cell, error);
    bool grouped = !parsed && memchr(cell.start, ',', cell.length) && memchr(cell.start, '.', cell.length);
    return nb_fail(error, NB_BAD_INPUT, "'%s', line %zu: %s is \"%s\"; expected a finite number%s", csv->path,
                   csv->row.line, csv->wanted[w].name, nb_cell_excerpt(cell).text,
                   grouped ? ", with no thousands separator" : "");
}

/* A spreadsheet's last row may sum up the others, with its label in a column that is not used. */
static NbStatus refuse_total(const NbCsv *csv, NbError *error) {
    static const NbCsvColumn total = {"total", .aliases = "totals grandtotal sum average mean"};
    for (size_t column = 0; column < csv->row.count && column < csv->columns; column++) {
        NbCell cell = csv->row.cells[column];
        if (!nb_word_names(cell, &total)) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s', line %zu, is labeled \"%s\", so it seems to be no data; remove or rename it",
                       csv->path, csv->row.line, nb_cell_excerpt(cell).text);
    }
    return NB_OK;
}

/* A row whose label starts with #, or a spreadsheet's error, must not vanish as a comment. */
static NbStatus skip_comment(NbCsv *csv, NbError *error) {
    const char *rest = csv->place.at + nb_csv_comment_mark(csv->place.at);
    NbCsvPlace place = {rest, csv->place.line};
    nb_csv_skip_line(&csv->place);
    if (*rest == ' ' || csv->separator == ' ') return NB_OK;
    NbCsvRow row;
    nb_csv_split(&place, csv->separator, &row);
    bool first_is_wanted = false;
    for (size_t w = 0; csv->wanted[w].name; w++) first_is_wanted |= csv->sources[w].column == 0;
    bool commented_out = first_is_wanted && nb_cell_number(nb_csv_cell(&row, 0), &(double){0});
    if (row.count != csv->columns || commented_out) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "'%s', line %zu, is ambiguous: a comment, or a row? Put a space after a comment's mark, "
                   "or quote the row's first cell",
                   csv->path, row.line);
}

NbStatus nb_csv_next(NbCsv *csv, double *values, bool *found, NbError *error) {
    while ((*found = nb_csv_seek_row(&csv->place, false)) && nb_csv_comment_mark(csv->place.at))
        NB_TRY(skip_comment(csv, error));
    if (!*found) {
        if (csv->row.line >= csv->first_line) NB_TRY(refuse_total(csv, error));
        return judge_marks(csv, error);
    }
    nb_csv_split(&csv->place, csv->separator, &csv->row);
    if (csv->row.count > csv->columns) {
        return nb_fail(
            error, NB_BAD_INPUT, "'%s', line %zu, has %zu values; expected %zu, as in the %s%s", csv->path,
            csv->row.line, csv->row.count, csv->columns, csv->header.count ? "header" : "first row",
            csv->separator == ',' ? ". Decimal commas need semicolons or tabs between the values" : "");
    }
    for (size_t w = 0; csv->wanted[w].name; w++) {
        double *value = &values[csv->wanted[w].place];
        *value = 0;
        if (nb_csv_has(csv, w)) NB_TRY(read_value(csv, w, value, error));
    }
    return NB_OK;
}
