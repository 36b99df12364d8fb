/* The mean of a series, with an error that allows for its autocorrelation, in memory that does not grow. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { NB_AVERAGE_BINS = 256 };

/* Starts as {0}. It is all doubles, so that it can be saved as an array of them. */
typedef struct {
    double samples, bins, doublings; /* a bin holds the sum of 2^doublings samples */
    double open_sum, open_samples;   /* of the bin that is not yet full */
    double sums[NB_AVERAGE_BINS];
} NbAverage;

/* NaN is left out. */
void nb_average_add(NbAverage *average, double value);

/* How the start of a series differs from the rest. */
typedef struct {
    double share; /* of the series that is a transient; at most half */
    double later_mean, later_error;
    bool is_clear; /* the transient moves the mean by more than chance would */
} NbDrift;

NbDrift nb_average_drift(const NbAverage *average);

/* NaN with no samples; the error also with only one. The error includes the bias of a clear drift. */
double nb_average_mean(const NbAverage *average);
double nb_average_error(const NbAverage *average);

/* The standard error of the mean of two or more values in a row, which may be correlated. */
double nb_correlated_error(const double *values, size_t count);
