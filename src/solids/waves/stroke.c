#include "solids/waves/stroke.h"

#include "base/random.h"
#include "base/vector.h"
#include "solids/waves/second_order.h"

/* A spectrum is cut into this many bands. */
enum { BANDS = 128, KNOTS_IN_PERIOD = 64 };

/* In multiples of the peak's frequency. A group has no short waves, which would not reach its focus. A sea's
 * slowest bound waves would need a stroke without limit. */
#define LOWEST 0.5
#define HIGHEST 3.0
#define HIGHEST_IN_GROUP 2.0
#define LOWEST_BOUND 0.05
#define HIGHEST_BOUND 4.0

/* In periods: for how long a group is made before and after its waves are due, and how it fades. */
#define GROUP_MARGIN 4
#define GROUP_FADE 2

/* A solitary wave's phase runs from minus this to this, which leaves out 0.01% of its stroke. */
#define SOLITARY_PHASE 5

struct NbStroke {
    NbSea sea;
    NbHarmonic harmonics[BANDS];
    size_t count;
    NbPairStroke *pairs; /* NULL at first order */
    double begin, end;   /* of an event */
    double origin;       /* a group's second order, where it begins */
    NbStrokeParts start;
    NbStrokeReach reach;
};

static double peak_frequency(const NbSea *sea) {
    return 2 * M_PI / sea->period;
}

static double gain(const NbSea *sea, double frequency) {
    return nb_paddle_gain(&sea->flume, nb_wavenumber(&sea->flume, frequency));
}

/* ---- Sums of harmonics ---- */

/* Past this Ursell number a second harmonic would give the wave a second crest, so it is held there. */
double nb_second_order_share(const NbSea *sea) {
    double length = nb_wavelength(&sea->flume, sea->period);
    return fmin(8 * M_PI * M_PI / 3 * pow(sea->flume.depth, 3) / (sea->height * length * length), 1);
}

static double jonswap(double share, double gamma) {
    double off_peak = (share - 1) / (share < 1 ? 0.07 : 0.09);
    return pow(share, -5) * exp(-1.25 * pow(share, -4)) * pow(gamma, exp(-off_peak * off_peak / 2));
}

/* Stokes' third harmonic, which comes by itself, is part of the height. */
static void add_regular(NbStroke *stroke, const NbSea *sea) {
    double frequency = peak_frequency(sea), k = nb_wavenumber(&sea->flume, frequency),
           kd = fmin(k * sea->flume.depth, 10), steepness = nb_second_order_share(sea) * k * sea->height / 2,
           third = 3.0 / 64 * (1 + 8 * pow(cosh(kd), 6)) / pow(sinh(kd), 6) * steepness * steepness,
           amplitude = sea->height / 2 / (1 + (sea->is_second_order ? third : 0));
    stroke->harmonics[stroke->count++] = (NbHarmonic){frequency, -I * amplitude / gain(sea, frequency)};
}

/* Each frequency is drawn within its band, so that the sea never repeats. */
static void add_spectrum(NbStroke *stroke, const NbSea *sea) {
    double variance = 0;
    for (; stroke->count < BANDS; stroke->count++) {
        NbRandom random = nb_random_stream(sea->seed, stroke->count, NB_RANDOM_WAVE);
        double share =
            LOWEST + (HIGHEST - LOWEST) * ((double)stroke->count + nb_random_uniform(&random)) / BANDS;
        double power = jonswap(share, sea->gamma), frequency = share * peak_frequency(sea),
               phase = 2 * M_PI * nb_random_uniform(&random);
        stroke->harmonics[stroke->count] =
            (NbHarmonic){frequency, -I * cexp(I * phase) * sqrt(2 * power) / gain(sea, frequency)};
        variance += power;
    }
    for (size_t k = 0; k < stroke->count; k++)
        stroke->harmonics[k].amplitude *= sea->height / (4 * sqrt(variance));
}

static NbStrokeParts sum_harmonics(const NbStroke *stroke, double time) {
    double complex turns[BANDS];
    NbStrokeParts parts = {0};
    const NbPairStroke *pair = stroke->pairs;
    for (size_t n = 0; n < stroke->count; n++) {
        turns[n] = cexp(I * stroke->harmonics[n].frequency * time);
        parts.first += creal(stroke->harmonics[n].amplitude * turns[n]);
        double complex with = 0;
        for (size_t m = 0; pair && m <= n; m++, pair++)
            with += pair->sum * turns[m] + pair->difference * conj(turns[m]);
        parts.second += creal(with * turns[n]);
    }
    return parts;
}

/* ---- A focused group ---- */

static double travel_time(const NbSea *sea, double share) {
    return sea->focus_distance / nb_group_speed(&sea->flume, share * peak_frequency(sea));
}

/* Waves beyond one and a half times the peak's frequency are a small part of the crest. */
double nb_soonest_focus(const NbSea *sea) {
    return travel_time(sea, 1.5) + (GROUP_FADE + 1) * sea->period;
}

double nb_usual_focus(const NbSea *sea) {
    return travel_time(sea, HIGHEST_IN_GROUP) + GROUP_MARGIN * sea->period;
}

/* Its bands repeat after a time, within which the paddle must have made all of it. */
double nb_farthest_focus(const NbSea *sea) {
    double periods = BANDS / (HIGHEST_IN_GROUP - LOWEST) - 2 * GROUP_MARGIN;
    return periods * sea->period * nb_group_speed(&sea->flume, HIGHEST_IN_GROUP * peak_frequency(sea));
}

/* NewWave: the likeliest shape of a sea's high crest. The bound waves are part of the height. */
static void add_group(NbStroke *stroke, const NbSea *sea) {
    NbHarmonic *harmonics = stroke->harmonics;
    double total = 0;
    for (; stroke->count < BANDS; stroke->count++) {
        double share = LOWEST + (HIGHEST_IN_GROUP - LOWEST) * ((double)stroke->count + 0.5) / BANDS;
        harmonics[stroke->count] = (NbHarmonic){share * peak_frequency(sea), jonswap(share, sea->gamma)};
        total += jonswap(share, sea->gamma);
    }
    double bound = sea->is_second_order ? nb_second_order_share(sea) * sea->height *
                                              nb_bound_crest(&sea->flume, harmonics, BANDS) / (total * total)
                                        : 0;
    double crest = 2 * sea->height / (1 + sqrt(fmax(1 + 4 * bound, 0)));
    for (NbHarmonic *wave = harmonics; wave < harmonics + BANDS; wave++) {
        double phase = nb_wavenumber(&sea->flume, wave->frequency) * sea->focus_distance -
                       wave->frequency * sea->focus_time;
        wave->amplitude *= -I * cexp(I * phase) * crest / total / gain(sea, wave->frequency);
    }
    stroke->begin = fmax(sea->focus_time - nb_usual_focus(sea), 0);
    stroke->end = sea->focus_time - travel_time(sea, LOWEST) + GROUP_MARGIN * sea->period;
}

/* The trough under the group draws the paddle back for good, so the second order does not fade. */
static NbStrokeParts group_at(const NbStroke *stroke, double time) {
    time = nb_clamp(time, stroke->begin, stroke->end);
    NbStrokeParts parts = sum_harmonics(stroke, time);
    double fade = nb_eased(fmin(time - stroke->begin, stroke->end - time), GROUP_FADE * stroke->sea.period);
    return (NbStrokeParts){fade * parts.first, parts.second - stroke->origin};
}

/* ---- A solitary wave ---- */

/* By the third-order solution of Grimshaw (1971). Its phase p grows by this for each depth of distance. */
static double solitary_rate(double steepness) {
    return sqrt(0.75 * steepness) * (1 + steepness * (-5.0 / 8 + steepness * 71 / 128));
}

/* The area of the wave from its crest to this phase, over the square of the depth. */
static double solitary_area(double steepness, double phase) {
    double e = steepness, t = tanh(phase), cubic = -0.75 + e * (5.0 / 8 - 101.0 / 80);
    return e * t * (1 + e * t * t * (cubic / 3 + e * t * t * 101 / 400)) / solitary_rate(e);
}

double nb_solitary_period(const NbFlume *flume, double height) {
    double e = fmin(height / flume->depth, NB_HIGHEST_LONG_WAVE),
           speed = sqrt(flume->gravity * flume->depth * (1 + e * (1 - e * (1.0 / 20 + e * 3 / 70))));
    return 2 * M_PI * flume->depth / (solitary_rate(e) * speed);
}

/* The piston has swept out as much as has passed it. Its own way puts its phase behind that of a fixed
 * point. */
static double solitary_at(const NbStroke *stroke, double time) {
    const NbSea *sea = &stroke->sea;
    double steepness = sea->height / sea->flume.depth,
           fixed = peak_frequency(sea) * (nb_clamp(time, 0, stroke->end) - stroke->end / 2), phase = 0;
    for (int round = 0; round < 40; round++)
        phase -=
            (phase + solitary_rate(steepness) * solitary_area(steepness, phase) - fixed) / (1 + steepness);
    return sea->flume.depth * (solitary_area(steepness, phase) + solitary_area(steepness, SOLITARY_PHASE));
}

/* ---- The spline ---- */

static double knot_spacing(const NbStroke *stroke) {
    return stroke->sea.period / KNOTS_IN_PERIOD;
}

static NbStrokeParts exact_at(const NbStroke *stroke, double time) {
    if (stroke->sea.kind == NB_SOLITARY_WAVE) return (NbStrokeParts){solitary_at(stroke, time)};
    return (stroke->sea.kind == NB_FOCUSED_GROUP ? group_at : sum_harmonics)(stroke, time);
}

static NbStrokeParts knot_at(const NbStroke *stroke, NbKnots *knots, double number) {
    if (!knots) return exact_at(stroke, number * knot_spacing(stroke));
    size_t slot = (size_t)(number - NB_KEPT_KNOTS * floor(number / NB_KEPT_KNOTS));
    if (!knots->is_kept[slot] || knots->numbers[slot] != number) {
        knots->values[slot] = exact_at(stroke, number * knot_spacing(stroke));
        knots->numbers[slot] = number;
        knots->is_kept[slot] = true;
    }
    return knots->values[slot];
}

/* A cubic B-spline has no jump in acceleration. It would round the peaks off by a sixth of the knots' second
 * difference, which is taken out first. */
NbStrokeParts nb_stroke_at(const NbStroke *stroke, NbKnots *knots, double time) {
    double place = time / knot_spacing(stroke), number = floor(place), u = place - number, v = 1 - u;
    double basis[8] = {0, 0, v * v * v, 4 - 3 * u * u * (2 - u), 4 - 3 * v * v * (2 - v), u * u * u};
    NbStrokeParts parts = {0};
    for (int k = 0; k < 6; k++) {
        NbStrokeParts knot = knot_at(stroke, knots, number + k - 2);
        double weight = (8 * basis[k + 1] - basis[k] - basis[k + 2]) / 36;
        parts.first += weight * knot.first;
        parts.second += weight * knot.second;
    }
    return parts;
}

NbStrokeParts nb_stroke_start(const NbStroke *stroke) {
    return stroke->start;
}

/* ---- How far it goes ---- */

static NbStrokeReach reach_between(const NbStroke *stroke, double begin, double end) {
    NbStrokeReach reach = {0};
    double step = 2 * knot_spacing(stroke), last = NAN;
    for (int k = 0; k <= (int)ceil((end - begin) / step); k++) {
        NbStrokeParts parts = exact_at(stroke, begin + k * step);
        double place = parts.first + parts.second;
        reach = (NbStrokeReach){fmax(reach.back, -place), fmax(reach.forth, place),
                                fmax(reach.speed, fabs(place - last) / step)};
        last = place;
    }
    return reach;
}

/* Four standard deviations. */
static NbStrokeReach reach_of_sea(const NbStroke *stroke) {
    double places = 0, speeds = 0, bound = 0;
    for (const NbHarmonic *wave = stroke->harmonics; wave < stroke->harmonics + BANDS; wave++) {
        places += pow(cabs(wave->amplitude), 2) / 2;
        speeds += pow(cabs(wave->amplitude) * wave->frequency, 2) / 2;
    }
    for (size_t k = 0; stroke->pairs && k < BANDS * (BANDS + 1) / 2; k++)
        bound += (pow(cabs(stroke->pairs[k].sum), 2) + pow(cabs(stroke->pairs[k].difference), 2)) / 2;
    return (NbStrokeReach){4 * sqrt(places + bound), 4 * sqrt(places + bound), 4 * sqrt(speeds)};
}

NbStrokeReach nb_stroke_reach(const NbStroke *stroke) {
    return stroke->reach;
}

/* ---- Creating ---- */

static NbStatus add_second_order(NbStroke *stroke, NbArena *arena, NbError *error) {
    const NbSea *sea = &stroke->sea;
    size_t count = stroke->count * (stroke->count + 1) / 2;
    double band[2] = {sea->kind == NB_JONSWAP ? LOWEST_BOUND * peak_frequency(sea) : 0,
                      HIGHEST_BOUND * peak_frequency(sea)},
           share = nb_second_order_share(sea);
    NbPairStroke *pairs = stroke->pairs = nb_arena_allocate(arena, count, sizeof *pairs);
    if (!pairs) return nb_fail_memory(error);
    NB_TRY(nb_second_order_stroke(&sea->flume, stroke->harmonics, stroke->count, band, pairs, error));
    for (size_t k = 0; k < count; k++)
        pairs[k] = (NbPairStroke){share * pairs[k].sum, share * pairs[k].difference};
    stroke->origin = sum_harmonics(stroke, stroke->begin).second;
    return NB_OK;
}

NbStatus nb_stroke_create(const NbSea *sea, NbArena *arena, const NbStroke **stroke, NbError *error) {
    NbStroke *made = nb_arena_allocate(arena, 1, sizeof *made);
    if (!made) return nb_fail_memory(error);
    *stroke = made;
    made->sea = *sea;
    made->end = sea->period;
    if (sea->height == 0) return NB_OK;
    if (sea->kind == NB_REGULAR_WAVES) add_regular(made, sea);
    if (sea->kind == NB_JONSWAP) add_spectrum(made, sea);
    if (sea->kind == NB_FOCUSED_GROUP) add_group(made, sea);
    if (sea->kind == NB_SOLITARY_WAVE) made->end *= (SOLITARY_PHASE + sea->height / sea->flume.depth) / M_PI;
    if (sea->is_second_order && made->count > 0) NB_TRY(add_second_order(made, arena, error));
    made->start = nb_stroke_at(made, NULL, 0);
    made->reach = sea->kind == NB_JONSWAP ? reach_of_sea(made) : reach_between(made, made->begin, made->end);
    return NB_OK;
}
