/* Any two waves carry bound waves at the sum and the difference of their frequencies. A paddle that does not
 * move with those sends free waves after them. This is the stroke that prevents it, by the theory of Schaffer
 * (1996), which counts the modes that cling to the paddle too. */
#pragma once

#include "base/error.h"
#include "solids/waves/linear.h"

#include <complex.h>

/* The real part of amplitude * exp(i frequency time). */
typedef struct {
    double frequency;
    double complex amplitude;
} NbHarmonic;

/* The amplitudes at the sum and at the difference of two harmonics' frequencies. */
typedef struct {
    double complex sum, difference;
} NbPairStroke;

/* For a stroke with these harmonics, at rising frequencies. `pairs` gets a row for each harmonic with each up
 * to itself. Frequencies outside `band` are left out. */
NbStatus nb_second_order_stroke(const NbFlume *flume, const NbHarmonic *stroke, size_t count,
                                const double band[2], NbPairStroke *pairs, NbError *error);

/* How high the bound waves stand where all these waves have a crest. Their amplitudes are real. */
double nb_bound_crest(const NbFlume *flume, const NbHarmonic *waves, size_t count);
