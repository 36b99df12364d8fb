/* Weakly compressible SPH. The rules are in kernels/models/sph/sph.cl, and the scheme in docs/models.md. */
#include "models/model.h"

#include <stdio.h>

#define STANDARD_GRAVITY 9.81
#define DENSITY_DIFFUSION 0.1

#define SLOWEST_SOUND 1e-9
#define FASTEST_SOUND 1e9

#define USUAL_DAMPING 0.02
#define USUAL_SMOOTHING 1.5

/* With the usual values a wave would lose a tenth of its height in each wavelength. */
#define WAVE_DAMPING 0.001
#define WAVE_SMOOTHING 2

/* Of water at room temperature. */
#define WATER_DIFFUSIVITY 1.43e-7
#define WATER_HEAT_CAPACITY 4182

/* As a share of rho0 c0^2. */
#define USUAL_BACKGROUND 0.01

enum { SHIFTING_AUTO, SHIFTING_ON, SHIFTING_OFF };
enum { CONTINUITY, SUMMATION };

typedef struct {
    double spacing, density, viscosity;
    NbVector gravity;
    double smoothing, artificial_viscosity, cfl, sound_speed, background_pressure;
    int shifting, density_method;
    double temperature, diffusivity, expansion, heat_capacity;

    double top_sound_speed, top_viscosity; /* no keys: of all the fluids */
    bool carries_waves;                    /* nor this */
    double least_mass_ratio;               /* nor this: of the free solids */
} Sph;

static const NbKey keys[] = {
    {NB_KEY(Sph, spacing, NUMBER), .required = true, .min = 1e-9, .max = 1e9, .unit = "m",
     .help = "the distance between particles at the start"},
    {NB_KEY(Sph, density, NUMBER), .preset = "1000", .min = 1e-9, .max = 1e9, .unit = "kg/m^3",
     .help = "the density at rest"},
    {NB_KEY(Sph, gravity, VECTOR), .min = -1e9, .max = 1e9, .unit = "m/s^2",
     .help = "by default 9.81 down the last axis"},
    {NB_KEY(Sph, smoothing, NUMBER), .allows_auto = true, .min = 1, .max = 4,
     .help = "the smoothing length h, in spacings; by default 1.5, or 2 with a wave maker"},
    {NB_KEY(Sph, viscosity, NUMBER), .preset = "0", .min = 0, .max = 1e9, .unit = "m^2/s",
     .help = "the kinematic viscosity"},
    {NB_KEY(Sph, artificial_viscosity, NUMBER), .allows_auto = true, .min = 0, .max = 10,
     .help =
         "Monaghan's alpha; by default 0.02, or 0.001 with a wave maker, less what real viscosity supplies"},
    {NB_KEY(Sph, shifting, CHOICE), .preset = "\"auto\"", .choices = NB_NAMES("auto", "on", "off"),
     .help = "whether particles are evened out; by default if there is no free surface"},
    {NB_KEY(Sph, background_pressure, NUMBER), .allows_auto = true, NB_NOT_NEGATIVE, .unit = "Pa",
     .help = "added in the forces, if there is no free surface"},
    {NB_KEY(Sph, density_method, CHOICE), .preset = "\"continuity\"",
     .choices = NB_NAMES("continuity", "summation"), .help = "how the density is found"},
    {NB_KEY(Sph, cfl, NUMBER), .preset = "0.8", .min = 0, .above_min = true, .max = 2,
     .help = "the share of h that sound may cross in an automatic step"},
    {NB_KEY(Sph, sound_speed, NUMBER), .allows_auto = true, .min = SLOWEST_SOUND, .max = FASTEST_SOUND,
     .unit = "m/s", .help = "by default derived from depth, fall height and the given speeds"},
    {NB_KEY(Sph, temperature, NUMBER), NB_TEMPERATURE,
     .help = "that at which the fluid has its density; by default the first group's"},
    {NB_KEY(Sph, diffusivity, NUMBER), .min = 0, .max = 1e9, .unit = "m^2/s",
     .help = "the thermal diffusivity; by default water's"},
    {NB_KEY(Sph, expansion, NUMBER), .min = -1e9, .max = 1e9, .unit = "1/K",
     .help = "the share of its weight that fluid loses for each degree; by default none"},
    {NB_KEY(Sph, heat_capacity, NUMBER), NB_POSITIVE, .unit = "J/(kg K)",
     .help = "for the heat_flow probe; by default water's"},
    {0}};

// clang-format off
#define PASSES(force_sums, density_sums) { \
    {"wall", NB_NAMES("excess", "weight", "x", "y", "z", "warmth"), NB_SOLID, NB_SET_BIT(NB_MOBILE), \
     NB_WRITES_SCALAR}, \
    {"force", force_sums, NB_MOBILE, NB_ALL_SETS, NB_WRITES_MOTION}, \
    {"density", density_sums, NB_MOBILE, NB_ALL_SETS, NB_WRITES_MOTION}, \
    {0}}
// clang-format on

#define FORCE_SUMS "x", "y", "z", "heat"
#define DENSITY_SUMS "rate", "x", "y", "z", "support", "speed", "movers"

static const NbPass passes[] = PASSES(NB_NAMES(FORCE_SUMS), NB_NAMES(DENSITY_SUMS));
static const NbPass passes_by_thin_walls[] =
    PASSES(NB_NAMES(FORCE_SUMS, "wall_x", "wall_y", "wall_z"),
           NB_NAMES(DENSITY_SUMS, "thin_x", "thin_y", "thin_z", "thick_x", "thick_y", "thick_z", "edge",
                    "rounding", "surround"));

static const NbPass load_pass = {"load", NB_NAMES("x", "y", "z", "heat"), NB_SOLID, NB_SET_BIT(NB_MOBILE),
                                 NB_WRITES_LOAD};

static const NbFault faults[] = {
    {"JUMP", "has a velocity that moves it over an interaction radius in one step"},
    {"DENSITY", "has a density outside 0.5 to 2 times its rest value"},
    {0}};

static double smoothing_length(const Sph *sph) {
    return sph->smoothing * sph->spacing;
}

static const NbScalarOutput density_output = {"density", "kg/m^3", 1, 1, .by_density = true};

static NbStatus resolve(void *values, int dimensions, NbModelScale *scale, NbError *error) {
    (void)error;
    Sph *sph = values;
    if (sph->gravity.components == 0) {
        sph->gravity.components = dimensions;
        sph->gravity.at[dimensions - 1] = -STANDARD_GRAVITY;
    }
    sph->carries_waves = scale->carries_waves;
    if (isnan(sph->smoothing)) sph->smoothing = sph->carries_waves ? WAVE_SMOOTHING : USUAL_SMOOTHING;
    const double *g = sph->gravity.at;
    *scale = (NbModelScale){.radius = 2 * smoothing_length(sph),
                            sph->spacing,
                            {g[0], g[1], g[2]},
                            {sph->density, sph->viscosity},
                            density_output,
                            .temperature = sph->temperature,
                            .asks_for_heat = !isnan(sph->temperature) || !isnan(sph->diffusivity) ||
                                             !isnan(sph->expansion) || !isnan(sph->heat_capacity)};
    return NB_OK;
}

/* Ten times the top speed keeps the density within 1%; the depth term keeps still water within 0.25%. The
 * densest fluid is the softest, so it sets the speed. A bonded group then keeps its volume, as rubber does.
 */
static double default_sound_speed(const Sph *sph, const NbSceneFacts *facts, double most_inertia) {
    double g = nb_length(sph->gravity.at), given = fmax(facts->top_speed, facts->driven_speed);
    double top_speed = sqrt(given * given + 2 * g * facts->fall_height);
    return fmax(fmax(10 * top_speed, 3 * facts->shear_speed) * sqrt(most_inertia),
                20 * sqrt(g * facts->depth));
}

static double wendland(double radii) {
    return pow(1 - radii, 4) * (4 * radii + 1);
}

/* Of a term that depends on a point's distance, in radii, and on its row. */
static double lattice_sum(const Sph *sph, int dimensions, double (*term)(double radii, int row)) {
    int reach = (int)(2 * sph->smoothing), layers = dimensions == 3 ? reach : 0;
    double sum = 0;
    for (int z = -layers; z <= layers; z++) {
        for (int y = -reach; y <= reach; y++) {
            for (int x = -reach; x <= reach; x++) {
                double r = fmin(sqrt(x * x + y * y + z * z) / (2 * sph->smoothing), 1);
                sum += term(r, y);
            }
        }
    }
    return sum;
}

/* By the sum of these, a summed density is exactly that at rest. */
static double weight_term(double radii, int row) {
    (void)row;
    return wendland(radii);
}

/* Times the radius in spacings, the weight that a buffer's particle gives to those ahead of it. */
static double ahead_term(double radii, int row) {
    return fmax(row, 0) * wendland(radii);
}

/* A wall particle this many rows away is so for as many rows of fluid. */
static double drag_term(double radii, int row) {
    return fmax(row, 0) * pow(1 - radii, 3);
}

/* Wendland's C2 kernel has the gradient -this * (1 - r)^3 * r, with r in radii, for a particle's volume at
 * rest. */
static double gradient_of(const Sph *sph, int dimensions) {
    double own_weight =
        (dimensions == 2 ? 7 / (4 * M_PI) : 21 / (16 * M_PI)) / pow(sph->smoothing, dimensions);
    return 20 * own_weight / (2 * smoothing_length(sph));
}

/* Scaled so that the rows of fluid along a flat wall lose, together, exactly the stress that was asked for.
 */
static void add_drags(const Sph *sph, int dimensions, const NbSceneFacts *facts, NbModelSetup *setup) {
    static const char *const names[NB_COUNT(facts->drags)] = {"drag0", "drag1", "drag2",
                                                              "drag3", "drag4", "drag5"};
    double scale =
               1 / (sph->spacing * gradient_of(sph, dimensions) * lattice_sum(sph, dimensions, drag_term)),
           most = 0;
    for (int k = 0; k < facts->drag_count; k++) {
        nb_setup_param(setup, names[k], scale * facts->drags[k]);
        most = fmax(most, scale * facts->drags[k]);
    }
    if (facts->drag_count > 0) nb_setup_param(setup, "most_drag", most);
    nb_setup_switch(setup, "DRAGS", facts->drag_count);
}

static NbStatus add_heat(Sph *sph, int dimensions, const NbSceneFacts *facts, NbModelSetup *setup,
                         NbError *error) {
    nb_setup_switch(setup, "HEAT", facts->has_heat);
    if (!facts->has_heat) return NB_OK;
    sph->temperature = facts->temperature;
    if (isnan(sph->diffusivity)) sph->diffusivity = WATER_DIFFUSIVITY;
    if (isnan(sph->expansion)) sph->expansion = 0;
    if (isnan(sph->heat_capacity)) sph->heat_capacity = WATER_HEAT_CAPACITY;
    if (fabs(sph->expansion) * facts->temperature_range > 2) {
        return nb_fail(error, NB_BAD_INPUT,
                       "model.expansion is %g, so the %g degrees between the temperatures would change the "
                       "fluid's weight many times over; water's is 2.1e-4",
                       sph->expansion, facts->temperature_range);
    }
    double conduction = sph->diffusivity / smoothing_length(sph);
    nb_setup_param(setup, "temperature", sph->temperature);
    nb_setup_param(setup, "temperature_range", facts->temperature_range);
    nb_setup_param(setup, "conduction", conduction);
    nb_setup_param(setup, "expansion", sph->expansion);
    setup->heat_unit = sph->heat_capacity * sph->density * pow(sph->spacing, dimensions) *
                       gradient_of(sph, dimensions) * conduction * facts->temperature_range;
    return NB_OK;
}

/* Gives the largest inertia, which is density over the model's. */
static double add_fluids(Sph *sph, const NbSceneFacts *facts, NbModelSetup *setup) {
    static const char *const inertias[] = {"inertia0", "inertia1", "inertia2", "inertia3",
                                           "inertia4", "inertia5", "inertia6", "inertia7"};
    static const char *const viscosities[] = {"viscosity0", "viscosity1", "viscosity2", "viscosity3",
                                              "viscosity4", "viscosity5", "viscosity6", "viscosity7"};
    double most_inertia = 0, most_viscosity = 0;
    for (int k = 0; k < facts->fluid_count; k++) {
        most_inertia = fmax(most_inertia, facts->fluids[k].density / sph->density);
        nb_setup_param(setup, inertias[k], facts->fluids[k].density / sph->density);
    }
    for (int k = 0; k < facts->fluid_count; k++) {
        double viscosity =
            facts->fluids[k].density / sph->density * facts->fluids[k].viscosity / smoothing_length(sph);
        most_viscosity = fmax(most_viscosity, viscosity);
        sph->top_viscosity = fmax(sph->top_viscosity, facts->fluids[k].viscosity);
        nb_setup_param(setup, viscosities[k], viscosity);
    }
    nb_setup_param(setup, "most_inertia", most_inertia);
    nb_setup_param(setup, "most_viscosity", most_viscosity);
    nb_setup_switch(setup, "FLUIDS", facts->fluid_count);
    nb_setup_switch(setup, "MIXED", facts->fluid_count > 1 || most_inertia != 1);
    nb_setup_switch(setup, "VISCOUS", most_viscosity > 0);
    return most_inertia;
}

static NbStatus fill_defaults(Sph *sph, int dimensions, const NbSceneFacts *facts, double most_inertia,
                              NbError *error) {
    if (isnan(sph->sound_speed))
        sph->sound_speed = fmax(default_sound_speed(sph, facts, most_inertia), facts->least_sound_speed);
    if (!(sph->sound_speed > 0)) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "model.sound_speed is needed, since there is no depth, fall or speed to derive it from; "
            "give about ten times the top speed that you expect, in m/s");
    }
    if (sph->sound_speed < SLOWEST_SOUND || sph->sound_speed > FASTEST_SOUND) {
        return nb_fail(error, NB_BAD_INPUT,
                       "model.sound_speed would be %.3g m/s, from the depth, the fall and the speeds given; "
                       "check those for a wrong unit",
                       sph->sound_speed);
    }
    double c = sph->sound_speed, least_viscosity = INFINITY;
    for (int k = 0; k < facts->fluid_count; k++) {
        least_viscosity = fmin(least_viscosity, facts->fluids[k].viscosity);
        sph->top_sound_speed = fmax(sph->top_sound_speed, c * sqrt(sph->density / facts->fluids[k].density));
    }
    if (isnan(sph->artificial_viscosity)) {
        double wanted = sph->carries_waves ? WAVE_DAMPING : USUAL_DAMPING;
        sph->artificial_viscosity =
            fmax(0, wanted - 2 * (dimensions + 2) * least_viscosity / (smoothing_length(sph) * c));
    }
    if (sph->shifting == SHIFTING_AUTO) sph->shifting = facts->filled ? SHIFTING_ON : SHIFTING_OFF;
    /* Either keeps particles apart, and background pressure adds friction to slow flows. */
    bool needs_pressure = facts->filled && sph->shifting == SHIFTING_OFF;
    if (isnan(sph->background_pressure))
        sph->background_pressure = needs_pressure ? USUAL_BACKGROUND * sph->density * c * c : 0;
    if (sph->background_pressure == 0 || facts->filled) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "model.background_pressure is %g, but the fluid has a free surface, which that would blow "
                   "apart; remove it",
                   sph->background_pressure);
}

static void add_constants(const Sph *sph, int dimensions, NbModelSetup *setup) {
    double c = sph->sound_speed, radius = 2 * smoothing_length(sph);
    nb_setup_param(setup, "gradient", gradient_of(sph, dimensions));
    nb_setup_param(setup, "lattice_weight", 1 / lattice_sum(sph, dimensions, weight_term));
    nb_setup_param(setup, "inverse_spacing_weight", 1 / wendland(sph->spacing / radius));
    nb_setup_param(setup, "sound_speed_squared", c * c);
    nb_setup_param(setup, "damping", 0.5 * sph->artificial_viscosity * c);
    nb_setup_param(setup, "diffusion", DENSITY_DIFFUSION * c);
    nb_setup_param(setup, "background", sph->background_pressure / (sph->density * c * c));
    nb_setup_vector(setup, NB_NAMES("gravity_x", "gravity_y", "gravity_z"), sph->gravity.at, 1);
    nb_setup_vector(setup, NB_NAMES("hydrostatic_x", "hydrostatic_y", "hydrostatic_z"), sph->gravity.at,
                    radius / (c * c));
    nb_setup_param(setup, "hydrostatic_size", nb_length(sph->gravity.at) * radius / (c * c));
    nb_setup_param(setup, "slope_per_acceleration", radius / (c * c));
}

static NbStatus derive(void *values, int dimensions, const NbSceneFacts *facts, NbModelSetup *setup,
                       NbError *error) {
    Sph *sph = values;
    NB_TRY(fill_defaults(sph, dimensions, facts, add_fluids(sph, facts, setup), error));
    add_constants(sph, dimensions, setup);
    add_drags(sph, dimensions, facts, setup);
    NB_TRY(add_heat(sph, dimensions, facts, setup, error));
    if (facts->solids_are_thin) {
        setup->passes = passes_by_thin_walls;
        nb_setup_switch(setup, "IMAGES", (int)ceil(2 * sph->smoothing - 1e-9));
        nb_setup_param(setup, "pitch", 1 / (2 * sph->smoothing));
    }
    sph->least_mass_ratio = facts->least_mass_ratio;
    bool sums = sph->density_method == SUMMATION;
    nb_setup_switch(setup, "FILLED", facts->filled);
    nb_setup_switch(setup, "SUMMATION", sums);
    if (facts->has_openings)
        nb_setup_param(setup, "weight_ahead",
                       lattice_sum(sph, dimensions, ahead_term) / (2 * sph->smoothing));
    setup->sums_scalar = facts->filled && !sums && !facts->sets_pressure;
    setup->shifts = sph->shifting == SHIFTING_ON;
    setup->advance[1] = sums ? 1 : 0.5;
    setup->advance[2] = sums ? 0 : 0.5;

    double c = setup->sound_speed = sph->sound_speed;
    setup->volume = pow(sph->spacing, dimensions);
    setup->pressure_unit = sph->density * c * c;
    setup->outputs[setup->output_count++] = density_output;
    setup->outputs[setup->output_count++] = (NbScalarOutput){"pressure", "Pa", 0, setup->pressure_unit};
    setup->scalar_per_depth = nb_length(sph->gravity.at) / (c * c);
    snprintf(setup->summary, sizeof setup->summary,
             "spacing %g m, h %g m, sound speed %.4g m/s, particle mass %.4g %s%s%s", sph->spacing,
             smoothing_length(sph), c, sph->density * setup->volume, dimensions == 2 ? "kg/m" : "kg",
             facts->filled ? "; no free surface" : "", setup->shifts ? "; shifting on" : "");
    return NB_OK;
}

static double stable_step(const void *values, const float *peaks) {
    const Sph *sph = values;
    double h = smoothing_length(sph);
    double acceleration = fmax(peaks[NB_PEAK_ACCELERATION], nb_length(sph->gravity.at));
    double step = sph->cfl * h / (sph->top_sound_speed + peaks[NB_PEAK_SPEED]);
    /* A solid that is lighter than a layer of water rings faster than the water does. */
    step *= sqrt(sph->least_mass_ratio);
    if (sph->top_viscosity > 0) step = fmin(step, 0.125 * h * h * sph->least_mass_ratio / sph->top_viscosity);
    if (sph->diffusivity > 0) step = fmin(step, 0.125 * h * h / sph->diffusivity);
    return acceleration > 0 ? fmin(step, 0.25 * sqrt(h / acceleration)) : step;
}

const NbModel nb_sph_model = {
    .table = {"sph", keys, sizeof(Sph)},
    .kernel_file = "models/sph/sph.cl",
    .passes = passes,
    .load_pass = &load_pass,
    .faults = faults,
    .default_boundary = NB_REMOVE,
    .si_units = true,
    .stability_advice = "Leave time.dt on \"auto\", lower model.cfl, or raise model.sound_speed to ten times "
                        "the top speed",
    .resolve = resolve,
    .derive = derive,
    .stable_step = stable_step,
};
