/* The connected correlation of the velocities, and its length, as in Cavagna et al. (2010). */
#include "probes/borders.h"

typedef struct {
    NbProbe probe;
    double range;
    int64_t bins;
} Correlation;

static const NbKey keys[] = {NB_PROBE_NAME_KEY,
                             NB_PROBE_SPECIES_KEY,
                             {NB_KEY(Correlation, range, NUMBER), .min = 1e-9, .max = NB_LARGEST,
                              .help = "by default half of the domain's shortest side"},
                             {NB_KEY(Correlation, bins, INTEGER), .preset = "50", .min = 1,
                              .max = NB_MAX_PAIR_BINS, .help = "columns, from 0 to the range"},
                             {0}};

static NbStatus check(NbScene *scene, void *values, const char *path, NbError *error) {
    Correlation *own = values;
    if (isnan(own->range)) own->range = nb_space_shortest_side(&scene->space) / 2;
    return nb_probe_check_range(&scene->space, own->range, path, error);
}

static NbProbeColumns columns(const void *values, int dimensions) {
    static const char *const length[] = {"length"};
    (void)dimensions;
    size_t bins = (size_t)((const Correlation *)values)->bins;
    return (NbProbeColumns){1 + bins, length, bins};
}

/* The samples for the mean velocity use the same sums. */
static size_t count_sums(const void *values) {
    size_t binned = NB_FIRST_CORRELATION_BIN + 2 * (size_t)((const Correlation *)values)->bins,
           sampled = NB_FIRST_FLOAT_BIN + 3 * NB_FLOAT_BINS;
    return binned > sampled ? binned : sampled;
}

static void aim(const NbScene *scene, const void *values, NbDeviceProbe *device) {
    const Correlation *own = values;
    device->numbers[0] = (float)(own->range / scene->space.radius);
    device->integer = (uint32_t)own->bins;
}

/* ---- Measuring ---- */

static NbStatus find_mean(NbProber *prober, size_t probe, NbError *error) {
    NB_TRY(nb_prober_sample_now(prober, probe, "whole_velocity", error));
    for (size_t m = 0; m < prober->stepper->member_count; m++) {
        NbReading reading = {.sums = nb_prober_sums(prober, probe, m)};
        for (size_t axis = 0; axis < 3 && reading.sums[0] > 0; axis++)
            prober->rows[m].numbers[1 + axis] = (float)nb_sample_mean(&reading, axis);
    }
    return NB_OK;
}

/* The products of all pairs add up to at most the count times the sum of squares, by Cauchy and Schwarz. So
 * this power of two keeps any bin within 62 bits. */
static NbStatus find_scale(NbProber *prober, size_t probe, NbError *error) {
    NB_TRY(nb_prober_sample_now(prober, probe, "squared_fluctuation", error));
    for (size_t m = 0; m < prober->stepper->member_count; m++) {
        NbReading reading = {.sums = nb_prober_sums(prober, probe, m)};
        double bound = sqrt(nb_sample_count(&reading) * nb_sample_total(&reading, 0));
        prober->rows[m].numbers[4] = bound > 0 ? ldexpf(1, 30 - ilogb(bound)) : 0;
    }
    return NB_OK;
}

static NbStatus measure(NbProber *prober, size_t probe, NbError *error) {
    NB_TRY(find_mean(prober, probe, error));
    NB_TRY(find_scale(prober, probe, error));
    NB_TRY(nb_prober_launch(prober, probe, "correlate_velocities", 1, error));
    return prober->stepper->ranks ? nb_borders_pairs(prober, probe, "answer_velocities", error) : NB_OK;
}

/* In bins, along straight lines from 1 at 0 through the middles of those that have pairs. */
static double first_zero(const double *correlation, int64_t bins) {
    double before = 0, height = 1;
    for (int64_t bin = 0; bin < bins; bin++) {
        double middle = (double)bin + 0.5, value = correlation[bin];
        if (isnan(value)) continue;
        if (value <= 0) return before + (middle - before) * height / (height - value);
        before = middle;
        height = value;
    }
    return NAN;
}

static void finish(const NbReading *reading, double *values) {
    const Correlation *own = reading->keys;
    const int64_t *sums = reading->sums, *bin = sums + NB_FIRST_CORRELATION_BIN;
    double squares = (double)sums[NB_OWN_PRODUCTS], count = (double)sums[NB_CORRELATED_PARTICLES];
    for (int64_t k = 0; k < own->bins; k++, bin += 2)
        values[1 + k] = bin[0] > 0 && squares > 0 ? (double)bin[1] / (double)bin[0] / (squares / count) : NAN;
    values[0] = first_zero(values + 1, own->bins) * own->range / (double)own->bins;
}

const NbProbeKind nb_velocity_correlation_probe = {{"velocity_correlation", keys, sizeof(Correlation)},
                                                   .check = check,
                                                   .columns = columns,
                                                   .kernel_file = "probes/correlation.cl",
                                                   .aim = aim,
                                                   .measure = measure,
                                                   .count_sums = count_sums,
                                                   .searches = true,
                                                   .finish = finish};
