/* Simulated time: how long the next step is, and when a snapshot is due. */
#pragma once

#include "base/state.h"
#include "run/scenario/config.h"

typedef struct {
    NbTimeOptions time;
    NbOutputOptions output;
    int64_t step;
    double now;
    int64_t
        origin_step; /* fixed steps count from here: the start, or a shortened step that once was the last */
    double origin;
    double next_mark; /* the number of the next multiple of the snapshot interval */
} NbClock;

typedef struct {
    double dt, arrival;
} NbTick;

NbClock nb_clock_start(const NbTimeOptions *time, const NbOutputOptions *output);

void nb_clock_state(NbClock *clock, NbState *state);

/* `dt` is the fixed step, or the longest safe one. */
NbTick nb_clock_plan(const NbClock *clock, double dt);

/* Returns whether a snapshot is due, other than the final one. */
bool nb_clock_advance(NbClock *clock, NbTick tick);

bool nb_clock_finished(const NbClock *clock);
bool nb_clock_overran(const NbClock *clock);
double nb_clock_fraction(const NbClock *clock);

/* When the probes are read. Starts with only its interval set. */
typedef struct {
    double interval;
    double next_mark; /* the number of the next multiple of the interval */
    double last_time;
} NbSampler;

/* After a step of `dt` to this time. */
bool nb_sampler_due(const NbSampler *sampler, double time, float dt);

/* Takes a sample if one is due, or else `last` and not yet taken. Returns whether it did. */
bool nb_sampler_take(NbSampler *sampler, double time, float dt, bool last);
void nb_sampler_state(NbSampler *sampler, NbState *state);
