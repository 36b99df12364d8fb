#include "base/average.h"

#include <math.h>
#include <stdlib.h>

/* A drift is clear if it moves the mean by this many standard errors, or goes one way through this many
 * stretches.
 */
enum { CLEAR_ERRORS = 3, STRETCHES = 8, FEWEST_BINS = 10 };

/* As shares of the mean: a drift that is rounding, and one that matters even beside larger swings. */
#define ROUNDING 1e-5
#define TELLING 5e-3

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

/* The bins from one on. */
typedef struct {
    const double *sums;
    size_t count;
    double mean;
} Tail;

static Tail tail_from(const double *sums, size_t count) {
    Tail tail = {sums, count};
    for (size_t k = 0; k < tail.count; k++) tail.mean += tail.sums[k];
    tail.mean /= fmax((double)tail.count, 1);
    return tail;
}

static Tail tail_of(const NbAverage *average, size_t first) {
    return tail_from(average->sums + first, (size_t)average->bins - first);
}

double nb_average_mean(const NbAverage *average) {
    double sum = 0;
    for (size_t k = 0; k < (size_t)average->bins; k++) sum += average->sums[k];
    return average->samples > 0 ? (sum + average->open_sum) / average->samples : NAN;
}

static double covariance(Tail tail, size_t lag) {
    double sum = 0;
    for (size_t k = lag; k < tail.count; k++)
        sum += (tail.sums[k] - tail.mean) * (tail.sums[k - lag] - tail.mean);
    return sum / (double)tail.count;
}

/* Geyer's (1992) initial positive sequence; and never less than if the bins were independent. */
static double error_of(Tail tail) {
    double variance = covariance(tail, 0), total = -variance;
    for (size_t lag = 0; lag + 1 < tail.count; lag += 2) {
        double pair = covariance(tail, lag) + covariance(tail, lag + 1);
        if (pair <= 0) break;
        total += 2 * pair;
    }
    return sqrt((total > variance ? total : variance) / (double)(tail.count - 1));
}

double nb_correlated_error(const double *values, size_t count) {
    return error_of(tail_from(values, count));
}

static bool goes_one_way(Tail whole) {
    int rises = 0;
    double last = 0;
    for (size_t k = 0; k < STRETCHES; k++) {
        size_t first = whole.count * k / STRETCHES, end = whole.count * (k + 1) / STRETCHES;
        double mean = 0;
        for (size_t bin = first; bin < end; bin++) mean += whole.sums[bin] / (double)(end - first);
        rises += k == 0 ? 0 : (mean > last) - (mean < last);
        last = mean;
    }
    return abs(rises) == STRETCHES - 1;
}

/* What is left after the transient has the least marginal standard error (White 1997). */
static Tail steady_part(const NbAverage *average) {
    Tail best = tail_of(average, 0);
    double least = INFINITY;
    for (size_t first = 0; first <= (size_t)average->bins / 2; first++) {
        Tail tail = tail_of(average, first);
        double marginal = covariance(tail, 0) / (double)tail.count;
        if (marginal < least) best = tail;
        least = fmin(least, marginal);
    }
    return best;
}

NbDrift nb_average_drift(const NbAverage *average) {
    if (average->bins < FEWEST_BINS) return (NbDrift){0};
    Tail whole = tail_of(average, 0);
    bool one_way = goes_one_way(whole);
    Tail later = one_way ? tail_of(average, whole.count / 2) : steady_part(average);
    double error = error_of(later), bias = fabs(whole.mean - later.mean), size = fabs(later.mean);
    bool matters = bias > TELLING * size || (bias > ROUNDING * size && bias * bias > covariance(later, 0));
    double per_sample = ldexp(1, -(int)average->doublings);
    return (NbDrift){1 - (double)later.count / average->bins, per_sample * later.mean, per_sample * error,
                     matters && (one_way || bias > CLEAR_ERRORS * error)};
}

double nb_average_error(const NbAverage *average) {
    if (average->bins < 2) return NAN;
    double error = ldexp(error_of(tail_of(average, 0)), -(int)average->doublings);
    NbDrift drift = nb_average_drift(average);
    return drift.is_clear ? fmax(error, hypot(drift.later_error, nb_average_mean(average) - drift.later_mean))
                          : error;
}
