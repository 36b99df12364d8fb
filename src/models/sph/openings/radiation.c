#include "models/sph/openings/radiation.h"

#include "models/sph/gas/gas.h"
#include "solids/waves/linear.h"

/* A crossing is the time that a long wave takes to cross the domain. The mean follows the flow over this
 * many. Sooner would reflect long waves, and later would let a closed basin settle no faster. */
#define MEAN_LAG 3.5

/* The fit is a Kalman filter, which takes each correction this many times over. Of the tide's two weights:
 * the variance at the start, and what each crossing adds to it. */
#define FIT_GAIN 8.0
#define FIRST_VARIANCE 30.0
#define VARIANCE_GROWTH 0.002

/* The fit reflects a little of each wave. So it slows, to no less than the second of these, while the error
 * is mostly of waves that are quicker than the first, in radians for each crossing. */
#define QUICK_WAVES 2.5
#define LEAST_HASTE 0.2

/* An error that keeps its sign for longer than the first of these is no wave, and is removed with the second
 * as its lag. Both are in crossings. A closed basin would ring with a shorter lag. */
#define LONGEST_HALF_WAVE 1.5
#define FIRM_LAG 2.5

/* Between two openings that set pressures the flow is free to gather speed, which any lag slows. So a fall
 * between them at the start, or an error that outlasts a seiche too, makes the lag far shorter, until that
 * fades or waves come. */
#define LONGEST_HALF_SEICHE 2.5
#define SHORT_LAG 0.05
#define URGENCY_RISES 2.0
#define URGENCY_FADES 8.0

/* As a share of the depth. A deeper trough is no wave, but the pool pouring onto low water or a dry bed. That
 * is urgent too, until the flow turns. */
#define DEEPEST_TROUGH 0.25

/* In spacings: a smaller error has no sign. */
#define LEAST_ERROR 0.02

/* In units of sqrt(depth / g): the smoothing and the memory of the waves' frequency, and the longest time
 * between two gaugings. */
#define SMOOTHING 0.3
#define MEMORY 8.0
#define LONGEST_WAIT 0.04

/* Whatever is quicker than this, times sqrt(g / depth), is more likely noise than a wave. */
#define HIGHEST_FREQUENCY 2.0

/* A buffer's speed lags as if it carried about this many spacings of water, so the level leads by as much. */
#define BUFFER_INERTIA 1.3

/* As a share of the depth. Only a bore or a dam break would need more. */
#define MOST_RISE 0.5

/* What a counterflow meets, in units of a long wave's impedance. */
#define RESISTANCE 2.0

/* No profile in a pipe or a channel has a higher peak. */
#define FASTEST_OVER_MEAN 2.2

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

/* Of the other openings that set a pressure: the most that one's first level differs; NaN if there is none.
 */
static double fall_to_others(const NbScene *scene, const NbOpening *opening) {
    const NbOpenings *all = nb_openings_of(scene);
    double most = NAN;
    for (const NbOpening *other = all->items; other < all->items + all->count; other++) {
        if (other == opening || nb_prescribes_flow(&other->given)) continue;
        double fall = nb_prescribed_level(&opening->given, 0) - nb_prescribed_level(&other->given, 0);
        most = fmax(most, nb_prescribes_level(&other->given) ? fabs(fall) : INFINITY);
    }
    return most;
}

/* Then an exchange flow may well be a true one, such as a salt wedge. */
static bool densities_differ(const NbScene *scene) {
    const NbWater *water = nb_water_of(scene);
    bool differ = fabs(nb_sph_keys(scene)->expansion) > 0;
    for (int k = 1; k < water->fluid_count; k++)
        differ |= water->fluids[k].density != water->fluids[0].density;
    return differ;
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

/* The step is implicit, so it is stable however long. The mean keeps its lag at any haste. */
static void fit(NbRadiation *strip, const double terms[NB_REFERENCE_TERMS], double outflow, double crossings,
                double haste) {
    double gains[NB_REFERENCE_TERMS];
    for (int k = 0; k < NB_REFERENCE_TERMS; k++) gains[k] = nb_dot(strip->covariance[k], terms);
    double spread = crossings * nb_dot(gains, terms), miss = outflow - nb_dot(strip->weights, terms);
    nb_add_scaled(strip->weights, haste * FIT_GAIN * crossings * miss / (1 + FIT_GAIN * spread), gains,
                  strip->weights);
    strip->weights[0] += (1 - haste) * miss * fmin(crossings / MEAN_LAG, 1);
    for (int k = 0; k < NB_REFERENCE_TERMS; k++) {
        double *row = strip->covariance[k];
        nb_add_scaled(row, -crossings * gains[k] / (1 + spread), gains, row);
        if (row[k] < FIRST_VARIANCE)
            row[k] += crossings * (k == 0 ? pow(FIT_GAIN * MEAN_LAG, -2) : VARIANCE_GROWTH);
    }
}

static void time_error(NbRadiation *strip, double least, double crossings) {
    double error = strip->smooth[1];
    strip->urgency *= exp(-crossings / URGENCY_FADES);
    if (fabs(error) < least) return;
    if (error * strip->one_sided < 0) {
        if (fabs(strip->one_sided) < LONGEST_HALF_WAVE) strip->urgency /= 2;
        strip->one_sided = 0;
    }
    strip->one_sided += copysign(crossings, error);
}

static void remove_lasting_error(NbRadiation *strip, double error, double crossings) {
    bool lasts = fabs(strip->one_sided) > LONGEST_HALF_WAVE && error * strip->one_sided > 0;
    double rate = (lasts ? 1 / FIRM_LAG : 0) + strip->urgency * strip->urgency / SHORT_LAG;
    strip->weights[0] += error * (1 - exp(-rate * crossings));
}

/* ---- The waves ---- */

/* `elapsed` is in units of sqrt(depth / g). */
static void listen(NbRadiation *strip, double wave, double elapsed) {
    double share = 1 - exp(-elapsed / SMOOTHING), memory = 1 - exp(-elapsed / MEMORY),
           before = strip->smooth[1];
    strip->smooth[0] += share * (wave - strip->smooth[0]);
    strip->smooth[1] += share * (strip->smooth[0] - strip->smooth[1]);
    strip->power += memory * (pow(strip->smooth[1], 2) - strip->power);
    strip->bustle += memory * (pow((strip->smooth[1] - before) / elapsed, 2) - strip->bustle);
}

static double frequency_of(const NbRadiation *strip) {
    return nb_clamp(sqrt(strip->bustle / (strip->power + 1e-300)), 0.01, HIGHEST_FREQUENCY);
}

/* The head for each unit of outflow that a wave of the frequency that is heard has. The head acts evenly over
 * the depth, and only part of that goes into such a wave, whose pressure fades downward. */
static double impedance(const NbRadiation *strip, double depth, double gravity) {
    double frequency = frequency_of(strip);
    double kh = nb_wavenumber(&(NbFlume){.depth = 1, .gravity = 1}, frequency);
    double part = pow(sinh(kh) / kh, 2) / (0.5 + sinh(2 * kh) / (4 * kh));
    return frequency / kh / (part * sqrt(gravity * depth));
}

/* Waves pass only a face that reaches the surface. One that is drowned is a pipe's mouth. */
static double exposure(const NbScene *scene, const NbOpening *opening, double level) {
    if (!opening->is_upright || nb_is_full_of_liquid(scene) ||
        nb_point_is_gas(nb_water_of(scene), &opening->sample))
        return 0;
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
    double fall = fall_to_others(scene, opening);
    if (gauging->past == 0) {
        start_fit(strip, outflow, celerity * half_range(&opening->given));
        strip->urgency = fall > LEAST_ERROR * scene->scale.spacing;
        return 0;
    }
    double haste =
        nb_clamp(pow(QUICK_WAVES * now.depth / longest_side(scene) / frequency_of(strip), 2), LEAST_HASTE, 1);
    fit(strip, terms, outflow, crossings, opening->given.usual_rise > 0 ? haste : 1);
    double wave = outflow - nb_dot(strip->weights, terms);
    listen(strip, wave, gauging->past / unit);
    time_error(strip, LEAST_ERROR * scene->scale.spacing * celerity, crossings);
    if (!isnan(fall))
        strip->urgency =
            nb_clamp((fabs(strip->one_sided) - LONGEST_HALF_SEICHE) / URGENCY_RISES, strip->urgency, 1);
    if (isnan(fall) && outflow >= 0) strip->urgency = 0;
    if (wave < -DEEPEST_TROUGH * now.depth * celerity && outflow < 0) strip->urgency = 1;
    remove_lasting_error(strip, wave, crossings);
    double lead = fmin(BUFFER_INERTIA * scene->scale.spacing / now.depth / SMOOTHING, 1);
    double rise = (wave + lead * (wave - strip->smooth[0])) * impedance(strip, now.depth, gravity);
    return nb_clamp(rise, -MOST_RISE * now.depth, MOST_RISE * now.depth);
}

/* What comes from an open pool has one speed at all depths. Other flows keep their profile, and waves theirs.
 */
static void bound_speeds(const NbRadiation *strip, Strip now, double exposed, float *slowest,
                         float *fastest) {
    double leeway = exposed * sqrt(strip->power) / now.depth, peak = FASTEST_OVER_MEAN * now.speed;
    bool is_even = exposed > 0 && now.speed > 0;
    *slowest = (float)((is_even ? now.speed : fmin(peak, 0)) - leeway);
    *fastest = (float)((is_even ? now.speed : fmax(peak, 0)) + leeway);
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
        bound_speeds(&strips[k], now, exposed, &device->slowest[k], &device->fastest[k]);
        deepest = fmax(deepest, now.depth);
    }
    double unit = sqrt(deepest / nb_opening_gravity(scene)),
           later = nb_prescribed_level(given, gauging->time + gauging->ahead);
    device->rise = (float)((later - level) / gauging->ahead / scene->space.radius);
    device->resistance = densities_differ(scene) ? 0 : (float)(RESISTANCE * unit / scene->space.radius);
    return exposed > 0 ? LONGEST_WAIT * unit : INFINITY;
}
