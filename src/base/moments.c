#include "base/moments.h"

#include "base/average.h"

#include <math.h>
#include <string.h>

enum { FEWEST_SAMPLES = 8 };

void nb_moments_add(NbMoments *moments, double value) {
    if (isnan(value)) return;
    double square = value * value;
    moments->max = moments->samples > 0 ? fmax(moments->max, value) : value;
    moments->last = value;
    moments->samples++;
    moments->squares += square;
    moments->fourth_powers += square * square;
}

static size_t full_bins(const NbFluctuations *series) {
    return (size_t)fmin(ldexp(series->samples, -(int)series->doublings), NB_FLUCTUATION_BINS);
}

static void join_bins_in_pairs(NbFluctuations *series) {
    enum { HALF = NB_FLUCTUATION_BINS / 2 };
    for (size_t bin = 0; bin < HALF; bin++) {
        for (size_t k = 0; k < NB_POWERS; k++)
            series->sums[bin][k] = series->sums[2 * bin][k] + series->sums[2 * bin + 1][k];
    }
    memset(series->sums + HALF, 0, HALF * sizeof *series->sums);
    series->doublings++;
}

void nb_fluctuations_add(NbFluctuations *series, double value, double particles) {
    if (isnan(value)) return;
    if (series->samples == 0) series->origin = value;
    if (full_bins(series) == NB_FLUCTUATION_BINS) join_bins_in_pairs(series);
    double *sums = series->sums[full_bins(series) % NB_FLUCTUATION_BINS], power = 1;
    for (size_t k = 0; k < NB_POWERS; k++) {
        power *= value - series->origin;
        sums[k] += power;
    }
    series->samples++;
    series->particles += particles;
}

/* A number for each of d, d^2, d^3 and d^4, with d the difference from the origin. */
typedef struct {
    double of[NB_POWERS];
} Powers;

static Powers means_of(const NbFluctuations *series) {
    Powers means = {0};
    for (size_t k = 0; k < NB_POWERS; k++) {
        for (size_t bin = 0; bin < NB_FLUCTUATION_BINS; bin++) means.of[k] += series->sums[bin][k];
        means.of[k] /= series->samples;
    }
    return means;
}

static double dot(Powers weights, const double *powers) {
    double sum = 0;
    for (size_t k = 0; k < NB_POWERS; k++) sum += weights.of[k] * powers[k];
    return sum;
}

/* The delta method: a function of the means has the error of the series that its gradient
 * projects. */
static double error_along(const NbFluctuations *series, Powers gradient) {
    if (series->samples < FEWEST_SAMPLES) return NAN;
    double projected[NB_FLUCTUATION_BINS];
    size_t bins = full_bins(series);
    for (size_t bin = 0; bin < bins; bin++) projected[bin] = dot(gradient, series->sums[bin]);
    return ldexp(nb_correlated_error(projected, bins), -(int)series->doublings);
}

NbEstimate nb_susceptibility(const NbFluctuations *series) {
    Powers means = means_of(series);
    double particles = series->particles / series->samples, shift = means.of[0];
    return (NbEstimate){particles * fmax(means.of[1] - shift * shift, 0),
                        particles * error_along(series, (Powers){{-2 * shift, 1}})};
}

NbEstimate nb_binder_cumulant(const NbFluctuations *series) {
    double c = series->origin;
    Powers means = means_of(series), gradient;
    Powers square = {{2 * c, 1}}, fourth = {{4 * c * c * c, 6 * c * c, 4 * c, 1}};
    double m2 = c * c + dot(square, means.of), m4 = c * c * c * c + dot(fourth, means.of);
    double ratio = m4 / (m2 * m2);
    for (size_t k = 0; k < NB_POWERS; k++)
        gradient.of[k] = (2 * ratio * square.of[k] - fourth.of[k] / m2) / (3 * m2);
    return (NbEstimate){1 - ratio / 3, error_along(series, gradient)};
}
