#include "engine/partition/bisection.h"

#include <stdlib.h>
#include <string.h>

/* Beyond any particle, but small enough that differences do not overflow. */
#define ENDLESS (2 * NB_FARTHEST)

/* A later axis must be longer by this factor. Otherwise noise could change the axis of a cut, and most
 * particles would migrate. */
#define AXIS_PREFERENCE 1.1

static NbRankBox all_of(const NbSpace *space) {
    NbRankBox box;
    for (int axis = 0; axis < 3; axis++) {
        bool periodic = nb_space_periodic(space, axis);
        box.min[axis] = periodic ? 0 : -ENDLESS;
        box.end[axis] = periodic ? space->size[axis] : ENDLESS;
    }
    return box;
}

static double load_of(const NbLoadSample *samples, size_t count) {
    double load = 0;
    for (size_t k = 0; k < count; k++) load += samples[k].load;
    return load;
}

/* By the mean distance from the center, which a few outliers hardly change. */
static int longest_axis(const NbSpace *space, const NbLoadSample *samples, size_t count, double load) {
    int longest = 0;
    double most = 0;
    for (int axis = 0; axis < space->dimensions; axis++) {
        double center = 0, spread = 0;
        for (size_t k = 0; k < count; k++) center += samples[k].load / load * (double)samples[k].at[axis];
        for (size_t k = 0; k < count; k++)
            spread += samples[k].load * fabs((double)samples[k].at[axis] - center) * space->unit[axis];
        if (!(spread > AXIS_PREFERENCE * most)) continue;
        most = spread;
        longest = axis;
    }
    return longest;
}

static void swap(NbLoadSample *a, NbLoadSample *b) {
    NbLoadSample kept = *a;
    *a = *b;
    *b = kept;
}

/* Puts first the samples that are below the cut, and returns their number. */
static size_t partition(NbLoadSample *samples, size_t count, int axis, int64_t cut) {
    size_t below = 0;
    for (size_t k = 0; k < count; k++) {
        if (samples[k].at[axis] < cut) swap(&samples[below++], &samples[k]);
    }
    return below;
}

/* The place that leaves the load below it nearest to the one wanted. A row of a lattice stays whole. */
static int64_t find_cut(NbLoadSample *samples, size_t count, int axis, double wanted) {
    for (;;) {
        int64_t pivot = samples[count / 2].at[axis];
        size_t below = partition(samples, count, axis, pivot);
        size_t level = partition(samples + below, count - below, axis, pivot + 1);
        double lower = load_of(samples, below), tied = load_of(samples + below, level);
        if (wanted < lower && below > 0) {
            count = below;
        } else if (wanted > lower + tied && below + level < count) {
            wanted -= lower + tied;
            samples += below + level;
            count -= below + level;
        } else {
            return pivot + (wanted > lower + tied / 2);
        }
    }
}

/* Halfway between the samples on either side, so that a lattice row which vibrates does not cross the cut. */
static int64_t center_cut(const NbLoadSample *samples, size_t count, size_t below, int axis, int64_t cut) {
    if (below == 0 || below == count) return cut;
    int64_t last = INT64_MIN, next = INT64_MAX;
    for (size_t k = 0; k < count; k++) {
        int64_t at = samples[k].at[axis];
        if (k < below && at > last) last = at;
        if (k >= below && at < next) next = at;
    }
    return next - (next - last) / 2;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the rank count
static double split(const NbSpace *space, NbLoadSample *samples, size_t count, NbRankBox box,
                    NbRankBox *boxes, int ranks) {
    double load = load_of(samples, count);
    if (ranks == 1) {
        *boxes = box;
        return load;
    }
    int axis = longest_axis(space, samples, count, load), lower_ranks = ranks / 2;
    int64_t cut = count > 0 ? find_cut(samples, count, axis, load * lower_ranks / ranks) : box.end[axis];
    size_t below = partition(samples, count, axis, cut);
    NbRankBox lower = box, upper = box;
    lower.end[axis] = upper.min[axis] = center_cut(samples, count, below, axis, cut);
    return fmax(
        split(space, samples, below, lower, boxes, lower_ranks),
        split(space, samples + below, count - below, upper, boxes + lower_ranks, ranks - lower_ranks));
}

double nb_bisect(const NbSpace *space, NbLoadSample *samples, size_t count, NbRankBox *boxes, int ranks) {
    size_t kept = 0;
    for (size_t k = 0; k < count; k++) {
        if (samples[k].load > 0) samples[kept++] = samples[k];
    }
    return split(space, samples, kept, all_of(space), boxes, ranks);
}

NbRankBox nb_box_core(const NbSpace *space, const NbRankBox *box, double reach) {
    NbRankBox core = *box, all = all_of(space);
    for (int axis = 0; axis < space->dimensions; axis++) {
        if (box->min[axis] == all.min[axis] && box->end[axis] == all.end[axis]) continue;
        int64_t margin = nb_space_units(space, axis, reach * space->radius) + 1;
        core.min[axis] += margin;
        core.end[axis] -= margin;
    }
    return core;
}

double nb_box_gap(const NbSpace *space, const NbRankBox *a, const NbRankBox *b) {
    double widest = 0;
    for (int axis = 0; axis < space->dimensions; axis++) {
        int64_t up = b->min[axis] - a->end[axis], down = a->min[axis] - b->end[axis];
        double gap = (double)(up > down ? up : down);
        if (nb_space_periodic(space, axis))
            gap = fmin(gap, (double)(space->size[axis] + (up > down ? down : up)));
        widest = fmax(widest, gap * space->unit[axis] / space->radius);
    }
    return widest;
}
