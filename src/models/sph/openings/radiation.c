#include "models/sph/openings/radiation.h"

#include "solids/waves.h"

/* A crossing is the time that a long wave takes to cross the domain. The mean follows the flow over this
 * many. Sooner would reflect long waves, and later would let a closed basin settle no faster. */
#define MEAN_LAG 3.0

/* The fit is a Kalman filter, which takes each correction this many times over. Of the tide's two weights:
 * the variance at the start, and what each crossing adds to it. */
#define FIT_GAIN 8.0
#define FIRST_VARIANCE 30.0
#define VARIANCE_GROWTH 0.002

/* Between two openings that set pressures, the flow is free to gather speed, which the lag would slow. So
 * there an error that keeps its sign for longer than any seiche could is soon removed. All in crossings. */
#define LONGEST_HALF_WAVE 2.5
#define DOUBT 2.0
#define SHORT_LAG 0.075

/* In units of sqrt(depth / g): the smoothing and the memory of the waves' frequency, and the longest time
 * between two gaugings. */
#define SMOOTHING 0.3
#define MEMORY 8.0
#define LONGEST_WAIT 0.04

/* Whatever is quicker than this, times sqrt(g / depth), is more likely noise than a wave. */
#define HIGHEST_FREQUENCY 2.0

/* As a share of the depth. Only a bore or a dam break would need more. */
#define MOST_RISE 0.5

/* What a counterflow meets, in units of a long wave's impedance. */
#define RESISTANCE 4.0

typedef struct {
    double depth, speed; /* the means under the level that is asked for; the speed is inward */
} Strip;

static Strip measure_strip(const NbScene *scene, const NbOpening *opening, const NbGauging *gauging,
                           size_t strip, double level) {
    size_t lines = opening->device.lines, strips = opening->device.strips;
    double held = 0, speeds = 0, depths = 0, wet = 0;
    for (size_t k = strip * lines / strips; k < (strip + 1) * lines / strips; k++) {
        const NbFaceLine *line = &opening->lines[k];
        held += (double)gauging->lines[k * NB_LINE_SUMS + NB_LINE_HELD];
        speeds += (double)gauging->lines[k * NB_LINE_SUMS + NB_LINE_SPEEDS] / NB_GAUGING_UNIT;
        if (line->root == SIZE_MAX || level <= line->foot) continue;
        depths += level - line->foot;
        wet++;
    }
    return (Strip){fmax(depths / fmax(wet, 1), scene->scale.spacing),
                   nb_water_of(scene)->sound_speed * speeds / fmax(held, 1)};
}

static double longest_side(const NbScene *scene) {
    return fmax(nb_space_side(&scene->space, 0), nb_space_side(&scene->space, scene->space.dimensions - 2));
}

static bool shares_pressure(const NbScene *scene) {
    const NbOpenings *all = nb_openings_of(scene);
    size_t count = 0;
    for (size_t k = 0; k < all->count; k++) count += !nb_prescribes_flow(&all->items[k].given);
    return count > 1;
}

/* ---- The reference ---- */

static double half_range(const NbPrescribed *given) {
    return (given->highest_level - given->lowest_level) / 2;
}

/* Each is about 1 at its largest. */
static void find_terms(const NbPrescribed *given, double time, double span,
                       double terms[NB_REFERENCE_TERMS]) {
    terms[0] = 1;
    terms[1] = terms[2] = 0;
    if (given->usual_rise == 0) return;
    terms[1] = (nb_prescribed_level(given, time) - nb_prescribed_level(given, 0)) / half_range(given);
    terms[2] = (nb_prescribed_level(given, time + span) - nb_prescribed_level(given, time - span)) /
               (2 * span * given->usual_rise);
}

/* The first guess is that the tide runs in as a wave that never comes back. */
static void start_fit(NbRadiation *strip, double outflow, double tidal_flow) {
    *strip = (NbRadiation){.weights = {outflow, -tidal_flow}};
    strip->covariance[0][0] = 1 / (FIT_GAIN * MEAN_LAG);
    strip->covariance[1][1] = strip->covariance[2][2] = FIRST_VARIANCE;
}

/* The step is implicit, so it is stable however long. */
static void fit(NbRadiation *strip, const double terms[NB_REFERENCE_TERMS], double outflow,
                double crossings) {
    double gains[NB_REFERENCE_TERMS];
    for (int k = 0; k < NB_REFERENCE_TERMS; k++) gains[k] = nb_dot(strip->covariance[k], terms);
    double spread = crossings * nb_dot(gains, terms), miss = outflow - nb_dot(strip->weights, terms);
    nb_add_scaled(strip->weights, FIT_GAIN * crossings * miss / (1 + FIT_GAIN * spread), gains,
                  strip->weights);
    for (int k = 0; k < NB_REFERENCE_TERMS; k++) {
        double *row = strip->covariance[k];
        nb_add_scaled(row, -crossings * gains[k] / (1 + spread), gains, row);
        if (row[k] < FIRST_VARIANCE)
            row[k] += crossings * (k == 0 ? pow(FIT_GAIN * MEAN_LAG, -2) : VARIANCE_GROWTH);
    }
}

static void remove_lasting_error(NbRadiation *strip, double error, double crossings) {
    double sure = nb_clamp((strip->one_sided - LONGEST_HALF_WAVE) / DOUBT, 0, 1);
    strip->weights[0] += error * (1 - exp(-sure * sure * crossings / SHORT_LAG));
}

/* ---- The waves ---- */

/* `elapsed` is in units of sqrt(depth / g). */
static void listen(NbRadiation *strip, double wave, double elapsed, double crossings) {
    double share = 1 - exp(-elapsed / SMOOTHING), memory = 1 - exp(-elapsed / MEMORY),
           before = strip->smooth[1];
    strip->smooth[0] += share * (wave - strip->smooth[0]);
    strip->smooth[1] += share * (strip->smooth[0] - strip->smooth[1]);
    strip->power += memory * (pow(strip->smooth[1], 2) - strip->power);
    strip->bustle += memory * (pow((strip->smooth[1] - before) / elapsed, 2) - strip->bustle);
    strip->one_sided = before * strip->smooth[1] > 0 ? strip->one_sided + crossings : 0;
}

/* The head for each unit of outflow that a wave of the frequency that is heard has. The head acts evenly over
 * the depth, and only part of that goes into such a wave, whose pressure fades downward. */
static double impedance(const NbRadiation *strip, double depth, double gravity) {
    double frequency = nb_clamp(sqrt(strip->bustle / (strip->power + 1e-300)), 0.01, HIGHEST_FREQUENCY);
    double kh = 2 * M_PI / nb_wavelength(&(NbSea){.period = 2 * M_PI / frequency, .depth = 1, .gravity = 1});
    double part = pow(sinh(kh) / kh, 2) / (0.5 + sinh(2 * kh) / (4 * kh));
    return frequency / kh / (part * sqrt(gravity * depth));
}

/* Waves pass only a face that reaches the surface. One that is drowned is a pipe's mouth. */
static double exposure(const NbScene *scene, const NbOpening *opening, double level) {
    if (!opening->is_upright || nb_water_of(scene)->is_sealed) return 0;
    return nb_clamp(2 - (level - opening->face.max[scene->space.dimensions - 1]) / scene->scale.spacing, 0,
                    1);
}

/* Gives how far the waves raise the level. */
static double radiate(NbRadiation *strip, const NbScene *scene, const NbOpening *opening,
                      const NbGauging *gauging, Strip now) {
    double gravity = nb_opening_gravity(scene), celerity = sqrt(gravity * now.depth),
           unit = now.depth / celerity;
    double outflow = -now.speed * now.depth, crossings = gauging->past * celerity / longest_side(scene);
    double terms[NB_REFERENCE_TERMS];
    find_terms(&opening->given, gauging->time, SMOOTHING * unit, terms);
    if (gauging->past == 0) {
        start_fit(strip, outflow, celerity * half_range(&opening->given));
        return 0;
    }
    fit(strip, terms, outflow, crossings);
    double wave = outflow - nb_dot(strip->weights, terms);
    listen(strip, wave, gauging->past / unit, crossings);
    if (shares_pressure(scene)) remove_lasting_error(strip, wave, crossings);
    return nb_clamp(wave * impedance(strip, now.depth, gravity), -MOST_RISE * now.depth,
                    MOST_RISE * now.depth);
}

double nb_radiation_steer(NbRadiation *strips, const NbScene *scene, const NbOpening *opening,
                          const NbGauging *gauging, NbDeviceOpening *device) {
    const NbPrescribed *given = &opening->given;
    double level = nb_prescribed_level(given, gauging->time), exposed = exposure(scene, opening, level);
    double deepest = 0;
    for (size_t k = 0; k < device->strips; k++) {
        Strip now = measure_strip(scene, opening, gauging, k, level);
        double rise = exposed * radiate(&strips[k], scene, opening, gauging, now);
        device->levels[k] = nb_opening_height(scene, opening, level + rise);
        device->currents[k] = (float)now.speed;
        deepest = fmax(deepest, now.depth);
    }
    double unit = sqrt(deepest / nb_opening_gravity(scene)),
           later = nb_prescribed_level(given, gauging->time + gauging->ahead);
    device->rise = (float)((later - level) / gauging->ahead / scene->space.radius);
    device->resistance = (float)(RESISTANCE * unit / scene->space.radius);
    return exposed > 0 ? LONGEST_WAIT * unit : INFINITY;
}
