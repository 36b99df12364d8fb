/* Telling the user how a CSV file's columns were taken. */
#include "io/tables/csv.h"

#include <stdio.h>
#include <string.h>

static bool is_used(const NbCsv *csv, size_t column) {
    bool used = false;
    for (size_t w = 0; csv->wanted[w].name; w++) used |= csv->sources[w].column == (int)column;
    return used;
}

static bool is_unused(const NbCsv *csv, size_t column) {
    return !is_used(csv, column);
}

static bool is_overlooked(const NbCsv *csv, size_t column) {
    return !is_used(csv, column) && !csv->is_idle[column] && column >= csv->labels;
}

static NbShortText label_of(const NbCsv *csv, size_t column) {
    NbShortText name = nb_cell_excerpt(nb_csv_cell(&csv->header, column)), label;
    if (*name.text) snprintf(label.text, sizeof label.text, "\"%.70s\"", name.text);
    if (!*name.text) snprintf(label.text, sizeof label.text, "column %zu", column + 1);
    return label;
}

/* As many as fit, and a count of the rest. */
static NbShortText list_columns(const NbCsv *csv, bool (*is_listed)(const NbCsv *, size_t)) {
    NbShortText list = {""};
    size_t used = 0, rest = 0;
    for (size_t column = 0; column < csv->columns; column++) {
        if (!is_listed(csv, column)) continue;
        NbShortText label = label_of(csv, column);
        if (rest > 0 || used + strlen(label.text) + sizeof ",  and 1000 more" > sizeof list.text) {
            rest++;
        } else {
            used += (size_t)snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? ", " : "",
                                     label.text);
        }
    }
    if (rest > 0) snprintf(list.text + used, sizeof list.text - used, " and %zu more", rest);
    return list;
}

NbShortText nb_csv_overlooked(const NbCsv *csv) {
    return list_columns(csv, is_overlooked);
}

static void describe_source(const NbCsv *csv, size_t w, NbText *text) {
    const NbCsvSource *source = &csv->sources[w];
    const char *unit = *source->unit_name.text ? source->unit_name.text
                       : csv->in_si_units      ? nb_usual_unit(csv->wanted[w].quantity)
                                               : "";
    nb_text_add(text, "%s as %s%s", label_of(csv, (size_t)source->column).text,
                source->unit.times < 0 ? "-" : "", csv->wanted[w].name);
    if (*unit) nb_text_add(text, " [%s]", nb_excerpt(unit).text);
}

void nb_csv_describe(const NbCsv *csv, NbText *text) {
    const char *slash = strrchr(csv->path, '/'), *joint = "";
    nb_text_add(text, "'%s' ", nb_excerpt(slash ? slash + 1 : csv->path).text);
    if (csv->header.count == 0) nb_text_add(text, "has no header, and from line %zu ", csv->first_line);
    nb_text_add(text, "gives ");
    for (size_t column = 0; column < csv->columns; column++) {
        for (size_t w = 0; csv->wanted[w].name; w++) {
            if (csv->sources[w].column != (int)column) continue;
            nb_text_add(text, "%s", joint);
            describe_source(csv, w, text);
            joint = ", ";
        }
    }
    NbShortText unused = list_columns(csv, is_unused);
    if (*unused.text) nb_text_add(text, "; it has columns that are not used: %s", unused.text);
}

NbStatus nb_csv_ask_for_names(const NbCsv *csv, const char *example, NbError *error) {
    if (csv->names.items) {
        nb_error_append(error, ". Correct columns, as in %s", example);
        return NB_BAD_INPUT;
    }
    NbShortText unknown = nb_csv_overlooked(csv);
    if (csv->header.count > 0 && *unknown.text)
        nb_error_append(error, ". Line %zu has names that are not known: %s", csv->header.line, unknown.text);
    nb_error_append(error, ". Name its %zu columns in a header, or as in %s", csv->columns, example);
    return NB_BAD_INPUT;
}
