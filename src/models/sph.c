/* Weakly compressible SPH. The rules are in kernels/models/sph.cl, and the scheme in docs/models.md. */
#include "models/model.h"

#include <stdio.h>

#define STANDARD_GRAVITY 9.81
#define DENSITY_DIFFUSION 0.1

typedef struct {
    double spacing, density;
    NbVector gravity;
    double smoothing, artificial_viscosity, cfl, sound_speed;
} Sph;

static const NbKey keys[] = {{NB_KEY(Sph, spacing, NUMBER), .required = true, .min = 1e-9, .max = 1e9,
                              .unit = "m", .help = "the distance between particles at the start"},
                             {NB_KEY(Sph, density, NUMBER), .preset = "1000", .min = 1e-9, .max = 1e9,
                              .unit = "kg/m^3", .help = "the density at rest"},
                             {NB_KEY(Sph, gravity, VECTOR), .min = -1e9, .max = 1e9, .unit = "m/s^2",
                              .help = "by default 9.81 down the last axis"},
                             {NB_KEY(Sph, smoothing, NUMBER), .preset = "1.5", .min = 1, .max = 4,
                              .help = "the smoothing length h, in spacings; the interaction radius is 2 h"},
                             {NB_KEY(Sph, artificial_viscosity, NUMBER), .preset = "0.02", .min = 0,
                              .max = 10, .help = "Monaghan's alpha"},
                             {NB_KEY(Sph, cfl, NUMBER), .preset = "0.8", .min = 0, .above_min = true,
                              .max = 2, .help = "the share of h that sound may cross in an automatic step"},
                             {NB_KEY(Sph, sound_speed, NUMBER), .allows_auto = true, .min = 1e-9, .max = 1e9,
                              .unit = "m/s",
                              .help = "by default derived from depth, fall height and the given speeds"},
                             {0}};

static const NbPass passes[] = {
    {"wall", NB_NAMES("excess", "weight"), NB_SOLID, NB_SET_BIT(NB_MOBILE), NB_WRITES_SCALAR},
    {"force", NB_NAMES("x", "y", "z"), NB_MOBILE, NB_ALL_SETS, NB_WRITES_MOTION},
    {"density", NB_NAMES("rate"), NB_MOBILE, NB_ALL_SETS, NB_WRITES_MOTION},
    {0}};

static const NbFault faults[] = {
    {"JUMP", "has a velocity that moves it over an interaction radius in one step"},
    {"DENSITY", "has a density outside 0.5 to 2 times its rest value"},
    {0}};

static double smoothing_length(const Sph *sph) {
    return sph->smoothing * sph->spacing;
}

static NbScalarOutput density_output(const Sph *sph) {
    return (NbScalarOutput){"density", "kg/m^3", sph->density, sph->density};
}

static NbStatus resolve(void *values, int dimensions, NbModelScale *scale, NbError *error) {
    (void)error;
    Sph *sph = values;
    if (sph->gravity.components == 0) {
        sph->gravity.components = dimensions;
        sph->gravity.at[dimensions - 1] = -STANDARD_GRAVITY;
    }
    const double *g = sph->gravity.at;
    *scale = (NbModelScale){2 * smoothing_length(sph), sph->spacing, {g[0], g[1], g[2]}, density_output(sph)};
    return NB_OK;
}

/* Ten times the top speed keeps the density within 1%; the depth term keeps still water within 0.25%. */
static double default_sound_speed(const Sph *sph, const NbSceneFacts *facts) {
    double g = nb_length(sph->gravity.at);
    double top_speed = sqrt(facts->top_speed * facts->top_speed + 2 * g * facts->fall_height);
    return fmax(10 * top_speed, 20 * sqrt(g * facts->depth));
}

static void add_vector(NbModelSetup *setup, const char *const names[3], const double vector[3],
                       double factor) {
    for (int axis = 0; axis < 3; axis++) nb_setup_param(setup, names[axis], factor * vector[axis]);
}

static NbStatus derive(void *values, int dimensions, const NbSceneFacts *facts, NbModelSetup *setup,
                       NbError *error) {
    Sph *sph = values;
    if (isnan(sph->sound_speed)) sph->sound_speed = default_sound_speed(sph, facts);
    if (!(sph->sound_speed > 0)) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "model.sound_speed is needed, since there is no depth, fall or speed to derive it from; "
            "give about ten times the top speed that you expect, in m/s");
    }
    double c = sph->sound_speed, h = smoothing_length(sph), radius = 2 * h, g = nb_length(sph->gravity.at);
    /* Wendland's C2 kernel at no distance, times the volume of a particle at rest. */
    double own_weight =
        (dimensions == 2 ? 7 / (4 * M_PI) : 21 / (16 * M_PI)) / pow(sph->smoothing, dimensions);

    nb_setup_param(setup, "gradient", 20 * own_weight / radius);
    nb_setup_param(setup, "sound_speed_squared", c * c);
    nb_setup_param(setup, "damping", 0.5 * sph->artificial_viscosity * c);
    nb_setup_param(setup, "diffusion", DENSITY_DIFFUSION * c);
    add_vector(setup, NB_NAMES("gravity_x", "gravity_y", "gravity_z"), sph->gravity.at, 1);
    add_vector(setup, NB_NAMES("hydrostatic_x", "hydrostatic_y", "hydrostatic_z"), sph->gravity.at,
               radius / (c * c));
    nb_setup_param(setup, "hydrostatic_size", g * radius / (c * c));

    setup->outputs[setup->output_count++] = density_output(sph);
    setup->outputs[setup->output_count++] = (NbScalarOutput){"pressure", "Pa", 0, sph->density * c * c};
    setup->scalar_per_depth = g / (c * c);
    snprintf(setup->summary, sizeof setup->summary,
             "spacing %g m, h %g m, sound speed %.4g m/s, particle mass %.4g %s", sph->spacing, h, c,
             sph->density * pow(sph->spacing, dimensions), dimensions == 2 ? "kg/m" : "kg");
    return NB_OK;
}

static double stable_step(const void *values, const float *peaks) {
    const Sph *sph = values;
    double h = smoothing_length(sph);
    double acceleration = fmax(peaks[NB_PEAK_ACCELERATION], nb_length(sph->gravity.at));
    double acoustic = sph->cfl * h / (sph->sound_speed + peaks[NB_PEAK_SPEED]);
    return acceleration > 0 ? fmin(acoustic, 0.25 * sqrt(h / acceleration)) : acoustic;
}

const NbModel nb_sph_model = {
    .table = {"sph", keys, sizeof(Sph)},
    .kernel_file = "models/sph.cl",
    .passes = passes,
    .faults = faults,
    .default_boundary = NB_REMOVE,
    .si_units = true,
    .stability_advice = "Leave time.dt on \"auto\", lower model.cfl, or raise model.sound_speed to ten times "
                        "the top speed",
    .resolve = resolve,
    .derive = derive,
    .stable_step = stable_step,
};
