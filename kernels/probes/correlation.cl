/* The probe of src/probes/correlation.c. */

#include "probes/searching.cl"

#define MEAN_VELOCITY(probe) ((float3)((probe)->numbers[1], (probe)->numbers[2], (probe)->numbers[3]))
#define FLUCTUATION_SCALE(probe) (probe)->numbers[4]

SAMPLE(whole_velocity) {
    vstore3(particle.velocity, 0, terms->value);
}

SAMPLE(squared_fluctuation) {
    float3 fluctuation = particle.velocity - MEAN_VELOCITY(probe);
    terms->value[0] = dot(fluctuation, fluctuation);
}

INLINE float3 scaled_fluctuation(const global NbDeviceProbe *probe, float3 velocity) {
    return (velocity - MEAN_VELOCITY(probe)) * FLUCTUATION_SCALE(probe);
}

/* With the fused operations spelled out, so that every kernel rounds it alike, in either order. */
INLINE long whole_product(float3 a, float3 b) {
    return convert_long_rte(fma(a.x, b.x, fma(a.y, b.y, IN_3D(a.z * b.z) + 0.0f)));
}

typedef struct {
    long products[NB_MAX_PAIR_BINS];
    uint pairs[NB_MAX_PAIR_BINS];
} CorrelationBins;

INLINE void correlation_clear(CorrelationBins *bins, const global NbDeviceProbe *probe) {
    for (uint bin = 0; bin < probe->integer; bin++) bins->products[bin] = bins->pairs[bin] = 0;
}

/* With the particles whose index is below `end`. */
INLINE void correlation_add(CorrelationBins *bins, const global NbDeviceProbe *probe, const Far *far,
                            const NbDeviceSpace *space, const global float4 *velocity, long3 position,
                            float3 own, uint end) {
    float bound = RANGE(probe) * RANGE(probe);
    FOR_EACH_FAR_PLACE (place, far, space, position, bound) {
        uint j = far_particle(far, place);
        if (j >= end) continue;
        uint bin = bin_of_pair(probe, far_distance_squared(far, space, position, j));
        if (bin >= probe->integer) continue;
        bins->pairs[bin]++;
        bins->products[bin] += whole_product(own, scaled_fluctuation(probe, velocity[j].xyz));
    }
}

INLINE void correlation_publish(const CorrelationBins *bins, const global NbDeviceProbe *probe,
                                global uint *sums, long times) {
    for (uint bin = 0; bin < probe->integer; bin++) {
        add_to_sum(sums, NB_FIRST_CORRELATION_BIN + 2 * bin, times * bins->pairs[bin]);
        add_to_sum(sums, NB_FIRST_CORRELATION_BIN + 2 * bin + 1, times * bins->products[bin]);
    }
}

/* A pair on one rank is taken once and counts twice, since one on two ranks is taken by both. */
GROUP_KERNEL void correlate_velocities(SEARCHING_ARGUMENTS, const global float4 *velocity) {
    TAKE_MEMBER
    const Far far = far_for(probe, FAR_OF(low, high));
    CorrelationBins bins;
    correlation_clear(&bins, probe);
    long count = 0, squares = 0;
    FOR_MY_PROBED(i) {
        float3 own = scaled_fluctuation(probe, velocity[i].xyz);
        count++;
        squares += whole_product(own, own);
        correlation_add(&bins, probe, &far, &space, velocity, position_join(low[i], high[i]), own, i);
    }
    add_to_sum(sums, NB_CORRELATED_PARTICLES, count);
    add_to_sum(sums, NB_OWN_PRODUCTS, squares);
    correlation_publish(&bins, probe, sums, 2);
}

#if HAS_GHOSTS
GROUP_KERNEL void answer_velocities(SEARCHING_ARGUMENTS, const global float4 *velocity,
                                    const global NbPairQuery *queries) {
    TAKE_MEMBER
    const Far far = far_for(probe, FAR_OF(low, high));
    CorrelationBins bins;
    correlation_clear(&bins, probe);
    FOR_MY_SHARE (k, range, launch.share)
        correlation_add(&bins, probe, &far, &space, velocity, LONG3(queries[k].at),
                        scaled_fluctuation(probe, FLOAT3(queries[k].velocity)), UINT_MAX);
    correlation_publish(&bins, probe, sums, 1);
}
#endif
