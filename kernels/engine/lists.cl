/* Builds the Verlet lists. A particle's head is its first block in the pool and its number of batches.
 * Solid neighbors come first, and building the mobile particles' lists stamps them as active. */

#define LIST_ARGUMENTS                                                                                       \
    NbRange range, NbDeviceSpace space, const global int4 *restrict low, const global int4 *restrict high,   \
        SEARCH_ARGUMENTS, global uint2 *restrict heads, global Batch *restrict pool, uint pool_blocks,       \
        global NbListUsage *usage

#if VECTOR_LOOPS
typedef Batch *Runs;
#define found_collect_in found_collect
#endif

/* Finds all of particle i's candidates, and returns how many batches they fill. */
INLINE uint find_all(Found *found, Runs storage, const NbDeviceSpace *space, const NbDeviceSearch *search,
                     SearchArrays arrays, uint i, global NbListUsage *usage) {
    int4 low = arrays.low[i];
    uint sets = sets_seen_by(search, i);
    /* A ghost needs no list, but it may be the only particle that makes a solid active. */
    if (IS_GHOST(arrays.high[i].w)) sets &= SKIPS_IDLE ? NB_SET_BIT(NB_SOLID) : 0;
    Candidates candidates;
    candidates_begin(&candidates, search, arrays, position_join(low, arrays.high[i]), sets);
    if (found_collect_in(found, storage, &candidates, space, search, arrays, i, low.xyz))
        atomic_or(&usage->crowded, 1);
    return (found->hits + BATCH_SIZE - 1) / BATCH_SIZE;
}

#define NO_BLOCK UINT_MAX

INLINE uint take_blocks(uint blocks, uint pool_blocks, global NbListUsage *usage) {
    if (blocks == 0) return 0;
    uint first = atomic_add(&usage->blocks, blocks);
    if ((ulong)first + blocks <= pool_blocks) return first;
    atomic_or(&usage->overflowed, 1);
    return NO_BLOCK;
}

#if VECTOR_LOOPS

/* Lists are staged, so that threads seldom contend for the pool's counter. */
#define STAGE_BATCHES (4 * MAX_FOUND / BATCH_SIZE)

GROUP_KERNEL void build_lists(LIST_ARGUMENTS) {
    if (GROUP_IS_IDLE(search.active_since)) return;
    Batch stage[STAGE_BATCHES + sizeof(FoundStorage) / sizeof(Batch)];
    uint staged = 0, waiting = 0;
    FOR_MY_PARTICLES (i, range) {
        Found found;
        uint batches = find_all(&found, stage + staged, &space, &search, SEARCH_ARRAYS(low, high), i, usage);
        const uint *indices = (const uint *)(stage + staged);
        for (uint k = 0; SKIPS_IDLE && k < found.hits && indices[k] < range.first; k++)
            STAMP_ACTIVE(indices[k]);
        heads[i] = (uint2)(staged, batches);
        staged += batches;
        waiting++;
        if (staged < STAGE_BATCHES && left > 1 && i + 1 < range.first + range.count) continue;

        uint block = take_blocks(staged, pool_blocks, usage);
        if (block != NO_BLOCK) {
            for (uint k = 0; k < staged; k++) pool[(size_t)block + k] = stage[k];
            for (uint k = 0; k < waiting; k++) heads[i - k].x += block;
        }
        staged = waiting = 0;
    }
}

#else

INLINE void unpack(Found *found, uint batches, global Batch *list) {
#pragma unroll 1
    for (uint k = 0; k < batches; k++) list[k * BATCH_STRIDE] = found_take(found);
}

/* A tile of particles shares its blocks, a batch each per block, so that loads and stores coalesce. */
GROUP_KERNEL void build_lists(LIST_ARGUMENTS) {
    local uint longest[GROUP_SIZE / NB_LIST_TILE], first_block[GROUP_SIZE / NB_LIST_TILE];
    uint i = range.first + get_global_id(0), tile = get_local_id(0) / NB_LIST_TILE;
    bool active = get_global_id(0) < range.count && !GROUP_IS_IDLE(search.active_since),
         leader = get_local_id(0) % NB_LIST_TILE == 0;
    if (leader) longest[tile] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    local uint2 lent[LENT_RUNS * GROUP_SIZE + 1];
    FoundStorage own;
    Runs runs = {lent + get_local_id(0), LENT_RUNS, own};
    Found found;
    uint batches = active ? find_all(&found, runs, &space, &search, SEARCH_ARRAYS(low, high), i, usage) : 0;
    if (batches) atomic_max(&longest[tile], batches);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (leader) first_block[tile] = take_blocks(longest[tile], pool_blocks, usage);
    barrier(CLK_LOCAL_MEM_FENCE);

    uint block = first_block[tile];
    if (active && block != NO_BLOCK) {
        heads[i] = (uint2)(block, batches);
        global Batch *list = LIST_START(pool, block, i);
        for (uint k = 0; SKIPS_IDLE && batches && run_load(runs, k).x < range.first; k++) {
            uint2 run = run_load(runs, k);
            STAMP_ACTIVE(run.x + clz(run.y));
            STAMP_ACTIVE(run.x + clz(run.y & -run.y));
        }
        /* Twice, so that the usual case is built without a branch. */
        if (LENT_RUNS && found.stored <= LENT_RUNS) {
            found.runs.all_lent = true;
            unpack(&found, batches, list);
        } else {
            unpack(&found, batches, list);
        }
    }
}

#endif

/* Half the range of the low words is at least 64 radii along an axis that is not periodic. No pair that is
 * listed has drifted that far apart. */
GROUP_KERNEL void hide_removed(NbRange range, NbDeviceSpace space, global int4 *restrict low,
                               const global int4 *restrict high, const global uint *restrict anchors,
                               uint anchor_stride) {
    int3 away = convert_int3(LONG3(space.wrap) < 0) & INT_MIN;
    FOR_MY_PARTICLES (i, range) {
        if (high[i].w & NB_REMOVED) low[i] = (int4)(anchor_load(anchors, anchor_stride, i) ^ away, low[i].w);
    }
}
