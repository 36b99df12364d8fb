#include "base/average.h"

#include <math.h>
#include <stddef.h>

void nb_average_add(NbAverage *average, double value) {
    if (isnan(value)) return;
    average->samples++;
    average->open_sum += value;
    if (++average->open_samples < ldexp(1, (int)average->doublings)) return;
    average->sums[(size_t)average->bins++] = average->open_sum;
    average->open_sum = average->open_samples = 0;
    if (average->bins < NB_AVERAGE_BINS) return;
    for (size_t k = 0; k < NB_AVERAGE_BINS / 2; k++)
        average->sums[k] = average->sums[2 * k] + average->sums[2 * k + 1];
    average->bins /= 2;
    average->doublings++;
}

static double sum_of_bins(const NbAverage *average) {
    double sum = 0;
    for (size_t k = 0; k < (size_t)average->bins; k++) sum += average->sums[k];
    return sum;
}

double nb_average_mean(const NbAverage *average) {
    return average->samples > 0 ? (sum_of_bins(average) + average->open_sum) / average->samples : NAN;
}

static double covariance(const NbAverage *average, double mean, size_t lag) {
    double sum = 0;
    for (size_t k = lag; k < (size_t)average->bins; k++)
        sum += (average->sums[k] - mean) * (average->sums[k - lag] - mean);
    return sum / average->bins;
}

/* Geyer's (1992) initial positive sequence, over the bins; and never less than if they were independent. */
double nb_average_error(const NbAverage *average) {
    if (average->bins < 2) return NAN;
    double mean = sum_of_bins(average) / average->bins, variance = covariance(average, mean, 0),
           total = -variance;
    for (size_t lag = 0; lag + 1 < (size_t)average->bins; lag += 2) {
        double pair = covariance(average, mean, lag) + covariance(average, mean, lag + 1);
        if (pair <= 0) break;
        total += 2 * pair;
    }
    return ldexp(sqrt((total > variance ? total : variance) / (average->bins - 1)), -(int)average->doublings);
}
