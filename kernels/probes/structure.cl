/* The probes of src/probes/structure.c, which search at any distance. */

#include "engine/union_find.cl"
#include "probes/searching.cl"

/* ---- The nearest neighbor ---- */

/* Infinite if there is no other. */
INLINE float nearest_squared(const Far *far, const NbDeviceSpace *space, const global ulong *id, uint i) {
    uint indices[2];
    float distances_squared[2];
    Nearest nearest = {indices, distances_squared, .wanted = 1};
    find_nearest(&nearest, far, space, id, i);
    return nearest.bound;
}

typedef struct {
    FloatSum floats;
    long count;
} NearestSum;

INLINE void nearest_sum_add(NearestSum *sum, global uint *sums, float distance_squared) {
    if (distance_squared == INFINITY) return;
    float_sum_add(&sum->floats, sums + 2 * NB_FIRST_FLOAT_BIN, sqrt(distance_squared));
    sum->count++;
}

INLINE void nearest_sum_publish(NearestSum *sum, global uint *sums) {
    float_sum_flush(&sum->floats, sums + 2 * NB_FIRST_FLOAT_BIN);
    add_to_sum(sums, 0, sum->count);
}

GROUP_KERNEL void probe_nearest(SEARCHING_ARGUMENTS) {
    TAKE_MEMBER
    const Far far = far_for(probe, FAR_OF(low, high));
    NearestSum sum = {0};
    FOR_MY_PROBED(i) nearest_sum_add(&sum, sums, nearest_squared(&far, &space, id, i));
    nearest_sum_publish(&sum, sums);
}

/* ---- Pairs ---- */

INLINE void count_pairs(const global NbDeviceProbe *probe, const Far *far, const NbDeviceSpace *space,
                        long3 position, uint i, uint *pairs) {
    float bound = RANGE(probe) * RANGE(probe);
    FOR_EACH_FAR_PLACE (place, far, space, position, bound) {
        uint j = far_particle(far, place);
        uint bin = bin_of_pair(probe, far_distance_squared(far, space, position, j));
        if (j != i && bin < probe->integer) pairs[bin]++;
    }
}

GROUP_KERNEL void probe_pairs(SEARCHING_ARGUMENTS) {
    TAKE_MEMBER
    const Far far = far_for(probe, FAR_OF(low, high));
    uint pairs[NB_MAX_PAIR_BINS];
    long count = 0;
    for (uint bin = 0; bin < probe->integer; bin++) pairs[bin] = 0;
    FOR_MY_PROBED(i) {
        count++;
        count_pairs(probe, &far, &space, position_join(low[i], high[i]), i, pairs);
    }
    add_to_sum(sums, 0, count);
    for (uint bin = 0; bin < probe->integer; bin++) add_to_sum(sums, NB_FIRST_FLOAT_BIN + bin, pairs[bin]);
}

/* ---- Clusters, in four steps ---- */

#define CLUSTER_ARGUMENTS SEARCHING_ARGUMENTS, volatile global uint *parents, global uint *sizes

GROUP_KERNEL void part_clusters(CLUSTER_ARGUMENTS) {
    FOR_MY_SHARE (i, range, launch.share) {
        parents[i] = i;
        sizes[i] = 0;
    }
}

GROUP_KERNEL void link_clusters(CLUSTER_ARGUMENTS) {
    TAKE_MEMBER
    const Far far = far_for(probe, FAR_OF(low, high));
    FOR_MY_PROBED(i) {
        long3 position = position_join(low[i], high[i]);
        float bound = RANGE(probe) * RANGE(probe);
        uint mine = i;
        FOR_EACH_FAR_PLACE (place, &far, &space, position, bound) {
            uint j = far_particle(&far, place);
            if (j < i && far_distance_squared(&far, &space, position, j) < bound)
                mine = join_sets(parents, mine, j);
        }
    }
}

GROUP_KERNEL void size_clusters(CLUSTER_ARGUMENTS) {
    TAKE_MEMBER
    uint root = 0, run = 0;
    FOR_MY_PROBED(i) {
        uint next = find_root(parents, i);
        if (run && next != root) atomic_add(&sizes[root], run);
        run = next == root ? run + 1 : 1;
        root = next;
    }
    if (run) atomic_add(&sizes[root], run);
}

GROUP_KERNEL void count_clusters(CLUSTER_ARGUMENTS) {
    TAKE_MEMBER
    uint particles = 0, clusters = 0, largest = 0;
    FOR_MY_PROBED(i) {
        particles++;
        clusters += sizes[i] > 0;
        largest = max(largest, sizes[i]);
    }
    add_to_sum(sums, NB_CLUSTERED_PARTICLES, particles);
    add_to_sum(sums, NB_CLUSTERS, clusters);
    if (largest) atomic_max(&sums[2 * NB_LARGEST_CLUSTER], largest);
}

#if HAS_GHOSTS
#include "probes/borders.cl"
#endif
