/* Weakly compressible SPH: its keys, stages and constants. The rules are in kernels/models/sph/sph.cl, and
 * the scheme in docs/sph_scheme.md. */
#include "models/sph/defaults.h"
#include "models/sph/friction.h"
#include "models/sph/gas/gas.h"
#include "models/sph/kernel.h"
#include "models/sph/tension/interfaces.h"

#include <stdio.h>

#define STANDARD_GRAVITY 9.81
#define USUAL_SMOOTHING 1.5

/* In Pa: the air's pressure, less that of water's vapor at 20 degrees Celsius. */
#define MOST_SUCTION (101325 - 2339)

static const NbKey keys[] = {
    {NB_KEY(NbSphKeys, spacing, NUMBER), .required = true, .min = 1e-9, .max = 1e9, .unit = "m",
     .help = "the distance between particles at the start"},
    {NB_KEY(NbSphKeys, density, NUMBER), .preset = "1000", .min = 1e-9, .max = 1e9, .unit = "kg/m^3",
     .help = "the density at rest"},
    {NB_KEY(NbSphKeys, gravity, VECTOR), .min = -1e9, .max = 1e9, .unit = "m/s^2",
     .help = "by default 9.81 down the last axis"},
    {NB_KEY(NbSphKeys, smoothing, NUMBER), .allows_auto = true, .min = 1, .max = 4,
     .help = "the smoothing length h, in spacings; by default 1.5"},
    {NB_KEY(NbSphKeys, viscosity, NUMBER), .preset = "0", .min = 0, .max = 1e9, .unit = "m^2/s",
     .help = "the kinematic viscosity"},
    {NB_KEY(NbSphKeys, artificial_viscosity, NUMBER), .allows_auto = true, .min = 0, .max = 10,
     .help = "Monaghan's alpha, on what is not linear in the flow; by default 0.02, less what real viscosity "
             "supplies"},
    {NB_KEY(NbSphKeys, shifting, CHOICE), .preset = "\"auto\"", .choices = NB_NAMES("auto", "on", "off"),
     .may_change = true,
     .help = "whether particles are evened out, away from a free surface; by default they are"},
    {NB_KEY(NbSphKeys, background_pressure, NUMBER), .allows_auto = true, NB_NOT_NEGATIVE, .unit = "Pa",
     .help = "added in the forces, if there is no free surface"},
    {NB_KEY(NbSphKeys, density_method, CHOICE), .preset = "\"continuity\"",
     .choices = NB_NAMES("continuity", "summation"), .help = "how the density is found"},
    {NB_KEY(NbSphKeys, cfl, NUMBER), .preset = "0.8", .min = 0, .above_min = true, .max = 2,
     .help = "the share of h that sound may cross in an automatic step"},
    {NB_KEY(NbSphKeys, sound_speed, NUMBER), .allows_auto = true, .min = NB_SLOWEST_SOUND,
     .max = NB_FASTEST_SOUND, .unit = "m/s",
     .help = "at the start; by default derived from depth, fall height, viscosity and the given speeds"},
    {NB_KEY(NbSphKeys, sound, CHOICE), .preset = "\"auto\"",
     .choices = NB_NAMES("auto", "artificial", "physical"), .may_change = true,
     .help = "artificial sound is damped, and gets faster if the water is squeezed; by default it is "
             "physical only if its speed is given"},
    {NB_KEY(NbSphKeys, temperature, NUMBER), NB_TEMPERATURE,
     .help = "that at which the fluid has its density; by default the first group's"},
    {NB_KEY(NbSphKeys, diffusivity, NUMBER), .min = 0, .max = 1e9, .unit = "m^2/s",
     .help = "the thermal diffusivity; by default water's"},
    {NB_KEY(NbSphKeys, expansion, NUMBER), .min = -1e9, .max = 1e9, .unit = "1/K",
     .help = "the share of its weight that fluid loses for each degree; by default none"},
    {NB_KEY(NbSphKeys, heat_capacity, NUMBER), NB_POSITIVE, .unit = "J/(kg K)",
     .help = "for the heat_flow probe; by default water's"},
    {NB_KEY(NbSphKeys, atmospheric_pressure, NUMBER), .min = 1e-9, .max = 1e12, .unit = "Pa",
     .help = "what a gas's pressure is measured from, which sets its stiffness; by default 101325"},
    {NB_KEY(NbSphKeys, adiabatic_index, NUMBER), .min = 1, .max = 10,
     .help = "of the gases; by default 1.4, and 1 keeps their temperature"},
    {NB_KEY(NbSphKeys, surface_tension, NUMBER), NB_SURFACE_TENSION,
     .help = "at a free surface, and between different fluids; by default none"},
    {NB_KEY(NbSphKeys, interfaces, OBJECTS), .table = &nb_interface_table,
     .help = "pairs of fluids with another tension between them"},
    {0}};

static NbStatus resolve(void *values, const NbScene *scene, NbModelScale *scale, NbError *error) {
    (void)error;
    NbSphKeys *sph = values;
    int dimensions = scene->space.dimensions;
    if (sph->gravity.components == 0) {
        sph->gravity.components = dimensions;
        sph->gravity.at[dimensions - 1] = -STANDARD_GRAVITY;
    }
    if (isnan(sph->smoothing)) sph->smoothing = USUAL_SMOOTHING;
    const double *g = sph->gravity.at;
    *scale = (NbModelScale){2 * nb_smoothing_length(sph), sph->spacing, {g[0], g[1], g[2]}};
    return NB_OK;
}

/* ---- Stages ---- */

/* Openings use the density's sums besides its rate. A sum that a run has no use for is free. */
static const NbStage wall_stage = {"wall",
                                   NB_PHASE_FIELDS,
                                   .sums = NB_NAMES("deviation", "weight", "inside", "x", "y", "z"),
                                   .over = NB_SOLID,
                                   .with = NB_SET_BIT(NB_MOBILE),
                                   .reads = NB_NAMES("held"),
                                   .writes = NB_NAMES("scalar"),
                                   .begins = true};
static const NbStage force_stage = {"force",
                                    NB_PHASE_MOVE,
                                    .sums = NB_NAMES("x", "y", "z"),
                                    .rough_sums = 3,
                                    .begins = true,
                                    .over = NB_MOBILE,
                                    .with = NB_ALL_SETS,
                                    .writes = NB_NAMES("position"),
                                    .advance = 0.5,
                                    .has_factors = true};
static const NbStage density_stage = {"density",
                                      NB_PHASE_SECOND_MOVE,
                                      .sums = NB_NAMES("rate", "x", "y", "z", "support", "speed", "movers"),
                                      .rough_sums = 7,
                                      .has_factors = true,
                                      .held_differ = true,
                                      .over = NB_MOBILE,
                                      .with = NB_ALL_SETS,
                                      .writes = NB_NAMES("position"),
                                      .advance = 0.5};

static void add_stages(const NbScene *scene, bool sums_density, NbPlan *plan) {
    static const char *const velocity[] = {"velocity", NULL};
    NbStage wall = wall_stage, force = force_stage, density = density_stage;
    if (nb_solids_of(scene)->stick) wall.writes = velocity;
    force.needs_no_velocity = nb_viscosity_is_held(scene);
    /* A summed density belongs to the positions at which the next forces act. */
    if (sums_density) force.advance = 1;
    if (sums_density) density.advance = 0;
    if (sums_density) density.rough_sums = 0;
    /* The weight of a gas is lost in the rounding of a liquid's pressure. */
    if (nb_has_gases(scene)) force.rough_sums = 0;
    nb_plan_stage(plan, wall);
    nb_plan_stage(plan, force);
    nb_plan_stage(plan, density);
    nb_plan_local(plan, "float3", "frame_acceleration");
    nb_plan_local(plan, "float", "dropped");
    nb_plan_fault(plan, "JUMP", "has a velocity that moves it over an interaction radius in one step");
    nb_plan_fault(plan, "DENSITY", "has a density outside 0.5 to 2 times its rest value");
    nb_plan_file(plan, NB_TYPES, "models/sph/abi.h");
    nb_plan_file(plan, NB_HELPERS, "models/sph/fluids.cl");
    nb_plan_file(plan, NB_RULES, "models/sph/sph.cl");
}

/* ---- Constants ---- */

/* By the sum of these, a summed density is exactly that at rest. */
static double weight_term(double radii, int row) {
    (void)row;
    return nb_kernel_weight(radii);
}

/* A mass ratio is a density over the model's. */
static void add_fluids(const NbScene *scene, NbPlan *plan) {
    static const char *const columns[] = {"mass_ratio", "viscosity", NULL};
    const NbSphKeys *sph = nb_sph_keys(scene);
    const NbWater *water = nb_water_of(scene);
    double rows[2 * NB_MAX_MATERIALS], *row = rows, most_mass_ratio = 0, least_mass_ratio = INFINITY,
                                       most_viscosity = 0;
    for (const NbFluid *fluid = water->fluids; fluid < water->fluids + water->fluid_count;
         fluid++, row += 2) {
        most_mass_ratio = fmax(most_mass_ratio, row[0] = fluid->density / sph->density);
        least_mass_ratio = fmin(least_mass_ratio, row[0]);
        most_viscosity = fmax(most_viscosity, row[1] = row[0] * fluid->viscosity / nb_smoothing_length(sph));
    }
    nb_plan_rows(plan, "fluids", columns, (size_t)water->fluid_count, rows);
    nb_plan_param(plan, "most_mass_ratio", most_mass_ratio);
    nb_plan_param(plan, "most_viscosity", most_viscosity);
    nb_plan_switch(plan, "FLUIDS", water->fluid_count);
    nb_plan_switch(plan, "MIXED", water->fluid_count > 1 || most_mass_ratio != 1);
    nb_plan_switch(plan, "CONTRASTS", most_mass_ratio > 2 * least_mass_ratio);
    nb_plan_switch(plan, "VISCOUS", most_viscosity > 0);
}

static void add_constants(const NbScene *scene, NbPlan *plan) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    double c = sph->sound_speed, radius = 2 * nb_smoothing_length(sph);
    nb_plan_param(plan, "gradient", nb_kernel_gradient(scene));
    nb_plan_param(plan, "lattice_weight", 1 / nb_lattice_sum(scene, weight_term));
    nb_plan_param(plan, "pitch", sph->spacing / radius);
    nb_plan_param(plan, "sound_speed_squared", c * c);
    nb_plan_param(plan, "most_suction", (MOST_SUCTION + sph->background_pressure) / (sph->density * c * c));
    nb_plan_param(plan, "background", sph->background_pressure / (sph->density * c * c));
    nb_plan_vector(plan, NB_NAMES("gravity_x", "gravity_y", "gravity_z"), sph->gravity.at, 1);
    nb_plan_vector(plan, NB_NAMES("hydrostatic_x", "hydrostatic_y", "hydrostatic_z"), sph->gravity.at,
                   radius / (c * c));
    nb_plan_param(plan, "hydrostatic_size", nb_length(sph->gravity.at) * radius / (c * c));
    nb_plan_param(plan, "slope_per_acceleration", radius / (c * c));
}

static NbStatus declare(void *values, const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    const NbSphKeys *sph = values;
    const NbWater *water = nb_water_of(scene);
    NbPlan *plan = &setup->plan;
    bool sums_density = sph->density_method == NB_SUMMATION;
    add_stages(scene, sums_density, plan);
    add_fluids(scene, plan);
    add_constants(scene, plan);
    nb_plan_switch(plan, "SUMMATION", sums_density);
    plan->shifts = sph->shifting == NB_SHIFTING_ON;
    snprintf(setup->summary, sizeof setup->summary,
             "spacing %g m, h %g m, sound speed %.4g m/s, particle mass %.4g %s; viscosity %.3g m^2/s, and a "
             "numerical one of %.3g between neighbors%s",
             sph->spacing, nb_smoothing_length(sph), sph->sound_speed, sph->density * water->volume,
             scene->space.dimensions == 2 ? "kg/m" : "kg", scene->viscosity, scene->numerical_viscosity,
             nb_is_full_of_liquid(scene) ? "; no free surface" : "");
    return NB_OK;
}

static double stable_step(const NbScene *scene, const float *peaks) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    const NbWater *water = nb_water_of(scene);
    double h = nb_smoothing_length(sph), mass_ratio = nb_solids_of(scene)->least_mass_ratio;
    double acceleration = fmax(peaks[NB_PEAK_ACCELERATION], nb_length(sph->gravity.at));
    double step = sph->cfl * h / (water->top_sound_speed + peaks[NB_PEAK_SPEED]);
    /* A solid that is lighter than a layer of water rings faster than the water does. */
    step *= sqrt(nb_solids_of(scene)->least_pushed_ratio);
    if (nb_has_gases(scene))
        step = fmin(step,
                    sph->cfl * h / (nb_gas_sound_speed(scene, peaks[NB_PEAK_SCALAR]) + peaks[NB_PEAK_SPEED]));
    if (water->top_viscosity > 0)
        step = fmin(step, NB_VISCOUS_STEP * h * h * mass_ratio / water->top_viscosity);
    return acceleration > 0 ? fmin(step, 0.25 * sqrt(h / acceleration)) : step;
}

const NbModel nb_sph_model = {
    .table = {"sph", keys, sizeof(NbSphKeys)},
    .family = &nb_fluid_family,
    .stability_advice = "Leave time.dt on \"auto\", lower model.cfl, or raise model.sound_speed to ten times "
                        "the top speed",
    .resolve = resolve,
    .declare = declare,
    .stable_step = stable_step,
};
