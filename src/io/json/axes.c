/* The values that a sweep gives each of its paths, and which of those vary together. */
#include "io/json/json.h"

#include "base/limits.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <stdio.h>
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
    axis->path = nb_arena_copy(arena, json->string);
    axis->count = (size_t)range->count;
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

/* A sweep's paths, before their values are spelled out. */
typedef struct {
    size_t count;
    const cJSON *items[NB_MAX_SWEPT_PATHS];
    Range ranges[NB_MAX_SWEPT_PATHS];
    size_t leaders[NB_MAX_SWEPT_PATHS];
    bool is_tied[NB_MAX_SWEPT_PATHS];
} Paths;

static NbStatus refuse_shape(NbError *error) {
    return nb_fail(error, NB_BAD_INPUT,
                   "sweep must be an object with 1 to %d dotted paths, such as {\"seed\": [1, 2, 3]}",
                   NB_MAX_SWEPT_PATHS);
}

static NbStatus read_paths(const cJSON *json, Paths *paths, NbError *error) {
    const cJSON *together = cJSON_GetObjectItemCaseSensitive(json, NB_TOGETHER);
    for (const cJSON *item = cJSON_IsObject(json) ? json->child : NULL; item; item = item->next) {
        if (item == together) continue;
        if (paths->count == NB_MAX_SWEPT_PATHS) return refuse_shape(error);
        if (nb_path_lies_within(item->string, NB_TOGETHER))
            return nb_fail(error, NB_BAD_INPUT, "sweep: give " NB_TOGETHER " once, and as a whole");
        NB_TRY(count_values(item, &paths->ranges[paths->count], error));
        for (size_t k = 0; k < paths->count; k++) {
            const char *other = paths->items[k]->string;
            if (nb_path_lies_within(item->string, other) || nb_path_lies_within(other, item->string))
                return nb_fail(error, NB_BAD_INPUT, "sweep: %s and %s overlap; keep one",
                               nb_excerpt(other).text, nb_excerpt(item->string).text);
        }
        paths->leaders[paths->count] = paths->count;
        paths->items[paths->count++] = item;
    }
    return paths->count > 0 ? NB_OK : refuse_shape(error);
}

/* ---- Paths that vary together ---- */

static NbStatus find_path(const Paths *paths, const char *name, size_t *index, NbError *error) {
    char path[256];
    snprintf(path, sizeof path, "%s", name);
    nb_americanize(path); /* as the keys have been */
    NbSuggestion suggestion = {.word = path};
    for (*index = 0; *index < paths->count; ++*index) {
        if (strcmp(paths->items[*index]->string, path) == 0) return NB_OK;
        nb_suggest(&suggestion, paths->items[*index]->string);
    }
    nb_error_set(error, "sweep." NB_TOGETHER " names %s, which is not swept; ", nb_excerpt(name).text);
    if (suggestion.best) nb_error_append(error, "did you mean \"%s\"?", nb_excerpt(suggestion.best).text);
    if (!suggestion.best) nb_error_append(error, "give it values, or take it out of that list");
    return NB_BAD_INPUT;
}

static NbStatus tie(Paths *paths, const cJSON *names, NbError *error) {
    bool is_list = cJSON_IsArray(names) && cJSON_GetArraySize(names) >= 2;
    for (const cJSON *name = names->child; name; name = name->next) is_list &= cJSON_IsString(name);
    if (!is_list)
        return nb_fail(error, NB_BAD_INPUT,
                       "sweep." NB_TOGETHER
                       " must list two or more of the swept paths, such as [\"domain.max\", "
                       "\"particles.0.count\"]; or be a list of such lists");
    size_t tied[NB_MAX_SWEPT_PATHS], count = 0, leader = SIZE_MAX;
    for (const cJSON *name = names->child; name; name = name->next) {
        size_t k = 0;
        NB_TRY(find_path(paths, name->valuestring, &k, error));
        if (paths->is_tied[k])
            return nb_fail(error, NB_BAD_INPUT, "sweep." NB_TOGETHER " names %s twice; keep one",
                           nb_excerpt(name->valuestring).text);
        paths->is_tied[k] = true;
        tied[count++] = k;
        if (k < leader) leader = k;
        if (paths->ranges[k].count != paths->ranges[tied[0]].count)
            return nb_fail(
                error, NB_BAD_INPUT,
                "sweep: %s and %s vary together, but have %.15g and %.15g values; give each as many",
                nb_excerpt(names->child->valuestring).text, nb_excerpt(name->valuestring).text,
                paths->ranges[tied[0]].count, paths->ranges[k].count);
    }
    for (size_t k = 0; k < count; k++) paths->leaders[tied[k]] = leader;
    return NB_OK;
}

static NbStatus read_together(const cJSON *together, Paths *paths, NbError *error) {
    if (!together) return NB_OK;
    if (!cJSON_IsArray(together) || cJSON_IsString(together->child)) return tie(paths, together, error);
    for (const cJSON *names = together->child; names; names = names->next) NB_TRY(tie(paths, names, error));
    return NB_OK;
}

NbStatus nb_json_axes(const NbJson *json, NbArena *arena, NbList *axes, NbError *error) {
    Paths paths = {0};
    NB_TRY(read_paths(json, &paths, error));
    NB_TRY(read_together(cJSON_GetObjectItemCaseSensitive(json, NB_TOGETHER), &paths, error));
    double members = 1, strides[NB_MAX_SWEPT_PATHS] = {0};
    for (size_t k = paths.count; k-- > 0;) {
        strides[k] = members;
        if (paths.leaders[k] == k) members *= paths.ranges[k].count;
    }
    if (members > NB_MAX_MEMBERS)
        return nb_fail(error, NB_BAD_INPUT, "sweep has %.15g members; the limit is %d, so give fewer values",
                       members, NB_MAX_MEMBERS);
    NbJsonAxis *items = nb_arena_allocate(arena, paths.count, sizeof *items);
    if (!items) return nb_fail_memory(error);
    for (size_t k = 0; k < paths.count; k++) {
        items[k] = (NbJsonAxis){.leader = paths.leaders[k], .stride = (size_t)strides[paths.leaders[k]]};
        if (!fill_axis(&items[k], paths.items[k], &paths.ranges[k], arena)) return nb_fail_memory(error);
    }
    *axes = (NbList){items, paths.count};
    return NB_OK;
}
