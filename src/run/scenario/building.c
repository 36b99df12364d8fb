#include "run/scenario/building.h"

#include "base/files.h"
#include "base/limits.h"
#include "io/snapshots/series.h"
#include "models/ramps.h"
#include "models/registry.h"
#include "run/scenario/budget.h"
#include "run/scenario/derived.h"
#include "run/scenario/idle_keys.h"
#include "scene/origins.h"
#include "scene/phases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS_PER_PROBE = 10 };

/* A scenario on its way in. */
typedef struct {
    NbScenario *scenario;
    const NbScenarioSource *source;
    const char *path;
    NbJsonReading reading;
    NbProblems problems;
    NbError error; /* the problem in hand */
} Loader;

static bool note(Loader *loader, NbStatus status) {
    return nb_problems_note(&loader->problems, status, &loader->error);
}

static void refuse_if(Loader *loader, bool wrong, const char *message) {
    if (wrong) note(loader, nb_fail(&loader->error, NB_BAD_INPUT, "%s", message));
}

static bool is_sound(const Loader *loader, const char *key) {
    return nb_json_is_sound(&loader->reading, &nb_config_table, key);
}

/* A run's folder, or its index, stands for its last snapshot. */
static NbStatus pin_last_snapshot(NbScenario *scenario, NbGroup *group, NbNamedFile *named, NbError *error) {
    NbPath last;
    NB_TRY(nb_series_find_last(group->file, "particles", &last, error));
    if (!*last.text) return NB_OK;
    group->file = named->path = nb_arena_copy(&scenario->arena, last.text);
    return group->file ? NB_OK : nb_fail_memory(error);
}

/* The inputs are listed last first, so one walk finds those of all the groups. */
static void pin_last_snapshots(Loader *loader) {
    NbList groups = loader->scenario->config.particles;
    NbNamedFile *named = (NbNamedFile *)loader->reading.named;
    for (size_t k = groups.count; k-- > 0;) {
        NbGroup *group = (NbGroup *)groups.items + k;
        if (!group->file) continue;
        while (named->path != group->file) named = (NbNamedFile *)named->next;
        note(loader, pin_last_snapshot(loader->scenario, group, named, &loader->error));
    }
}

NbStatus nb_scenario_add_included_files(const NbConfig *config, NbJsonReading *reading, NbError *error) {
    const NbModel *model = nb_model_of(&config->model);
    NbList paths = {0};
    if (model->list_included_files)
        NB_TRY(model->list_included_files(config->model.values, reading->arena, &paths, error));
    if (paths.count == 0) return NB_OK;
    NbNamedFile *files = nb_arena_allocate(reading->arena, paths.count, sizeof *files);
    if (!files) return nb_fail_memory(error);
    for (size_t k = 0; k < paths.count; k++)
        files[k] = (NbNamedFile){((const char **)paths.items)[k], k + 1 < paths.count ? &files[k + 1] : NULL};
    const NbNamedFile **end = &reading->named;
    while (*end) end = (const NbNamedFile **)&(*end)->next;
    *end = files;
    return NB_OK;
}

static void read_config(Loader *loader, NbJson *json) {
    NbScenario *scenario = loader->scenario;
    NbPath folder = nb_path_folder(loader->path);
    loader->reading = (NbJsonReading){folder.text, &scenario->arena, &loader->problems};
    nb_json_read(json, &nb_config_table, &scenario->config, &loader->reading);
    loader->reading.folder = NULL;
    if (is_sound(loader, "particles")) pin_last_snapshots(loader);
    if (is_sound(loader, "model"))
        note(loader, nb_scenario_add_included_files(&scenario->config, &loader->reading, &loader->error));
    scenario->inputs = loader->reading.named;
}

static void check_time(Loader *loader) {
    const NbTimeOptions *time = &loader->scenario->config.time;
    const NbModel *model = loader->scenario->scene.model;
    bool has_steps = time->steps != NB_UNSET, has_end = !isnan(time->end);
    refuse_if(loader, !has_steps && !has_end, "time needs steps or end");
    refuse_if(loader, has_steps && has_end,
              "time has both steps and end; keep one (--set time.end=null removes a key)");
    if (!model || model->stable_step || !isnan(time->dt)) return;
    note(loader, nb_fail(&loader->error, NB_BAD_INPUT,
                         "time.dt must be given as a number: %s has no automatic step", model->table.name));
}

static void check_output(Loader *loader) {
    const NbOutputOptions *output = &loader->scenario->config.output;
    refuse_if(loader, !output->heat_map && !isnan(output->heat_map_cell),
              "output.heat_map_cell does nothing unless output.heat_map is true");
    refuse_if(loader, !output->grid && !isnan(output->grid_cell),
              "output.grid_cell does nothing unless output.grid is true");
    refuse_if(loader, output->every != NB_UNSET && !isnan(output->interval),
              "output has both every and interval; keep one (--set output.interval=null removes a key)");
}

static NbStatus check_snapshot_count(const NbScenario *scenario, NbError *error) {
    double count = nb_scenario_snapshots(scenario);
    if (count <= NB_MAX_SNAPSHOTS) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "output.%s asks for %.3g snapshots; the limit is %d, so raise it",
                   scenario->config.output.every != NB_UNSET ? "every" : "interval", count, NB_MAX_SNAPSHOTS);
}

static NbStatus resolve_output_directory(NbScenario *scenario, const char *path, NbError *error) {
    const char *own = scenario->config.output.directory;
    if (own && !*own) return nb_fail(error, NB_BAD_INPUT, "output.directory is empty; name a folder");
    NbPath directory, folder = nb_path_folder(path);
    if (own) {
        NB_TRY(nb_path_join(folder.text, own, &directory, error));
    } else {
        const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
        size_t stem = dot && dot > name + strspn(name, ".") ? (size_t)(dot - name) : strlen(name);
        snprintf(directory.text, sizeof directory.text, "out/%.*s", (int)stem, name);
    }
    /* Left out of the resolved scenario, so that running that never aims at the folder it is in. */
    scenario->config.output.directory = NULL;
    scenario->output_directory = nb_arena_copy(&scenario->arena, directory.text);
    return scenario->output_directory ? NB_OK : nb_fail_memory(error);
}

static NbList list_if_sound(const Loader *loader, const char *key, NbList list) {
    return is_sound(loader, key) ? list : (NbList){0};
}

static void give_lists(const Loader *loader) {
    const NbConfig *config = &loader->scenario->config;
    NbScene *scene = &loader->scenario->scene;
    scene->groups = list_if_sound(loader, "particles", config->particles);
    scene->solid_keys = list_if_sound(loader, "solids", config->solids);
    if (is_sound(loader, "solids")) scene->joints = list_if_sound(loader, "joints", config->joints);
    if (is_sound(loader, "solids")) scene->springs = list_if_sound(loader, "springs", config->springs);
    if (is_sound(loader, "solids")) scene->lines = list_if_sound(loader, "lines", config->lines);
    scene->openings = list_if_sound(loader, "openings", config->openings);
    scene->forces = list_if_sound(loader, "forces", config->forces);
    scene->ramps = list_if_sound(loader, "ramps", config->ramps);
    scene->fixed_step = loader->scenario->config.time.dt;
    scene->is_whole =
        is_sound(loader, "solids") && is_sound(loader, "springs") && is_sound(loader, "openings");
    scene->is_whole &= is_sound(loader, "lines") && is_sound(loader, "joints");
}

static NbStatus describe_space(NbScenario *scenario, NbError *error) {
    NbConfig *config = &scenario->config;
    NbDomain *domain = &config->domain;
    NbScene *scene = &scenario->scene;
    const NbFamily *family = scene->model->family;
    NbList groups = scene->groups;
    int dimensions = scene->space.dimensions = domain->min.components;
    for (int axis = 0; axis < dimensions; axis++) {
        scene->space.box.min[axis] = domain->min.at[axis];
        scene->space.box.max[axis] = domain->max.at[axis];
    }
    NB_TRY(nb_ramps_resolve(scene, &scene->space.radius, error));
    scene->space.slack = scene->scale.spacing;
    if (config->output.heat_map && isnan(config->output.heat_map_cell))
        config->output.heat_map_cell = scene->scale.radius;
    if (config->output.grid && !family->resample)
        return nb_fail(error, NB_BAD_INPUT, "output.grid is for water; for agents, use output.heat_map");
    if (config->output.grid && isnan(config->output.grid_cell))
        config->output.grid_cell = scene->scale.spacing;
    bool uses_default = domain->boundary[0] == NB_UNSET;
    for (int axis = 0; axis < dimensions; axis++) {
        if (uses_default)
            domain->boundary[axis] = groups.count > 0 && nb_snapshots_wrap(groups, &scene->space.box, axis)
                                         ? NB_PERIODIC
                                         : family->default_boundary;
        scene->space.boundary[axis] = domain->boundary[axis];
    }
    return nb_space_choose_units(&scene->space, error);
}

/* So that the resolved scenario has each species' keys. Each names the file, as it will when that is read. */
static NbStatus list_split_groups(NbScenario *scenario, NbError *error) {
    NbList groups = scenario->scene.groups, *listed = &scenario->config.particles;
    if (!scenario->scene.inherits_keys || groups.count == listed->count) return NB_OK;
    const char *file = ((const NbGroup *)groups.items)[groups.count - 1].file;
    NbNamedFile *named = (NbNamedFile *)scenario->inputs;
    while (named->path != file) named = (NbNamedFile *)named->next;
    for (size_t k = listed->count; k < groups.count; k++) {
        NbNamedFile *again = nb_arena_allocate(&scenario->arena, 1, sizeof *again);
        if (!again) return nb_fail_memory(error);
        *again = *named;
        named->next = again;
    }
    *listed = groups;
    return NB_OK;
}

/* Makes every check that needs no particles, and whose keys could be read. */
static void plan(Loader *loader) {
    NbScenario *scenario = loader->scenario;
    NbScene *scene = &scenario->scene;
    *scene = (NbScene){.model = is_sound(loader, "model") ? nb_model_of(&scenario->config.model) : NULL,
                       .model_keys = scenario->config.model.values,
                       .seed = (uint64_t)scenario->config.seed,
                       .ranks = scenario->ranks};
    if (is_sound(loader, "time")) check_time(loader);
    const NbConfig *config = &scenario->config;
    refuse_if(loader,
              is_sound(loader, "time") && is_sound(loader, "output") &&
                  config->output.average_from >
                      (isnan(config->time.end) ? (double)config->time.steps * config->time.dt * (1 + 1e-9)
                                               : config->time.end),
              "output.average_from is a time after the end, so there would be nothing to average; lower it");
    if (is_sound(loader, "output")) {
        check_output(loader);
        note(loader, resolve_output_directory(scenario, loader->path, &loader->error));
    }
    give_lists(loader);
    if (!scene->model || !is_sound(loader, "domain") ||
        !note(loader, describe_space(scenario, &loader->error)))
        return;
    const char *device = loader->source->device;
    scene->device = device ? nb_arena_copy(&scenario->arena, device) : NULL;
    if (device && !scene->device) note(loader, nb_fail_memory(&loader->error));
    uint64_t allowed = loader->source->most_particles;
    scene->most_particles =
        fmin(nb_budget_most_particles(scene->ranks), allowed ? (double)allowed : INFINITY);
    nb_registry_add_modules(scene, is_sound(loader, "output") ? config->output.fields : 0, &loader->problems);
    if (loader->problems.status == NB_NO_RESOURCES) return;
    nb_scene_plan(scene, &loader->problems);
    scenario->columns = nb_probes_check(scene, list_if_sound(loader, "probes", config->probes),
                                        nb_probe_tables, &loader->problems);
}

static NbStatus plan_substeps(NbScenario *scenario, NbError *error) {
    NbPlan *plan = &scenario->setup.plan;
    uint32_t count = 0;
    nb_plan_scale_excess(plan, scenario->config.time.dt);
    NB_TRY(nb_plan_count_substeps(plan, plan->peak, &count, error));
    if (count > 1)
        nb_text_add(&scenario->scene.notes,
                    "the largest safe step for %s is %.3g, so the first step is taken in %u substeps\n",
                    plan->stiff_keys, plan->dt / nb_step_excess(&plan->excess, plan->peak), count);
    return NB_OK;
}

/* The machine comes first, since loading a device's driver takes more than a refusal should. */
static NbStatus check_budget(const NbScenario *scenario, const NbScenarioSource *source, NbError *error) {
    const double *counts = scenario->scene.counts;
    NB_TRY(nb_budget_check(scenario, counts, NULL, error));
    NbDeviceInfo device;
    if (!source->fit_device || nbsim_find_device(source->device, &device, error) != NB_OK) return NB_OK;
    return nb_budget_check(scenario, counts, &device, error);
}

/* A run of so many steps has an end only once its time step is known. */
static NbStatus check_end(NbScenario *scenario, NbError *error) {
    const NbTimeOptions *time = &scenario->config.time;
    double end = isnan(time->end)
                     ? (double)time->steps * nb_scenario_time_step(scenario, scenario->setup.plan.peak)
                     : time->end;
    return nb_scene_check_end(&scenario->scene, end, error);
}

static NbStatus build(NbScenario *scenario, const NbScenarioSource *source, const char *path, NbJson *json,
                      NbError *error) {
    Loader loader = {scenario, source, path};
    read_config(&loader, json);
    plan(&loader);
    NB_TRY(nb_problems_report(&loader.problems, error));
    NB_TRY(list_split_groups(scenario, error));
    NB_TRY(nb_derived_list_given(json, &scenario->arena, &scenario->given_keys, error));
    NB_TRY(check_budget(scenario, source, error));
    /* Before the particles are made, if their time step has no part in it. */
    const NbConfig *config = &scenario->config;
    bool count_is_known =
        !isnan(config->time.dt) || isnan(config->time.end) == isnan(config->output.interval);
    if (count_is_known) NB_TRY(check_snapshot_count(scenario, error));

    NbScene *scene = &scenario->scene;
    NB_TRY(nb_scene_fill(scene, error));
    scenario->setup = (NbSetup){.arena = &scenario->arena, .warnings = &scene->warnings};
    NB_TRY(nb_ramps_declare(scene, &scenario->setup, error));
    NB_TRY(check_end(scenario, error));
    NB_TRY(plan_substeps(scenario, error));
    NB_TRY(nb_check_overruled_keys(scenario, source, error));
    double *interval = &scenario->config.output.probe_interval;
    if (scenario->config.probes.count > 0 && isnan(*interval))
        *interval = nb_clamp(STEPS_PER_PROBE * nb_scenario_time_step(scenario, scenario->setup.plan.peak),
                             1e-30, NB_LARGEST);
    return check_snapshot_count(scenario, error);
}

NbStatus nb_scenario_from_json(NbJson *json, const NbScenarioSource *source, const char *path,
                               NbScenario **scenario, NbError *error) {
    NbScenario *made = calloc(1, sizeof *made);
    if (!made) return nb_fail_memory(error);
    made->ranks = source->ranks;
    made->path = source->path && !source->json ? nb_arena_copy(&made->arena, path) : NULL;
    NbStatus status = build(made, source, path, json, error);
    if (status == NB_OK) {
        *scenario = made;
    } else {
        nbsim_scenario_destroy(made);
    }
    return status;
}
