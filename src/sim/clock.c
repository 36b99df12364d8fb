#include "sim/clock.h"

#include <math.h>

/* Two times are one if they differ by less than this share of a step. */
#define ROUNDING 1e-6

/* The last few steps before a target share its remainder, since one sliver of a step would jolt the flow. */
#define LANDING_STEPS 8

NbClock nb_clock_start(const NbTimeOptions *time, const NbOutputOptions *output) {
    return (NbClock){*time, *output, .next_mark = 1};
}

static double next_snapshot_time(const NbClock *clock) {
    return isnan(clock->output.interval) ? INFINITY : clock->next_mark * clock->output.interval;
}

/* Time is a product, not a sum, so that rounding does not build up. */
static NbTick plan_fixed(const NbClock *clock, double dt) {
    NbTick tick = {dt, (double)(clock->step + 1) * dt};
    double end = clock->time.end;
    if (tick.arrival > end + ROUNDING * dt) tick.dt = end - clock->now;
    if (tick.arrival > end - ROUNDING * dt) tick.arrival = end;
    return tick;
}

static NbTick plan_automatic(const NbClock *clock, double dt) {
    double target = next_snapshot_time(clock);
    if (target > clock->time.end - ROUNDING * dt) target = clock->time.end;
    double steps = ceil((target - clock->now) / dt - ROUNDING);
    if (steps <= 1) return (NbTick){target - clock->now, target};
    if (steps <= LANDING_STEPS) dt = (target - clock->now) / steps;
    return (NbTick){dt, clock->now + dt};
}

NbTick nb_clock_plan(const NbClock *clock, double dt) {
    return isnan(clock->time.dt) ? plan_automatic(clock, dt) : plan_fixed(clock, dt);
}

bool nb_clock_advance(NbClock *clock, NbTick tick) {
    clock->step++;
    clock->now = tick.arrival;
    double reached = clock->now + ROUNDING * tick.dt;
    if (reached >= next_snapshot_time(clock)) {
        clock->next_mark = fmax(clock->next_mark, floor(reached / clock->output.interval)) + 1;
        return true;
    }
    return clock->output.every != NB_UNSET && clock->step % clock->output.every == 0;
}

bool nb_clock_finished(const NbClock *clock) {
    return clock->time.steps != NB_UNSET ? clock->step >= clock->time.steps : clock->now >= clock->time.end;
}

double nb_clock_fraction(const NbClock *clock) {
    if (nb_clock_finished(clock)) return 1;
    return clock->time.steps != NB_UNSET ? (double)clock->step / (double)clock->time.steps
                                         : clock->now / clock->time.end;
}
