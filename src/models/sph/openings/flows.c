#include "models/sph/openings/flows.h"

#include "models/sph/gas/gas.h"
#include "models/sph/openings/discharge.h"
#include "models/sph/openings/section.h"

/* Of the largest flow. */
#define MOST_IMBALANCE 0.01

/* A parabola's mean is 2/3 of its peak along each axis, and a paraboloid's is half. */
static double mean_share(const NbOpening *opening) {
    double share = 1;
    for (int axis = 0; axis < 3; axis++) share *= opening->device.taper[axis] != 0 ? 2.0 / 3 : 1;
    return opening->keys->round && share < 1 ? 0.5 : share;
}

/* A discharge is fastest where its level is lowest. One that follows the stage is at most critical. */
static void note_peak(NbScene *scene, NbOpening *opening) {
    const NbPrescribed *given = &opening->given;
    NbWater *water = nb_water_of(scene);
    double peak = nb_prescribed_peak(given), level = given->lowest_level;
    if (opening->is_upright && !isnan(level)) level = fmax(level, nb_section_least_level(scene, opening));
    if (opening->follows_stage && given->rate_kind == NB_GIVEN_DISCHARGE)
        level = fmax(nb_section_critical_level(scene, opening, peak), nb_section_least_level(scene, opening));
    opening->top_speed =
        given->rate_kind == NB_GIVEN_DISCHARGE ? peak / nb_section_area(opening, level) : peak;
    opening->mean_share = mean_share(opening);
    scene->driven_speed = fmax(scene->driven_speed, opening->top_speed / opening->mean_share);
    if (!opening->follows_stage || !opening->brings_water || isnan(level)) return;
    water->depth = fmax(water->depth, level - nb_section_foot(opening));
    water->fall_height = fmax(water->fall_height, level - water->floor);
}

static void describe_flow(NbScene *scene, const NbOpening *opening, const char *verb, double rate) {
    if (rate <= 0) return;
    bool is_speed = opening->given.rate_kind == NB_GIVEN_VELOCITY;
    double flow = rate * (is_speed ? nb_section_area(opening, opening->given.highest_level) : 1);
    nb_text_add(&scene->notes, ", and %s %s%.4g m^%d/s", verb, opening->keys->table ? "up to " : "", flow,
                scene->space.dimensions);
}

static void describe(NbScene *scene, const NbOpening *opening) {
    const NbPrescribed *given = &opening->given;
    int dimensions = scene->space.dimensions;
    NbShortText label = nb_opening_label(scene, opening);
    nb_text_add(&scene->notes, "%s faces %c%c, with %.4g %s open", label.text,
                opening->inward > 0 ? '+' : '-', nb_axis_name(opening->axis), opening->area,
                dimensions == 3 ? "m^2" : "m");
    describe_flow(scene, opening, "feeds", given->most_rate);
    describe_flow(scene, opening, "draws", -given->least_rate);
    if (opening->follows_stage) nb_text_add(&scene->notes, " over the depth of the water there");
    if (given->tabled == NB_GIVEN_LEVEL)
        nb_text_add(&scene->notes, "; its level goes from %.6g to %.6g m", given->lowest_level,
                    given->highest_level);
    nb_text_add(&scene->notes, "\n");
    double top = scene->space.box.max[dimensions - 1];
    if (opening->device.kind == NB_OPENING_LEVEL && given->highest_level > top &&
        !nb_is_full_of_liquid(scene))
        nb_text_add(&scene->warnings,
                    "%s: its level, %g, is above the domain, which ends at %g; check its unit\n", label.text,
                    given->highest_level, top);
}

/* ---- A full vessel ---- */

typedef struct {
    double time, in, out;
} Balance;

/* Keeps the worst, and raises the largest inflow. */
static void weigh(const NbOpenings *all, double time, Balance *worst, double *largest) {
    Balance now = {time};
    for (const NbOpening *opening = all->items; opening < all->items + all->count; opening++) {
        double flow = nb_discharge_at(opening, time, NAN);
        *(flow > 0 ? &now.in : &now.out) += fabs(flow);
    }
    if (fabs(now.in - now.out) > fabs(worst->in - worst->out)) *worst = now;
    *largest = fmax(*largest, now.in);
}

/* What is fed or drawn must pass the openings that set no speed, or else balance. Tables are linear between
 * their rows, so the worst time is at one. */
static NbStatus check_full_vessel(NbScene *scene, NbError *error) {
    NbOpenings *all = nb_openings_of(scene);
    Balance worst = {0};
    double largest = 0, free_area = 0;
    weigh(all, 0, &worst, &largest);
    for (const NbOpening *opening = all->items; opening < all->items + all->count; opening++) {
        const NbTrack *track = &opening->given.record.track;
        for (size_t k = 0; k < track->count; k++) weigh(all, fmax(track->times[k], 0), &worst, &largest);
        free_area += nb_prescribes_flow(&opening->given) ? 0 : opening->area;
    }
    double excess = fabs(worst.in - worst.out);
    all->are_closed = free_area == 0;
    if (free_area > 0) scene->driven_speed = fmax(scene->driven_speed, excess / free_area);
    if (free_area > 0 || excess <= MOST_IMBALANCE * largest) return NB_OK;
    nb_error_set(error, "openings feed %.4g m^%d/s and draw %.4g", worst.in, scene->space.dimensions,
                 worst.out);
    if (worst.time > 0) nb_error_append(error, " at time %g", worst.time);
    nb_error_append(error,
                    ", but the vessel is full and sealed. Balance them, or add an outlet with no velocity");
    return NB_BAD_INPUT;
}

NbStatus nb_flows_settle(NbScene *scene, NbError *error) {
    NbOpenings *all = nb_openings_of(scene);
    for (NbOpening *opening = all->items; opening < all->items + all->count; opening++) {
        if (nb_prescribes_flow(&opening->given)) note_peak(scene, opening);
        describe(scene, opening);
    }
    return nb_is_full_of_liquid(scene) ? check_full_vessel(scene, error) : NB_OK;
}
