/* The probes of water: from the gauges' sums to pressures, velocities, levels, loads and totals. */
#include "models/sph/probes/gauges.h"
#include "models/sph/tension/tension.h"

#include <string.h>

/* ---- Points and levels ---- */

/* As a scalar. It is that of the phase which has more of the kernel, and passes smoothly from one to the
 * other. */
static double pressure_by_gas(const int64_t *sums) {
    double gas = (double)sums[NB_POINT_GAS], liquid = (double)sums[NB_POINT_FLUID];
    double wet = nb_clamp(0.5 + 2.5 * (liquid - gas) / (liquid + gas), 0, 1);
    return (1 - wet) * (double)sums[NB_POINT_GAS_PRESSURE] / gas +
           wet * (double)sums[NB_POINT_PRESSURE] / fmax(liquid, 1);
}

/* Drops wet only part of a sensor, and the air between them bears nothing. Water that covers a wall has half
 * of the kernel's weight. */
static void finish_pressure(const NbReading *reading, double *values) {
    const int64_t *sums = nb_gauge_point_sums(reading);
    values[0] = NAN;
    if (!sums) return;
    double fluid = (double)sums[NB_POINT_FLUID], half = 0.5 * NB_PROBE_UNIT * (1 << 16);
    double unit = nb_water_of(reading->scene)->pressure_unit;
    values[0] = sums[NB_POINT_GAS] ? unit * pressure_by_gas(sums)
                                   : unit * (double)sums[NB_POINT_PRESSURE] /
                                         fmax(fluid, half * (double)sums[NB_POINT_BARE] / fluid);
}

static void finish_velocity(const NbReading *reading, double *values) {
    const int64_t *sums = nb_gauge_point_sums(reading);
    float top_speed =
        reading->stepper->step.peak[NB_PEAK_SPEED] + nb_walls_of(reading->stepper)->device.top_speed;
    for (int axis = 0; axis < reading->scene->space.dimensions; axis++)
        values[axis] =
            sums ? top_speed / (double)sums[NB_POINT_MOVERS] * (double)sums[NB_POINT_VELOCITY + axis] : NAN;
}

static const NbKey level_keys[] = {NB_PROBE_NAME_KEY,
                                   {NB_KEY(NbGaugeKeys, at, PLAN), .required = true, NB_ANY_SIGN,
                                    .help = "where it stands, without the last axis"},
                                   {0}};

static void finish_level(const NbReading *reading, double *values) {
    NbGaugeColumn column = nb_gauge_column(reading);
    values[0] = nb_column_level(&column);
}

const NbProbeKind nb_pressure_probe = {NB_GAUGE("pressure", nb_point_gauge_keys, NB_NEEDS_POINT),
                                       .check = nb_gauge_check, .finish = finish_pressure};
const NbProbeKind nb_velocity_probe = {
    NB_GAUGE("velocity", nb_point_gauge_keys, NB_NEEDS_POINT | NB_NEEDS_STICKY_WALLS),
    .check = nb_gauge_check, .columns = nb_vector_columns, .finish = finish_velocity};
const NbProbeKind nb_level_probe = {NB_GAUGE("level", level_keys, NB_NEEDS_COLUMN | NB_NEEDS_WALLS),
                                    .check = nb_gauge_check, .finish = finish_level};

/* ---- Run-up ---- */

static const NbKey runup_keys[] = {NB_PROBE_NAME_KEY,
                                   {NB_KEY(NbGaugeKeys, from, VECTOR), .required = true, NB_ANY_SIGN,
                                    .help = "a point in the water, beneath which it starts"},
                                   {NB_KEY(NbGaugeKeys, to, PLAN), .required = true, NB_ANY_SIGN,
                                    .help = "where it ends, up the slope, without the last axis"},
                                   {0}};

static NbStatus check_runup(NbScene *scene, void *values, const char *path, NbError *error) {
    NbGaugeKeys *keys = values;
    int up = scene->space.dimensions - 1;
    NB_TRY(nb_gauge_check(scene, keys, path, error));
    for (int end = 0; end < 2; end++) {
        NbVector point = end ? keys->to : keys->from;
        if (end) point.at[up] = scene->space.box.min[up];
        NB_TRY(nb_require_in_domain(&scene->space, point.at, nb_probe_key(path, end ? "to:" : "from:").text,
                                    error));
    }
    if (!scene->is_whole) return NB_OK;
    NbStatus status = nb_wire_lay(&keys->wire, scene, keys->from.at, keys->to.at, error);
    if (status != NB_OK) nb_error_extend_path(error, "%s", path);
    return status;
}

static void finish_runup(const NbReading *reading, double *values) {
    NbGaugeColumn column = nb_gauge_column(reading);
    values[0] = nb_wire_level(&((const NbGaugeKeys *)reading->keys)->wire, &column);
}

const NbProbeKind nb_runup_probe = {NB_GAUGE("runup", runup_keys, NB_NEEDS_WIRE | NB_NEEDS_WALLS),
                                    .check = check_runup, .finish = finish_runup};

/* ---- Loads ---- */

static double particle_mass(const NbScene *scene) {
    return nb_sph_keys(scene)->density * nb_water_of(scene)->volume;
}

/* The torque is about a rigid solid's center, and about the origin of an elastic one's lattice. */
static void find_load(const NbReading *reading, double force[3], double torque[3]) {
    const NbWater *water = nb_water_of(reading->scene);
    const int64_t *sums = nb_gauge_load_sums(reading);
    double radius = reading->scene->space.radius, unit = water->pressure_unit * water->volume / radius;
    for (int axis = 0; axis < 3; axis++) {
        force[axis] = unit * (double)sums[axis] / NB_LOAD_UNIT;
        torque[axis] = unit * radius * (double)sums[3 + axis] / NB_LOAD_UNIT;
    }
    const double *collisions = nb_gauge_collisions(reading);
    if (!collisions) return;
    double mass = particle_mass(reading->scene);
    nb_add_scaled(force, mass / NB_LOAD_UNIT, collisions, force);
    nb_add_scaled(torque, mass * radius / NB_LOAD_UNIT, collisions + 3, torque);
}

static void finish_force(const NbReading *reading, double *values) {
    double force[3], torque[3];
    find_load(reading, force, torque);
    memcpy(values, force, (size_t)reading->scene->space.dimensions * sizeof *values);
}

static const NbKey torque_keys[] = {
    NB_PROBE_NAME_KEY,
    {NB_KEY(NbGaugeKeys, solid, TEXT), .required = true, .help = "the name of a solid"},
    {NB_KEY(NbGaugeKeys, about, VECTOR), NB_ANY_SIGN,
     .help = "a point that rides on the solid; by default its center"},
    {0}};

static NbProbeColumns torque_columns(const void *keys, int dimensions) {
    return dimensions == 3 ? nb_vector_columns(keys, dimensions) : (NbProbeColumns){1};
}

/* From the point that a torque is wanted about, to that which its sums are about. */
static void find_shift(const NbReading *reading, double shift[3]) {
    const NbGaugeKeys *keys = reading->keys;
    const NbWalls *walls = nb_walls_of(reading->stepper);
    const NbElastic *elastic = reading->scene->solids[keys->solid_index].elastic;
    NbTransform pose = nb_walls_pose(walls, keys->solid_index, reading->time);
    double about[3] = {pose.to[0], pose.to[1], pose.to[2]}, acceleration[3];
    if (keys->about.components)
        nb_walls_follow(walls, keys->solid_index, reading->time, keys->about.at, about, acceleration);
    nb_subtract(elastic ? elastic->mesh.lattice.frame.to : pose.to, about, shift);
}

static void finish_torque(const NbReading *reading, double *values) {
    double force[3], torque[3], shift[3], extra[3];
    find_load(reading, force, torque);
    find_shift(reading, shift);
    nb_cross(shift, force, extra);
    nb_add_scaled(torque, 1, extra, torque);
    if (reading->scene->space.dimensions == 3)
        memcpy(values, torque, sizeof torque);
    else
        values[0] = torque[2];
}

const NbProbeKind nb_force_probe = {
    NB_GAUGE("force", nb_solid_gauge_keys, NB_NEEDS_LOADS | NB_NEEDS_COLLISIONS), .check = nb_gauge_check,
    .columns = nb_vector_columns, .finish = finish_force};
const NbProbeKind nb_torque_probe = {NB_GAUGE("torque", torque_keys, NB_NEEDS_LOADS | NB_NEEDS_COLLISIONS),
                                     .check = nb_gauge_check, .columns = torque_columns,
                                     .finish = finish_torque};

/* ---- Totals ---- */

static double total(const NbReading *reading, int which) {
    return (double)nb_gauge_totals(reading)[which] / NB_PROBE_UNIT;
}

static void finish_mass(const NbReading *reading, double *values) {
    values[0] = particle_mass(reading->scene) * total(reading, NB_TOTAL_MASS);
}

static void finish_kinetic_energy(const NbReading *reading, double *values) {
    double speed = reading->stepper->step.peak[NB_PEAK_SPEED];
    values[0] = particle_mass(reading->scene) * speed * speed * total(reading, NB_TOTAL_KINETIC) / 2;
}

static void finish_energy(const NbReading *reading, double *values) {
    const NbScene *scene = reading->scene;
    const NbWater *water = nb_water_of(scene);
    double strain = reading->stepper->step.peak[NB_PEAK_SCALAR], kinetic = 0;
    double height = NB_PROBE_HEIGHT_UNIT * scene->space.radius * total(reading, NB_TOTAL_HEIGHT);
    finish_kinetic_energy(reading, &kinetic);
    values[0] = kinetic + particle_mass(scene) * nb_length(scene->scale.gravity) * height +
                water->pressure_unit * water->volume * strain * strain * total(reading, NB_TOTAL_ELASTIC) / 2;
    values[0] += water->pressure_unit * water->volume * strain * total(reading, NB_TOTAL_GAS);
    values[0] += nb_surface_energy_unit(scene) * total(reading, NB_TOTAL_SURFACE);
}

const NbProbeKind nb_mass_probe = {NB_GAUGE("mass", nb_plain_probe_keys, NB_NEEDS_TOTALS),
                                   .check = nb_gauge_check, .finish = finish_mass};
const NbProbeKind nb_energy_probe = {
    NB_GAUGE("energy", nb_plain_probe_keys, NB_NEEDS_TOTALS | NB_NEEDS_SURFACES), .check = nb_gauge_check,
    .finish = finish_energy};
const NbProbeKind nb_kinetic_energy_probe = {NB_GAUGE("kinetic_energy", nb_plain_probe_keys, NB_NEEDS_TOTALS),
                                             .check = nb_gauge_check, .finish = finish_kinetic_energy};
