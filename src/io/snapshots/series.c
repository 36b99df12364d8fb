#include "io/snapshots/series.h"

#include "base/reserve.h"
#include "io/hdf5/h5.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SNAPSHOT_SUFFIX ".hdf" /* the only one that ParaView 5.11 takes */
#define INDEX_SUFFIX SNAPSHOT_SUFFIX ".series"

#define INDEX_START "{\n  \"file-series-version\": \"1.0\",\n  \"files\": ["

enum { DIGITS = 6 };

/* The index may lag by one file in this many, which keeps its cost linear. */
enum { INDEX_LAG = 100 };

static NbShortText file_name(const NbSeries *series, size_t number) {
    NbShortText name;
    snprintf(name.text, sizeof name.text, "%s_%0*zu" SNAPSHOT_SUFFIX, series->stem, DIGITS, number);
    return name;
}

long long nb_series_number(const char *stem, const char *name) {
    if (strncmp(name, stem, strlen(stem)) != 0 || name[strlen(stem)] != '_') return -1;
    const char *number = name + strlen(stem) + 1;
    size_t digits = strspn(number, "0123456789");
    bool as_written = digits == DIGITS || (digits > DIGITS && digits <= 8 && *number != '0');
    return as_written && strcmp(number + digits, SNAPSHOT_SUFFIX) == 0 ? strtoll(number, NULL, 10) : -1;
}

bool nb_series_owns(const char *stem, const char *name) {
    bool names_index =
        strncmp(name, stem, strlen(stem)) == 0 && strcmp(name + strlen(stem), INDEX_SUFFIX) == 0;
    return names_index || nb_series_number(stem, name) >= 0;
}

static bool is_index(const char *path) {
    char start[sizeof INDEX_START] = "";
    FILE *file = nb_is_plain_file(path) ? fopen(path, "rb") : NULL;
    bool whole = file && fread(start, sizeof start - 1, 1, file) == 1;
    if (file) fclose(file);
    return whole && strcmp(start, INDEX_START) == 0;
}

/* A step has one file at most, which tells a snapshot from a copy of one that is named after a date. */
bool nb_series_wrote(const char *stem, const char *name, const char *path) {
    long long number = nb_series_number(stem, name);
    if (number < 0) return nb_series_owns(stem, name) && is_index(path);
    NbH5File *file = NULL;
    if (!nb_h5_has_signature(path) || nb_h5_open(path, &file, &(NbError){0}) != NB_OK) return false;
    bool found =
        nb_h5_integer(file, "/", "format_version", 0) > 0 && nb_h5_integer(file, "/", "step", -1) >= number;
    nb_h5_close(file);
    return found;
}

typedef struct {
    const char *stem;
    long long number;
    NbPath *path;
    bool is_own;
} Last;

/* A run's own files come before any others. */
static NbStatus note_if_later(const char *name, const char *path, void *context, NbError *error) {
    Last *last = context;
    long long number = nb_series_number(last->stem, name);
    if (number < 0 || (last->is_own && number <= last->number)) return NB_OK;
    bool is_own = nb_series_wrote(last->stem, name, path);
    if (!is_own && (last->is_own || number <= last->number)) return NB_OK;
    last->number = number;
    last->is_own = is_own;
    return nb_path_join("", path, last->path, error);
}

NbStatus nb_series_find_last(const char *path, const char *stem, NbPath *last, NbError *error) {
    *last->text = '\0';
    const char *name = strrchr(path, '/') + 1;
    bool names_index = nb_series_owns(stem, name) && nb_series_number(stem, name) < 0;
    if (!names_index && !nb_is_folder(path)) return NB_OK;
    NbPath parent = nb_path_folder(path);
    const char *folder = names_index ? parent.text : path;
    if (nb_visit_folder(folder, note_if_later, &(Last){stem, -1, last}, error) != NB_OK) return NB_BAD_INPUT;
    return *last->text ? NB_OK : nb_fail(error, NB_BAD_INPUT, "'%s' has no snapshot to start from", folder);
}

static void put_index(FILE *file, const void *content) {
    const NbSeries *series = content;
    const char *comma = "";
    fputs(INDEX_START, file);
    for (size_t k = 0; k < series->count; k++) {
        if (series->entries[k].missing) continue;
        fprintf(file, "%s\n    {\"name\": \"%s\", \"time\": %s}", comma, file_name(series, k).text,
                nb_number(series->entries[k].time).text);
        comma = ",";
    }
    fputs("\n  ]\n}\n", file);
}

/* ParaView cannot open an empty index, so there is none. */
static NbStatus write_index(NbSeries *series, NbError *error) {
    NbShortText name;
    snprintf(name.text, sizeof name.text, "%s" INDEX_SUFFIX, series->stem);
    size_t first = 0;
    while (first < series->count && series->entries[first].missing) first++;
    NbPath path;
    NB_TRY(nb_path_join(series->folder, name.text, &path, error));
    if (first == series->count) return is_index(path.text) ? nb_remove_file("", path.text, error) : NB_OK;
    NB_TRY(nb_write_file(path.text, put_index, series, error));
    series->indexed = series->count;
    return NB_OK;
}

static NbStatus tidy(const char *name, const char *path, void *context, NbError *error) {
    NbSeries *series = context;
    long long number = nb_series_number(series->stem, name);
    bool is_later = number >= 0 && (size_t)number >= series->count;
    return is_later && nb_series_wrote(series->stem, name, path) ? nb_remove_file(series->folder, name, error)
                                                                 : NB_OK;
}

NbStatus nb_series_start(NbSeries *series, NbError *error) {
    for (size_t k = 0; k < series->count; k++)
        series->entries[k].missing = !nb_file_exists(series->folder, file_name(series, k).text);
    NB_TRY(write_index(series, error));
    return nb_visit_folder(series->folder, tidy, series, error);
}

NbStatus nb_series_next_path(NbSeries *series, NbPath *path, NbError *error) {
    NbShortText name = file_name(series, series->begun++);
    NB_TRY(nb_path_join(series->folder, name.text, path, error));
    if (!nb_file_exists(series->folder, name.text)) return NB_OK;
    return nb_fail(error, NB_WRITE_FAILED, "'%s' is in the way, and is no snapshot; move it", path->text);
}

NbStatus nb_series_add(NbSeries *series, double time, NbError *error) {
    if (!NB_RESERVE(series->entries, series->capacity, series->count + 1)) return nb_fail_memory(error);
    series->entries[series->count++] = (NbSeriesEntry){time};
    return series->count - series->indexed > series->count / INDEX_LAG ? write_index(series, error) : NB_OK;
}

NbStatus nb_series_flush(NbSeries *series, NbError *error) {
    return series->indexed < series->count ? write_index(series, error) : NB_OK;
}

void nb_series_state(NbSeries *series, NbState *state) {
    NbArray shape = {series->stem, NB_F64, series->count};
    double *times = nb_state_array(state, "series", &shape);
    if (!times) return;
    if (!NB_RESERVE(series->entries, series->capacity, shape.rows)) {
        state->status = nb_fail_memory(&state->error);
        return;
    }
    series->count = shape.rows;
    for (size_t k = 0; k < series->count; k++) {
        if (state->restoring) series->entries[k] = (NbSeriesEntry){times[k]};
        times[k] = series->entries[k].time;
    }
}

void nb_series_free(NbSeries *series) {
    free(series->entries);
}
