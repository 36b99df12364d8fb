#include "run/scenario/scenario.h"

#include "base/files.h"

NbSearchPlan nb_scenario_search_plan(const NbScenario *scenario) {
    int moves = nb_plan_moves_per_step(&scenario->setup.plan);
    NbSearchOptions options = scenario->config.neighbors;
    bool is_solitary = moves > 0 && nb_plan_is_solitary(&scenario->setup.plan);
    if (scenario->scene.scale.nearest || is_solitary)
        options.skin = 0; /* its steps would not read the lists */
    return (NbSearchPlan){
        &scenario->scene.space,        options,    scenario->scene.crowding, moves, scenario->scene.ranks,
        scenario->scene.scale.nearest, is_solitary};
}

NbFieldSet nb_scenario_fields(const NbScenario *scenario) {
    return nb_field_set(&scenario->scene.fields, scenario->scene.ranks != NULL);
}

double nb_scenario_time_step(const NbScenario *scenario, const float *peak) {
    const NbConfig *config = &scenario->config;
    if (!isnan(config->time.dt)) return config->time.dt;
    return fmin(scenario->scene.model->stable_step(&scenario->scene, peak), scenario->scene.longest_step);
}

double nb_scenario_steps(const NbScenario *scenario) {
    const NbTimeOptions *time = &scenario->config.time;
    if (time->steps != NB_UNSET) return (double)time->steps;
    return fmin(ceil(time->end / nb_scenario_time_step(scenario, scenario->setup.plan.peak) - 1e-6), 1e18);
}

double nb_scenario_snapshots(const NbScenario *scenario) {
    const NbOutputOptions *output = &scenario->config.output;
    double steps = nb_scenario_steps(scenario);
    if (!output->snapshots && !nb_output_has_grids(output)) return 0;
    if (output->every != NB_UNSET) return ceil(steps / (double)output->every);
    if (isnan(output->interval)) return fmin(steps, 1);
    const NbTimeOptions *time = &scenario->config.time;
    double end =
        isnan(time->end) ? steps * nb_scenario_time_step(scenario, scenario->setup.plan.peak) : time->end;
    double marks = ceil(end / output->interval - 1e-6);
    /* Only an automatic step is shortened to meet each one. */
    return isnan(time->dt) && !isnan(time->end) ? marks : fmin(marks, steps);
}

bool nb_scenario_reads_file(const NbScenario *scenario, const char *path) {
    for (const NbNamedFile *input = scenario->inputs; input; input = input->next) {
        if (nb_same_file(input->path, path)) return true;
    }
    return scenario->path && nb_same_file(scenario->path, path);
}
