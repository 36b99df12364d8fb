#include "models/sph/probes/gauges.h"

#include "models/sph/probes/level.h"
#include "probes/probes.h"

#include <string.h>

enum { MOST_BINS = 1 << 14 };

/* ---- Setting up ---- */

static const NbVariant *item_at(const NbGauges *gauges, size_t index) {
    return (const NbVariant *)gauges->scenario->config.probes.items + index;
}

/* A gauge is a column of points, half a spacing apart, through the height of the domain. */
static void stand_gauge(const NbScene *scene, const NbProbe *keys, NbDeviceProbe *probe) {
    const NbSpace *space = &scene->space;
    int up = space->dimensions - 1;
    double height = nb_space_side(space, up) + space->radius,
           step = fmax(scene->scale.spacing / 2, height / MOST_BINS);
    for (int axis = 0; axis < up; axis++) probe->at[axis] = nb_space_to_fixed(space, axis, keys->at.at[axis]);
    probe->bins = (uint32_t)(height / step) + 1;
    probe->bin_size = (float)(step / space->radius);
}

static void lay_out_sums(NbGauges *gauges) {
    const NbScene *scene = &gauges->scenario->scene;
    gauges->sum_count = NB_TOTAL_SUMS + NB_LOAD_SUMS * scene->solid_count;
    for (size_t k = 0; k < gauges->scenario->config.probes.count; k++) {
        NbDeviceProbe *probe = &gauges->probes[k];
        NbProbeKind kind = (NbProbeKind)item_at(gauges, k)->kind;
        probe->first_sum = (uint32_t)gauges->sum_count;
        probe->is_point =
            kind == NB_PROBE_PRESSURE || kind == NB_PROBE_VELOCITY || kind == NB_PROBE_TEMPERATURE;
        if (kind == NB_PROBE_LEVEL) stand_gauge(scene, item_at(gauges, k)->values, probe);
        gauges->sum_count += probe->is_point ? NB_POINT_SUMS : 2 * (size_t)probe->bins;
        probe->first_viewpoint = (uint32_t)gauges->view_count;
        gauges->view_count += probe->is_point + probe->bins;
        gauges->wants_loads |=
            kind == NB_PROBE_FORCE || kind == NB_PROBE_TORQUE || kind == NB_PROBE_HEAT_FLOW;
        gauges->wants_walls |= kind == NB_PROBE_LEVEL || kind == NB_PROBE_TEMPERATURE ||
                               (kind == NB_PROBE_VELOCITY && scene->facts.solids_stick);
        gauges->wants_totals |= kind >= NB_PROBE_MASS && kind <= NB_PROBE_KINETIC_ENERGY;
    }
}

NbStatus nb_gauges_create(NbGauges *gauges, const NbScenario *scenario, NbStepper *stepper, NbError *error) {
    NbGpu *gpu = stepper->search->grid.gpu;
    size_t count = scenario->config.probes.count;
    if (!nb_scenario_has_gauges(scenario)) return NB_OK;
    *gauges = (NbGauges){scenario};
    gauges->probes = nb_arena_allocate(&gauges->arena, count, sizeof *gauges->probes);
    if (!gauges->probes) return nb_fail_memory(error);
    lay_out_sums(gauges);
    gauges->sums = nb_arena_allocate(&gauges->arena, gauges->sum_count, sizeof *gauges->sums);
    gauges->poses = nb_arena_allocate(&gauges->arena, scenario->scene.solid_count, sizeof *gauges->poses);
    gauges->views = nb_arena_allocate(&gauges->arena, gauges->view_count, sizeof *gauges->views);
    gauges->viewpoints = nb_arena_allocate(&gauges->arena, gauges->view_count, sizeof *gauges->viewpoints);
    if (!gauges->sums || !gauges->poses || !gauges->views || !gauges->viewpoints)
        return nb_fail_memory(error);
    for (size_t k = 0; k < count; k++) {
        size_t solid = (size_t)((const NbProbe *)item_at(gauges, k)->values)->solid_index;
        bool is_load =
            item_at(gauges, k)->kind == NB_PROBE_FORCE || item_at(gauges, k)->kind == NB_PROBE_TORQUE;
        if (is_load && scenario->scene.solids[solid].is_thin)
            NB_TRY(nb_impulses_watch(&gauges->impulses, &stepper->walls, solid, &gauges->arena, error));
    }
    NB_TRY(nb_buffer_create(gpu, gauges->view_count * sizeof *gauges->viewpoints, &gauges->device_viewpoints,
                            error));
    NB_TRY(nb_buffer_create(gpu, count * sizeof *gauges->probes, &gauges->device_probes, error));
    return nb_buffer_create(gpu, gauges->sum_count * sizeof *gauges->sums, &gauges->device_sums, error);
}

void nb_gauges_destroy(NbGauges *gauges) {
    nb_arena_free(&gauges->arena);
}

/* ---- Measuring ---- */

static NbGaugeColumn column_of(const NbGauges *gauges, size_t index) {
    const NbScene *scene = &gauges->scenario->scene;
    const NbDeviceProbe *probe = &gauges->probes[index];
    NbGaugeColumn column = {{scene, gauges->poses},
                            .step = probe->bin_size * scene->space.radius,
                            probe->bins,
                            gauges->views + probe->first_viewpoint,
                            gauges->sums + probe->first_sum};
    memcpy(column.foot, ((const NbProbe *)item_at(gauges, index)->values)->at.at, sizeof column.foot);
    column.foot[scene->space.dimensions - 1] = scene->space.box.min[scene->space.dimensions - 1];
    return column;
}

static void place_point(NbGauges *gauges, size_t index, const NbWalls *walls, double time) {
    const NbScene *scene = &gauges->scenario->scene;
    const NbProbe *keys = item_at(gauges, index)->values;
    NbDeviceProbe *probe = &gauges->probes[index];
    double position[3] = {keys->at.at[0], keys->at.at[1], keys->at.at[2]}, acceleration[3] = {0};
    if (keys->solid)
        nb_walls_follow(walls, (size_t)keys->solid_index, time, keys->at.at, position, acceleration);
    for (int axis = 0; axis < 3; axis++) {
        probe->at[axis] = nb_space_to_fixed(&scene->space, axis, position[axis]);
        probe->acceleration[axis] = (float)acceleration[axis];
    }
    gauges->views[probe->first_viewpoint] = nb_view_at((NbSolidsNow){scene, gauges->poses}, position);
}

/* Once, unless solids move. */
static NbStatus place_probes(NbGauges *gauges, const NbWalls *walls, double time, NbError *error) {
    const NbScene *scene = &gauges->scenario->scene;
    size_t count = gauges->scenario->config.probes.count;
    if (gauges->has_looked && !scene->facts.solids_move) return NB_OK;
    gauges->has_looked = true;
    for (size_t k = 0; gauges->view_count > 0 && k < scene->solid_count; k++)
        gauges->poses[k] = nb_bodies_pose(&walls->bodies, k, time);
    for (size_t k = 0; k < count; k++) {
        if (gauges->probes[k].is_point) place_point(gauges, k, walls, time);
        if (!gauges->probes[k].bins) continue;
        NbGaugeColumn column = column_of(gauges, k);
        nb_views_of_column(column.solids, column.foot, column.step, column.count,
                           gauges->views + gauges->probes[k].first_viewpoint);
    }
    for (size_t k = 0; k < gauges->view_count; k++) gauges->viewpoints[k] = gauges->views[k].device;
    NB_TRY(nb_buffer_write(gauges->device_probes, 0, count * sizeof *gauges->probes, gauges->probes, error));
    return nb_buffer_write(gauges->device_viewpoints, 0, gauges->view_count * sizeof *gauges->viewpoints,
                           gauges->viewpoints, error);
}

NbStatus nb_gauges_measure(NbGauges *gauges, NbStepper *stepper, double time, NbError *error) {
    if (!gauges->scenario) return NB_OK;
    uint32_t count = (uint32_t)gauges->scenario->config.probes.count;
    size_t bytes = gauges->sum_count * sizeof *gauges->sums;
    const NbScene *scene = &gauges->scenario->scene;
    float margin = (float)(nb_scene_collision_margin(scene) / scene->space.radius);
    NB_TRY(place_probes(gauges, &stepper->walls, time, error));
    NB_TRY(nb_impulses_read(&gauges->impulses, time, error));
    NB_TRY(nb_buffer_clear(gauges->device_sums, bytes, error));
    if (gauges->wants_loads || gauges->wants_walls)
        NB_TRY(nb_stepper_refresh_solids(stepper, time, error));
    else if (gauges->view_count > 0 && scene->facts.solids_move)
        NB_TRY(nb_stepper_place_solids(stepper, time, error));
    if (gauges->wants_loads) NB_TRY(nb_stepper_add_loads(stepper, gauges->device_sums, error));

    NB_TRY(nb_bonds_count_broken(&stepper->bonds, &gauges->broken_bonds, error));
    NbStore *store = stepper->store;
    for (uint32_t set = gauges->wants_walls ? NB_SOLID : NB_MOBILE; set < NB_SET_COUNT; set++) {
        uint32_t totals = gauges->wants_totals && set == NB_MOBILE;
        NbArguments arguments = {
            {NB_VALUE(space, stepper->space), NB_VALUE(step, stepper->step), NB_PARAMS(stepper),
             NB_VALUE(set, set), NB_VALUE(adds_totals, totals), NB_BUFFER(probes, gauges->device_probes),
             NB_VALUE(probe_count, count), NB_BUFFER(sums, gauges->device_sums),
             NB_BUFFER(viewpoints, gauges->device_viewpoints), NB_VALUE(margin, margin)}};
        nb_store_add_arguments(store, &arguments);
        nb_walls_add_arguments(&stepper->walls, &arguments);
        NB_TRY(nb_launch_stretches(stepper->program, "read_probes", store->set[set], &arguments, error));
    }
    NB_TRY(nb_buffer_read(gauges->device_sums, 0, bytes, gauges->sums, error));
    return nb_ranks_sum(gauges->scenario->scene.ranks, gauges->sums, gauges->sum_count, error);
}

/* ---- From sums to values ---- */

static void load_on(const NbGauges *gauges, const NbBodies *bodies, const NbProbe *keys, double time,
                    double force[3], double torque[3]) {
    const NbScenario *scenario = gauges->scenario;

    const int64_t *sums = gauges->sums + NB_TOTAL_SUMS + NB_LOAD_SUMS * keys->solid_index;
    double radius = scenario->scene.space.radius,
           unit = scenario->setup.pressure_unit * scenario->setup.volume / radius;
    for (int axis = 0; axis < 3; axis++) {
        force[axis] = unit * (double)sums[axis] / NB_LOAD_UNIT;
        torque[axis] = unit * radius * (double)sums[3 + axis] / NB_LOAD_UNIT;
    }
    const double *guard =
        gauges->impulses.means ? gauges->impulses.means + NB_LOAD_SUMS * keys->solid_index : NULL;
    double mass = scenario->scene.scale.fluid.density * scenario->setup.volume;
    if (guard) {
        nb_add_scaled(force, mass / NB_LOAD_UNIT, guard, force);
        nb_add_scaled(torque, mass * radius / NB_LOAD_UNIT, guard + 3, torque);
    }
    if (!keys->about.components) return;
    NbTransform pose = nb_bodies_pose(bodies, (size_t)keys->solid_index, time);
    double arm[3], extra[3];
    nb_transform_apply(&pose, keys->about.at, arm);
    nb_subtract(pose.to, arm, arm);
    nb_cross(arm, force, extra);
    nb_add_scaled(torque, 1, extra, torque);
}

static double total_of(const NbGauges *gauges, const NbDeviceStep *step, NbProbeKind kind) {
    const NbModelSetup *setup = &gauges->scenario->setup;
    const NbScene *scene = &gauges->scenario->scene;
    double mass = scene->scale.fluid.density * setup->volume, sums[NB_TOTAL_SUMS];
    for (int k = 0; k < NB_TOTAL_SUMS; k++) sums[k] = (double)gauges->sums[k] / NB_PROBE_UNIT;
    double speed = step->peak[NB_PEAK_SPEED], strain = step->peak[NB_PEAK_SCALAR];
    double kinetic = mass * speed * speed * sums[NB_TOTAL_KINETIC] / 2;
    if (kind != NB_PROBE_ENERGY) return kind == NB_PROBE_MASS ? mass * sums[NB_TOTAL_MASS] : kinetic;
    double height = NB_PROBE_HEIGHT_UNIT * scene->space.radius * sums[NB_TOTAL_HEIGHT];
    return kinetic + mass * nb_length(scene->scale.gravity) * height +
           setup->pressure_unit * setup->volume * strain * strain * sums[NB_TOTAL_ELASTIC] / 2;
}

void nb_gauges_values(const NbGauges *gauges, const NbStepper *stepper, size_t index, double time,
                      double *values) {
    const NbDeviceStep *step = &stepper->step;
    const NbBodies *bodies = &stepper->walls.bodies;
    const NbScenario *scenario = gauges->scenario;
    const NbProbe *keys = item_at(gauges, index)->values;
    const int64_t *sums = gauges->sums + gauges->probes[index].first_sum;
    NbProbeKind kind = (NbProbeKind)item_at(gauges, index)->kind;
    double force[3];
    if (gauges->probes[index].is_point && sums[NB_POINT_FLUID] == 0) {
        values[0] = values[1] = values[2] = NAN;
    } else if (kind == NB_PROBE_PRESSURE) {
        values[0] =
            scenario->setup.pressure_unit * (double)sums[NB_POINT_PRESSURE] / (double)sums[NB_POINT_FLUID];
    } else if (kind == NB_PROBE_VELOCITY) {
        double unit = (step->peak[NB_PEAK_SPEED] + step->wall_speed) / (double)sums[NB_POINT_MOVERS];
        for (int axis = 0; axis < 3; axis++) values[axis] = unit * (double)sums[NB_POINT_VELOCITY + axis];
    } else if (kind == NB_PROBE_LEVEL) {
        NbGaugeColumn column = column_of(gauges, index);
        values[0] = nb_column_level(&column);
    } else if (kind == NB_PROBE_FORCE) {
        load_on(gauges, bodies, keys, time, values, (double[3]){0});
    } else if (kind == NB_PROBE_TORQUE) {
        load_on(gauges, bodies, keys, time, force, values);
        if (scenario->scene.space.dimensions == 2) values[0] = values[2];
    } else if (kind == NB_PROBE_TEMPERATURE) {
        const NbSceneFacts *facts = &scenario->scene.facts;
        values[0] = facts->temperature +
                    facts->temperature_range * (double)sums[NB_POINT_WARMTH] / (double)sums[NB_POINT_WARM];
    } else if (kind == NB_PROBE_HEAT_FLOW) {
        values[0] = scenario->setup.heat_unit / NB_LOAD_UNIT *
                    (double)gauges->sums[NB_TOTAL_SUMS + NB_LOAD_SUMS * keys->solid_index + NB_LOAD_HEAT];
    } else if (kind == NB_PROBE_POSE) {
        nb_bodies_describe(bodies, (size_t)keys->solid_index, time, values);
    } else if (kind == NB_PROBE_VOLUME_IN) {
        const uint64_t *passed = stepper->traffic.passed[keys->item_index];
        values[0] = scenario->setup.volume * ((double)passed[0] - (double)passed[1]);
    } else if (kind == NB_PROBE_BROKEN_BONDS) {
        values[0] = gauges->broken_bonds;
    } else if (kind == NB_PROBE_TENSION) {
        values[0] = nb_spring_pull(bodies, keys->item_index).tension;
    } else {
        values[0] = total_of(gauges, step, kind);
    }
}
