/* What the public interface tells of a loaded scenario. */
#include "run/scenario/budget.h"
#include "run/scenario/sweep.h"
#include "solids/solid.h"

#include <string.h>

NbScenarioInfo nbsim_scenario_info(const NbScenario *scenario) {
    const NbScene *scene = &scenario->scene;
    const NbTimeOptions *time = &scenario->config.time;
    double counts[NB_SET_COUNT] = {(double)scene->wall_count, (double)scene->mobile_count};
    double dt = nb_scenario_time_step(scenario, scenario->setup.plan.peak);
    NbSearchPlan plan = nb_scenario_search_plan(scenario);
    return (NbScenarioInfo){
        .model = scenario->scene.model->table.name,
        .members = scenario->sweep ? scenario->sweep->members : 0,
        .has_own_rule = scenario->setup.plan.users_rule != NULL,
        .dimensions = scene->space.dimensions,
        .particles = nb_scene_particles(scene),
        .solid_particles = scene->wall_count,
        .device_bytes = (uint64_t)nb_budget_device_bytes(scenario, counts),
        .list_bytes = (uint64_t)nb_search_list_bytes(&plan, counts[NB_MOBILE] / nb_rank_count(scene->ranks)),
        .snapshots = scenario->config.output.snapshots ? 1 + (uint64_t)nb_scenario_snapshots(scenario) : 0,
        .output_bytes = (uint64_t)fmin(nb_budget_output_bytes(scenario, 1), 1e19),
        .radius = scene->space.radius,
        .time_step = dt,
        .adaptive = isnan(time->dt),
        .steps = (int64_t)nb_scenario_steps(scenario),
        .constants = scenario->setup.summary,
        .notes = nb_text_string(&scene->notes),
        .warnings = nb_text_string(&scene->warnings),
        .extents = nb_text_string(&scene->extents),
        .output_directory = scenario->output_directory};
}

static NbTransform pose_at(const NbSolid *solid, double time) {
    return nb_motion_pose(&solid->motion, nb_motion_displaces(&solid->motion) ? time : -1);
}

void nbsim_solid_distances(const NbScenario *scenario, double time, const double *points, size_t count,
                           double *distances) {
    const NbScene *scene = &scenario->scene;
    size_t dimensions = (size_t)scene->space.dimensions;
    for (size_t k = 0; k < count; k++) distances[k] = INFINITY;
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        NbTransform pose = pose_at(solid, time);
        for (size_t k = 0; k < count; k++) {
            const double *given = points + k * dimensions;
            double point[3] = {given[0], given[1], dimensions == 3 ? given[2] : 0};
            nb_transform_undo(&pose, point, point);
            distances[k] = fmin(distances[k], nb_solid_distance(solid, point) - solid->slack);
        }
    }
}

bool nbsim_solid_pose(const NbScenario *scenario, size_t index, double time, double rotation[3][3],
                      double shift[3]) {
    if (index >= scenario->scene.solid_count) return false;
    NbTransform pose = pose_at(&scenario->scene.solids[index], time);
    memcpy(rotation, pose.rotation, sizeof pose.rotation);
    nb_transform_apply(&pose, (double[3]){0}, shift);
    return true;
}

NbStatus nbsim_schema(char **json, NbError *error) {
    NbText text = {0};
    NbStatus status = nb_json_schema(&text, &nb_config_table, "nbsim scenario", error);
    if (status != NB_OK) nb_text_free(&text);
    *json = text.data;
    return status;
}
