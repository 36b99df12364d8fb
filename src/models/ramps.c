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

/* Gives the index of the time before, and how far it is to the next, from 0 to 1. */
static size_t locate(const double *times, size_t count, double time, double *share) {
    size_t before = 0;
    while (before + 2 < count && times[before + 1] <= time) before++;
    *share = nb_clamp((time - times[before]) / (times[before + 1] - times[before]), 0, 1);
    return before;
}

/* A message starts with the key at fault. */
static NbStatus check_ramp(Ramp *ramp, const NbVariant *model, NbError *error) {
    const NbKey *key = NULL;
    if (strncmp(ramp->key, "model.", 6) == 0)
        ramp->target = nb_key_find_number(nb_model_tables[model->kind], model->values, ramp->key + 6, &key);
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

static NbStatus gather_times(NbRamps *ramps, NbList items, const NbModelSource *source, NbError *error) {
    ramps->times = nb_arena_allocate(source->arena, MOST_TIMES, sizeof *ramps->times);
    if (!ramps->times) return nb_fail_memory(error);
    size_t count = 0;
    for (Ramp *first = items.items, *ramp = first; ramp < first + items.count; ramp++) {
        NbStatus status = check_ramp(ramp, source->keys, error);
        for (const Ramp *earlier = first; earlier < ramp && status == NB_OK; earlier++) {
            if (earlier->target == ramp->target)
                status = nb_fail(error, NB_BAD_INPUT, "key is that of an earlier ramp; join the two");
        }
        if (status == NB_OK && count + ramp->times.count > MOST_TIMES)
            status = nb_fail(error, NB_BAD_INPUT, "times is too long; the limit is %d for all ramps together",
                             MOST_TIMES);
        if (status != NB_OK) nb_error_extend_path(error, "ramps.%td", ramp - first);
        NB_TRY(status);
        memcpy(ramps->times + count, ramp->times.values, ramp->times.count * sizeof *ramps->times);
        count += ramp->times.count;
    }
    qsort(ramps->times, count, sizeof *ramps->times, compare_times);
    for (size_t k = 0; k < count; k++) {
        if (k == 0 || ramps->times[k] != ramps->times[ramps->count - 1])
            ramps->times[ramps->count++] = ramps->times[k];
    }
    return NB_OK;
}

NbStatus nb_refuse_ramps(NbError *error) {
    return nb_fail(
        error, NB_BAD_INPUT,
        "ramps names a key that cannot change during a run. Weights, speeds, noise and a rule's parameters "
        "can, if the model gives them too; radii, views and bounds cannot");
}

static bool has_same_program(const NbModelSetup *a, const NbModelSetup *b) {
    return a->param_count == b->param_count && a->table_count == b->table_count &&
           a->passes->chooses == b->passes->chooses &&
           memcmp(a->switches, b->switches, sizeof a->switches) == 0 &&
           (!a->prelude || strcmp(a->prelude, b->prelude) == 0);
}

/* The run is described by its start, and its steps are split for its stiffest time. */
static void take_over(NbModelSetup *usual, const NbModelSetup *ramped, bool starts) {
    NbStepExcess *excess = &usual->excess;
    if (starts) {
        memcpy(usual->summary, ramped->summary, sizeof usual->summary);
        *excess = ramped->excess;
    }
    excess->fixed = fmaxf(excess->fixed, ramped->excess.fixed);
    for (int k = 0; k < NB_PEAK_COUNT; k++)
        excess->per_peak[k] = fmaxf(excess->per_peak[k], ramped->excess.per_peak[k]);
}

static NbStatus derive_at(NbList items, double time, bool starts, const NbModelSource *source,
                          NbModelSetup *usual, float *row, NbError *error) {
    const NbModel *model = nb_model_of(source->keys);
    NbModelScale before = {0}, after = {0};
    NB_TRY(model->resolve(source->keys->values, source->dimensions, &before, error));
    for (Ramp *ramp = items.items; ramp < (Ramp *)items.items + items.count; ramp++) {
        double share = 0;
        const double *values =
            ramp->values.values + locate(ramp->times.values, ramp->times.count, time, &share);
        *ramp->target = values[0] + share * (values[1] - values[0]);
    }
    NbArena arena = {0};
    NbSceneFacts facts = *source->facts;
    facts.warnings = NULL;
    NbModelSetup setup = {0};
    NbStatus status = model->resolve(source->keys->values, source->dimensions, &after, error);
    if (status == NB_OK)
        status =
            nb_model_derive(model, source->keys->values, source->dimensions, &facts, &arena, &setup, error);
    if (status != NB_OK) nb_error_prefix(error, "ramps, at time %g", time);
    if (status == NB_OK && (before.radius != after.radius || !has_same_program(usual, &setup)))
        status = nb_refuse_ramps(error);
    if (status == NB_OK) take_over(usual, &setup, starts);
    if (status == NB_OK) memcpy(row, setup.params, setup.param_count * sizeof *row);
    if (status == NB_OK && setup.table)
        memcpy(row + setup.param_count, setup.table, setup.table_count * sizeof *row);
    nb_arena_free(&arena);
    for (Ramp *ramp = items.items; ramp < (Ramp *)items.items + items.count; ramp++)
        *ramp->target = ramp->own_value;
    return status;
}

static NbStatus refuse_overruled(NbList items, const NbModelSetup *setup, NbError *error) {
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

static NbStatus overrule_ramped_keys(NbList items, NbModelSetup *setup, NbError *error) {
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

NbStatus nb_ramps_create(NbRamps *ramps, NbList items, const NbModelSource *source, NbModelSetup *setup,
                         NbError *error) {
    if (items.count == 0) return NB_OK;
    if (setup->sound_speed > 0)
        return nb_fail(error, NB_BAD_INPUT, "ramps are for agents; for a fluid, use forces");
    *ramps = (NbRamps){.param_count = setup->param_count, .table_count = setup->table_count};
    NB_TRY(gather_times(ramps, items, source, error));
    NB_TRY(refuse_overruled(items, setup, error));
    size_t width = setup->param_count + setup->table_count;
    ramps->rows = nb_arena_allocate(source->arena, ramps->count + 1, width * sizeof *ramps->rows);
    if (!ramps->rows) return nb_fail_memory(error);
    float *between = ramps->rows + ramps->count * width;
    for (size_t k = 0; k < ramps->count; k++) {
        float *row = ramps->rows + k * width;
        NB_TRY(derive_at(items, ramps->times[k], k == 0, source, setup, row, error));
        if (k > 0)
            NB_TRY(derive_at(items, 0.75 * ramps->times[k - 1] + 0.25 * ramps->times[k], false, source, setup,
                             between, error));
        for (size_t n = 0; k > 0 && n < width; n++) {
            double earlier = (row - width)[n], expected = 0.75 * earlier + 0.25 * row[n];
            if (!(fabs(between[n] - expected) <= 1e-5 * fmax(fabs(earlier), fabsf(row[n]))))
                return nb_refuse_ramps(error);
        }
    }
    nb_ramps_apply(ramps, 0, setup->params, setup->table);
    return overrule_ramped_keys(items, setup, error);
}

bool nb_ramps_name(NbList items, const char *path) {
    for (size_t k = 0; k < items.count; k++) {
        if (strcmp(((const Ramp *)items.items)[k].key, path) == 0) return true;
    }
    return false;
}

void nb_ramps_apply(const NbRamps *ramps, double time, float *params, float *table) {
    double share = 0;
    size_t width = ramps->param_count + ramps->table_count;
    const float *before = ramps->rows + width * locate(ramps->times, ramps->count, time, &share),
                *after = before + width;
    for (size_t k = 0; k < width; k++) {
        float *value = k < ramps->param_count ? &params[k] : &table[k - ramps->param_count];
        *value = (float)(before[k] + share * ((double)after[k] - before[k]));
    }
}
