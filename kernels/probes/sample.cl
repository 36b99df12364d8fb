/* The loop round a probe, for one run or each member of a batch. All sums are of integers, so their order is
 * free. */

#define PROBE_ARGUMENTS                                                                                      \
    NbRange range, NbProbeLaunch launch, const global NbDeviceProbe *restrict probes, global uint *all_sums, \
        const global int4 *low, const global int4 *high

/* A work-item's particles are all of one member. */
#define TAKE_MEMBER                                                                                          \
    if (get_global_id(0) * launch.share >= range.count) return;                                              \
    const global NbDeviceProbe *probe = &probes[get_global_id(0) * launch.share / launch.member_stride];     \
    global uint *sums = all_sums + 2 * (launch.first_sum + (probe - probes) * launch.sum_count);             \
    const NbDeviceSpace space = probe->space;

#define FOR_MY_PROBED(i)                                                                                     \
    FOR_MY_SHARE (i, range, launch.share)                                                                    \
        if (i - probe->among.first < probe->among.count && far_holds(probe->species, low[i], high[i]))

#include "engine/float_sum.cl"

/* One particle, in the scenario's units. In 2D every z is 0. */
typedef struct {
    float3 position, velocity;
    float3 offset; /* from the probe's center, to the nearest periodic image */
    float scalar;  /* the model's own */
    float mass;
    int species;
    ulong id;
    ParticleState state;

    /* In the fixed-point units of the space. The last is since the start, if the run keeps it. */
    const NbDeviceSpace *space;
    long3 fixed_position, fixed_offset, travel;
} Sample;

/* What one particle adds. All start as zero. */
typedef struct {
    float value[NB_SAMPLE_FLOATS];
    long3 integers[2];
} SampleTerms;

#if STATE_WORDS
#define SAMPLE_STATE_ARGUMENT , const global StateWords *state
#define SAMPLE_STATE(i) ((const global ParticleState *)state)[i]
#else
#define SAMPLE_STATE_ARGUMENT
#define SAMPLE_STATE(i)                                                                                      \
    (ParticleState) {                                                                                        \
        0                                                                                                    \
    }
#endif
#if KEEPS_TRAVEL
#define SAMPLE_TRAVEL_ARGUMENT , const global long4 *travel
#define SAMPLE_TRAVEL(i) travel[i].xyz
#else
#define SAMPLE_TRAVEL_ARGUMENT
#define SAMPLE_TRAVEL(i) (long3)0
#endif

/* The compiler drops whatever a probe does not use. */
INLINE Sample sample_of(const global NbDeviceProbe *probe, const NbDeviceSpace *space, int4 low, int4 high,
                        float4 velocity, ulong id, ParticleState state, long3 travel) {
    long3 position = position_join(low, high), offset = nearest_image(space, position - LONG3(probe->center));
    float3 unit = FLOAT3(space->radii_per_unit) * probe->radius;
    return (Sample){FLOAT3(probe->origin) + convert_float3(position) * unit,
                    velocity.xyz,
                    convert_float3(offset) * unit,
                    velocity.w,
                    probe->masses[TAG_MATERIAL(low.w)],
                    TAG_SPECIES(low.w),
                    id,
                    state,
                    space,
                    position,
                    offset,
                    travel};
}

typedef struct {
    long count;
    long3 integers[2];
    FloatSum floats[NB_SAMPLE_FLOATS];
} SampleTotals;

/* Values past those that the probe's kind has room for are dropped. */
INLINE void sample_add(SampleTotals *totals, const SampleTerms *terms, global uint *sums, uint sum_count) {
    totals->count++;
    totals->integers[0] += terms->integers[0];
    totals->integers[1] += terms->integers[1];
#pragma unroll
    for (uint k = 0; k < NB_SAMPLE_FLOATS; k++) {
        uint first = NB_FIRST_FLOAT_BIN + k * NB_FLOAT_BINS;
        if (first < sum_count) float_sum_add(&totals->floats[k], sums + 2 * first, terms->value[k]);
    }
}

INLINE void sample_publish(SampleTotals *totals, global uint *sums) {
    long3 a = totals->integers[0], b = totals->integers[1];
    long integers[NB_FIRST_FLOAT_BIN] = {totals->count, a.x, a.y, a.z, b.x, b.y, b.z};
    for (int k = 0; k < NB_FIRST_FLOAT_BIN; k++) add_to_sum(sums, k, integers[k]);
#pragma unroll
    for (int k = 0; k < NB_SAMPLE_FLOATS; k++)
        float_sum_flush(&totals->floats[k], sums + 2 * (NB_FIRST_FLOAT_BIN + k * NB_FLOAT_BINS));
}

#define SAMPLE_FUNCTION(name)                                                                                \
    INLINE void terms_of_##name(const global NbDeviceProbe *probe, Sample particle, SampleTerms *terms)

/* Starts a function, which has `probe` and `particle` and fills `terms`. */
#define SAMPLE(name)                                                                                         \
    SAMPLE_FUNCTION(name);                                                                                   \
    GROUP_KERNEL void probe_##name(PROBE_ARGUMENTS, const global float4 *velocity,                           \
                                   const global ulong *id SAMPLE_STATE_ARGUMENT SAMPLE_TRAVEL_ARGUMENT) {    \
        TAKE_MEMBER                                                                                          \
        SampleTotals totals = {0};                                                                           \
        FOR_MY_PROBED(i) {                                                                                   \
            SampleTerms terms = {0};                                                                         \
            terms_of_##name(probe,                                                                           \
                            sample_of(probe, &space, low[i], high[i], velocity[i], id[i], SAMPLE_STATE(i),   \
                                      SAMPLE_TRAVEL(i)),                                                     \
                            &terms);                                                                         \
            sample_add(&totals, &terms, sums, launch.sum_count);                                             \
        }                                                                                                    \
        sample_publish(&totals, sums);                                                                       \
    }                                                                                                        \
    SAMPLE_FUNCTION(name)
