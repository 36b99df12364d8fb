/* The higher moments of a series, and what the study of phase transitions makes of them, in memory that does
 * not grow. Both structs start as {0}, and are all doubles, so that they can be saved as arrays of them. NaN
 * is left out of both. */
#pragma once

typedef struct {
    double samples, squares, fourth_powers; /* totals */
    double max, last;
} NbMoments;

void nb_moments_add(NbMoments *moments, double value);

enum { NB_FLUCTUATION_BINS = 64, NB_POWERS = 4 };

/* Of an order parameter. Powers are of the difference from the first sample, so a variance keeps its digits
 * however large the mean is. */
typedef struct {
    double samples, origin;
    double particles; /* the total over the samples */
    double doublings; /* a bin holds 2^doublings samples */
    double sums[NB_FLUCTUATION_BINS][NB_POWERS];
} NbFluctuations;

/* `particles` is how many the value was measured over. */
void nb_fluctuations_add(NbFluctuations *series, double value, double particles);

/* The error allows for autocorrelation. It is NaN with under eight samples, and the value too with none. */
typedef struct {
    double value, error;
} NbEstimate;

/* The mean number of particles, times the variance. */
NbEstimate nb_susceptibility(const NbFluctuations *series);

/* 1 - <x^4> / (3 <x^2>^2) */
NbEstimate nb_binder_cumulant(const NbFluctuations *series);
