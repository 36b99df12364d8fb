/* The stroke of a paddle that makes given waves, by linear theory. docs/waves.md has the formulas. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdbool.h>

typedef struct {
    double height, period; /* of a spectrum: the significant height, and the period of its peak */
    bool is_spectrum;
    double gamma;
    uint64_t seed;
    double depth, gravity;
    double lever; /* from a flap's hinge up to the still surface; infinite for a piston */
} NbSea;

typedef struct {
    double amplitude, frequency, phase; /* in radians */
} NbHarmonic;

/* At the still surface. Starts as {0}, which is no motion. */
typedef struct {
    NbHarmonic *harmonics;
    size_t count;
} NbStroke;

double nb_wavelength(const NbSea *sea);

/* Above which a wave of that length breaks. */
double nb_breaking_height(const NbSea *sea);

NbStatus nb_stroke_create(NbStroke *stroke, const NbSea *sea, NbArena *arena, NbError *error);
double nb_stroke_at(const NbStroke *stroke, double time);

/* The most that it is likely to reach: of the stroke itself for order 0, and of its speed for 1. */
double nb_stroke_peak(const NbStroke *stroke, int order);
