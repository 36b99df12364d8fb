#include "solids/waves/absorber.h"

#include "base/vector.h"

#include <string.h>

enum { WAVENUMBERS = 512 };

/* The gauge passes over waves of more than this many times the peak's frequency, and over those of more than
 * this many radians in a spacing, at which it would feel single particles. */
#define FASTEST 3
#define FINEST 0.45

/* As shares of the waves' frequency. Stronger centering keeps the paddle nearer, but suits a narrower band.
 */
#define NARROW_CENTERING 0.1
#define BROAD_CENTERING 0.05

static double shortest_wavenumber(const NbSea *sea, double spacing) {
    const NbFlume *flume = &sea->flume;
    double wanted = fmax(nb_wavenumber(flume, FASTEST * 2 * M_PI / sea->period), 3 / flume->depth);
    return fmin(wanted, FINEST / spacing);
}

/* The paddle's speed for each meter of a wave. */
static double speed_for_wave(const NbFlume *flume, double k) {
    return nb_wave_frequency(flume, k) / nb_paddle_gain(flume, k);
}

static double distance_of(const NbAbsorber *absorber, int weight) {
    return absorber->reach * weight / (NB_GAUGE_WEIGHTS - 1);
}

/* Its reading of a standing wave of unit height, with a crest at the paddle. */
static double reading_of_wave(const NbAbsorber *absorber, double k) {
    double total = -absorber->weights[0] / 2;
    for (int j = 0; j < NB_GAUGE_WEIGHTS; j++)
        total += absorber->weights[j] * cos(k * distance_of(absorber, j));
    return total * distance_of(absorber, 1);
}

/* Each wave should read as the speed that makes it, so the weights are the cosine transform of that speed. A
 * filter in time could not do this without knowing the future. */
static void design_gauge(NbAbsorber *absorber, const NbFlume *flume, double cutoff, double tuned) {
    double step = 2 * cutoff / WAVENUMBERS;
    for (int n = 0; n < WAVENUMBERS; n++) {
        double k = (n + 0.5) * step, wanted = speed_for_wave(flume, k) * exp(-pow(k / cutoff, 4));
        for (int j = 0; j < NB_GAUGE_WEIGHTS; j++)
            absorber->weights[j] += wanted * cos(k * distance_of(absorber, j));
    }
    for (int j = 0; j < NB_GAUGE_WEIGHTS; j++)
        absorber->weights[j] *= nb_eased(absorber->reach - distance_of(absorber, j), absorber->reach / 3);
    /* Waves that the spacing cannot resolve are not made up for. */
    double k = fmin(nb_wavenumber(flume, tuned), cutoff / 2),
           scale = speed_for_wave(flume, k) / reading_of_wave(absorber, k);
    for (int j = 0; j < NB_GAUGE_WEIGHTS; j++) absorber->weights[j] *= scale;
    absorber->gain = reading_of_wave(absorber, 0);
}

/* A paddle that sets off drives every standing wave of an endless flume. */
static void find_response(NbAbsorber *absorber, const NbFlume *flume, double cutoff) {
    double step = nb_wave_frequency(flume, 2 * cutoff) / WAVENUMBERS;
    for (int n = 0; n < WAVENUMBERS; n++) {
        double frequency = (n + 0.5) * step, k = nb_wavenumber(flume, frequency),
               share = reading_of_wave(absorber, k) / speed_for_wave(flume, k);
        for (int j = 0; j < NB_ABSORBER_MEMORY; j++)
            absorber->response[j] +=
                2 / M_PI * step * share * sin(frequency * j * absorber->interval) / frequency;
    }
}

/* Centering makes the paddle early and smoothing makes it late, and at the waves' frequency they cancel. A
 * slowly forgotten level would feed the seiches below sqrt(2 centering forgetting), so there must be none. */
void nb_absorber_design(NbAbsorber *absorber, const NbSea *sea, double spacing, double length) {
    const NbFlume *flume = &sea->flume;
    bool is_narrow = sea->kind == NB_REGULAR_WAVES && sea->height > 0;
    double tuned = (is_narrow ? 1 : 1.05) * 2 * M_PI / sea->period,
           cutoff = shortest_wavenumber(sea, spacing),
           seiche = M_PI / 2 * sqrt(flume->gravity * flume->depth) / length;
    *absorber =
        (NbAbsorber){.reach = fmax(fmin(2 * flume->depth, nb_wavelength(flume, sea->period)), 8 / cutoff),
                     .centering = (is_narrow ? NARROW_CENTERING : BROAD_CENTERING) * tuned,
                     .travel = flume->draft / 3,
                     .depth = flume->depth};
    absorber->forgetting = fmin(absorber->centering / 4, seiche * seiche / (2 * absorber->centering));
    absorber->lag = (absorber->centering + absorber->forgetting) / (tuned * tuned);
    absorber->interval = fmin(absorber->lag / 2, 0.2 / nb_wave_frequency(flume, cutoff));
    design_gauge(absorber, flume, cutoff, tuned);
    find_response(absorber, flume, cutoff);
}

/* ---- Steering ---- */

static double response_after(const NbAbsorber *absorber, double time) {
    double place = fmin(time / absorber->interval, NB_ABSORBER_MEMORY - 1);
    int row = (int)fmin(place, NB_ABSORBER_MEMORY - 2);
    return absorber->response[row] + (place - row) * (absorber->response[row + 1] - absorber->response[row]);
}

static double own_reading(const NbAbsorber *absorber, const NbAbsorberMemory *memory) {
    const double *times = memory->times, *places = memory->places;
    double total = 0, later = 0;
    for (int k = 1; k < NB_ABSORBER_MEMORY; k++) {
        double earlier = response_after(absorber, times[0] - times[k]);
        total += (places[k - 1] - places[k]) / (times[k - 1] - times[k]) * (earlier - later);
        later = earlier;
    }
    return total;
}

/* A long wave's speed goes as the root of the depth, which matters under a high crest. */
static double straightened(const NbAbsorber *absorber, double reading) {
    double whole = absorber->gain * absorber->depth;
    return 2 * whole * (sqrt(fmax(1 + reading / whole, 0)) - 1);
}

void nb_absorber_steer(const NbAbsorber *absorber, NbAbsorberMemory *memory, double time, double place,
                       double reading, NbCorrection *correction) {
    double since = time - memory->times[0], offset = nb_correction_at(correction, time),
           speed = correction->speed + (time - correction->time) * correction->acceleration;
    memmove(memory->times + 1, memory->times, sizeof memory->times - sizeof(double));
    memmove(memory->places + 1, memory->places, sizeof memory->places - sizeof(double));
    memory->times[0] = time;
    memory->places[0] = place;
    if (isnan(memory->still)) memory->still = reading;
    double unexplained = straightened(absorber, reading - memory->still) - own_reading(absorber, memory);
    memory->still += absorber->forgetting * since * unexplained;
    double lag = fmax(absorber->lag, since),
           centering = fmin(absorber->centering * (1 + pow(offset / absorber->travel, 6)), 0.1 / lag);
    double wanted = -unexplained / 2 - centering * offset;
    *correction = (NbCorrection){time, offset, speed, (wanted - speed) / lag};
}
