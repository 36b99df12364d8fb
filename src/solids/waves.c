#include "solids/waves.h"

#include "base/random.h"

#include <math.h>

/* A spectrum is cut into this many bands, between these multiples of its peak's frequency. */
enum { BANDS = 128 };
#define LOWEST 0.5
#define HIGHEST 3.0

/* Deeper than this many radians of a wave, the floor makes no difference, and its cosh would overflow. */
#define DEEP 30

/* Solves frequency^2 = g k tanh(k depth) by Newton's method. */
static double wavenumber(const NbSea *sea, double frequency) {
    double deep = frequency * frequency * sea->depth / sea->gravity, x = deep / sqrt(tanh(deep));
    for (int round = 0; round < 8; round++)
        x -= (x * tanh(x) - deep) / (tanh(x) + x * (1 - tanh(x) * tanh(x)));
    return x / sea->depth;
}

double nb_wavelength(const NbSea *sea) {
    return 2 * M_PI / wavenumber(sea, 2 * M_PI / sea->period);
}

/* Miche's limit; and McCowan's, in shallow water. */
double nb_breaking_height(const NbSea *sea) {
    double length = nb_wavelength(sea);
    return fmin(0.142 * length * tanh(2 * M_PI * sea->depth / length), 0.78 * sea->depth);
}

/* Biesel's ratio of a wave's height to the stroke. */
static double gain(const NbSea *sea, double frequency) {
    double k = wavenumber(sea, frequency), kd = fmin(k * sea->depth, DEEP), lever = k * sea->lever;
    double swept = sinh(kd) - (cosh(kd) - cosh(fmax(kd - lever, 0))) / lever;
    return 4 * sinh(kd) * swept / (sinh(2 * kd) + 2 * kd);
}

/* Madsen's second harmonic cancels the free wave that a piston would add. His theory ends where that harmonic
 * would give the wave a second crest. */
static void add_regular(NbStroke *stroke, const NbSea *sea) {
    double frequency = 2 * M_PI / sea->period, ratio = gain(sea, frequency), length = nb_wavelength(sea);
    stroke->harmonics[stroke->count++] = (NbHarmonic){sea->height / 2 / ratio, frequency};
    if (!isinf(sea->lever) || sea->height * length * length / pow(sea->depth, 3) > 8 * M_PI * M_PI / 3)
        return;
    double kd = fmin(2 * M_PI * sea->depth / length, DEEP);
    double second =
        sea->height * sea->height / (32 * sea->depth) * (3 * cosh(kd) / pow(sinh(kd), 3) - 2 / ratio);
    stroke->harmonics[stroke->count++] = (NbHarmonic){second, 2 * frequency};
}

static double jonswap(double share, double gamma) {
    double off_peak = (share - 1) / (share < 1 ? 0.07 : 0.09);
    return pow(share, -5) * exp(-1.25 * pow(share, -4)) * pow(gamma, exp(-off_peak * off_peak / 2));
}

/* Each frequency is drawn within its band, so that the sea never repeats. */
static void add_spectrum(NbStroke *stroke, const NbSea *sea) {
    double variance = 0;
    for (; stroke->count < BANDS; stroke->count++) {
        NbRandom random = nb_random_stream(sea->seed, stroke->count, NB_RANDOM_WAVE);
        double share =
            LOWEST + (HIGHEST - LOWEST) * ((double)stroke->count + nb_random_uniform(&random)) / BANDS;
        double power = jonswap(share, sea->gamma), frequency = share * 2 * M_PI / sea->period;
        stroke->harmonics[stroke->count] = (NbHarmonic){sqrt(2 * power) / gain(sea, frequency), frequency,
                                                        2 * M_PI * nb_random_uniform(&random)};
        variance += power;
    }
    for (size_t k = 0; k < stroke->count; k++)
        stroke->harmonics[k].amplitude *= sea->height / (4 * sqrt(variance));
}

NbStatus nb_stroke_create(NbStroke *stroke, const NbSea *sea, NbArena *arena, NbError *error) {
    *stroke = (NbStroke){nb_arena_allocate(arena, BANDS, sizeof *stroke->harmonics)};
    if (!stroke->harmonics) return nb_fail_memory(error);
    (sea->is_spectrum ? add_spectrum : add_regular)(stroke, sea);
    return NB_OK;
}

double nb_stroke_at(const NbStroke *stroke, double time) {
    double total = 0;
    for (size_t k = 0; k < stroke->count; k++) {
        const NbHarmonic *harmonic = &stroke->harmonics[k];
        total += harmonic->amplitude * sin(harmonic->frequency * time + harmonic->phase);
    }
    return total;
}

double nb_stroke_peak(const NbStroke *stroke, int order) {
    const double deviations = 4;
    double sum = 0, variance = 0;
    for (size_t k = 0; k < stroke->count; k++) {
        double size = fabs(stroke->harmonics[k].amplitude) * pow(stroke->harmonics[k].frequency, order);
        sum += size;
        variance += size * size / 2;
    }
    return fmin(sum, deviations * sqrt(variance));
}
