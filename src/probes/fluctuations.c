/* Number fluctuations: the mean and the variance of the counts in boxes of several sizes. */
#include "probes/prober.h"

#include <stdlib.h>

enum { MOST_SIZES = 16, USUAL_SIZES = 5, MOST_BOXES = 1 << 22 };

typedef struct {
    NbProbe probe;
    NbNumbers sizes;
    double usual_sizes[USUAL_SIZES];
} Fluctuations;

static const NbKey keys[] = {
    NB_PROBE_NAME_KEY,
    NB_PROBE_SPECIES_KEY,
    {NB_KEY(Fluctuations, sizes, NUMBERS), .min = 1e-9, .max = NB_LARGEST,
     .help = "the widths of the boxes; by default five, up to a quarter of the shortest side"},
    {0}};

/* Only whole ones, from the domain's low corner. */
static double boxes_along(const NbSpace *space, int axis, double size) {
    return axis < space->dimensions ? floor(nb_space_side(space, axis) / size * (1 + 1e-9)) : 1;
}

static double count_boxes(const NbSpace *space, double size) {
    return boxes_along(space, 0, size) * boxes_along(space, 1, size) * boxes_along(space, 2, size);
}

/* ---- Keys ---- */

/* Boxes that are mostly empty fluctuate as those of random points do, whatever the model. */
static void choose_sizes(const NbScene *scene, Fluctuations *own) {
    enum { PER_SMALLEST_BOX = 8, FEWEST_ACROSS = 4 };
    const NbSpace *space = &scene->space;
    double shortest = nb_space_shortest_side(space);
    double boxes = fmin(scene->counts[NB_MOBILE] / PER_SMALLEST_BOX, MOST_BOXES);
    for (int axis = 0; axis < space->dimensions; axis++) boxes *= shortest / nb_space_side(space, axis);
    double most_across = fmax(floor(pow(boxes, 1.0 / space->dimensions)), 2 * FEWEST_ACROSS);
    for (int k = 0; k < USUAL_SIZES; k++)
        own->usual_sizes[k] =
            shortest / rint(most_across * pow(FEWEST_ACROSS / most_across, k / (USUAL_SIZES - 1.0)));
    own->sizes = (NbNumbers){own->usual_sizes, USUAL_SIZES, .is_list = true};
}

static NbStatus check_size(const NbSpace *space, double size, const char *path, NbError *error) {
    double boxes = count_boxes(space, size);
    if (boxes < 2)
        return nb_fail(error, NB_BAD_INPUT,
                       "%s.sizes has %g, but two boxes that wide do not fit in the domain; lower it", path,
                       size);
    if (boxes > MOST_BOXES)
        return nb_fail(error, NB_BAD_INPUT,
                       "%s.sizes has %g, which makes %.3g boxes; the limit is %d, so raise it", path, size,
                       boxes, MOST_BOXES);
    return NB_OK;
}

static NbStatus check(NbScene *scene, void *values, const char *path, NbError *error) {
    Fluctuations *own = values;
    if (!own->sizes.values) choose_sizes(scene, own);
    if (own->sizes.columns || own->sizes.count > MOST_SIZES)
        return nb_fail(error, NB_BAD_INPUT, "%s.sizes must be a list of at most %d numbers", path,
                       MOST_SIZES);
    for (size_t k = 0; k < own->sizes.count; k++)
        NB_TRY(check_size(&scene->space, own->sizes.values[k], path, error));
    return NB_OK;
}

// clang-format off
#define OF(k) "mean_" #k, "variance_" #k
static const char *const suffixes[1 + 2 * MOST_SIZES] = {"exponent",
    OF(0), OF(1), OF(2), OF(3), OF(4), OF(5), OF(6), OF(7), OF(8), OF(9), OF(10), OF(11), OF(12), OF(13), OF(14), OF(15)};
// clang-format on

/* Columns are named even after a failed check. */
static NbProbeColumns columns(const void *values, int dimensions) {
    (void)dimensions;
    size_t count = ((const Fluctuations *)values)->sizes.count;
    return (NbProbeColumns){1 + 2 * (count <= MOST_SIZES ? count : 0), suffixes};
}

static size_t count_sums(const void *values) {
    return NB_BOX_SUMS * ((const Fluctuations *)values)->sizes.count;
}

/* ---- Measuring ---- */

static void lay_boxes(const NbSpace *space, double size, NbDeviceProbe *device) {
    for (int axis = 0; axis < space->dimensions; axis++) {
        double boxes = boxes_along(space, axis, size);
        bool fill_it = boxes * size >= nb_space_side(space, axis) * (1 - 2e-9);
        device->numbers[axis] = (float)boxes;
        device->integers[NB_BOXES_PER_UNIT + axis] =
            llrint(fmin(ldexp(space->unit[axis] / size, 64), 0x1p62));
        device->integers[NB_BOXED_UNITS + axis] =
            fill_it ? space->size[axis] + 1 : nb_space_units(space, axis, boxes * size);
    }
}

/* A box may lie on several ranks, so it is squared only once their counts are added. Two counts go in one
 * sum, and the first is too small to carry into the second. */
static NbStatus square_shared(NbProber *prober, size_t sum, uint32_t *counts, size_t boxes, NbError *error) {
    NbRanks *ranks = prober->stepper->ranks;
    NB_TRY(nb_buffer_read(prober->sizes, 0, boxes * sizeof *counts, counts, error));
    NB_TRY(nb_ranks_sum(ranks, (void *)counts, (boxes + 1) / 2, error));
    int64_t squares = 0;
    for (size_t k = 0; k < boxes && nb_leads(ranks); k++) squares += (int64_t)counts[k] * counts[k];
    return nb_buffer_write(prober->device_sums, sum * sizeof squares, sizeof squares, &squares, error);
}

static NbStatus measure_size(NbProber *prober, size_t probe, size_t which, NbError *error) {
    size_t boxes = 0;
    for (size_t m = 0; m < prober->stepper->member_count; m++) {
        const NbSpace *space = &prober->runs[m].scene->space;
        double size = ((const Fluctuations *)nb_probe_at(prober->runs[m].probes, probe))->sizes.values[which];
        lay_boxes(space, size, &prober->rows[m]);
        prober->rows[m].integer = (uint32_t)(NB_BOX_SUMS * which);
        prober->rows[m].integers[NB_FIRST_BOX] = (int64_t)boxes;
        boxes += (size_t)count_boxes(space, size);
    }
    NB_TRY(nb_buffer_reserve(prober->stepper->gpu, boxes * sizeof(uint32_t), &prober->sizes, error));
    NB_TRY(nb_buffer_clear(prober->sizes, boxes * sizeof(uint32_t), error));
    NB_TRY(nb_prober_launch(prober, probe, "count_in_boxes", 16, error));
    if (!prober->stepper->ranks) return NB_OK;
    uint32_t *counts = calloc(boxes + 1, sizeof *counts);
    if (!counts) return nb_fail_memory(error);
    size_t sum = prober->slots[probe].first_sum + NB_BOX_SUMS * which + NB_SQUARED_COUNTS;
    NbStatus status = square_shared(prober, sum, counts, boxes, error);
    free(counts);
    return status;
}

static NbStatus measure(NbProber *prober, size_t probe, NbError *error) {
    for (size_t k = 0; k < prober->slots[probe].sum_count / NB_BOX_SUMS; k++)
        NB_TRY(measure_size(prober, probe, k, error));
    return NB_OK;
}

/* The slope of the deviation against the mean, in logarithms, by least squares. `pairs` has means and
 * variances. */
static double fit_exponent(const double *pairs, size_t sizes) {
    double count = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, first = NAN;
    for (const double *pair = pairs; pair < pairs + 2 * sizes; pair += 2) {
        if (!(pair[1] > 0)) continue;
        if (count++ == 0) first = pair[0];
        double x = log(pair[0] / first), y = log(pair[1]) / 2;
        sum_x += x, sum_y += y, sum_xx += x * x, sum_xy += x * y;
    }
    return sum_xx > 0 ? (count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x * sum_x) : NAN;
}

/* Dividing by one less than the boxes makes up for the fixed total, so that for random points the variance is
 * the mean in boxes of any size. */
static void finish(const NbReading *reading, double *values) {
    NbNumbers sizes = ((const Fluctuations *)reading->keys)->sizes;
    for (size_t k = 0; k < sizes.count; k++) {
        const int64_t *sums = reading->sums + NB_BOX_SUMS * k;
        double boxes = count_boxes(&reading->scene->space, sizes.values[k]);
        double total = (double)sums[NB_BOXED_PARTICLES], mean = total / boxes;
        values[1 + 2 * k] = mean;
        values[2 + 2 * k] = fmax((double)sums[NB_SQUARED_COUNTS] - total * mean, 0) / (boxes - 1);
    }
    values[0] = fit_exponent(values + 1, sizes.count);
}

const NbProbeKind nb_number_fluctuations_probe = {{"number_fluctuations", keys, sizeof(Fluctuations)},
                                                  .check = check,
                                                  .columns = columns,
                                                  .kernel_file = "probes/fluctuations.cl",
                                                  .measure = measure,
                                                  .count_sums = count_sums,
                                                  .finish = finish};
