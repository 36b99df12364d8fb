#include "sim/gauges.h"

#include "probes/probes.h"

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
        gauges->wants_loads |=
            kind == NB_PROBE_FORCE || kind == NB_PROBE_TORQUE || kind == NB_PROBE_HEAT_FLOW;
        gauges->wants_walls |= kind == NB_PROBE_LEVEL || kind == NB_PROBE_TEMPERATURE ||
                               (kind == NB_PROBE_VELOCITY && scene->facts.solids_stick);
        gauges->wants_totals |= kind >= NB_PROBE_MASS && kind <= NB_PROBE_KINETIC_ENERGY;
    }
}

NbStatus nb_gauges_create(NbGauges *gauges, const NbScenario *scenario, NbGpu *gpu, NbError *error) {
    size_t count = scenario->config.probes.count;
    if (!nb_scenario_has_gauges(scenario)) return NB_OK;
    *gauges = (NbGauges){scenario};
    gauges->probes = nb_arena_allocate(&gauges->arena, count, sizeof *gauges->probes);
    if (!gauges->probes) return nb_fail_memory(error);
    lay_out_sums(gauges);
    gauges->sums = nb_arena_allocate(&gauges->arena, gauges->sum_count, sizeof *gauges->sums);
    if (!gauges->sums) return nb_fail_memory(error);
    NB_TRY(nb_buffer_create(gpu, count * sizeof *gauges->probes, &gauges->device_probes, error));
    return nb_buffer_create(gpu, gauges->sum_count * sizeof *gauges->sums, &gauges->device_sums, error);
}

void nb_gauges_destroy(NbGauges *gauges) {
    nb_arena_free(&gauges->arena);
}

/* ---- Measuring ---- */

static void move_points(NbGauges *gauges, const NbWalls *walls, double time) {
    for (size_t k = 0; k < gauges->scenario->config.probes.count; k++) {
        const NbProbe *keys = item_at(gauges, k)->values;
        if (!gauges->probes[k].is_point) continue;
        double position[3] = {keys->at.at[0], keys->at.at[1], keys->at.at[2]}, acceleration[3] = {0};
        if (keys->solid)
            nb_walls_follow(walls, (size_t)keys->solid_index, time, keys->at.at, position, acceleration);
        for (int axis = 0; axis < 3; axis++) {
            gauges->probes[k].at[axis] =
                nb_space_to_fixed(&gauges->scenario->scene.space, axis, position[axis]);
            gauges->probes[k].acceleration[axis] = (float)acceleration[axis];
        }
    }
}

NbStatus nb_gauges_measure(NbGauges *gauges, NbStepper *stepper, double time, NbError *error) {
    if (!gauges->scenario) return NB_OK;
    uint32_t count = (uint32_t)gauges->scenario->config.probes.count;
    size_t bytes = gauges->sum_count * sizeof *gauges->sums;
    move_points(gauges, &stepper->walls, time);
    NB_TRY(nb_buffer_write(gauges->device_probes, 0, count * sizeof *gauges->probes, gauges->probes, error));
    NB_TRY(nb_buffer_clear(gauges->device_sums, bytes, error));
    if (gauges->wants_loads || gauges->wants_walls) NB_TRY(nb_stepper_refresh_solids(stepper, time, error));
    if (gauges->wants_loads) NB_TRY(nb_stepper_add_loads(stepper, gauges->device_sums, error));

    NB_TRY(nb_bonds_count_broken(&stepper->bonds, &gauges->broken_bonds, error));
    NbStore *store = stepper->store;
    for (uint32_t set = gauges->wants_walls ? NB_SOLID : NB_MOBILE; set < NB_SET_COUNT; set++) {
        uint32_t totals = gauges->wants_totals && set == NB_MOBILE;
        NbArguments arguments = {{NB_VALUE(stepper->space), NB_VALUE(stepper->step), NB_PARAMS(stepper),
                                  NB_VALUE(set), NB_VALUE(totals), NB_POSITIONS(store),
                                  NB_BUFFER(store->field[NB_FIELD_velocity]),
                                  NB_BUFFER(store->field[NB_FIELD_extra]), NB_BUFFER(gauges->device_probes),
                                  NB_VALUE(count), NB_BUFFER(gauges->device_sums)}};
        NB_TRY(nb_launch_stretches(stepper->program, "read_probes", store->set[set], &arguments, error));
    }
    NB_TRY(nb_buffer_read(gauges->device_sums, 0, bytes, gauges->sums, error));
    return nb_ranks_sum(gauges->scenario->scene.ranks, gauges->sums, gauges->sum_count, error);
}

/* ---- From sums to values ---- */

/* The highest place where fluid fills half of the room that the walls leave. */
static double level_of(const NbScene *scene, const NbDeviceProbe *probe, const int64_t *sums) {
    double above = 0;
    for (size_t bin = probe->bins; bin-- > 0;) {
        double fluid = (double)sums[2 * bin] / NB_PROBE_UNIT,
               room = 1 - (double)sums[2 * bin + 1] / NB_PROBE_UNIT;
        double wet = fluid / fmax(room, 0.1);
        if (wet >= 0.5) {
            double bins = (double)bin + (wet - 0.5) / (wet - above);
            return scene->space.box.min[scene->space.dimensions - 1] +
                   bins * probe->bin_size * scene->space.radius;
        }
        above = wet;
    }
    return NAN;
}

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
        values[0] = level_of(&scenario->scene, &gauges->probes[index], sums);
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
