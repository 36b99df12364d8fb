#include "run/scenario/scenario.h"

#include "base/files.h"
#include "base/limits.h"
#include "base/text_file.h"
#include "io/snapshots/series.h"
#include "run/scenario/budget.h"
#include "run/scenario/derived.h"
#include "run/scenario/idle_keys.h"
#include "run/scenario/sweep.h"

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
    const NbModel *model = loader->scenario->model;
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

static bool has_wave_maker(NbList solids) {
    bool found = false;
    for (size_t k = 0; k < solids.count; k++) {
        const NbVariant *motion = &((const NbSolidKeys *)solids.items)[k].motion;
        found |= motion->values && (motion->kind == NB_MOTION_PISTON || motion->kind == NB_MOTION_FLAP);
    }
    return found;
}

static NbStatus describe_scene(NbScenario *scenario, bool knows_solids, NbList groups, NbError *error) {
    NbConfig *config = &scenario->config;
    NbDomain *domain = &config->domain;
    NbScene *scene = &scenario->scene;
    int dimensions = domain->min.components;
    *scene = (NbScene){.seed = (uint64_t)config->seed,
                       .ranks = scenario->ranks,
                       .scale.carries_waves = knows_solids && has_wave_maker(config->solids)};
    NB_TRY(scenario->model->resolve(config->model.values, dimensions, &scene->scale, error));

    scene->space =
        (NbSpace){.dimensions = dimensions, .radius = scene->scale.radius, .slack = scene->scale.spacing};
    if (config->output.heat_map && isnan(config->output.heat_map_cell))
        config->output.heat_map_cell = scene->scale.radius;
    if (config->output.grid && !nb_scene_is_fluid(scene))
        return nb_fail(error, NB_BAD_INPUT, "output.grid is for water; for agents, use output.heat_map");
    if (config->output.grid && isnan(config->output.grid_cell))
        config->output.grid_cell = scene->scale.spacing;
    bool uses_default = domain->boundary[0] == NB_UNSET;
    for (int axis = 0; axis < dimensions; axis++) {
        scene->space.box.min[axis] = domain->min.at[axis];
        scene->space.box.max[axis] = domain->max.at[axis];
        if (uses_default)
            domain->boundary[axis] = groups.count > 0 && nb_snapshots_wrap(groups, &scene->space.box, axis)
                                         ? NB_PERIODIC
                                         : scenario->model->default_boundary;
        scene->space.boundary[axis] = domain->boundary[axis];
    }
    return nb_space_choose_units(&scene->space, error);
}

static void warn_of_misplaced_damper(NbScene *scene, const NbVariant *force, size_t index) {
    double farthest = NAN, corner[3];
    for (int k = 0; k < 8; k++) {
        nb_box_corner(&scene->space.box, k, corner);
        farthest = fmax(farthest, nb_damper_way(force, corner));
    }
    if (isnan(farthest)) return;
    if (farthest < 0.5)
        nb_text_add(&scene->warnings,
                    "forces.%zu: most of this damping zone is outside the domain, so it will be weak\n",
                    index);
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        if (nb_motion_makes_waves(&solid->motion) && nb_damper_way(force, solid->motion.center) > 0)
            nb_text_add(&scene->warnings,
                        "forces.%zu: this damping zone covers a wave maker; are from and to swapped?\n",
                        index);
    }
}

static void add_forces(Loader *loader) {
    NbScenario *scenario = loader->scenario;
    NbScene *scene = &scenario->scene;
    NbForces *forces = &scenario->forces;
    scene->facts.has_forces = scenario->config.forces.count > 0;
    refuse_if(loader, scene->facts.has_forces && !nb_scene_is_fluid(scene),
              "forces need a fluid model; remove them");
    nb_forces_create(forces, scenario->config.forces, &scene->space, &scenario->arena, &loader->problems);
    for (size_t k = 0; forces->records && k < forces->items.count; k++) {
        nb_record_report(&forces->records[k], "forces", k, &scene->notes, &scene->warnings);
        warn_of_misplaced_damper(scene, (const NbVariant *)forces->items.items + k, k);
    }
    scene->facts.driven_speed = fmax(scene->facts.driven_speed, forces->top_speed);
    scene->facts.has_dampers = forces->has_dampers;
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
static void plan(Loader *loader, double counts[NB_SET_COUNT]) {
    NbScenario *scenario = loader->scenario;
    NbScene *scene = &scenario->scene;
    if (is_sound(loader, "model")) scenario->model = nb_model_of(&scenario->config.model);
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
    NbList groups = is_sound(loader, "particles") ? config->particles : (NbList){0};
    if (!scenario->model || !is_sound(loader, "domain") ||
        !note(loader, describe_scene(scenario, is_sound(loader, "solids"), groups, &loader->error)))
        return;
    scene->groups = groups;
    if (is_sound(loader, "solids")) scene->solid_keys = scenario->config.solids;
    if (is_sound(loader, "solids") && is_sound(loader, "springs")) scene->springs = scenario->config.springs;
    if (is_sound(loader, "openings")) scene->opening_keys = scenario->config.openings;
    const char *device = loader->source->device;
    scene->device = device ? nb_arena_copy(&scenario->arena, device) : NULL;
    if (device && !scene->device) note(loader, nb_fail_memory(&loader->error));
    uint64_t allowed = loader->source->most_particles;
    scene->most_particles =
        fmin(nb_budget_most_particles(scene->ranks), allowed ? (double)allowed : INFINITY);
    nb_scene_plan(scene, counts, &loader->problems);
    if (is_sound(loader, "forces")) add_forces(loader);
    if (is_sound(loader, "probes"))
        nb_scenario_check_probes(scenario,
                                 is_sound(loader, "solids") && is_sound(loader, "springs") &&
                                     is_sound(loader, "openings"),
                                 &loader->problems);
    if (scene->ranks && loader->problems.count == 0) nb_scenario_check_sharing(scenario, &loader->problems);
}

/* The mean is summed in integers, so that it does not depend on how the ranks share the points. */
static NbStatus start_scalars(NbScenario *scenario, NbError *error) {
    const double quantum = 0x1p-31, largest = 2;
    NbReduction all = {0};
    const NbPoints *points = &scenario->scene.points[NB_MOBILE];
    float *peak = scenario->peak;
    peak[NB_PEAK_SPEED] = (float)scenario->scene.facts.top_speed;
    for (size_t k = 0; k < points->count; k++) {
        NbPoint *point = &points->items[k];
        if (isnan(point->scalar)) point->scalar = (float)(point->depth * scenario->setup.scalar_per_depth);
        all.sum[0] += llrint(nb_clamp(point->scalar, -largest, largest) / quantum);
        all.most[0] = fmax(all.most[0], fabsf(point->scalar));
    }
    NB_TRY(nb_ranks_reduce(scenario->scene.ranks, &all, error));
    scenario->mean_scalar = quantum * (double)all.sum[0] / fmax((double)scenario->scene.mobile_count, 1);
    peak[NB_PEAK_SCALAR] =
        (float)(scenario->setup.scalar_counts_nearby ? scenario->scene.crowding : all.most[0]);
    return NB_OK;
}

static NbStatus plan_substeps(NbScenario *scenario, NbError *error) {
    NbModelSetup *setup = &scenario->setup;
    uint32_t count = 0;
    nb_setup_scale_excess(setup, scenario->config.time.dt);
    NB_TRY(nb_setup_count_substeps(setup, scenario->peak, &count, error));
    if (count > 1)
        nb_text_add(&scenario->scene.notes,
                    "the largest safe step for %s is %.3g, so the first step is taken in %u substeps\n",
                    setup->stiff_keys, setup->dt / nb_step_excess(&setup->excess, scenario->peak), count);
    return NB_OK;
}

/* The machine comes first, since loading a device's driver takes more than a refusal should. */
static NbStatus check_budget(const NbScenario *scenario, const NbScenarioSource *source,
                             const double counts[NB_SET_COUNT], NbError *error) {
    NB_TRY(nb_budget_check(scenario, counts, NULL, error));
    NbDeviceInfo device;
    if (!source->fit_device || nbsim_find_device(source->device, &device, error) != NB_OK) return NB_OK;
    return nb_budget_check(scenario, counts, &device, error);
}

/* A run of so many steps has an end only once its time step is known. */
static NbStatus check_table_times(const NbScenario *scenario, NbError *error) {
    const NbTimeOptions *time = &scenario->config.time;
    double end =
        isnan(time->end) ? (double)time->steps * nb_scenario_time_step(scenario, scenario->peak) : time->end;
    NbProblems problems = {0};
    for (size_t k = 0; k < scenario->scene.solid_count; k++) {
        NbStatus status = nb_record_check_times(&scenario->scene.solids[k].motion.record, end, error);
        if (status != NB_OK) nb_error_prefix(error, "solids.%zu.motion.file", k);
        nb_problems_note(&problems, status, error);
    }
    for (size_t k = 0; k < scenario->forces.items.count; k++) {
        NbStatus status = nb_record_check_times(&scenario->forces.records[k], end, error);
        if (status != NB_OK) nb_error_prefix(error, "forces.%zu.file", k);
        nb_problems_note(&problems, status, error);
    }
    return nb_problems_report(&problems, error);
}

static NbStatus build(NbScenario *scenario, const NbScenarioSource *source, const char *path, NbJson *json,
                      NbError *error) {
    Loader loader = {scenario, source, path};
    double counts[NB_SET_COUNT] = {0};
    read_config(&loader, json);
    plan(&loader, counts);
    NB_TRY(nb_problems_report(&loader.problems, error));
    NB_TRY(list_split_groups(scenario, error));
    NB_TRY(nb_derived_list_given(json, &scenario->arena, &scenario->given_keys, error));
    NB_TRY(check_budget(scenario, source, counts, error));
    /* Before the particles are made, if their time step has no part in it. */
    const NbConfig *config = &scenario->config;
    bool count_is_known =
        !isnan(config->time.dt) || isnan(config->time.end) == isnan(config->output.interval);
    if (count_is_known) NB_TRY(check_snapshot_count(scenario, error));

    NbScene *scene = &scenario->scene;
    NB_TRY(nb_scene_fill(scene, error));
    scene->facts.ramps = config->ramps;
    NB_TRY(nb_model_derive(scenario->model, scenario->config.model.values, scene->space.dimensions,
                           &scene->facts, &scenario->arena, &scenario->setup, error));
    NbModelSource model = {&config->model, scene->space.dimensions, &scene->facts, &scenario->arena};
    NB_TRY(nb_ramps_create(&scenario->ramps, config->ramps, &model, &scenario->setup, error));
    double wave_speed = sqrt(nb_length(scene->scale.gravity) * scene->facts.depth);
    nb_forces_settle(&scenario->forces, wave_speed > 0 ? wave_speed : scenario->setup.sound_speed / 10);
    nb_origins_keep_pressure(scene, scenario->setup.pressure_unit);
    NB_TRY(start_scalars(scenario, error));
    NB_TRY(check_table_times(scenario, error));
    NB_TRY(plan_substeps(scenario, error));
    NB_TRY(nb_check_overruled_keys(scenario, source, error));
    double *interval = &scenario->config.output.probe_interval;
    if (scenario->config.probes.count > 0 && isnan(*interval))
        *interval =
            nb_clamp(STEPS_PER_PROBE * nb_scenario_time_step(scenario, scenario->peak), 1e-30, NB_LARGEST);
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

/* Ranks with different scenarios would not make the same calls. */
static NbStatus check_same_on_all_ranks(const char *text, const NbScenarioSource *source, NbError *error) {
    if (!source->ranks) return NB_OK;
    NbChecksum sum = {0};
    nb_checksum_add(&sum, text, strlen(text));
    for (size_t k = 0; k < source->setting_count; k++)
        nb_checksum_add(&sum, source->settings[k], strlen(source->settings[k]) + 1);
    NbReduction all = {{(double)sum.crc32, -(double)sum.crc32}};
    NB_TRY(nb_ranks_reduce(source->ranks, &all, error));
    if (all.most[0] == -all.most[1]) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "the ranks do not all have the same scenario and settings; give them one file on a shared "
                   "file system, or set NBSIM_MPI=off for separate runs");
}

static NbStatus load_text(char *text, const NbScenarioSource *source, const char *path, NbScenario **scenario,
                          NbError *error) {
    NbJson *json = NULL;
    NB_TRY(check_same_on_all_ranks(text, source, error));
    NB_TRY(nb_json_parse_in_place(text, &json, error));
    NbProblems problems = {0};
    for (size_t k = 0; k < source->setting_count; k++) {
        const char *setting = source->settings[k];
        if (nb_problems_note(&problems, nb_json_check_deletion(json, &nb_config_table, setting, error),
                             error))
            nb_problems_note(&problems, nb_json_set(json, setting, error), error);
    }
    NbStatus status = nb_problems_report(&problems, error);
    if (status == NB_OK && nb_json_has(json, "sweep")) {
        NB_TRY(nb_sweep_load(json, source, path, scenario, error));
        return nb_check_swept_keys(*scenario, source, error);
    }
    if (status == NB_OK) status = nb_scenario_from_json(json, source, path, scenario, error);
    if (status == NB_OK) nb_warn_of_idle_options(*scenario, source);
    nb_json_destroy(json);
    return status;
}

static NbStatus load(const NbScenarioSource *source, NbScenario **scenario, NbError *error) {
    const char *path = source->path ? source->path : "scenario";
    char *text = source->json ? strdup(source->json) : NULL;
    if (!source->json) NB_TRY(nb_read_text_file(path, NB_MAX_SCENARIO_BYTES, &text, error));
    NbStatus status = text ? load_text(text, source, path, scenario, error) : nb_fail_memory(error);
    if (status != NB_OK) nb_error_prefix(error, "%s", path);
    free(text);
    return status;
}

NbStatus nbsim_scenario_load(const NbScenarioSource *source, NbScenario **scenario, NbError *error) {
    NbScenario *loaded = NULL;
    NbStatus status = nb_ranks_agree(source->ranks, load(source, &loaded, error), error);
    if (status == NB_OK) {
        *scenario = loaded;
    } else {
        nbsim_scenario_destroy(loaded);
    }
    return status;
}

void nbsim_scenario_destroy(NbScenario *scenario) {
    if (!scenario) return;
    nb_sweep_destroy(scenario->sweep);
    nb_scene_free(&scenario->scene);
    nb_arena_free(&scenario->arena);
    free(scenario);
}
