#include "probes/observer.h"

#include "base/embedded.h"
#include "probes/probes.h"

#include <string.h>

static const NbVariant *probe_at(const NbObserver *observer, size_t member, size_t probe) {
    return (const NbVariant *)observer->members[member].probes.items + probe;
}

static uint32_t sums_for(const NbVariant *item) {
    switch (item->kind) {
    case NB_PROBE_PAIR_CORRELATION:
        return NB_OBSERVED_VALUES + (uint32_t)((const NbProbe *)item->values)->bins;
    case NB_PROBE_MEAN_SPEED:
    case NB_PROBE_MSD:
    case NB_PROBE_MEAN:
    case NB_PROBE_NEAREST_DISTANCE: return NB_OBSERVED_VALUES + NB_FLOAT_BINS;
    default: return NB_OBSERVED_VALUES;
    }
}

static NbStatus build_program(NbObserver *observer, NbError *error) {
    static const char *const files[] = {"engine/far.cl", "engine/union_find.cl", "probes/observe.cl"};
    NbText source = {0};
    nb_store_begin_source(&source, observer->store->fields, observer->members[0].space->dimensions);
    for (size_t k = 0; k < NB_COUNT(files); k++) nb_add_kernel_file(&source, files[k]);
    return nb_program_build(observer->gpu, &source, &observer->program, error);
}

NbStatus nb_observer_create(NbObserver *observer, NbError *error) {
    size_t most_sums = 0, count = observer->member_count;
    bool searches = false;
    for (size_t k = 0; k < observer->members[0].probes.count; k++) {
        const NbVariant *item = probe_at(observer, 0, k);
        if (nb_probe_is_observable(item) && sums_for(item) > most_sums) most_sums = sums_for(item);
        searches |= nb_probe_searches(item);
    }
    if (most_sums == 0) return NB_OK;
    observer->rows = nb_arena_allocate(&observer->arena, count, sizeof *observer->rows);
    observer->uploaded = nb_arena_allocate(&observer->arena, count, sizeof *observer->uploaded);
    observer->sums = nb_arena_allocate(&observer->arena, count, most_sums * sizeof *observer->sums);
    if (!observer->rows || !observer->uploaded || !observer->sums) return nb_fail_memory(error);
    NbGpu *gpu = observer->gpu;

    NB_TRY(nb_buffer_create(gpu, count * sizeof *observer->rows, &observer->device_members, error));
    NB_TRY(nb_buffer_create(gpu, count * most_sums * sizeof *observer->sums, &observer->device_sums, error));
    NB_TRY(nb_buffer_create(gpu, 0, &observer->parents, error));
    NB_TRY(nb_buffer_create(gpu, 0, &observer->sizes, error));
    const NbStore *searched =
        searches && !observer->member_stride && !observer->ranks ? observer->store : NULL;
    NB_TRY(nb_far_create(&observer->far, gpu, searched, observer->members[0].space->dimensions, error));
    return build_program(observer, error);
}

void nb_observer_destroy(NbObserver *observer) {
    nb_arena_free(&observer->arena);
}

/* ---- Summing on the device ---- */

static NbStatus launch(NbObserver *observer, const char *kernel, int32_t quantity, uint32_t gpu_share,
                       NbError *error) {
    uint32_t share = nb_gpu_tuning(observer->gpu)->vector_loops ? NB_OBSERVER_SHARE : gpu_share;
    uint32_t stride = observer->member_stride ? observer->member_stride : UINT32_MAX;
    NbArguments arguments = {{NB_VALUE(share, share), NB_VALUE(quantity, quantity),
                              NB_BUFFER(members, observer->device_members), NB_VALUE(member_stride, stride),
                              NB_BUFFER(all_sums, observer->device_sums),
                              NB_VALUE(sum_stride, observer->sum_stride),
                              NB_BUFFER(parents, observer->parents), NB_BUFFER(sizes, observer->sizes)}};
    nb_far_add_arguments(&observer->far, &arguments);
    nb_store_add_arguments(observer->store, &arguments);
    return nb_launch_shares(observer->program, kernel, observer->store->set[NB_MOBILE], share, &arguments,
                            error);
}

static size_t sum_bytes(const NbObserver *observer) {
    return observer->member_count * observer->sum_stride * sizeof *observer->sums;
}

static NbStatus begin_sums(NbObserver *observer, NbError *error) {
    size_t bytes = observer->member_count * sizeof *observer->rows;
    if (memcmp(observer->rows, observer->uploaded, bytes) != 0) {
        memcpy(observer->uploaded, observer->rows, bytes);
        NB_TRY(nb_buffer_write(observer->device_members, 0, bytes, observer->rows, error));
    }
    return nb_buffer_clear(observer->device_sums, sum_bytes(observer), error);
}

static NbStatus sum_by(NbObserver *observer, const char *kernel, int32_t quantity, uint32_t gpu_share,
                       NbError *error) {
    NB_TRY(begin_sums(observer, error));
    NB_TRY(launch(observer, kernel, quantity, gpu_share, error));
    NB_TRY(nb_buffer_read(observer->device_sums, 0, sum_bytes(observer), observer->sums, error));
    return nb_ranks_sum(observer->ranks, observer->sums, sum_bytes(observer) / sizeof *observer->sums, error);
}

static NbStatus sum_own(NbObserver *observer, int32_t quantity, NbError *error) {
    return sum_by(observer, "observe_own", quantity, 16, error);
}

/* On a periodic axis the circular mean finds the flock, and the mean offset from there its center. */
static NbStatus find_centers(NbObserver *observer, NbError *error) {
    NB_TRY(sum_own(observer, NB_OBSERVE_PHASE, error));
    for (size_t m = 0; m < observer->member_count; m++) {
        const NbSpace *space = observer->members[m].space;
        const int64_t *sums = observer->sums + m * observer->sum_stride;
        for (int axis = 0; axis < space->dimensions; axis++) {
            double turns = atan2((double)sums[4 + axis], (double)sums[1 + axis]) / (2 * M_PI);
            if (nb_space_periodic(space, axis))
                observer->rows[m].center[axis] = llrint(turns * (double)space->size[axis]);
        }
    }
    NB_TRY(sum_own(observer, NB_OBSERVE_OFFSET, error));
    for (size_t m = 0; m < observer->member_count; m++) {
        const int64_t *sums = observer->sums + m * observer->sum_stride;
        for (int axis = 0; axis < 3 && sums[0] > 0; axis++)
            observer->rows[m].center[axis] +=
                llrint((ldexp((double)sums[1 + axis], 30) + (double)sums[4 + axis]) / (double)sums[0]);
    }
    return NB_OK;
}

static NbStatus sum_clusters(NbObserver *observer, NbError *error) {
    size_t labels = observer->store->capacity * sizeof(uint32_t);
    NB_TRY(nb_buffer_reserve(observer->gpu, labels, &observer->parents, error));
    NB_TRY(nb_buffer_reserve(observer->gpu, labels, &observer->sizes, error));
    NB_TRY(begin_sums(observer, error));
    NB_TRY(launch(observer, "part_clusters", 0, 1, error));
    NB_TRY(launch(observer, "link_clusters", 0, 1, error));
    NB_TRY(launch(observer, "size_clusters", 0, 8, error));
    return sum_by(observer, "count_clusters", 0, 16, error);
}

static NbStatus sum_probe(NbObserver *observer, int kind, NbError *error) {
    switch (kind) {
    case NB_PROBE_MILLING:
        NB_TRY(find_centers(observer, error));
        return sum_own(observer, NB_OBSERVE_SPIN, error);
    case NB_PROBE_MEAN_SPEED: return sum_own(observer, NB_OBSERVE_SPEED, error);
    case NB_PROBE_MSD: return sum_own(observer, NB_OBSERVE_TRAVEL, error);
    case NB_PROBE_MEAN: return sum_own(observer, NB_OBSERVE_FIELD, error);
    case NB_PROBE_NEAREST_DISTANCE: return sum_by(observer, "observe_nearest", 0, 1, error);
    case NB_PROBE_PAIR_CORRELATION: return sum_by(observer, "observe_pairs", 0, 4, error);
    case NB_PROBE_CLUSTERS:
    case NB_PROBE_LARGEST_CLUSTER: return sum_clusters(observer, error);
    default: return sum_own(observer, NB_OBSERVE_HEADING, error);
    }
}

/* ---- From sums to values ---- */

static double float_sum(const int64_t *sums) {
    enum { EXPONENT_OF_A_UNIT = 127 + 23 };
    double total = 0;
    for (int bin = 0; bin < NB_FLOAT_BINS; bin++) {
        if (sums[NB_OBSERVED_VALUES + bin])
            total += ldexp((double)sums[NB_OBSERVED_VALUES + bin],
                           bin * NB_FLOAT_BIN_EXPONENTS - EXPONENT_OF_A_UNIT);
    }
    return total;
}

/* Against the same number of particles spread evenly over the domain. */
static void pair_correlation(const NbSpace *space, const NbProbe *keys, const int64_t *sums, double *values) {
    double count = (double)sums[0], density = count - 1, width = keys->range / (double)keys->bins;
    for (int axis = 0; axis < space->dimensions; axis++) density /= nb_space_side(space, axis);
    for (int bin = 0; bin < keys->bins; bin++) {
        double shell = nb_ball_volume((bin + 1) * width, space->dimensions) -
                       nb_ball_volume(bin * width, space->dimensions);
        values[bin] = count > 1 ? (double)sums[NB_OBSERVED_VALUES + bin] / (count * density * shell) : NAN;
    }
}

static double value_of(int kind, double radius, const int64_t *sums) {
    double count = (double)sums[0];
    if (kind == NB_PROBE_COUNT || kind == NB_PROBE_CLUSTERS) return (double)sums[kind == NB_PROBE_CLUSTERS];
    if (count == 0) return NAN;
    switch (kind) {
    case NB_PROBE_LARGEST_CLUSTER: return (double)sums[2] / count;
    case NB_PROBE_MSD: return radius * radius * float_sum(sums) / count;
    case NB_PROBE_NEAREST_DISTANCE: return radius * float_sum(sums) / count;
    case NB_PROBE_MEAN:
    case NB_PROBE_MEAN_SPEED: return float_sum(sums) / count;
    default:
        return fmin(nb_length((double[]){(double)sums[1], (double)sums[2], (double)sums[3]}) / NB_PROBE_UNIT /
                        count,
                    1);
    }
}

NbStatus nb_observer_read(NbObserver *observer, size_t probe, const NbWindow *window, double *values,
                          size_t value_stride, NbError *error) {
    const NbVariant *first = probe_at(observer, 0, probe);
    observer->sum_stride = sums_for(first);
    for (size_t m = 0; m < observer->member_count; m++) {
        const NbObservedRun *member = &observer->members[m];
        const NbProbe *keys = probe_at(observer, m, probe)->values;
        NbDeviceSpace space = observer->rows[m].space.radii_per_length > 0
                                  ? observer->rows[m].space
                                  : nb_space_for_device(member->space);
        observer->rows[m] = (NbObserved){space,
                                         .among = member->among,
                                         .range = (float)(keys->range / member->space->radius),
                                         .species = (int32_t)keys->species_index,
                                         .bins = (uint32_t)keys->bins,
                                         .field = (uint32_t)keys->field_index};
    }
    if (window && nb_probe_searches(first))
        NB_TRY(nb_far_build(&observer->far, observer->store, observer->members[0].space, window,
                            observer->rows[0].species, error));
    NB_TRY(sum_probe(observer, first->kind, error));
    for (size_t m = 0; m < observer->member_count; m++, values += value_stride) {
        const int64_t *sums = observer->sums + m * observer->sum_stride;
        if (first->kind == NB_PROBE_PAIR_CORRELATION) {
            pair_correlation(observer->members[m].space, probe_at(observer, m, probe)->values, sums, values);
        } else {
            *values = value_of(first->kind, observer->members[m].space->radius, sums);
        }
    }
    return NB_OK;
}
