#include "scenario/scenario.h"

#include "base/files.h"
#include "scenario/budget.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS_PER_PROBE = 10 };

static NbStatus read_config(NbScenario *scenario, const NbScenarioSource *source, const char *path,
                            const char *text, NbError *error) {
    NbPath folder = nb_path_folder(path);
    NbJsonFiles files = {folder.text};
    NbJson *json = NULL;
    NbStatus status = nb_json_parse(text, &json, error);
    for (size_t k = 0; k < source->setting_count && status == NB_OK; k++) {
        status = nb_json_set(json, source->settings[k], error);
    }
    if (status == NB_OK)
        status = nb_json_read(json, &nb_config_table, &scenario->config, &files, &scenario->arena, error);
    scenario->inputs = files.named;
    nb_json_destroy(json);
    return status;
}

static NbStatus check_schedule(const NbConfig *config, const NbModel *model, NbError *error) {
    bool has_steps = config->time.steps != NB_UNSET, has_end = !isnan(config->time.end);
    if (!has_steps && !has_end) return nb_fail(error, NB_BAD_INPUT, "time needs steps or end");
    if (has_steps && has_end) {
        return nb_fail(error, NB_BAD_INPUT,
                       "time has both steps and end; keep one (--set time.end=null removes a key)");
    }
    if (isnan(config->time.dt) && !model->stable_step) {
        return nb_fail(error, NB_BAD_INPUT, "time.dt must be given as a number: %s has no automatic step",
                       model->table.name);
    }
    if (!config->output.heat_map && !isnan(config->output.heat_map_cell)) {
        return nb_fail(error, NB_BAD_INPUT,
                       "output.heat_map_cell does nothing unless output.heat_map is true");
    }
    if (config->output.every != NB_UNSET && !isnan(config->output.interval)) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "output has both every and interval; keep one (--set output.interval=null removes a key)");
    }
    return NB_OK;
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

static NbStatus describe_scene(NbScenario *scenario, NbError *error) {
    NbConfig *config = &scenario->config;
    NbDomain *domain = &config->domain;
    NbScene *scene = &scenario->scene;
    int dimensions = domain->min.components;
    *scene =
        (NbScene){.groups = config->particles, .solid_keys = config->solids, .seed = (uint64_t)config->seed};
    NB_TRY(scenario->model->resolve(config->model.values, dimensions, &scene->scale, error));

    scene->space =
        (NbSpace){.dimensions = dimensions, .radius = scene->scale.radius, .slack = scene->scale.spacing};
    if (config->output.heat_map && isnan(config->output.heat_map_cell))
        config->output.heat_map_cell = scene->scale.radius;
    bool uses_default = domain->boundary[0] == NB_UNSET;
    for (int axis = 0; axis < dimensions; axis++) {
        if (uses_default) domain->boundary[axis] = scenario->model->default_boundary;
        scene->space.boundary[axis] = domain->boundary[axis];
        scene->space.box.min[axis] = domain->min.at[axis];
        scene->space.box.max[axis] = domain->max.at[axis];
    }
    return nb_space_choose_units(&scene->space, error);
}

static NbStatus add_forces(NbScenario *scenario, NbError *error) {
    NbScene *scene = &scenario->scene;
    scene->facts.has_forces = scenario->config.forces.count > 0;
    if (scene->facts.has_forces && !nb_scene_is_fluid(scene))
        return nb_fail(error, NB_BAD_INPUT, "forces need a fluid model; remove them");
    NB_TRY(
        nb_forces_create(&scenario->forces, scenario->config.forces, &scene->space, &scenario->arena, error));
    scene->facts.driven_speed = fmax(scene->facts.driven_speed, scenario->forces.top_speed);
    return NB_OK;
}

static void start_scalars(NbScenario *scenario) {
    const NbPoints *points = &scenario->scene.points[NB_MOBILE];
    float *peak = scenario->peak;
    peak[NB_PEAK_SPEED] = (float)scenario->scene.facts.top_speed;
    for (size_t k = 0; k < points->count; k++) {
        NbPoint *point = &points->items[k];
        if (isnan(point->scalar)) point->scalar = (float)(point->depth * scenario->setup.scalar_per_depth);
        scenario->mean_scalar += point->scalar / (double)points->count;
        peak[NB_PEAK_SCALAR] = fmaxf(peak[NB_PEAK_SCALAR], fabsf(point->scalar));
    }
}

static NbStatus build(NbScenario *scenario, const NbScenarioSource *source, const char *path,
                      const char *text, NbError *error) {
    NB_TRY(read_config(scenario, source, path, text, error));
    scenario->model = nb_model_of(&scenario->config.model);
    NB_TRY(check_schedule(&scenario->config, scenario->model, error));
    NB_TRY(resolve_output_directory(scenario, path, error));
    NB_TRY(describe_scene(scenario, error));

    NbScene *scene = &scenario->scene;
    double counts[NB_SET_COUNT];
    NB_TRY(nb_scene_plan(scene, counts, error));
    NB_TRY(add_forces(scenario, error));
    NB_TRY(nb_scenario_check_probes(scenario, error));
    NB_TRY(nb_budget_check(scenario, counts, source->device, error));
    NB_TRY(nb_scene_fill(scene, error));
    NB_TRY(scenario->model->derive(scenario->config.model.values, scene->space.dimensions, &scene->facts,
                                   &scenario->setup, error));
    start_scalars(scenario);
    double *interval = &scenario->config.output.probe_interval;
    if (scenario->config.probes.count > 0 && isnan(*interval))
        *interval = STEPS_PER_PROBE * nb_scenario_time_step(scenario, scenario->peak);
    return NB_OK;
}

static NbStatus load(NbScenario *scenario, const NbScenarioSource *source, NbError *error) {
    const char *path = source->path ? source->path : "scenario";
    char *text = NULL;
    if (!source->json) {
        scenario->path = nb_arena_copy(&scenario->arena, path);
        if (!scenario->path) return nb_fail_memory(error);
        NB_TRY(nb_read_text_file(path, &text, error));
    }
    NbStatus status = build(scenario, source, path, source->json ? source->json : text, error);
    if (status != NB_OK) nb_error_prefix(error, "%s", path);
    free(text);
    return status;
}

NbStatus nbsim_scenario_load(const NbScenarioSource *source, NbScenario **scenario, NbError *error) {
    NbScenario *made = calloc(1, sizeof *made);
    if (!made) return nb_fail_memory(error);
    NbStatus status = load(made, source, error);
    if (status == NB_OK) {
        *scenario = made;
    } else {
        nbsim_scenario_destroy(made);
    }
    return status;
}

void nbsim_scenario_destroy(NbScenario *scenario) {
    if (!scenario) return;
    nb_scene_free(&scenario->scene);
    nb_text_free(&scenario->probe_header);
    nb_arena_free(&scenario->arena);
    free(scenario);
}
