/* What follows from a loaded scenario. */
#include "run/scenario/scenario.h"

#include "base/files.h"
#include "run/scenario/budget.h"
#include "run/scenario/sweep.h"

NbSearchPlan nb_scenario_search_plan(const NbScenario *scenario) {
    int moves = 0;
    for (const NbPass *pass = scenario->model->passes; pass->name; pass++)
        moves += pass->writes == NB_WRITES_MOTION;
    NbSearchOptions options = scenario->config.neighbors;
    if (scenario->scene.scale.nearest) options.skin = 0; /* its steps would not read the lists */
    return (NbSearchPlan){&scenario->scene.space, options, scenario->scene.crowding, moves,
                          scenario->scene.ranks};
}

NbFieldSet nb_scenario_fields(const NbScenario *scenario) {
    NbFieldSet fields = NB_USUAL_FIELDS;
    const NbVariant *probes = scenario->config.probes.items;
    for (size_t k = 0; k < scenario->config.probes.count; k++)
        fields.count[NB_FIELD_travel] |= probes[k].kind == NB_PROBE_MSD;
    fields.count[NB_FIELD_extra] = (uint8_t)scenario->scene.scale.fields.count;
    fields.has_ghosts = scenario->scene.ranks != NULL;
    return fields;
}

double nb_scenario_time_step(const NbScenario *scenario, const float *peak) {
    const NbConfig *config = &scenario->config;
    if (!isnan(config->time.dt)) return config->time.dt;
    return fmin(scenario->model->stable_step(config->model.values, peak), scenario->scene.facts.longest_step);
}

static double expected_steps(const NbScenario *scenario) {
    const NbTimeOptions *time = &scenario->config.time;
    if (time->steps != NB_UNSET) return (double)time->steps;
    return fmin(ceil(time->end / nb_scenario_time_step(scenario, scenario->peak) - 1e-6), 1e18);
}

double nb_scenario_snapshots(const NbScenario *scenario) {
    const NbOutputOptions *output = &scenario->config.output;
    double steps = expected_steps(scenario);
    if (!output->snapshots && !nb_output_has_grids(output)) return 0;
    if (output->every != NB_UNSET) return ceil(steps / (double)output->every);
    if (isnan(output->interval)) return fmin(steps, 1);
    const NbTimeOptions *time = &scenario->config.time;
    double end = isnan(time->end) ? steps * nb_scenario_time_step(scenario, scenario->peak) : time->end;
    double marks = ceil(end / output->interval - 1e-6);
    /* Only an automatic step is shortened to meet each one. */
    return isnan(time->dt) && !isnan(time->end) ? marks : fmin(marks, steps);
}

bool nb_scenario_has_gauges(const NbScenario *scenario) {
    for (size_t k = 0; k < scenario->config.probes.count; k++) {
        if (!nb_probe_is_observable((const NbVariant *)scenario->config.probes.items + k)) return true;
    }
    return false;
}

static void refuse_to_share(NbProblems *problems, const char *what, const char *reason) {
    NbError error;
    nb_error_set(&error, "%s cannot be used on several ranks, since %s; remove it, or run without mpirun",
                 what, reason);
    nb_problems_note(problems, NB_BAD_INPUT, &error);
}

void nb_scenario_check_sharing(const NbScenario *scenario, NbProblems *problems) {
    const NbConfig *config = &scenario->config;
    if (scenario->scene.scale.nearest)
        refuse_to_share(problems, "model.nearest", "the nearest may be at any distance");
    for (size_t k = 0; k < config->particles.count; k++) {
        if (!isnan(((const NbGroup *)config->particles.items)[k].shear_modulus))
            refuse_to_share(problems, nb_key_path("particles", k, "shear_modulus").text,
                            "a bond may stretch to any length");
    }
}

bool nb_scenario_reads_file(const NbScenario *scenario, const char *path) {
    for (const NbNamedFile *input = scenario->inputs; input; input = input->next) {
        if (nb_same_file(input->path, path)) return true;
    }
    return scenario->path && nb_same_file(scenario->path, path);
}

NbScenarioInfo nbsim_scenario_info(const NbScenario *scenario) {
    const NbScene *scene = &scenario->scene;
    const NbTimeOptions *time = &scenario->config.time;
    double counts[NB_SET_COUNT] = {(double)scene->points[NB_SOLID].count, (double)scene->mobile_count};
    double dt = nb_scenario_time_step(scenario, scenario->peak);
    NbSearchPlan plan = nb_scenario_search_plan(scenario);
    return (NbScenarioInfo){
        .model = scenario->model->table.name,
        .members = scenario->sweep ? scenario->sweep->members : 0,
        .has_own_rule = scenario->setup.users_rule != NULL,
        .dimensions = scene->space.dimensions,
        .particles = nb_scene_particles(scene),
        .solid_particles = scene->points[NB_SOLID].count,
        .device_bytes = (uint64_t)nb_budget_device_bytes(scenario, counts),
        .list_bytes = (uint64_t)nb_search_list_bytes(&plan, counts[NB_MOBILE] / nb_rank_count(scene->ranks)),
        .snapshots = scenario->config.output.snapshots ? 1 + (uint64_t)nb_scenario_snapshots(scenario) : 0,
        .output_bytes = (uint64_t)fmin(nb_budget_output_bytes(scenario, 1), 1e19),
        .radius = scene->space.radius,
        .time_step = dt,
        .adaptive = isnan(time->dt),
        .steps = (int64_t)expected_steps(scenario),
        .constants = scenario->setup.summary,
        .notes = nb_text_string(&scene->notes),
        .warnings = nb_text_string(&scene->warnings),
        .extents = nb_text_string(&scene->extents),
        .output_directory = scenario->output_directory};
}

void nbsim_solid_distances(const NbScenario *scenario, double time, const double *points, size_t count,
                           double *distances) {
    const NbScene *scene = &scenario->scene;
    size_t dimensions = (size_t)scene->space.dimensions;
    for (size_t k = 0; k < count; k++) distances[k] = INFINITY;
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        NbTransform pose = nb_motion_pose(&solid->motion, nb_motion_displaces(&solid->motion) ? time : -1);
        for (size_t k = 0; k < count; k++) {
            const double *given = points + k * dimensions;
            double point[3] = {given[0], given[1], dimensions == 3 ? given[2] : 0};
            nb_transform_undo(&pose, point, point);
            distances[k] = fmin(distances[k], nb_solid_distance(solid, point) - solid->slack);
        }
    }
}

NbStatus nbsim_schema(char **json, NbError *error) {
    NbText text = {0};
    NbStatus status = nb_json_schema(&text, &nb_config_table, "nbsim scenario", error);
    if (status != NB_OK) nb_text_free(&text);
    *json = text.data;
    return status;
}
