#include "models/ramps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TIMES = 1000 };

typedef struct {
    const char *key;
    NbNumbers times, values;

    double *target, own_value,
        preset; /* no keys: where in the model's keys it is, what that had, and its default */
} Ramp;

static const NbKey keys[] = {
    {NB_KEY(Ramp, key, TEXT), .required = true,
     .help = "the dotted path of a number in the model, such as model.noise"},
    {NB_KEY(Ramp, times, NUMBERS), .required = true, NB_NOT_NEGATIVE, .help = "a list of rising times"},
    {NB_KEY(Ramp, values, NUMBERS), .required = true, NB_ANY_SIGN, .help = "its value at each"},
    {0}};

const NbTable nb_ramp_table = {NULL, keys, sizeof(Ramp)};

/* A message starts with the key at fault. */
static NbStatus check_ramp(Ramp *ramp, const NbScene *scene, NbError *error) {
    const NbKey *key = NULL;
    if (strncmp(ramp->key, "model.", 6) == 0)
        ramp->target = nb_key_find_number(&scene->model->table, scene->model_keys, ramp->key + 6, &key);
    if (!ramp->target || !key)
        return nb_fail(error, NB_BAD_INPUT,
                       "key is \"%s\"; expected the path of a number in the model, such as model.noise",
                       nb_excerpt(ramp->key).text);
    ramp->own_value = *ramp->target;
    if (!key->preset || !nb_parse_number(key->preset, &ramp->preset)) ramp->preset = NAN;
    if (ramp->times.count < 2 || ramp->values.count != ramp->times.count)
        return nb_fail(error, NB_BAD_INPUT,
                       "times has %zu numbers and values %zu; expected at least 2, and as many of each",
                       ramp->times.count, ramp->values.count);
    for (size_t k = 0; k < ramp->times.count; k++) {
        if (k > 0 && ramp->times.values[k] <= ramp->times.values[k - 1])
            return nb_fail(error, NB_BAD_INPUT, "times.%zu is %g; expected more than the one before", k,
                           ramp->times.values[k]);
        if (!nb_key_allows(key, ramp->values.values[k]))
            return nb_fail(error, NB_BAD_INPUT, "values.%zu is %g; expected %g to %g", k,
                           ramp->values.values[k], key->min, key->max);
    }
    return NB_OK;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Those of all the ramps, in order, and each once. */
static NbStatus gather_times(const NbScene *scene, double times[MOST_TIMES], size_t *distinct,
                             NbError *error) {
    NbList items = scene->ramps;
    size_t count = 0;
    for (Ramp *first = items.items, *ramp = first; ramp < first + items.count; ramp++) {
        NbStatus status = check_ramp(ramp, scene, error);
        for (const Ramp *earlier = first; earlier < ramp && status == NB_OK; earlier++) {
            if (earlier->target == ramp->target)
                status = nb_fail(error, NB_BAD_INPUT, "key is that of an earlier ramp; join the two");
        }
        if (status == NB_OK && count + ramp->times.count > MOST_TIMES)
            status = nb_fail(error, NB_BAD_INPUT, "times is too long; the limit is %d for all ramps together",
                             MOST_TIMES);
        if (status != NB_OK) nb_error_extend_path(error, "ramps.%td", ramp - first);
        NB_TRY(status);
        memcpy(times + count, ramp->times.values, ramp->times.count * sizeof *times);
        count += ramp->times.count;
    }
    qsort(times, count, sizeof *times, compare_times);
    for (size_t k = 0; k < count; k++) {
        if (k == 0 || times[k] != times[*distinct - 1]) times[(*distinct)++] = times[k];
    }
    return NB_OK;
}

NbStatus nb_refuse_ramps(NbError *error) {
    return nb_fail(
        error, NB_BAD_INPUT,
        "ramps names a key that cannot change during a run. Weights, speeds, noise and a rule's parameters "
        "can, if the model gives them too; radii, views and bounds cannot");
}

/* The run is described by its start, and its steps are split for its stiffest time. */
static void take_over(NbSetup *usual, const NbSetup *ramped, bool starts) {
    NbStepExcess *excess = &usual->plan.excess;
    if (starts) {
        memcpy(usual->summary, ramped->summary, sizeof usual->summary);
        *excess = ramped->plan.excess;
    }
    excess->fixed = fmaxf(excess->fixed, ramped->plan.excess.fixed);
    for (int k = 0; k < NB_PEAK_COUNT; k++)
        excess->per_peak[k] = fmaxf(excess->per_peak[k], ramped->plan.excess.per_peak[k]);
}

static NbStatus declare_at(const NbScene *scene, double time, bool starts, NbSetup *usual, double *row,
                           NbError *error) {
    Ramp *first = scene->ramps.items, *end = first + scene->ramps.count;
    for (Ramp *ramp = first; ramp < end; ramp++)
        nb_track_at(&(NbTrack){ramp->times.count, 1, ramp->times.values, ramp->values.values}, time,
                    ramp->target);
    NbArena arena = {0};
    NbSetup setup = {.arena = &arena};
    NbModelScale scale = {0};
    NbStatus status = scene->model->resolve(scene->model_keys, scene, &scale, error);
    if (status == NB_OK) status = nb_modules_declare(scene, &setup, error);
    if (status != NB_OK) nb_error_prefix(error, "ramps, at time %g", time);
    if (status == NB_OK &&
        (scale.radius != scene->scale.radius || !nb_plans_share_program(&usual->plan, &setup.plan)))
        status = nb_refuse_ramps(error);
    if (status == NB_OK) take_over(usual, &setup, starts);
    if (status == NB_OK) nb_plan_list_constants(&setup.plan, row);
    nb_arena_free(&arena);
    for (Ramp *ramp = first; ramp < end; ramp++) *ramp->target = ramp->own_value;
    return status;
}

static NbStatus refuse_overruled(NbList items, const NbSetup *setup, NbError *error) {
    for (const NbOverruledKey *key = setup->overruled; key; key = key->next) {
        for (size_t k = 0; k < items.count; k++) {
            const char *path = ((const Ramp *)items.items)[k].key;
            if (nb_path_lies_within(path, key->path))
                return nb_fail(error, NB_BAD_INPUT, "ramps.%zu would do nothing to %s: %s", k,
                               nb_excerpt(path).text, key->reason);
        }
    }
    return NB_OK;
}

static NbStatus overrule_ramped_keys(NbList items, NbSetup *setup, NbError *error) {
    for (size_t k = 0; k < items.count; k++) {
        const Ramp *ramp = (const Ramp *)items.items + k;
        double own = ramp->own_value, first = ramp->values.values[0];
        NbError reason;
        nb_error_set(
            &reason,
            "ramps.%zu gives its values, starting from %g; change those, or remove the ramp with --set "
            "ramps.%zu=null",
            k, first, k);
        bool misleads = !isnan(own) && own != first && own != ramp->preset;
        NB_TRY(nb_setup_overrule(setup, (NbOverruledKey){ramp->key, reason.message, true, misleads}, error));
    }
    size_t length = strlen(setup->summary);
    snprintf(setup->summary + length, sizeof setup->summary - length, "; ramps change %s%s",
             nb_excerpt(((const Ramp *)items.items)->key).text, items.count > 1 ? " and more" : "");
    return NB_OK;
}

static bool is_linear(const double *earlier, const double *between, const double *later, size_t width) {
    bool linear = true;
    for (size_t n = 0; n < width; n++)
        linear &= fabs(between[n] - (0.75 * earlier[n] + 0.25 * later[n])) <=
                  1e-5 * fmax(fabs(earlier[n]), fabs(later[n]));
    return linear;
}

NbStatus nb_ramps_create(const NbScene *scene, NbSetup *setup, NbError *error) {
    NbList items = scene->ramps;
    if (items.count == 0) return NB_OK;
    if (!scene->model->family->takes_ramps)
        return nb_fail(error, NB_BAD_INPUT, "ramps are for agents; for a fluid, use forces");
    NbTrack *track = &setup->plan.constants;
    double times[MOST_TIMES];
    size_t count = 0;
    NB_TRY(gather_times(scene, times, &count, error));
    NB_TRY(refuse_overruled(items, setup, error));
    NB_TRY(nb_track_create(track, count + 1, setup->plan.value_count + setup->plan.table_count, setup->arena,
                           error));
    double *between = nb_track_row(track, count);
    for (size_t k = 0; k < count; k++, track->count++) {
        track->times[k] = times[k];
        NB_TRY(declare_at(scene, times[k], k == 0, setup, nb_track_row(track, k), error));
        if (k == 0) continue;
        NB_TRY(declare_at(scene, 0.75 * times[k - 1] + 0.25 * times[k], false, setup, between, error));
        if (!is_linear(nb_track_row(track, k - 1), between, nb_track_row(track, k), track->width))
            return nb_refuse_ramps(error);
    }
    return overrule_ramped_keys(items, setup, error);
}

bool nb_ramps_name(NbList items, const char *path) {
    for (size_t k = 0; k < items.count; k++) {
        if (strcmp(((const Ramp *)items.items)[k].key, path) == 0) return true;
    }
    return false;
}
