/* Simulated time: how long the next step is, and when a snapshot is due. */
#pragma once

#include "scenario/config.h"

typedef struct {
    NbTimeOptions time;
    NbOutputOptions output;
    int64_t step;
    double now;
    double next_mark; /* the number of the next multiple of the snapshot interval */
} NbClock;

typedef struct {
    double dt, arrival;
} NbTick;

NbClock nb_clock_start(const NbTimeOptions *time, const NbOutputOptions *output);

/* `dt` is the fixed step, or the longest safe one. */
NbTick nb_clock_plan(const NbClock *clock, double dt);

/* Returns whether a snapshot is due, other than the final one. */
bool nb_clock_advance(NbClock *clock, NbTick tick);

bool nb_clock_finished(const NbClock *clock);
double nb_clock_fraction(const NbClock *clock);
