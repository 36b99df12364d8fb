/* Bounds how far any two particles have moved relative to each other since the last rebuild.
 * docs/neighbor_search.md has the argument. The spreads are one for each block, after one for the result. */

/* A GPU's group merges its blocks' spreads in local memory, since global atomics would take most of the time.
 * A place there holds a spread, and then the block that has it. */
#define PLACES (GROUP_SIZE > 1 ? 64 : 1)
#define PLACE_WORDS (NB_SPREAD_COUNT + 1)

INLINE void spread_flush(uint *mine, uint block, local uint *places, global NbSpread *spreads) {
    local uint *place = places + block % PLACES * PLACE_WORDS;
    uint holder = GROUP_SIZE > 1 ? atomic_cmpxchg(&place[NB_SPREAD_COUNT], 0, block) : ~block;
#pragma unroll
    for (int k = 0; k < NB_SPREAD_COUNT; k++) {
        if (DIMENSIONS == 2 && k % 3 == 2) continue;
        if (holder == 0 || holder == block) {
            atomic_max(&place[k], mine[k]);
        } else {
            atomic_max(&spreads[block].most[k], mine[k]);
        }
        mine[k] = 0;
    }
}

INLINE void spread_add(uint *mine, float3 displacement) {
    float along[3] = {displacement.x, displacement.y, displacement.z};
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        raise_to(&mine[NB_SPREAD_ALONG + axis], NB_SPREAD_BIAS + along[axis]);
        raise_to(&mine[NB_SPREAD_AGAINST + axis], NB_SPREAD_BIAS - along[axis]);
    }
    raise_to(&mine[NB_SPREAD_SIZE], NB_SPREAD_BIAS + fast_sqrt(DOT(displacement, displacement)));
}

/* A particle belongs to the block where it was at the last rebuild. */
GROUP_KERNEL void gather_spreads(NbRange range, NbDeviceSpace space, NbDeviceGrid blocks,
                                 const global int4 *restrict low, const global int4 *restrict high,
                                 const global uint *restrict anchors, uint anchor_stride,
                                 global NbSpread *spreads) {
    local uint places[PLACES * PLACE_WORDS];
    for (uint k = get_local_id(0); k < PLACES * PLACE_WORDS; k += GROUP_SIZE) places[k] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint mine[NB_SPREAD_COUNT] = {0}, held = 0;
    FOR_MY_STRETCH (i, range) {
        int3 anchor = anchor_load(anchors, anchor_stride, i);
        Place place = grid_place(&blocks, anchor_position(low[i], high[i], anchor));
        if (!place.inside || high[i].w & NB_REMOVED) continue;
        uint block = 1 + dense_cell(&blocks, place.cell);
        if (held && block != held) spread_flush(mine, held, places, spreads);
        held = block;
        spread_add(mine, offset_between(&space, anchor, low[i].xyz));
    }
    if (held) spread_flush(mine, held, places, spreads);

    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = get_local_id(0); k < PLACES * PLACE_WORDS; k += GROUP_SIZE) {
        uint word = k % PLACE_WORDS, block = places[k - word + NB_SPREAD_COUNT];
        if (block && word < NB_SPREAD_COUNT) atomic_max(&spreads[block].most[word], places[k]);
    }
}

INLINE float8 spread_load(const global NbSpread *spreads, uint block) {
    return as_float8(((const global uint8 *)spreads)[1 + block]);
}

/* The most that a particle of one block can have moved relative to one of the other. */
INLINE float relative_motion(float8 a, float8 b) {
    float3 apart = fmax(a.s012 + b.s345, a.s345 + b.s012) - 2 * NB_SPREAD_BIAS;
    return fmin(sqrt(DOT(apart, apart)), a.s6 + b.s6 - 2 * NB_SPREAD_BIAS);
}

INLINE bool block_exists(const NbDeviceGrid *blocks, int axis, int at) {
    return blocks->wraps[axis] || (uint)at < (uint)blocks->cells[axis];
}

/* The result has the spread of all blocks together, but in place of the size the largest relative motion
 * between two that touch. Each block looks at itself and at the neighbors that come after it. */
GROUP_KERNEL void compare_spreads(NbRange range, NbDeviceGrid blocks, global NbSpread *spreads) {
    local uint shared[NB_SPREAD_COUNT];
    maxima_clear(shared, NB_SPREAD_COUNT);
    uint result[NB_SPREAD_COUNT] = {0};
    int3 size = (int3)(blocks.cells[0], blocks.cells[1], blocks.cells[2]);
    FOR_MY_PARTICLES (block, range) {
        float8 mine = spread_load(spreads, block);
        if (mine.s6 == 0.0f) continue;
        int3 at = (int3)(block % size.x, block / size.x % size.y, block / size.x / size.y);
        float most = 0.0f;
        for (int k = 13; k < (DIMENSIONS == 3 ? 27 : 18); k++) {
            int3 next = at + (int3)(k % 3, k / 3 % 3, k / 9) - 1;
            if (!block_exists(&blocks, 0, next.x) || !block_exists(&blocks, 1, next.y) ||
                !block_exists(&blocks, 2, next.z))
                continue;
            next = (int3)(wrap_cell(next.x, size.x), wrap_cell(next.y, size.y), wrap_cell(next.z, size.z));
            float8 other = spread_load(spreads, dense_cell(&blocks, next));
            if (other.s6 != 0.0f) most = fmax(most, relative_motion(mine, other));
        }
        float values[NB_SPREAD_COUNT] = {
            mine.s0, mine.s1, mine.s2, mine.s3, mine.s4, mine.s5, NB_SPREAD_BIAS + most};
#pragma unroll
        for (int k = 0; k < NB_SPREAD_COUNT; k++) raise_to(&result[k], values[k]);
    }
    maxima_publish(result, shared, spreads[0].most, NB_SPREAD_COUNT);
}
