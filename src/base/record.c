#include "base/record.h"

#include "base/keys.h"

#include <math.h>
#include <string.h>

static NbStatus refuse_columns(const NbCsv *csv, const char *problem, NbError *error) {
    nb_error_set(error, "'%s', line %zu: %s; expected a header with time and any of", csv->path,
                 csv->row.line, problem);
    for (size_t w = 1; csv->wanted[w].name; w++)
        nb_error_append(error, "%s %s", w > 1 ? "," : "", csv->wanted[w].name);
    return NB_BAD_INPUT;
}

static NbStatus check_header(const NbCsv *csv, NbError *error) {
    if (csv->column_of[0] < 0) return refuse_columns(csv, "there is no time", error);
    for (size_t w = 1; csv->wanted[w].name; w++) {
        if (csv->column_of[w] >= 0) return NB_OK;
    }
    NbError problem = {"there is only the time"};
    if (*csv->unused.text) nb_error_set(&problem, "a column is named %s", csv->unused.text);
    return refuse_columns(csv, problem.message, error);
}

static NbStatus read_rows(NbRecord *record, NbCsv *csv, NbArena *arena, NbError *error) {
    size_t most = 1;
    for (const char *at = csv->place.at; *at; at++) most += !strchr("\r\n", at[0]) && strchr("\r\n", at[1]);
    record->rows = nb_arena_allocate(arena, most, sizeof *record->rows);
    if (!record->rows) return nb_fail_memory(error);
    for (bool found = true; found; record->count += found) {
        double values[NB_RECORD_VALUES + 1] = {0};
        NB_TRY(nb_csv_next(csv, values, &found, error));
        if (!found) continue;
        NbRecordRow *row = &record->rows[record->count];
        row->time = values[NB_RECORD_VALUES];
        memcpy(row->values, values, sizeof row->values);
        for (size_t w = 0; csv->wanted[w].name; w++) {
            if (fabs(values[csv->wanted[w].place]) <= NB_LARGEST) continue;
            return nb_fail(error, NB_BAD_INPUT, "'%s', line %zu: %s is too large; expected at most %g",
                           csv->path, csv->row.line, csv->wanted[w].name, NB_LARGEST);
        }
        if (record->count == 0 || row->time > row[-1].time) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s', line %zu: the time is %.15g; expected more than the row before, %.15g",
                       csv->path, csv->row.line, row->time, row[-1].time);
    }
    return record->count >= 2 ? NB_OK
                              : nb_fail(error, NB_BAD_INPUT, "'%s' has %zu rows; expected at least 2",
                                        csv->path, record->count);
}

NbStatus nb_record_read(NbRecord *record, const char *path, const NbCsvColumn *columns, int fewest,
                        NbArena *arena, NbError *error) {
    NbCsvColumn wanted[NB_CSV_MAX_WANTED + 1] = {{"time", NB_TIME, NB_RECORD_VALUES, "t"}};
    size_t count = 0;
    for (; columns[count].name; count++) wanted[1 + count] = columns[count];
    *record = (NbRecord){0};
    NbCsv csv = {path, wanted, .in_si_units = true};
    NbStatus status = nb_csv_open(&csv, error);
    if (status == NB_OK && csv.has_header) {
        status = check_header(&csv, error);
    } else if (status == NB_OK && csv.columns != count + 1 && csv.columns != (size_t)fewest + 1) {
        status = refuse_columns(&csv, "the columns have no names", error);
    }
    if (status == NB_OK) status = read_rows(record, &csv, arena, error);
    record->unused = csv.unused;
    nb_csv_close(&csv);
    return status;
}

void nb_record_warn(const NbRecord *record, const char *list, size_t index, NbText *warnings) {
    if (!*record->unused.text) return;
    nb_text_add(warnings, "%s.%zu: its table has columns that are not used: %s\n", list, index,
                record->unused.text);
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
