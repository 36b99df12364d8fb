/* Observables of one run, or of each member of a batch. All sums are of integers, so their order is free. */

#define OBSERVE_ARGUMENTS                                                                                    \
    NbRange range, uint share, int quantity, const global NbObserved *restrict members, uint member_stride,  \
        global uint *all_sums, uint sum_stride, volatile global uint *parents, global uint *sizes,           \
        FAR_ARGUMENTS FIELDS(OBSERVED_FIELD)
#define OBSERVED_FIELD(type, name) , const global type *name, const global type *next_##name

/* A work-item's particles are all of one member. */
#define TAKE_MEMBER                                                                                          \
    if (get_global_id(0) * share >= range.count) return;                                                     \
    const global NbObserved *member = &members[get_global_id(0) * share / member_stride];                    \
    global uint *sums = all_sums + 2 * (member - members) * sum_stride;                                      \
    const NbDeviceSpace space = member->space;

#define FOR_MY_OBSERVED(i)                                                                                   \
    FOR_MY_SHARE (i, range, share)                                                                           \
        if (i - member->among.first < member->among.count && far_holds(member->species, low[i], high[i]))

/* An exact sum of floats of any size: each goes whole into the sum for its range of exponents. */
typedef struct {
    long total;
    uint bin;
} FloatSum;

INLINE void float_sum_flush(FloatSum *sum, global uint *sums) {
    add_to_sum(sums, NB_OBSERVED_VALUES + sum->bin, sum->total);
    sum->total = 0;
}

INLINE void float_sum_add(FloatSum *sum, global uint *sums, float value) {
    uint bits = as_uint(value), exponent = bits >> 23 & 255;
    if (exponent == 0) return;
    if (exponent / NB_FLOAT_BIN_EXPONENTS != sum->bin) float_sum_flush(sum, sums);
    sum->bin = exponent / NB_FLOAT_BIN_EXPONENTS;
    long size = (long)(bits & 0x7fffff | 0x800000) << exponent % NB_FLOAT_BIN_EXPONENTS;
    sum->total += value < 0.0f ? -size : size;
}

INLINE float3 unit_of(float3 vector) {
    float size = sqrt(dot(vector, vector));
    return size > 0.0f ? vector / size : 0.0f;
}

INLINE long3 in_probe_units(float3 vector) {
    return convert_long3_rte(vector * NB_PROBE_UNIT);
}

GROUP_KERNEL void observe_own(OBSERVE_ARGUMENTS) {
    TAKE_MEMBER
    long count = 0;
    long3 first = 0, second = 0;
    FloatSum floats = {0};
    FOR_MY_OBSERVED (i) {
        long3 position = position_join(low[i], high[i]),
              offset = nearest_image(&space, position - LONG3(member->center));
        float3 motion = velocity[i].xyz;
        count++;
        if (quantity == NB_OBSERVE_HEADING) {
            first += in_probe_units(unit_of(motion));
        } else if (quantity == NB_OBSERVE_PHASE) {
            float3 half_turns =
                2.0f * convert_float3(position) / convert_float3(max(LONG3(space.size), (long3)1));
            first += in_probe_units(cospi(half_turns));
            second += in_probe_units(sinpi(half_turns));
        } else if (quantity == NB_OBSERVE_OFFSET) {
            first += offset >> 30;
            second += offset & 0x3fffffff;
        } else if (quantity == NB_OBSERVE_SPIN) {
            first += in_probe_units(
                cross(unit_of(convert_float3(offset) * FLOAT3(space.radii_per_unit)), unit_of(motion)));
        } else if (quantity == NB_OBSERVE_SPEED) {
            float_sum_add(&floats, sums, sqrt(dot(motion, motion)));
        }
#if KEEPS_TRAVEL
        if (quantity == NB_OBSERVE_TRAVEL) float_sum_add(&floats, sums, squared_radii(&space, travel[i].xyz));
#endif
#if EXTRA_COUNT
        if (quantity == NB_OBSERVE_FIELD) float_sum_add(&floats, sums, extra[i].at[member->field]);
#endif
    }
    float_sum_flush(&floats, sums);
    long totals[] = {count, first.x, first.y, first.z, second.x, second.y, second.z};
    for (int k = 0; k < 7; k++) add_to_sum(sums, k, totals[k]);
}

INLINE Far far_for(const global NbObserved *member, Far far) {
    far.shape.among = member->among;
    far.shape.species = member->species;
    return far;
}

GROUP_KERNEL void observe_nearest(OBSERVE_ARGUMENTS) {
    TAKE_MEMBER
    const Far far = far_for(member, FAR_OF(low, high));
    FloatSum floats = {0};
    long count = 0;
    FOR_MY_OBSERVED (i) {
        uint indices[2];
        float distances_squared[2];
        Nearest nearest = {indices, distances_squared, .wanted = 1};
        find_nearest(&nearest, &far, &space, id, i);
        if (nearest.count) float_sum_add(&floats, sums, sqrt(distances_squared[0]));
        count += nearest.count;
    }
    float_sum_flush(&floats, sums);
    add_to_sum(sums, 0, count);
}

GROUP_KERNEL void observe_pairs(OBSERVE_ARGUMENTS) {
    TAKE_MEMBER
    const Far far = far_for(member, FAR_OF(low, high));
    uint pairs[NB_MAX_PAIR_BINS];
    long count = 0;
    for (uint bin = 0; bin < member->bins; bin++) pairs[bin] = 0;
    FOR_MY_OBSERVED (i) {
        long3 position = position_join(low[i], high[i]);
        count++;
        FOR_EACH_FAR_PLACE (place, &far, &space, position, member->range * member->range) {
            uint j = far_particle(&far, place);
            float bin = sqrt(far_distance_squared(&far, &space, position, j)) / member->range * member->bins;
            if (j != i && bin < member->bins) pairs[(uint)bin]++;
        }
    }
    add_to_sum(sums, 0, count);
    for (uint bin = 0; bin < member->bins; bin++) add_to_sum(sums, NB_OBSERVED_VALUES + bin, pairs[bin]);
}

/* ---- Clusters, in four stages ---- */

GROUP_KERNEL void part_clusters(OBSERVE_ARGUMENTS) {
    FOR_MY_SHARE (i, range, share) {
        parents[i] = i;
        sizes[i] = 0;
    }
}

GROUP_KERNEL void link_clusters(OBSERVE_ARGUMENTS) {
    TAKE_MEMBER
    const Far far = far_for(member, FAR_OF(low, high));
    FOR_MY_OBSERVED (i) {
        long3 position = position_join(low[i], high[i]);
        float bound = member->range * member->range;
        uint mine = i;
        FOR_EACH_FAR_PLACE (place, &far, &space, position, bound) {
            uint j = far_particle(&far, place);
            if (j < i && far_distance_squared(&far, &space, position, j) < bound)
                mine = join_sets(parents, mine, j);
        }
    }
}

GROUP_KERNEL void size_clusters(OBSERVE_ARGUMENTS) {
    TAKE_MEMBER
    uint root = 0, run = 0;
    FOR_MY_OBSERVED (i) {
        uint next = find_root(parents, i);
        if (run && next != root) atomic_add(&sizes[root], run);
        run = next == root ? run + 1 : 1;
        root = next;
    }
    if (run) atomic_add(&sizes[root], run);
}

/* Gives the particles, the clusters, and the size of the largest. */
GROUP_KERNEL void count_clusters(OBSERVE_ARGUMENTS) {
    TAKE_MEMBER
    uint particles = 0, clusters = 0, largest = 0;
    FOR_MY_OBSERVED (i) {
        particles++;
        clusters += sizes[i] > 0;
        largest = max(largest, sizes[i]);
    }
    add_to_sum(sums, 0, particles);
    add_to_sum(sums, 1, clusters);
    if (largest) atomic_max(&sums[2 * 2], largest);
}
