#include "io/tables/record.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static NbStatus refuse_columns(const NbCsv *csv, const NbRecordSource *source, const char *problem,
                               NbError *error) {
    nb_error_set(error, "'%s': %s; expected time and %s of", csv->path, problem,
                 source->takes_one ? "one" : "any");
    size_t last = 1;
    for (size_t w = 1; csv->wanted[w].name; last = w++)
        nb_error_append(error, "%s %s", w > 1 ? "," : "", csv->wanted[w].name);
    NbShortText example;
    snprintf(example.text, sizeof example.text, "\"columns\": [\"time\", \"%s\"]", csv->wanted[last].name);
    return nb_csv_ask_for_names(csv, example.text, error);
}

static NbStatus check_columns(const NbCsv *csv, const NbRecordSource *source, NbError *error) {
    size_t all = 0, found = 0, given = csv->columns - csv->labels - 1;
    for (size_t w = 1; csv->wanted[w].name; w++, all++) found += nb_csv_has(csv, w);
    if (csv->in_order && (source->takes_one || (given != all && given != (size_t)source->fewest)))
        return refuse_columns(csv, source, "the columns have no names", error);
    if (!nb_csv_has(csv, 0)) return refuse_columns(csv, source, "there is no time", error);
    if (source->takes_one && found > 1)
        return refuse_columns(csv, source, "more than one value is given, so skip the others", error);
    return found > 0 ? NB_OK : refuse_columns(csv, source, "there is only the time", error);
}

static NbStatus read_rows(NbRecord *record, NbCsv *csv, size_t limit, NbArena *arena, NbError *error) {
    size_t most = 1;
    for (const char *at = csv->place.at; *at; at++) most += !strchr("\r\n", at[0]) && strchr("\r\n", at[1]);
    if (limit > 0 && most > limit + 1)
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' has %zu rows; the limit is %zu. Keep every tenth, or only those of the run",
                       csv->path, most - 1, limit);
    NbTrack *track = &record->track;
    NB_TRY(nb_track_create(track, most, NB_RECORD_VALUES, arena, error));
    for (bool found = true; found; track->count += found) {
        double values[NB_RECORD_VALUES + 1] = {0};
        NB_TRY(nb_csv_next(csv, values, &found, error));
        if (!found) continue;
        double *time = &track->times[track->count];
        *time = values[NB_RECORD_VALUES];
        memcpy(nb_track_row(track, track->count), values, NB_RECORD_VALUES * sizeof *values);
        for (size_t w = 0; csv->wanted[w].name; w++) {
            if (fabs(values[csv->wanted[w].place]) <= NB_LARGEST) continue;
            return nb_fail(error, NB_BAD_INPUT, "'%s', line %zu: %s is too large; expected at most %g",
                           csv->path, csv->row.line, csv->wanted[w].name, NB_LARGEST);
        }
        if (track->count == 0 || *time > time[-1]) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s', line %zu: the time is %.15g; expected more than the row before, %.15g",
                       csv->path, csv->row.line, *time, time[-1]);
    }
    return track->count >= 2 ? NB_OK
                             : nb_fail(error, NB_BAD_INPUT, "'%s' has %zu rows; expected at least 2",
                                       csv->path, track->count);
}

static NbStatus describe(NbRecord *record, const NbCsv *csv, NbArena *arena, NbError *error) {
    size_t first = 1;
    while (!nb_csv_has(csv, first)) first++;
    record->place = csv->wanted[first].place;
    NbText text = {0};
    nb_csv_describe(csv, &text);
    nb_text_add(&text, "; its times are from %.6g to %.6g s", record->track.times[0],
                nb_track_end(&record->track));
    record->description = text.failed ? NULL : nb_arena_copy(arena, text.data);
    record->overlooked = nb_csv_overlooked(csv);
    nb_text_free(&text);
    return record->description ? NB_OK : nb_fail_memory(error);
}

NbStatus nb_record_read(NbRecord *record, const NbRecordSource *source, NbArena *arena, NbError *error) {
    NbCsvColumn wanted[NB_CSV_MAX_WANTED + 1] = {NB_CSV_TIME(NB_RECORD_VALUES)};
    for (size_t k = 0; source->columns[k].name; k++) wanted[1 + k] = source->columns[k];
    *record = (NbRecord){.path = source->path,
                         .start = isnan(source->start) ? 0 : source->start,
                         .stop = source->stop,
                         .has_start = !isnan(source->start)};
    NbCsv csv = {source->path, wanted, source->names, .in_si_units = true, .zeros_are_idle = true};
    NbStatus status = nb_csv_open(&csv, error);
    if (status == NB_OK) status = check_columns(&csv, source, error);
    if (status == NB_OK) status = read_rows(record, &csv, source->most_rows, arena, error);
    if (status == NB_OK) status = describe(record, &csv, arena, error);
    nb_csv_close(&csv);
    if (status != NB_OK) *record = (NbRecord){0};
    return status;
}

void nb_record_report(const NbRecord *record, const char *list, size_t index, NbText *notes,
                      NbText *warnings) {
    if (record->track.count == 0) return;
    nb_text_add(notes, "%s.%zu: %s\n", list, index, record->description);
    if (!*record->overlooked.text) return;
    nb_text_add(warnings,
                "%s.%zu: its table has columns that are not used: %s; name or skip them with columns\n", list,
                index, record->overlooked.text);
}

NbStatus nb_record_check_times(const NbRecord *record, double end, NbError *error) {
    if (record->track.count == 0) return NB_OK;
    double first = record->track.times[0], last = nb_track_end(&record->track);
    bool stops = record->stop < end;
    double until = stops ? record->stop : end;
    /* A start after the end is the user's own choice, as in a short trial. */
    if (last > 0 && (record->start >= end || record->start + first < until)) return NB_OK;
    nb_error_set(error, "the times in '%s', from %.15g to %.15g s, all lie ", record->path, first, last);
    if (last <= 0) nb_error_append(error, "before the run");
    if (last > 0) nb_error_append(error, "after %s, at %g s", stops ? "its stop" : "the run's end", until);
    nb_error_append(error, ", so it would do nothing. Count them from 0%s",
                    record->has_start ? ", and use start to delay it" : "");
    return NB_BAD_INPUT;
}
