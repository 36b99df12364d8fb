#include "run/scenario/clock.h"

#include <float.h>
#include <math.h>

/* Two times are one if they differ by less than this share of a step. */
#define ROUNDING 1e-6

/* The last few steps before a target share its remainder, since one sliver of a step would jolt the flow. */
#define LANDING_STEPS 8

/* Of ten, that a double holds. */
#define LARGEST_EXACT_POWER 22

/* A multiple, as it would be typed: 3 times 0.1 is 0.3. So a run that ends at one can be extended exactly. */
static double multiple(double count, double period) {
    double product = count * period, digits = product > 0 ? DBL_DIG - 1 - floor(log10(product)) : -1;
    if (digits < 0 || digits > LARGEST_EXACT_POWER) return product;
    double scale = pow(10, digits), typed = rint(product * scale) / scale;
    return fabs(typed - product) <= 2 * DBL_EPSILON * product ? typed : product;
}

NbClock nb_clock_start(const NbTimeOptions *time, const NbOutputOptions *output) {
    NbClock clock = {*time, *output, .next_mark = 1};
    double period = isnan(time->dt) ? output->interval : time->dt;
    double nearest = multiple(rint(time->end / period), period);
    if (fabs(nearest - time->end) <= 4 * DBL_EPSILON * time->end) clock.time.end = nearest;
    return clock;
}

void nb_clock_state(NbClock *clock, NbState *state) {
    static const NbStateField fields[] = {NB_SAVED("step", NbClock, step),
                                          NB_SAVED("time", NbClock, now),
                                          NB_SAVED("origin_step", NbClock, origin_step),
                                          NB_SAVED("origin_time", NbClock, origin),
                                          NB_SAVED("interval", NbClock, output.interval),
                                          NB_SAVED("next_mark", NbClock, next_mark),
                                          {0}};
    double interval = clock->output.interval;
    nb_state_fields(state, "clock", fields, clock);
    if (interval != clock->output.interval && !isnan(interval))
        clock->next_mark = floor(clock->now / interval + ROUNDING) + 1;
    clock->output.interval = interval;
}

static double next_snapshot_time(const NbClock *clock) {
    return isnan(clock->output.interval) ? INFINITY : multiple(clock->next_mark, clock->output.interval);
}

/* Time is a product, not a sum, so that rounding does not build up. */
static NbTick plan_fixed(const NbClock *clock, double dt) {
    NbTick tick = {dt, clock->origin + multiple((double)(clock->step + 1 - clock->origin_step), dt)};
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
    if (tick.dt < clock->time.dt) {
        clock->origin = clock->now;
        clock->origin_step = clock->step;
    }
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

bool nb_clock_overran(const NbClock *clock) {
    return clock->time.steps != NB_UNSET ? clock->step > clock->time.steps : clock->now > clock->time.end;
}

double nb_clock_fraction(const NbClock *clock) {
    if (nb_clock_finished(clock)) return 1;
    return clock->time.steps != NB_UNSET ? (double)clock->step / (double)clock->time.steps
                                         : clock->now / clock->time.end;
}

static double marks_passed(const NbSampler *sampler, double time, float dt) {
    return (time + ROUNDING * dt) / sampler->interval;
}

bool nb_sampler_due(const NbSampler *sampler, double time, float dt) {
    return !(marks_passed(sampler, time, dt) < sampler->next_mark);
}

bool nb_sampler_take(NbSampler *sampler, double time, float dt, bool last) {
    if (!nb_sampler_due(sampler, time, dt) && (!last || time == sampler->last_time)) return false;
    sampler->next_mark = floor(marks_passed(sampler, time, dt)) + 1;
    sampler->last_time = time;
    return true;
}

void nb_sampler_state(NbSampler *sampler, NbState *state) {
    static const NbStateField fields[] = {NB_SAVED("interval", NbSampler, interval),
                                          NB_SAVED("next_mark", NbSampler, next_mark),
                                          NB_SAVED("last_time", NbSampler, last_time),
                                          {0}};
    double interval = sampler->interval;
    nb_state_fields(state, "probes", fields, sampler);
    if (interval != sampler->interval)
        sampler->next_mark = floor(sampler->last_time / interval + ROUNDING) + 1;
    sampler->interval = interval;
}
