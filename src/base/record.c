#include "base/record.h"

#include "base/csv.h"

#include <string.h>
#include <strings.h>

/* The time's column goes by either name. */
enum { TIME, SHORT_TIME, FIRST_VALUE };

static NbStatus refuse_columns(const NbCsv *csv, const char *problem, NbError *error) {
    nb_error_set(error, "'%s', line %zu: %s; expected a header with time and any of", csv->path, csv->line,
                 problem);
    for (size_t w = FIRST_VALUE; csv->wanted[w]; w++)
        nb_error_append(error, "%s %s", w > FIRST_VALUE ? "," : "", csv->wanted[w]);
    return NB_BAD_INPUT;
}

/* A column that is ignored, or in another unit, would silently give the wrong motion. */
static NbStatus check_header(NbCsv *csv, const NbRecordColumn *columns, NbError *error) {
    if (csv->column_of[TIME] < 0 && csv->column_of[SHORT_TIME] < 0)
        return refuse_columns(csv, "there is no time", error);
    if (csv->columns < 2) return refuse_columns(csv, "there is only the time", error);
    for (size_t column = 0; column < csv->columns; column++) {
        size_t w = 0;
        while (csv->wanted[w] && csv->column_of[w] != (int)column) w++;
        const char *cell = csv->cells[column], *unit = cell + strcspn(cell, "[(");
        NbError problem;
        nb_error_set(&problem, "a column is named \"%.40s\"", cell);
        if (!csv->wanted[w] && *cell) return refuse_columns(csv, problem.message, error);
        if (!csv->wanted[w] || !*unit) continue;
        const char *expected = w < FIRST_VALUE ? "s" : columns[w - FIRST_VALUE].unit;
        size_t length = strcspn(unit + 1, "])"), needed = strlen(expected);
        /* "sec", "degrees" and "m/s^2" pass, but not "mm". */
        if (strncasecmp(unit + 1, expected, needed) == 0 && (length == needed || strcmp(expected, "m") != 0))
            continue;
        return nb_fail(error, NB_BAD_INPUT, "'%s', line %zu: %s; convert it to %s", csv->path, csv->line,
                       problem.message, expected);
    }
    return NB_OK;
}

static NbStatus read_rows(NbRecord *record, NbCsv *csv, const NbRecordColumn *columns, NbArena *arena,
                          NbError *error) {
    size_t most = 2;
    for (const char *at = csv->rest; *at; at++) most += *at == '\n' || *at == '\r';
    record->rows = nb_arena_allocate(arena, most, sizeof *record->rows);
    if (!record->rows) return nb_fail_memory(error);
    for (bool found = true; found; record->count += found) {
        double values[NB_CSV_MAX_WANTED] = {0};
        NB_TRY(nb_csv_next(csv, values, &found, error));
        if (!found) continue;
        NbRecordRow *row = &record->rows[record->count];
        row->time = values[csv->column_of[TIME] >= 0 ? TIME : SHORT_TIME];
        for (size_t k = 0; columns[k].name; k++) row->values[columns[k].place] = values[FIRST_VALUE + k];
        if (record->count == 0 || row->time > row[-1].time) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s', line %zu: the time is %.15g; expected more than the row before, %.15g",
                       csv->path, csv->line, row->time, row[-1].time);
    }
    return record->count >= 2 ? NB_OK
                              : nb_fail(error, NB_BAD_INPUT, "'%s' has %zu rows; expected at least 2",
                                        csv->path, record->count);
}

NbStatus nb_record_read(NbRecord *record, const char *path, const NbRecordColumn *columns, int fewest,
                        NbArena *arena, NbError *error) {
    const char *wanted[NB_CSV_MAX_WANTED + 1] = {"time", "t"};
    size_t count = 0;
    for (; columns[count].name; count++) wanted[FIRST_VALUE + count] = columns[count].name;
    *record = (NbRecord){0};
    NbCsv csv;
    NbStatus status = nb_csv_open(&csv, path, wanted, error);
    if (status == NB_OK && csv.has_header) {
        status = check_header(&csv, columns, error);
    } else if (status == NB_OK) {
        for (size_t w = SHORT_TIME; wanted[w]; w++)
            csv.column_of[w] = w >= FIRST_VALUE && w <= csv.columns ? (int)w - 1 : -1;
        if (csv.columns != count + 1 && csv.columns != (size_t)fewest + 1)
            status = refuse_columns(&csv, "the columns have no names", error);
    }
    if (status == NB_OK) status = read_rows(record, &csv, columns, arena, error);
    nb_csv_close(&csv);
    return status;
}

void nb_record_at(const NbRecord *record, double time, double values[NB_RECORD_VALUES]) {
    size_t before = 0, after = record->count - 1;
    while (after - before > 1) {
        size_t middle = (before + after) / 2;
        *(record->rows[middle].time <= time ? &before : &after) = middle;
    }
    const NbRecordRow *a = &record->rows[before], *b = &record->rows[after];
    double share = time <= a->time ? 0 : time >= b->time ? 1 : (time - a->time) / (b->time - a->time);
    for (int k = 0; k < NB_RECORD_VALUES; k++)
        values[k] = a->values[k] + share * (b->values[k] - a->values[k]);
}
