#include "run/scenario/sweep.h"

#include "base/files.h"
#include "models/ramps.h"
#include "run/scenario/building.h"

#include <stdlib.h>
#include <string.h>

/* If so many, spread over the sweep, all fail to load, the fault is taken to be the scenario's. */
enum { MEMBERS_TO_TRY = 32 };

static const NbJsonAxis *axis_at(const NbSweep *sweep, size_t axis) {
    return (const NbJsonAxis *)sweep->axes.items + axis;
}

static size_t value_index(const NbSweep *sweep, size_t member, size_t axis) {
    return member / axis_at(sweep, axis)->stride % axis_at(sweep, axis)->count;
}

const char *nb_sweep_label(const NbSweep *sweep, size_t member, size_t axis) {
    return axis_at(sweep, axis)->labels[value_index(sweep, member, axis)];
}

/* ---- Checking the values ---- */

static NbStatus keep_inputs(NbSweep *sweep, const NbNamedFile *named, NbError *error) {
    for (; named; named = named->next) {
        const NbNamedFile *known = sweep->inputs;
        while (known && strcmp(known->path, named->path) != 0) known = known->next;
        if (known) continue;
        NbNamedFile *kept = nb_arena_allocate(&sweep->arena, 1, sizeof *kept);
        if (kept) *kept = (NbNamedFile){nb_arena_copy(&sweep->arena, named->path), sweep->inputs};
        if (!kept || !kept->path) return nb_fail_memory(error);
        sweep->inputs = kept;
    }
    return NB_OK;
}

/* Reading it makes its paths absolute. */
static NbStatus check_keys(NbSweep *sweep, NbJson *json, NbError *error) {
    NbArena arena = {0};
    NbProblems problems = {0};
    NbPath folder = nb_path_folder(sweep->path);
    NbJsonReading reading = {folder.text, &arena, &problems};
    NbConfig config;
    nb_json_read(json, &nb_config_table, &config, &reading);
    NbStatus status = nb_problems_report(&problems, error);
    for (size_t axis = 0; axis < sweep->axes.count && status == NB_OK; axis++) {
        if (!nb_ramps_name(config.ramps, axis_at(sweep, axis)->path)) continue;
        status = nb_fail(error, NB_BAD_INPUT, "%s is both swept and ramped; sweep the ramp's values instead",
                         nb_excerpt(axis_at(sweep, axis)->path).text);
    }
    if (status == NB_OK) status = nb_scenario_add_included_files(&config, &reading, error);
    if (status == NB_OK) status = keep_inputs(sweep, reading.named, error);
    nb_arena_free(&arena);
    return status;
}

static NbStatus put_value(NbJson *json, const NbJsonAxis *axis, size_t index, NbError *error) {
    NbStatus status = nb_json_replace(json, axis->path, axis->values[index], error);
    if (status != NB_OK) nb_error_prefix(error, "sweep: %s", nb_excerpt(axis->path).text);
    return status;
}

/* As it reads with absolute paths. */
static NbStatus keep_value(NbSweep *sweep, const NbJson *json, const NbJsonAxis *axis, size_t index,
                           NbError *error) {
    NbText value = {0};
    nb_json_print_at(&value, json, axis->path);
    if (strcmp(nb_text_string(&value), axis->values[index]) != 0)
        axis->values[index] = value.failed ? NULL : nb_arena_copy(&sweep->arena, nb_text_string(&value));
    nb_text_free(&value);
    return axis->values[index] ? NB_OK : nb_fail_memory(error);
}

/* Of a path and those that vary together with it, and with the first value on every other. */
static NbStatus check_value(NbSweep *sweep, size_t leader, size_t index, NbError *error) {
    NbJson *json = nb_json_copy(sweep->base);
    NbStatus status = json ? NB_OK : nb_fail_memory(error);
    const NbJsonAxis *first = axis_at(sweep, leader), *end = axis_at(sweep, sweep->axes.count);
    size_t tied = 0;
    for (const NbJsonAxis *axis = first; axis < end; axis++) {
        tied += axis->leader == leader;
        if (axis->leader == leader && status == NB_OK) status = put_value(json, axis, index, error);
    }
    if (status == NB_OK) status = check_keys(sweep, json, error);
    for (const NbJsonAxis *axis = first; axis < end && status == NB_OK; axis++) {
        if (axis->leader == leader) status = keep_value(sweep, json, axis, index, error);
    }
    if (status != NB_OK)
        nb_error_prefix(error, "sweep: value %zu of %s%s", index, nb_excerpt(first->path).text,
                        tied > 1 ? " and what varies with it" : "");
    nb_json_destroy(json);
    return status;
}

static NbStatus take_axes(NbSweep *sweep, NbError *error) {
    NbJson *swept = nb_json_detach(sweep->base, "sweep");
    NbStatus status = nb_json_axes(swept, &sweep->arena, &sweep->axes, error);
    NbText together = {0};
    if (status == NB_OK) nb_json_print_at(&together, swept, NB_TOGETHER);
    sweep->together = together.failed ? NULL : nb_arena_copy(&sweep->arena, nb_text_string(&together));
    nb_text_free(&together);
    nb_json_destroy(swept);
    return status == NB_OK && !sweep->together ? nb_fail_memory(error) : status;
}

static NbStatus check_sweep(NbSweep *sweep, NbError *error) {
    NB_TRY(take_axes(sweep, error));
    sweep->members = axis_at(sweep, 0)->stride * axis_at(sweep, 0)->count;
    for (const NbJsonAxis *axis = axis_at(sweep, 0); axis < axis_at(sweep, sweep->axes.count); axis++) {
        if (strncmp(axis->path, "output", 6) == 0 && strcmp(axis->path, "output.average_from") != 0 &&
            strcmp(axis->path, "output.probe_interval") != 0)
            return nb_fail(error, NB_BAD_INPUT, "sweep: %s is the same for all members; set it in output",
                           nb_excerpt(axis->path).text);
        NB_TRY(put_value(sweep->base, axis, 0, error));
    }
    NbStatus status = check_keys(sweep, sweep->base, error);
    if (status != NB_OK) nb_error_prefix(error, "with the sweep's first values");
    NB_TRY(status);
    for (size_t axis = 0; axis < sweep->axes.count; axis++) {
        if (axis_at(sweep, axis)->leader != axis) continue;
        for (size_t index = 0; index < axis_at(sweep, axis)->count; index++)
            NB_TRY(check_value(sweep, axis, index, error));
    }
    return NB_OK;
}

/* ---- Members ---- */

static NbStatus load_member(const NbSweep *sweep, size_t member, const NbScenarioSource *source,
                            NbScenario **scenario, NbError *error) {
    NbJson *json = nb_json_copy(sweep->base);
    NbStatus status = json ? NB_OK : nb_fail_memory(error);
    for (size_t axis = 0; axis < sweep->axes.count && status == NB_OK; axis++)
        status = put_value(json, axis_at(sweep, axis), value_index(sweep, member, axis), error);
    if (status == NB_OK) status = nb_scenario_from_json(json, source, sweep->path, scenario, error);
    nb_json_destroy(json);
    NB_TRY(status);
    NbOutputOptions *output = &(*scenario)->config.output;
    if (isnan(output->average_from)) output->average_from = 0;
    if (!output->members) output->snapshots = output->heat_map = output->grid = false;
    if (!output->members) output->heat_map_cell = output->grid_cell = NAN;
    return NB_OK;
}

NbStatus nb_sweep_load_member(const NbSweep *sweep, size_t member, NbScenario **scenario, NbError *error) {
    return load_member(sweep, member,
                       &(NbScenarioSource){.device = sweep->device, .most_particles = sweep->most_particles},
                       scenario, error);
}

static NbStatus load_first(const NbSweep *sweep, const NbScenarioSource *source, NbScenario **first,
                           NbError *error) {
    NbStatus status = load_member(sweep, 0, source, first, error);
    size_t tries = sweep->members < MEMBERS_TO_TRY ? sweep->members : MEMBERS_TO_TRY;
    for (size_t k = 1; k < tries && status != NB_OK; k++) {
        NbError later;
        if (load_member(sweep, k * (sweep->members - 1) / (tries - 1), source, first, &later) == NB_OK)
            return NB_OK;
    }
    return status;
}

NbStatus nb_sweep_load(NbJson *json, const NbScenarioSource *source, const char *path, NbScenario **first,
                       NbError *error) {
    NbSweep *sweep = calloc(1, sizeof *sweep);
    if (!sweep) {
        nb_json_destroy(json);
        return nb_fail_memory(error);
    }
    *sweep = (NbSweep){json, .most_particles = source->most_particles};
    if (source->device) sweep->device = nb_arena_copy(&sweep->arena, source->device);
    sweep->path = nb_arena_copy(&sweep->arena, path);
    NbStatus status = sweep->path ? check_sweep(sweep, error) : nb_fail_memory(error);
    NbScenario *made = NULL;
    NbScenarioSource alone = *source;
    alone.ranks = NULL; /* each member runs on one */
    if (status == NB_OK) status = load_first(sweep, &alone, &made, error);
    /* It knows which snapshot a folder stands for. */
    if (status == NB_OK) status = keep_inputs(sweep, made->inputs, error);
    if (status == NB_OK) {
        made->sweep = sweep;
        made->ranks = source->ranks;
        made->inputs = sweep->inputs;
        *first = made;
    } else {
        nbsim_scenario_destroy(made);
        nb_sweep_destroy(sweep);
    }
    return status;
}

void nb_sweep_destroy(NbSweep *sweep) {
    if (!sweep) return;
    nb_json_destroy(sweep->base);
    nb_arena_free(&sweep->arena);
    free(sweep);
}

/* ---- Telling one sweep from another ---- */

NbStatus nb_sweep_print(const NbSweep *sweep, NbText *text, NbError *error) {
    NbJson *json = nb_json_copy(sweep->base);
    NbStatus status = json ? nb_json_set(json, "output.directory=null", error) : nb_fail_memory(error);
    for (const NbJsonAxis *axis = axis_at(sweep, 0);
         axis < axis_at(sweep, sweep->axes.count) && status == NB_OK; axis++) {
        NbText setting = {0};
        nb_text_add(&setting, "sweep.%s=", axis->path);
        for (size_t k = 0; k < axis->count; k++)
            nb_text_add(&setting, "%c%s", k ? ',' : '[', axis->values[k]);
        nb_text_add(&setting, "]");
        status = setting.failed ? nb_fail_memory(error) : nb_json_set(json, setting.data, error);
        nb_text_free(&setting);
    }
    if (status == NB_OK) status = nb_json_replace(json, "sweep." NB_TOGETHER, sweep->together, error);
    if (status == NB_OK) nb_json_print_document(text, json);
    nb_json_destroy(json);
    return status == NB_OK && text->failed ? nb_fail_memory(error) : status;
}

static NbStatus parse_essentials(const char *text, NbJson **json, NbError *error) {
    static const char *const settings[] = {"description=null", "neighbors=null", "output.checkpoints=null",
                                           "output.checkpoint_every=null", "output.checkpoint_minutes=0"};
    NB_TRY(nb_json_parse(text, json, error));
    for (size_t k = 0; k < NB_COUNT(settings); k++) NB_TRY(nb_json_set(*json, settings[k], error));
    return NB_OK;
}

void nb_sweep_compare(const char *earlier, const char *printed, NbProblems *changes) {
    NbError error;
    NbJson *before = NULL, *after = NULL;
    if (nb_problems_note(changes, parse_essentials(earlier, &before, &error), &error) &&
        nb_problems_note(changes, parse_essentials(printed, &after, &error), &error))
        nb_json_compare(before, after, NULL, changes);
    nb_json_destroy(before);
    nb_json_destroy(after);
}

uint64_t nb_sweep_inputs_checksum(const NbSweep *sweep) {
    NbChecksum total = {0};
    for (const NbNamedFile *input = sweep->inputs; input; input = input->next) {
        NbChecksum own = nb_file_checksum(input->path, UINT64_MAX);
        nb_checksum_add(&total, &own, sizeof own);
    }
    return total.crc32;
}
