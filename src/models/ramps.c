#include "models/ramps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TIMES = 1000 };

typedef struct {
    const char *key;
    NbNumbers times, values;

    double own_value, preset; /* no keys: what the model's key had, and its default */
} Ramp;

static const NbKey keys[] = {
    {NB_KEY(Ramp, key, TEXT), .required = true,
     .help = "the dotted path of a number in the model, such as model.noise"},
    {NB_KEY(Ramp, times, NUMBERS), .required = true, NB_NOT_NEGATIVE, .help = "a list of rising times"},
    {NB_KEY(Ramp, values, NUMBERS), .required = true, NB_ANY_SIGN, .help = "its value at each"},
    {0}};

const NbTable nb_ramp_table = {NULL, keys, sizeof(Ramp)};

static const Ramp *ramp_at(NbList items, size_t index) {
    return (const Ramp *)items.items + index;
}

static double value_at(const Ramp *ramp, double time) {
    NbTrack track = {ramp->times.count, 1, ramp->times.values, ramp->values.values};
    double value = ramp->values.values[track.count - 1];
    if (time < nb_track_end(&track)) nb_track_at(&track, time, &value);
    return value;
}

bool nb_ramps_name(NbList items, const char *path) {
    for (size_t k = 0; k < items.count; k++) {
        if (strcmp(ramp_at(items, k)->key, path) == 0) return true;
    }
    return false;
}

bool nb_ramps_reach(NbList items, const char *path) {
    for (size_t k = 0; k < items.count; k++) {
        if (nb_path_lies_within(ramp_at(items, k)->key, path)) return true;
    }
    return false;
}

/* ---- The scene with other values ---- */

/* A vector that was absent becomes zero. */
static NbStatus find_number(const NbScene *scene, const char *path, double **number, const NbKey **key,
                            NbError *error) {
    *key = NULL;
    *number = strncmp(path, "model.", 6) == 0 ? nb_key_give_number(&scene->model->table, scene->model_keys,
                                                                   path + 6, scene->space.dimensions, key)
                                              : NULL;
    if (*number && *key) return NB_OK;
    if (*key && (*key)->type == NB_KEY_INTEGER)
        return nb_fail(error, NB_BAD_INPUT,
                       "key is \"%s\", a count that the run's program is built for; sweep it instead",
                       nb_excerpt(path).text);
    return nb_fail(error, NB_BAD_INPUT,
                   "key is \"%s\"; expected the path of a number in the model, such as model.noise",
                   nb_excerpt(path).text);
}

static NbStatus put_number(NbScene *scene, NbKeyChange change, bool checks, NbError *error) {
    double *number = NULL;
    const NbKey *key = NULL;
    NB_TRY(find_number(scene, change.path, &number, &key, error));
    if (checks && !nb_key_allows(key, change.value))
        return nb_fail(error, NB_BAD_INPUT, "%s is %g; expected %g to %g", nb_excerpt(change.path).text,
                       change.value, key->min, key->max);
    *number = change.value;
    return NB_OK;
}

static NbStatus resolve_copy(const NbScene *scene, const void *model_keys, double time, NbList changes,
                             NbArena *arena, NbScene *copy, NbError *error) {
    *copy = *scene;
    copy->model_keys = nb_keys_copy(&scene->model->table, model_keys, arena);
    if (!copy->model_keys) return nb_fail_memory(error);
    for (size_t k = 0; k < scene->ramps.count; k++) {
        const Ramp *ramp = ramp_at(scene->ramps, k);
        NB_TRY(put_number(copy, (NbKeyChange){ramp->key, value_at(ramp, time)}, false, error));
    }
    for (size_t k = 0; k < changes.count; k++)
        NB_TRY(put_number(copy, ((const NbKeyChange *)changes.items)[k], true, error));
    return scene->model->resolve(copy->model_keys, copy, &copy->scale, error);
}

NbStatus nb_scene_with_keys(const NbScene *scene, double time, NbList changes, NbArena *arena,
                            NbScene *changed, NbError *error) {
    if (!scene->model->family->takes_ramps)
        return nb_fail(error, NB_BAD_INPUT, "only the keys of a model of agents can change during a run");
    NB_TRY(resolve_copy(scene, scene->undeclared_keys, time, changes, arena, changed, error));
    /* A sum of widths may pass it by rounding. */
    if (changed->scale.radius <= scene->space.radius * (1 + 1e-9)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "agents would see as far as %g, and this run searches within %g; start it with the widest "
                   "range that it will need",
                   changed->scale.radius, scene->space.radius);
}

/* Of the setup, the arena and the running plan are given. */
static NbStatus declare_again(const NbScene *scene, double time, NbList changes, NbSetup *setup,
                              NbError *error) {
    NbScene changed;
    NB_TRY(nb_scene_with_keys(scene, time, changes, setup->arena, &changed, error));
    NB_TRY(nb_modules_declare(&changed, setup, error));
    const NbPlan *running = setup->running, *plan = &setup->plan;
    if (setup->wants_only_constants
            ? plan->value_count == running->value_count && plan->table_count == running->table_count
            : nb_plans_share_program(running, plan))
        return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "these values need a feature that the run's program was built without; give the key such "
                   "a value in the scenario, from the start");
}

static NbStatus require_effect(const char *path, const NbScene *scene, const NbSetup *setup, NbError *error) {
    const char *reason = nb_ramps_name(scene->ramps, path) ? "a ramp gives its values" : NULL;
    for (const NbOverruledKey *key = setup->overruled; key; key = key->next) {
        if (nb_path_lies_within(path, key->path)) reason = key->reason;
    }
    if (!reason) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "a change of %s would do nothing: %s", nb_excerpt(path).text, reason);
}

NbStatus nb_constants_with_keys(const NbScene *scene, const NbPlan *plan, double time, NbList changes,
                                NbArena *arena, NbConstants *constants, NbError *error) {
    NbSetup *setup = nb_arena_allocate(arena, 1, sizeof *setup);
    if (!setup) return nb_fail_memory(error);
    setup->arena = arena;
    setup->running = plan;
    NB_TRY(declare_again(scene, time, changes, setup, error));
    for (size_t k = 0; k < changes.count; k++)
        NB_TRY(require_effect(((const NbKeyChange *)changes.items)[k].path, scene, setup, error));
    nb_plan_scale_excess(&setup->plan, plan->dt);
    *constants = (NbConstants){setup->plan.values, setup->plan.table, setup->plan.excess};
    return NB_OK;
}

/* ---- Checking ---- */

/* A message starts with the key at fault. */
static NbStatus check_ramp(Ramp *ramp, const NbScene *scene, double **target, NbError *error) {
    const NbKey *key = NULL;
    NB_TRY(find_number(scene, ramp->key, target, &key, error));
    ramp->own_value = **target;
    if (!key->preset || !nb_parse_number(key->preset, &ramp->preset))
        ramp->preset = key->type == NB_KEY_VECTOR ? 0 : NAN;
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

/* Gives the keys their first values too. */
static NbStatus check_ramps(NbScene *scene, NbError *error) {
    double *targets[MOST_TIMES / 2 + 1];
    for (size_t k = 0, times = 0; k < scene->ramps.count; k++) {
        Ramp *ramp = (Ramp *)scene->ramps.items + k;
        NbStatus status = check_ramp(ramp, scene, &targets[k], error);
        for (size_t earlier = 0; earlier < k && status == NB_OK; earlier++) {
            if (targets[earlier] == targets[k])
                status = nb_fail(error, NB_BAD_INPUT, "key is that of an earlier ramp; join the two");
        }
        times += ramp->times.count;
        if (status == NB_OK && times > MOST_TIMES)
            status = nb_fail(error, NB_BAD_INPUT, "times is too long; the limit is %d for all ramps together",
                             MOST_TIMES);
        if (status != NB_OK) nb_error_extend_path(error, "ramps.%zu", k);
        NB_TRY(status);
        *targets[k] = ramp->values.values[0];
    }
    return NB_OK;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Those of all the ramps, in order, and each once. */
static size_t gather_times(NbList items, double times[MOST_TIMES]) {
    size_t count = 0, distinct = 0;
    for (size_t k = 0; k < items.count; k++) {
        NbNumbers own = ramp_at(items, k)->times;
        memcpy(times + count, own.values, own.count * sizeof *times);
        count += own.count;
    }
    qsort(times, count, sizeof *times, compare_times);
    for (size_t k = 0; k < count; k++) {
        if (k == 0 || times[k] != times[distinct - 1]) times[distinct++] = times[k];
    }
    return distinct;
}

/* A range is a sum of keys, or the largest of some, so it is widest at one of the ramps' own times. */
static NbStatus widen_search(const NbScene *scene, double time, double *radius, NbError *error) {
    NbArena arena = {0};
    NbScene then;
    NbStatus status = resolve_copy(scene, scene->model_keys, time, (NbList){0}, &arena, &then, error);
    nb_arena_free(&arena);
    if (status != NB_OK) nb_error_prefix(error, "ramps, at time %g", time);
    *radius = fmax(*radius, then.scale.radius);
    return status;
}

NbStatus nb_ramps_resolve(NbScene *scene, double *search_radius, NbError *error) {
    if (scene->ramps.count > 0) {
        if (!scene->model->family->takes_ramps)
            return nb_fail(error, NB_BAD_INPUT, "ramps are for agents; for a fluid, use forces");
        scene->model_keys = nb_keys_copy(&scene->model->table, scene->model_keys, &scene->arena);
        NB_TRY(scene->model_keys ? check_ramps(scene, error) : nb_fail_memory(error));
    }
    NbStatus status = scene->model->resolve(scene->model_keys, scene, &scene->scale, error);
    if (status != NB_OK && scene->ramps.count > 0) nb_error_append(error, " (with the ramps' first values)");
    NB_TRY(status);
    *search_radius = scene->scale.radius;
    double times[MOST_TIMES];
    for (size_t k = 0, count = gather_times(scene->ramps, times); k < count; k++)
        NB_TRY(widen_search(scene, times[k], search_radius, error));
    if (*search_radius > scene->scale.radius && scene->scale.usual_range == 0)
        scene->scale.usual_range = scene->scale.radius;
    return NB_OK;
}

/* ---- Following ---- */

/* Most ramps, such as those of a noise, a weight or a rule's parameter, only hand their values on: as they
 * are, or times the radius. A batch of a thousand members could not afford to declare each again in every
 * step, so such copies are made directly. There are two *sources* for each ramp. */
enum { MOST_SOURCES = 30 };
#define STAYS (1U << MOST_SOURCES)

typedef struct {
    size_t constant; /* among the params and then the table */
    size_t source;
} Copy;

static float source_at(const NbScene *scene, size_t source, double time) {
    return (float)(value_at(ramp_at(scene->ramps, source / 2), time) *
                   (source % 2 ? scene->space.radius : 1));
}

typedef struct {
    const NbScene *scene;
    Copy *copies; /* NULL if some constant that changes is no copy */
    size_t copy_count;
} Follower;

static float constant_at(const NbPlan *plan, size_t k) {
    return k < plan->value_count ? plan->values[k] : plan->table[k - plan->value_count];
}

static NbStatus follow(const NbPlan *plan, double since, double time, float *params, float *table,
                       NbError *error) {
    const Follower *follower = plan->follower;
    for (size_t k = 0; k < follower->copy_count; k++) {
        Copy copy = follower->copies[k];
        *(copy.constant < plan->value_count ? &params[copy.constant]
                                            : &table[copy.constant - plan->value_count]) =
            source_at(follower->scene, copy.source, time);
    }
    if (follower->copies) return NB_OK;
    NbList ramps = follower->scene->ramps;
    bool holds = true;
    for (size_t k = 0; k < ramps.count && holds; k++)
        holds = value_at(ramp_at(ramps, k), since) == value_at(ramp_at(ramps, k), time);
    if (holds) return NB_OK;

    NbArena arena = {0};
    NbSetup setup = {.arena = &arena, .running = plan, .wants_only_constants = true};
    NbStatus status = declare_again(follower->scene, time, (NbList){0}, &setup, error);
    if (status == NB_OK) nb_plan_copy_constants(&setup.plan, params, table);
    nb_arena_free(&arena);
    return status;
}

/* `sources` has a bit for each that a constant has never differed from, and STAYS. */
static void narrow_sources(const NbScene *scene, double time, const NbPlan *first, const NbPlan *then,
                           uint32_t *sources) {
    float values[MOST_SOURCES];
    size_t count = 2 * scene->ramps.count < MOST_SOURCES ? 2 * scene->ramps.count : MOST_SOURCES;
    for (size_t k = 0; k < count; k++) values[k] = source_at(scene, k, time);
    for (size_t n = 0; n < first->value_count + first->table_count; n++) {
        uint32_t alike = constant_at(then, n) == constant_at(first, n) ? STAYS : 0;
        for (size_t k = 0; k < count; k++) alike |= (uint32_t)(constant_at(then, n) == values[k]) << k;
        sources[n] &= alike;
    }
}

/* Steps are split for the stiffest time. */
static NbStatus sample(const NbScene *scene, double time, NbPlan *plan, uint32_t *sources, NbError *error) {
    NbArena arena = {0};
    NbSetup setup = {.arena = &arena, .running = plan};
    NbStatus status = declare_again(scene, time, (NbList){0}, &setup, error);
    if (status == NB_OK) narrow_sources(scene, time, plan, &setup.plan, sources);
    if (status != NB_OK) nb_error_prefix(error, "ramps, at time %g", time);
    plan->excess.fixed = fmaxf(plan->excess.fixed, setup.plan.excess.fixed);
    for (int k = 0; k < NB_PEAK_COUNT; k++)
        plan->excess.per_peak[k] = fmaxf(plan->excess.per_peak[k], setup.plan.excess.per_peak[k]);
    nb_arena_free(&arena);
    return status;
}

static NbStatus list_copies(Follower *follower, const uint32_t *sources, size_t count, NbArena *arena,
                            NbError *error) {
    size_t changing = 0;
    for (size_t n = 0; n < count; n++) {
        if (!sources[n]) return NB_OK;
        changing += !(sources[n] & STAYS);
    }
    follower->copies = nb_arena_allocate(arena, changing, sizeof(Copy));
    if (!follower->copies) return nb_fail_memory(error);
    for (size_t n = 0; n < count; n++) {
        if (sources[n] & STAYS) continue;
        size_t k = 0;
        while (!(sources[n] >> k & 1)) k++;
        follower->copies[follower->copy_count++] = (Copy){n, k};
    }
    return NB_OK;
}

static NbStatus create_follower(const NbScene *scene, NbSetup *setup, NbError *error) {
    NbPlan *plan = &setup->plan;
    size_t width = plan->value_count + plan->table_count;
    Follower *follower = nb_arena_allocate(setup->arena, 1, sizeof *follower);
    uint32_t *sources = nb_arena_allocate(setup->arena, width, sizeof *sources);
    if (!follower || !sources) return nb_fail_memory(error);
    memset(sources, 0xff, width * sizeof *sources);
    double times[MOST_TIMES];
    for (size_t k = 0, count = gather_times(scene->ramps, times); k < count; k++) {
        NB_TRY(sample(scene, times[k], plan, sources, error));
        if (k > 0) NB_TRY(sample(scene, 0.75 * times[k - 1] + 0.25 * times[k], plan, sources, error));
    }
    follower->scene = scene;
    plan->follow = follow;
    plan->follower = follower;
    return list_copies(follower, sources, width, setup->arena, error);
}

/* ---- Keys that do nothing ---- */

static NbStatus refuse_overruled(NbList items, const NbSetup *setup, NbError *error) {
    for (const NbOverruledKey *key = setup->overruled; key; key = key->next) {
        for (size_t k = 0; k < items.count; k++) {
            const char *path = ramp_at(items, k)->key;
            if (nb_path_lies_within(path, key->path))
                return nb_fail(error, NB_BAD_INPUT, "ramps.%zu would do nothing to %s: %s", k,
                               nb_excerpt(path).text, key->reason);
        }
    }
    return NB_OK;
}

/* Some numbers count only at the start, such as the first value of a field. */
static bool changes_nothing(const NbScene *scene, const NbPlan *plan, const Ramp *ramp) {
    NbKeyChange change = {ramp->key, ramp->values.values[0]};
    for (size_t k = 1; k < ramp->values.count; k++) {
        double first = ramp->values.values[0], value = ramp->values.values[k];
        if (fabs(value - first) > fabs(change.value - first)) change.value = value;
    }
    if (change.value == ramp->values.values[0]) return false; /* it is meant to hold */
    NbArena arena = {0};
    NbSetup setup = {.arena = &arena, .running = plan, .wants_only_constants = true};
    bool same = declare_again(scene, 0, (NbList){&change, 1}, &setup, &(NbError){0}) == NB_OK;
    for (size_t n = 0; same && n < plan->value_count + plan->table_count; n++)
        same = constant_at(&setup.plan, n) == constant_at(plan, n);
    nb_arena_free(&arena);
    return same;
}

static NbStatus overrule_ramped_keys(NbList items, NbSetup *setup, NbError *error) {
    for (size_t k = 0; k < items.count; k++) {
        const Ramp *ramp = ramp_at(items, k);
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
             nb_excerpt(ramp_at(items, 0)->key).text, items.count > 1 ? " and more" : "");
    return NB_OK;
}

NbStatus nb_ramps_declare(NbScene *scene, NbSetup *setup, NbError *error) {
    if (scene->model->family->takes_ramps) {
        scene->undeclared_keys = nb_keys_copy(&scene->model->table, scene->model_keys, &scene->arena);
        if (!scene->undeclared_keys) return nb_fail_memory(error);
    }
    NB_TRY(nb_modules_declare(scene, setup, error));
    if (scene->ramps.count == 0) return NB_OK;
    NB_TRY(refuse_overruled(scene->ramps, setup, error));
    NB_TRY(create_follower(scene, setup, error));
    for (size_t k = 0; k < scene->ramps.count && setup->warnings; k++) {
        if (changes_nothing(scene, &setup->plan, ramp_at(scene->ramps, k)))
            nb_text_add(setup->warnings, "ramps.%zu does nothing after the start: no step reads %s\n", k,
                        nb_excerpt(ramp_at(scene->ramps, k)->key).text);
    }
    return overrule_ramped_keys(scene->ramps, setup, error);
}
