#include "models/sph/openings/discharge.h"

#include "models/sph/openings/section.h"

/* The stage is smoothed over this many times sqrt(depth / g), which outlasts the ringing of sound. */
#define STAGE_LAG 0.2

/* A layer is the volume of one spacing over the wet face. Counts are smoothed over the passing of so many. */
#define SMOOTHING_LAYERS 1

/* What is owed is made up over so many layers, or sooner where water is drawn, which comes unevenly. It
 * changes the speed by at most this share. */
#define CATCH_UP_LAYERS 3
#define DRAWN_CATCH_UP_LAYERS 1.5
#define MOST_CORRECTION 0.5

/* Where the flow stops, it is made up as if the speed were this share of the top one. The last particle is
 * not, or the buffer would hunt for it. */
#define LEAST_PACE 0.3
#define TOLERATED_PARTICLES 1.5

/* Water does not quite keep up with a buffer that draws it. By how much is learned over so many layers. */
#define TRIM_LAYERS 12
#define MOST_TRIM 0.3

/* Particles cross some way before the face, so the count starts up to a layer behind. A gentle start makes
 * that up with this share of the speed. */
#define GENTLE 0.02

/* More is given up, or a pump that has run dry would later race. */
#define MOST_OWED_LAYERS 4

/* The rows that are fed count as filling at least this share of the wet face, lest the first ones race. */
#define LEAST_FILLED 0.4

/* Times the top speed that the sound speed was chosen for. */
#define SPEED_LIMIT 2

double nb_discharge_level(const NbScene *scene, const NbOpening *opening, double time, double stage) {
    const NbPrescribed *given = &opening->given;
    if (!opening->is_upright) return NAN;
    double level = opening->follows_stage ? stage : nb_prescribed_level(given, time),
           rate = nb_prescribed_rate(given, time);
    if (isnan(level) || rate <= 0 || given->rate_kind != NB_GIVEN_DISCHARGE) return level;
    if (opening->follows_stage) level = fmax(level, nb_section_critical_level(scene, opening, rate));
    return fmax(level, nb_section_least_level(scene, opening));
}

static double area_factor(const NbOpening *opening, double level) {
    return opening->given.rate_kind == NB_GIVEN_VELOCITY ? nb_section_area(opening, level) : 1;
}

double nb_discharge_at(const NbOpening *opening, double time, double level) {
    return nb_prescribed_rate(&opening->given, time) * area_factor(opening, level);
}

double nb_discharge_aim(const NbScene *scene, const NbOpening *opening, double time, double stage,
                        NbDeviceOpening *device) {
    double level = nb_discharge_level(scene, opening, time, stage);
    device->kind = nb_prescribed_rate(&opening->given, time) < 0 ? NB_OPENING_DRAWS : NB_OPENING_FEEDS;
    device->levels[0] = isnan(level) ? (float)NB_LARGEST : nb_opening_height(scene, opening, level);
    nb_opening_shape_profile(scene, opening, level, device);
    return level;
}

static void follow(double *smooth, double value, double share) {
    *smooth += fmin(share, 1) * (value - *smooth);
}

static void follow_stage(NbDischarge *discharge, const NbScene *scene, const NbOpening *opening,
                         const NbGauging *gauging) {
    double foot = nb_section_foot(opening), stage = fmax(gauging->stage, foot);
    double lag =
        STAGE_LAG * sqrt(fmax(discharge->stage - foot, scene->scale.spacing) / nb_opening_gravity(scene));
    follow(&discharge->stage, stage, gauging->past > 0 ? gauging->past / lag : 1);
}

/* Times the device's speed, the flow that the buffer's particles carry. */
static double filled_area(const NbScene *scene, const NbOpening *opening, const NbGauging *gauging) {
    int64_t shares = 0;
    for (size_t k = 0; k < opening->device.lines; k++)
        shares += gauging->lines[k * NB_LINE_SUMS + NB_LINE_SPEEDS];
    return (double)shares / NB_GAUGING_UNIT * nb_water_of(scene)->volume /
           (opening->device.depth * scene->space.radius);
}

static void keep_account(NbDischarge *discharge, const NbGauging *gauging, double asked, double layer) {
    /* A checkpoint may be from before the first gauging. */
    if (gauging->past > 0 || gauging->time == 0)
        discharge->owed += asked - (gauging->entered - discharge->entered);
    discharge->entered = gauging->entered;
    discharge->asked += fabs(asked);
    double kept = nb_clamp(discharge->owed, -MOST_OWED_LAYERS * layer, MOST_OWED_LAYERS * layer);
    discharge->missed += fabs(discharge->owed - kept);
    discharge->owed = kept;
}

/* The share of the flow to add inward, to make up what is owed. Less than a particle is left, so that a
 * steady speed stays so. `passed` is in layers. */
static double correction(NbDischarge *discharge, const NbOpening *opening, double particle, double layer,
                         double passed, bool feeds) {
    double behind = (discharge->smooth_owed - nb_clamp(discharge->smooth_owed, -particle, particle)) / layer;
    double grace = opening->starts_gently ? fmax(1 - GENTLE * discharge->asked / layer, 0) : 0;
    double excused = nb_clamp(behind, -grace, grace),
           urgent = (behind - excused) / (feeds ? CATCH_UP_LAYERS : DRAWN_CATCH_UP_LAYERS);
    if (!feeds)
        discharge->trim =
            nb_clamp(discharge->trim - urgent * fmin(passed, 1) / TRIM_LAYERS, -MOST_TRIM, MOST_TRIM);
    return nb_clamp(nb_clamp(excused / CATCH_UP_LAYERS, -GENTLE, GENTLE) + urgent, -MOST_CORRECTION,
                    MOST_CORRECTION);
}

/* How the flow becomes a speed: the area that carries it, and a flow to add, inward. */
typedef struct {
    double area, extra;
} Setting;

static Setting follow_count(NbDischarge *discharge, const NbScene *scene, const NbOpening *opening,
                            const NbGauging *gauging, double level, bool feeds) {
    const NbPrescribed *given = &opening->given;
    double wet = nb_section_area(opening, level), factor = area_factor(opening, level), past = gauging->past;
    double particle = nb_water_of(scene)->volume, layer = fmax(wet * scene->scale.spacing, particle);
    double asked = factor * nb_prescribed_integral(given, gauging->time - past, gauging->time);
    keep_account(discharge, gauging, asked, layer);

    double pace = past > 0 ? fabs(asked) / past : 0;
    if (gauging->time >= given->ramp && fabs(discharge->owed) > TOLERATED_PARTICLES * particle)
        pace = fmax(pace, LEAST_PACE * fmin(nb_prescribed_peak(given) * factor, opening->top_speed * wet));
    double share = past > 0 ? pace * past / (SMOOTHING_LAYERS * layer) : 1;
    follow(&discharge->smooth_owed, discharge->owed, share);

    double extra = pace * correction(discharge, opening, particle, layer, fabs(asked) / layer, feeds);

    /* Water is drawn over the whole of the wet face, but is fed only by the rows that there are. */
    double area = opening->mean_share * layer / scene->scale.spacing;
    if (!feeds) return (Setting){area / (1 + discharge->trim), extra};
    return (Setting){fmax(filled_area(scene, opening, gauging), LEAST_FILLED * area), extra};
}

void nb_discharge_steer(NbDischarge *discharge, const NbScene *scene, const NbOpening *opening,
                        const NbGauging *gauging, NbDeviceOpening *device) {
    if (opening->follows_stage) follow_stage(discharge, scene, opening, gauging);
    double level = nb_discharge_aim(scene, opening, gauging->time, discharge->stage, device);
    bool feeds = device->kind == NB_OPENING_FEEDS;
    /* A closed vessel makes the counts agree by itself, and to correct them would only squeeze its water. */
    Setting setting = nb_openings_of(scene)->are_closed
                          ? (Setting){opening->carrying_area}
                          : follow_count(discharge, scene, opening, gauging, level, feeds);
    double limit = SPEED_LIMIT * opening->top_speed / opening->mean_share, speeds[2];
    for (int k = 0; k < 2; k++) {
        double flow = nb_discharge_at(opening, gauging->time + k * gauging->ahead, level) + setting.extra;
        speeds[k] = nb_clamp(flow / setting.area, feeds ? 0 : -limit, feeds ? limit : 0);
    }
    device->speed = (float)speeds[0];
    device->acceleration = (float)((speeds[1] - speeds[0]) / gauging->ahead);
}
