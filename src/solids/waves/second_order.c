#include "solids/waves/second_order.h"

#include <math.h>
#include <stdlib.h>

/* The traveling mode comes first, and then those that die away from the paddle. */
enum { MODES = 16, DEPTHS = 48 };

/* A pair whose amplitudes' product is under this share of the largest is left out. */
#define NEGLIGIBLE 1e-4

/* Its height goes as exp(i (frequency time - wavenumber x)). A real wave is half of it and its conjugate. */
typedef struct {
    double frequency;
    double complex wavenumber, height;
} Mode;

/* One harmonic of the stroke, and the flow that it makes. */
typedef struct {
    Mode modes[MODES];
    double complex stroke;
    double complex rise, rises[DEPTHS]; /* the upward velocity at the paddle: at the surface, and below it */
} Flow;

/* ---- Over the depth of the paddle ---- */

/* Closer near the surface, where short waves are. */
typedef struct {
    double z[DEPTHS], swept[DEPTHS]; /* the second is a layer's thickness times its share of the stroke */
} Layers;

static Layers layers_of(const NbFlume *flume) {
    Layers layers;
    for (int k = 0; k < DEPTHS; k++) {
        double share = (k + 0.5) / DEPTHS;
        layers.z[k] = -flume->draft * share * share;
        layers.swept[k] = 2 * flume->draft * share / DEPTHS * (1 + layers.z[k] / flume->lever);
    }
    return layers;
}

/* cosh k (z + depth) / cosh k depth for a sign of 1, and with sinh on top for -1. */
static double complex profile(const NbFlume *flume, double complex k, double z, double sign) {
    return (cexp(k * z) + sign * cexp(-k * (z + 2 * flume->depth))) / (1 + cexp(-2 * k * flume->depth));
}

/* ---- The first order ---- */

/* Solves frequency^2 = -g k tan(k depth). */
static double decay_rate(const NbFlume *flume, double frequency, int mode) {
    double deep = frequency * frequency * flume->depth / flume->gravity, x = mode * M_PI;
    for (int round = 0; round < 30; round++) x = mode * M_PI - atan(deep / x);
    return x / flume->depth;
}

/* For a unit of stroke: the share of the paddle's sweep that goes into a mode that dies away. */
static double local_height(const NbFlume *flume, double rate) {
    double kd = rate * flume->depth, fixed = kd - rate * flume->draft;
    double swept = sin(kd) - (1 - flume->draft / flume->lever) * sin(fixed) +
                   (cos(kd) - cos(fixed)) / (rate * flume->lever);
    return 4 * sin(kd) * swept / (sin(2 * kd) + 2 * kd);
}

static double complex potential_of(const NbFlume *flume, const Mode *mode) {
    return I * flume->gravity * mode->height / mode->frequency;
}

static Flow flow_of(const NbFlume *flume, const Layers *layers, NbHarmonic stroke) {
    Flow flow = {.stroke = stroke.amplitude};
    for (int j = 0; j < MODES; j++) {
        double k = j ? decay_rate(flume, stroke.frequency, j) : nb_wavenumber(flume, stroke.frequency);
        Mode *mode = &flow.modes[j];
        *mode = j ? (Mode){stroke.frequency, -I * k, local_height(flume, k) * stroke.amplitude}
                  : (Mode){stroke.frequency, k, I * nb_paddle_gain(flume, k) * stroke.amplitude};
        flow.rise += I * mode->frequency * mode->height;
        for (int layer = 0; layer < DEPTHS; layer++)
            flow.rises[layer] += potential_of(flume, mode) * mode->wavenumber *
                                 profile(flume, mode->wavenumber, layers->z[layer], -1);
    }
    return flow;
}

static Mode conjugate_mode(Mode mode) {
    return (Mode){-mode.frequency, -conj(mode.wavenumber), conj(mode.height)};
}

static Flow conjugate_flow(Flow flow) {
    for (int j = 0; j < MODES; j++) flow.modes[j] = conjugate_mode(flow.modes[j]);
    for (int layer = 0; layer < DEPTHS; layer++) flow.rises[layer] = conj(flow.rises[layer]);
    flow.stroke = conj(flow.stroke);
    flow.rise = conj(flow.rise);
    return flow;
}

/* ---- Two modes at the surface. Each term counts both of their orders ---- */

static double complex speed_squared(const NbFlume *flume, const Mode *a, const Mode *b) {
    double upward = a->frequency * b->frequency / flume->gravity;
    return 2 * potential_of(flume, a) * potential_of(flume, b) *
           (upward * upward - a->wavenumber * b->wavenumber);
}

static double complex lifted(const NbFlume *flume, const Mode *by, const Mode *mode) {
    double deep = mode->frequency * mode->frequency / flume->gravity;
    return flume->gravity * by->height * potential_of(flume, mode) *
           (mode->wavenumber * mode->wavenumber - deep * deep);
}

/* What phi_tt + g phi_z of their bound wave comes to. */
static double complex forcing(const NbFlume *flume, const Mode *a, const Mode *b) {
    return -I * (a->frequency + b->frequency) * speed_squared(flume, a, b) - lifted(flume, a, b) -
           lifted(flume, b, a);
}

static double bound_height(const NbFlume *flume, const Mode *a, const Mode *b) {
    double frequency = a->frequency + b->frequency, k = creal(a->wavenumber + b->wavenumber),
           g = flume->gravity;
    double complex potential =
        forcing(flume, a, b) / (g * k * tanh(k * flume->depth) - frequency * frequency);
    double complex raised =
        -a->height * b->height * (a->frequency * a->frequency + b->frequency * b->frequency);
    return -creal(I * frequency * potential + speed_squared(flume, a, b) / 2 + raised) / g;
}

double nb_bound_crest(const NbFlume *flume, const NbHarmonic *waves, size_t count) {
    double total = 0;
    for (size_t n = 0; n < count; n++) {
        Mode a = {waves[n].frequency, nb_wavenumber(flume, waves[n].frequency), waves[n].amplitude};
        total += bound_height(flume, &a, &a) / 4;
        for (size_t m = 0; m < n; m++) {
            Mode b = {waves[m].frequency, nb_wavenumber(flume, waves[m].frequency), waves[m].amplitude},
                 against = conjugate_mode(b);
            total += (bound_height(flume, &a, &b) + bound_height(flume, &a, &against)) / 2;
        }
    }
    return total;
}

/* ---- The second order ---- */

/* The paddle must supply the flow of the bound waves, and what its own shift and tilt make it miss of the
 * first order. Of both, only the part with a free wave's profile matters. */
static double complex stroke_of_pair(const NbFlume *flume, const Layers *layers, const Flow *a, const Flow *b,
                                     const double band[2]) {
    double frequency = a->modes->frequency + b->modes->frequency;
    if (frequency < band[0] || frequency > band[1]) return 0;
    double k = nb_wavenumber(flume, frequency), swept = 0;
    double complex wanted = -a->stroke * b->rise - b->stroke * a->rise;
    for (int layer = 0; layer < DEPTHS; layer++) {
        swept += layers->swept[layer] * creal(profile(flume, k, layers->z[layer], 1));
        wanted += layers->swept[layer] * k * creal(profile(flume, k, layers->z[layer], -1)) *
                  (a->stroke * b->rises[layer] + b->stroke * a->rises[layer]);
    }
    for (const Mode *first = a->modes; first < a->modes + MODES; first++) {
        for (const Mode *second = b->modes; second < b->modes + MODES; second++) {
            double complex bound = first->wavenumber + second->wavenumber;
            wanted -= I * bound * forcing(flume, first, second) / (flume->gravity * (bound * bound - k * k));
        }
    }
    return wanted / (2 * I * frequency * swept);
}

NbStatus nb_second_order_stroke(const NbFlume *flume, const NbHarmonic *stroke, size_t count,
                                const double band[2], NbPairStroke *pairs, NbError *error) {
    Flow *flows = calloc(count, sizeof *flows);
    if (!flows) return nb_fail_memory(error);
    Layers layers = layers_of(flume);
    double largest = 0;
    for (size_t n = 0; n < count; n++) {
        flows[n] = flow_of(flume, &layers, stroke[n]);
        largest = fmax(largest, cabs(flows[n].modes->height));
    }
    for (const Flow *a = flows; a < flows + count; a++) {
        for (const Flow *b = flows; b <= a; b++, pairs++) {
            *pairs = (NbPairStroke){0};
            if (cabs(a->modes->height * b->modes->height) < NEGLIGIBLE * largest * largest) continue;
            Flow against = conjugate_flow(*b);
            pairs->sum = stroke_of_pair(flume, &layers, a, b, band) / (a == b ? 2 : 1);
            if (a != b) pairs->difference = stroke_of_pair(flume, &layers, a, &against, band);
        }
    }
    free(flows);
    return NB_OK;
}
