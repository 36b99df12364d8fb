/* Probes of how the particles lie together, which search at any distance. */
#include "probes/borders.h"

#define SEARCHING .kernel_file = "probes/structure.cl", .searches = true

typedef struct {
    NbProbe probe;
    double range;
    int64_t bins;
} Ranged;

#define RANGE_KEY                                                                                            \
    {                                                                                                        \
        NB_KEY(Ranged, range, NUMBER), .min = 1e-9, .max = NB_LARGEST,                                       \
                                       .help = "by default the interaction radius"                           \
    }

static const NbKey cluster_keys[] = {NB_PROBE_NAME_KEY, NB_PROBE_SPECIES_KEY, RANGE_KEY, {0}};
static const NbKey pair_keys[] = {NB_PROBE_NAME_KEY,
                                  NB_PROBE_SPECIES_KEY,
                                  RANGE_KEY,
                                  {NB_KEY(Ranged, bins, INTEGER), .preset = "50", .min = 1,
                                   .max = NB_MAX_PAIR_BINS, .help = "columns, from 0 to the range"},
                                  {0}};

static NbStatus check_range(NbScene *scene, void *keys, const char *path, NbError *error) {
    (void)path, (void)error;
    Ranged *own = keys;
    if (isnan(own->range))
        own->range = scene->scale.usual_range > 0 ? scene->scale.usual_range : scene->space.radius;
    return NB_OK;
}

static void aim(const NbScene *scene, const void *keys, NbDeviceProbe *device) {
    const Ranged *own = keys;
    device->numbers[0] = (float)(own->range / scene->space.radius);
    device->integer = (uint32_t)own->bins;
}

/* ---- The nearest neighbor ---- */

static NbStatus measure_nearest(NbProber *prober, size_t probe, NbError *error) {
    if (prober->stepper->ranks) return nb_borders_nearest(prober, probe, error);
    return nb_prober_launch(prober, probe, "probe_nearest", 1, error);
}

static void finish_nearest(const NbReading *reading, double *values) {
    values[0] = reading->sums[0]
                    ? reading->scene->space.radius * nb_sample_total(reading, 0) / nb_sample_count(reading)
                    : NAN;
}

const NbProbeKind nb_nearest_distance_probe = {{"nearest_distance", nb_species_probe_keys, sizeof(NbProbe)},
                                               SEARCHING,
                                               .values = 1,
                                               .measure = measure_nearest,
                                               .finish = finish_nearest};

/* ---- Clusters ---- */

static NbStatus measure_clusters(NbProber *prober, size_t probe, NbError *error) {
    bool is_shared = prober->stepper->ranks != NULL;
    size_t labels = prober->stepper->store->capacity * sizeof(uint32_t);
    NB_TRY(nb_buffer_reserve(prober->stepper->gpu, labels, &prober->parents, error));
    NB_TRY(nb_buffer_reserve(prober->stepper->gpu, labels, &prober->sizes, error));
    NB_TRY(nb_prober_launch(prober, probe, "part_clusters", 1, error));
    NB_TRY(nb_prober_launch(prober, probe, "link_clusters", 1, error));
    if (is_shared) NB_TRY(nb_borders_join_parts(prober, probe, error));
    NB_TRY(nb_prober_launch(prober, probe, "size_clusters", 8, error));
    NB_TRY(nb_prober_launch(prober, probe, "count_clusters", 16, error));
    return is_shared ? nb_borders_merge_clusters(prober, probe, error) : NB_OK;
}

static void finish_clusters(const NbReading *reading, double *values) {
    values[0] = (double)reading->sums[NB_CLUSTERS];
}

static void finish_largest(const NbReading *reading, double *values) {
    double particles = (double)reading->sums[NB_CLUSTERED_PARTICLES];
    values[0] = particles > 0 ? (double)reading->sums[NB_LARGEST_CLUSTER] / particles : NAN;
}

const NbProbeKind nb_clusters_probe = {{"clusters", cluster_keys, sizeof(Ranged)},
                                       .check = check_range,
                                       SEARCHING,
                                       .aim = aim,
                                       .measure = measure_clusters,
                                       .finish = finish_clusters};
const NbProbeKind nb_largest_cluster_probe = {{"largest_cluster", cluster_keys, sizeof(Ranged)},
                                              .check = check_range,
                                              SEARCHING,
                                              .aim = aim,
                                              .measure = measure_clusters,
                                              .finish = finish_largest};

/* ---- The pair correlation ---- */

static NbStatus check_pairs(NbScene *scene, void *keys, const char *path, NbError *error) {
    NB_TRY(check_range(scene, keys, path, error));
    return nb_probe_check_range(&scene->space, ((const Ranged *)keys)->range, path, error);
}

static NbProbeColumns pair_columns(const void *keys, int dimensions) {
    (void)dimensions;
    size_t bins = (size_t)((const Ranged *)keys)->bins;
    return (NbProbeColumns){bins, .numbered = bins};
}

static size_t count_pair_sums(const void *keys) {
    return NB_FIRST_FLOAT_BIN + (size_t)((const Ranged *)keys)->bins;
}

static NbStatus measure_pairs(NbProber *prober, size_t probe, NbError *error) {
    NB_TRY(nb_prober_launch(prober, probe, "probe_pairs", 4, error));
    return prober->stepper->ranks ? nb_borders_pairs(prober, probe, "answer_pairs", error) : NB_OK;
}

/* Against the same number of particles spread evenly over the domain. */
static void finish_pairs(const NbReading *reading, double *values) {
    const NbSpace *space = &reading->scene->space;
    const Ranged *keys = reading->keys;
    const int64_t *sums = reading->sums;
    double count = (double)sums[0], density = count - 1, width = keys->range / (double)keys->bins;
    for (int axis = 0; axis < space->dimensions; axis++) density /= nb_space_side(space, axis);
    for (int bin = 0; bin < keys->bins; bin++) {
        double shell = nb_ball_volume((bin + 1) * width, space->dimensions) -
                       nb_ball_volume(bin * width, space->dimensions);
        values[bin] = count > 1 ? (double)sums[NB_FIRST_FLOAT_BIN + bin] / (count * density * shell) : NAN;
    }
}

const NbProbeKind nb_pair_correlation_probe = {{"pair_correlation", pair_keys, sizeof(Ranged)},
                                               .check = check_pairs,
                                               .columns = pair_columns,
                                               SEARCHING,
                                               .aim = aim,
                                               .measure = measure_pairs,
                                               .count_sums = count_pair_sums,
                                               .finish = finish_pairs};
