/* The values that a sweep gives each of its paths. */
#include "io/json/json.h"

#include "base/limits.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <string.h>

/* {"from": 1, "to": 5} counts in ones; "step" or "count" says otherwise. */
typedef struct {
    double from, to, step, count;
} Range;

static const NbKey range_keys[] = {
    {NB_KEY(Range, from, NUMBER), .required = true, NB_ANY_SIGN, .help = "the first value"},
    {NB_KEY(Range, to, NUMBER), .required = true, NB_ANY_SIGN, .help = "the last value"},
    {NB_KEY(Range, step, NUMBER), NB_POSITIVE, .help = "between values"},
    {NB_KEY(Range, count, NUMBER), .min = 2, .max = NB_LARGEST, .help = "of values"},
    {0}};

static NbStatus read_range(const cJSON *json, Range *range, NbError *error) {
    static const NbTable table = {NULL, range_keys, sizeof(Range)};
    NbProblems problems = {0};
    nb_json_read(json, &table, range, &(NbJsonReading){.problems = &problems});
    NB_TRY(nb_problems_report(&problems, error));
    if (!isnan(range->count) && (!isnan(range->step) || range->count != floor(range->count)))
        return nb_fail(error, NB_BAD_INPUT, "give either step, or a whole count");
    if (isnan(range->count)) {
        range->step = copysign(isnan(range->step) ? 1 : range->step, range->to - range->from);
        range->count = floor((range->to - range->from) / range->step + 1e-9) + 1;
    } else {
        range->step = (range->to - range->from) / (range->count - 1);
    }
    return NB_OK;
}

static NbStatus count_values(const cJSON *json, Range *range, NbError *error) {
    *range = (Range){.count = cJSON_IsArray(json) ? cJSON_GetArraySize(json) : 0};
    NbStatus status = NB_OK;
    if (cJSON_IsObject(json)) {
        status = read_range(json, range, error);
    } else if (range->count == 0) {
        status = nb_fail(error, NB_BAD_INPUT,
                         "expected a list with some values, or a range such as {\"from\": 1, \"to\": 100}");
    }
    if (status != NB_OK) nb_error_prefix(error, "sweep: %s", nb_excerpt(json->string).text);
    return status;
}

static bool fill_axis(NbJsonAxis *axis, const cJSON *json, const Range *range, NbArena *arena) {
    *axis = (NbJsonAxis){nb_arena_copy(arena, json->string), (size_t)range->count};
    axis->values = nb_arena_allocate(arena, axis->count, sizeof *axis->values);
    axis->labels = nb_arena_allocate(arena, axis->count, sizeof *axis->labels);
    const cJSON *item = cJSON_IsArray(json) ? json->child : NULL;
    bool whole = axis->path && axis->values && axis->labels;
    for (size_t k = 0; k < axis->count && whole; k++, item = item ? item->next : NULL) {
        NbText text = {0};
        double value = range->from + (double)k * range->step;
        if (item) nb_json_print(&text, item);
        /* To fewer digits than a double has, so that steps of 0.1 give 0.3. */
        if (!item)
            nb_text_add(&text, "%s", nb_rounded(fabs(value) < 1e-9 * fabs(range->step) ? 0 : value, 15).text);
        axis->values[k] = text.failed ? NULL : nb_arena_copy(arena, nb_text_string(&text));
        axis->labels[k] =
            item && cJSON_IsString(item) ? nb_arena_copy(arena, item->valuestring) : axis->values[k];
        whole = axis->values[k] && axis->labels[k];
        nb_text_free(&text);
    }
    return whole;
}

NbStatus nb_json_axes(const NbJson *json, NbArena *arena, NbList *axes, NbError *error) {
    int count = cJSON_IsObject(json) ? cJSON_GetArraySize(json) : 0;
    if (count == 0 || count > NB_MAX_SWEPT_PATHS) {
        return nb_fail(error, NB_BAD_INPUT,
                       "sweep must be an object with 1 to %d dotted paths, such as {\"seed\": [1, 2, 3]}",
                       NB_MAX_SWEPT_PATHS);
    }
    Range ranges[NB_MAX_SWEPT_PATHS];
    double members = 1;
    size_t k = 0;
    for (const cJSON *axis = json->child; axis; axis = axis->next, k++) {
        NB_TRY(count_values(axis, &ranges[k], error));
        members *= ranges[k].count;
        for (const cJSON *other = axis->next; other; other = other->next) {
            if (!nb_path_lies_within(axis->string, other->string) &&
                !nb_path_lies_within(other->string, axis->string))
                continue;
            return nb_fail(error, NB_BAD_INPUT, "sweep: %s and %s overlap; keep one",
                           nb_excerpt(axis->string).text, nb_excerpt(other->string).text);
        }
    }
    if (members > NB_MAX_MEMBERS)
        return nb_fail(error, NB_BAD_INPUT, "sweep has %.15g members; the limit is %d, so give fewer values",
                       members, NB_MAX_MEMBERS);
    NbJsonAxis *items = nb_arena_allocate(arena, k, sizeof *items);
    *axes = (NbList){items};
    for (const cJSON *axis = json->child; axis; axis = axis->next, axes->count++) {
        if (!items || !fill_axis(&items[axes->count], axis, &ranges[axes->count], arena))
            return nb_fail_memory(error);
    }
    return NB_OK;
}
