/* Builds the Verlet lists. A particle has one for each set that it sees, and a launch builds those of one.
 * A list's head is the place of its first batch in the pool, and its number of entries. Listing solid
 * particles stamps them as active. */

#define LIST_ARGUMENTS                                                                                       \
    NbRange range, uint listed, NbDeviceSpace space, const global int4 *restrict low,                        \
        const global int4 *restrict high, SEARCH_ARGUMENTS, global uint2 *restrict heads,                    \
        global Batch *restrict pool, uint pool_blocks, global NbListUsage *usages, uint shelf

#define STAMPS (SKIPS_IDLE && listed == NB_SOLID)

#if VECTOR_LOOPS
typedef Batch *Runs;
#define found_collect_in found_collect
#endif

/* Finds all of particle i's candidates in a set, and returns how many batches they fill. */
INLINE uint find_all(Found *found, Runs storage, const NbDeviceSpace *space, const NbDeviceSearch *search,
                     SearchArrays arrays, uint i, uint listed, global NbListUsage *usage) {
    int4 low = arrays.low[i];
    /* A ghost needs no list, but it may be the only particle that makes a solid active. */
    uint sets = IS_GHOST(arrays.high[i].w) && !STAMPS ? 0 : NB_SET_BIT(listed);
    Candidates candidates;
    candidates_begin(&candidates, search, arrays, position_join(low, arrays.high[i]), sets);
    if (found_collect_in(found, storage, &candidates, space, search, arrays, i, low.xyz) ||
        found->hits > LONGEST_LIST)
        atomic_or(&usage->crowded, 1);
    return BATCHES_OF(found->hits);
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
    global NbListUsage *usage = usages + shelf;
    Batch stage[STAGE_BATCHES + sizeof(FoundStorage) / sizeof(Batch)];
    uint staged = 0, waiting = 0;
    FOR_MY_PARTICLES (i, range) {
        Found found;
        uint batches =
            find_all(&found, stage + staged, &space, &search, SEARCH_ARRAYS(low, high), i, listed, usage);
        const uint *indices = (const uint *)(stage + staged);
        for (uint k = 0; STAMPS && k < found.hits; k++) STAMP_ACTIVE(indices[k]);
        heads[i] = (uint2)(staged, found.hits);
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
    uint me = get_local_id(0), i = range.first + get_global_id(0), tile = me / NB_LIST_TILE;
    bool active = get_global_id(0) < range.count && !GROUP_IS_IDLE(search.active_since);
    global NbListUsage *usage = usages + shelf;
    maxima_clear(longest, GROUP_SIZE / NB_LIST_TILE);

    local uint2 lent[LENT_RUNS * GROUP_SIZE + 1];
    FoundStorage own;
    Runs runs = {lent + me, LENT_RUNS, own};
    Found found;
    uint batches =
        active ? find_all(&found, runs, &space, &search, SEARCH_ARRAYS(low, high), i, listed, usage) : 0;
    if (batches) atomic_max(&longest[tile], batches);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me % NB_LIST_TILE == 0) first_block[tile] = take_blocks(longest[tile], pool_blocks, usage);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint k = 0; STAMPS && active && k < found.stored - BATCH_SIZE; k++) {
        uint2 run = run_load(runs, k);
        STAMP_ACTIVE(run.x + clz(run.y));
        STAMP_ACTIVE(run.x + clz(run.y & -run.y));
    }
    uint block = first_block[tile];
    if (active && block != NO_BLOCK) {
        uint start = block * NB_LIST_TILE + me % NB_LIST_TILE;
        heads[i] = (uint2)(start, found.hits);
        global Batch *list = pool + start;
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
