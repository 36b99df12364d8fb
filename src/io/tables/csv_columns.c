/* Which of a CSV file's columns gives each wanted value, and in which unit. */
#include "io/tables/csv.h"

#include <string.h>

static NbCell heading_of(const NbCsv *csv, size_t column) {
    return nb_csv_cell(&csv->header, column);
}

/* ---- By the header ---- */

static void find_idle_columns(NbCsv *csv) {
    size_t left = csv->columns;
    for (size_t column = 0; column < csv->columns; column++) csv->is_idle[column] = true;
    for (NbCsvPlace place = csv->place; left > 0 && nb_csv_seek_row(&place, true);) {
        nb_csv_split(&place, csv->separator, &csv->row);
        for (size_t column = 0; column < csv->columns; column++) {
            NbCell cell = nb_csv_cell(&csv->row, column);
            double value = 1;
            if (!csv->is_idle[column] || cell.length == 0 || (nb_cell_number(cell, &value) && value == 0))
                continue;
            csv->is_idle[column] = false;
            left--;
        }
    }
}

static NbStatus refuse_rivals(const NbCsv *csv, size_t w, size_t rival, NbError *error) {
    NbCell first = heading_of(csv, (size_t)csv->sources[w].column), second = heading_of(csv, rival);
    return nb_fail(error, NB_BAD_INPUT,
                   "'%s' has two columns named %s, or that could be: \"%s\" and \"%s\". Keep one, or name "
                   "them all with columns, and skip the other",
                   csv->path, csv->wanted[w].name, nb_cell_excerpt(first).text, nb_cell_excerpt(second).text);
}

/* The best name wins, but an idle column loses to any other. So a 3D table of a plane motion suits a 2D run.
 */
static NbStatus match_header(NbCsv *csv, size_t w, NbError *error) {
    int best = 0, rival = -1;
    for (size_t column = 0; column < csv->columns; column++) {
        int merit = (int)nb_heading_names(heading_of(csv, column), &csv->wanted[w]);
        if (merit == NB_NO_MATCH) continue;
        if (!csv->is_idle[column]) merit += NB_MATCH_BY_NAME;
        if (merit == best && !csv->is_idle[column]) rival = (int)column;
        if (merit <= best) continue;
        best = merit;
        rival = -1;
        csv->sources[w].column = (int)column;
    }
    return rival < 0 ? NB_OK : refuse_rivals(csv, w, (size_t)rival, error);
}

/* ---- By the user's names ---- */

static NbStatus refuse_name(const NbCsv *csv, const char *name, NbError *error) {
    nb_error_set(error, "columns has \"%s\" for '%s'; expected skip, or one of", nb_excerpt(name).text,
                 csv->path);
    for (size_t w = 0; csv->wanted[w].name; w++)
        nb_error_append(error, "%s %s", w ? "," : "", csv->wanted[w].name);
    nb_error_append(error, ", with any unit in brackets");
    return NB_BAD_INPUT;
}

static NbStatus take_name(NbCsv *csv, const char *name, size_t column, NbError *error) {
    name += strspn(name, " ");
    csv->is_idle[column] = !*name || nb_is_among(name, "skip -");
    if (csv->is_idle[column]) return NB_OK;
    bool is_turned = *name == '-';
    NbCell heading = {name + is_turned, strlen(name + is_turned)};
    size_t w = 0;
    while (csv->wanted[w].name && !nb_heading_names(heading, &csv->wanted[w])) w++;
    if (!csv->wanted[w].name) return refuse_name(csv, name, error);
    if (nb_csv_has(csv, w))
        return nb_fail(error, NB_BAD_INPUT, "columns names %s twice for '%s'; skip one", csv->wanted[w].name,
                       csv->path);
    csv->sources[w] = (NbCsvSource){
        (int)column, nb_heading_unit(heading, csv->wanted[w].quantity), {is_turned ? -1 : 1, 1}};
    return NB_OK;
}

/* A column of row labels needs no name. */
static NbStatus match_names(NbCsv *csv, NbError *error) {
    const char *const *names = csv->names.items;
    size_t count = csv->names.count;
    if (count != csv->columns && count != csv->columns - csv->labels) {
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' has %zu columns, but columns names %zu; name each, with skip for those that "
                       "are not to be used",
                       csv->path, csv->columns, count);
    }
    for (size_t k = 0; k < count; k++) NB_TRY(take_name(csv, names[k], csv->columns - count + k, error));
    return NB_OK;
}

/* ---- Units ---- */

/* The user's comes first, then that in the row of units, then the header's. */
static void find_unit_name(NbCsv *csv, size_t w, const NbCsvRow *units) {
    NbShortText *name = &csv->sources[w].unit_name;
    size_t column = (size_t)csv->sources[w].column;
    if (!*name->text) *name = nb_cell_unit(nb_csv_cell(units, column));
    if (!*name->text) *name = nb_heading_unit(heading_of(csv, column), csv->wanted[w].quantity);
}

static NbStatus convert_unit(NbCsv *csv, size_t w, NbError *error) {
    const NbCsvColumn *wanted = &csv->wanted[w];
    NbCsvSource *source = &csv->sources[w];
    NbUnit unit;
    if (!nb_find_unit(source->unit_name.text, wanted->quantity, &unit)) {
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' gives %s in the unit \"%s\"; expected one such as %s, there or in columns",
                       csv->path, wanted->name, nb_excerpt(source->unit_name.text).text,
                       nb_unit_examples(wanted->quantity));
    }
    source->unit = (NbUnit){source->unit.times * unit.times, unit.over};
    return NB_OK;
}

static NbStatus compare_unit(const NbCsv *csv, size_t w, NbError *error) {
    const char *own = csv->sources[w].unit_name.text;
    for (size_t k = 0; k < w; k++) {
        const char *other = csv->sources[k].unit_name.text;
        if (csv->wanted[k].quantity != csv->wanted[w].quantity || !*other || strcmp(other, own) == 0)
            continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' gives %s in \"%s\" but %s in \"%s\"; convert them to one unit", csv->path,
                       csv->wanted[k].name, nb_excerpt(other).text, csv->wanted[w].name,
                       nb_excerpt(own).text);
    }
    return NB_OK;
}

NbStatus nb_csv_find_columns(NbCsv *csv, const NbCsvRow *units, NbError *error) {
    csv->in_order = !csv->names.items && csv->header.count == 0;
    for (size_t w = 0; w < NB_CSV_MAX_WANTED; w++) csv->sources[w] = (NbCsvSource){-1, .unit = {1, 1}};
    if (csv->names.items) {
        NB_TRY(match_names(csv, error));
    } else if (csv->zeros_are_idle) {
        find_idle_columns(csv);
    }
    for (size_t w = 0; csv->wanted[w].name; w++) {
        if (csv->in_order && csv->labels + w < csv->columns) csv->sources[w].column = (int)(csv->labels + w);
        if (!csv->names.items) NB_TRY(match_header(csv, w, error));
        if (nb_csv_has(csv, w)) find_unit_name(csv, w, units);
        if (!*csv->sources[w].unit_name.text) continue;
        NB_TRY(csv->in_si_units ? convert_unit(csv, w, error) : compare_unit(csv, w, error));
    }
    return NB_OK;
}
