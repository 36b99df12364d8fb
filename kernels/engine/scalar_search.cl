/* Finding candidates one at a time, as suits a GPU. Hits are first noted as bit masks and then unpacked in
 * one flat loop, so that lanes with uneven rows do not wait for each other twice. */

#define MAX_RUNS 96
#define FINDS_ITSELF 0

/* Indices travel four to a load. Unused places hold the particle's own index. */
typedef uint4 Batch;
#define BATCH_SIZE 4
#define BATCH_STRIDE NB_LIST_TILE
#define LIST_START(pool, block, i) ((pool) + (size_t)(block)*NB_LIST_TILE + (i) % NB_LIST_TILE)

/* A run is a first index and a mask, whose highest bit stands for that index. */
typedef uint2 FoundStorage[MAX_RUNS + BATCH_SIZE];

typedef struct {
    uint2 *runs;
    uint hits, first_index;
    uint2 run; /* being unpacked */
} Found;

typedef Scan Candidates;

INLINE void candidates_begin(Candidates *candidates, const NbDeviceSearch *search, SearchArrays arrays,
                             long3 position, uint sets) {
    *candidates = search_begin(search, arrays, position, sets);
}

INLINE void candidates_of_range(Candidates *candidates, NbRange range) {
    *candidates = (Scan){.next = range.first, .end = range.first + range.count};
}

INLINE uint hit_mask(const NbDeviceSpace *space, float cutoff, const global int4 *candidates, uint count,
                     int3 center) {
    uint mask = 0, tested = 0;
    /* Whole fours are tested; the arrays are padded for it. */
    do {
#pragma unroll
        for (int k = 0; k < 4; k++) {
            float3 offset = offset_between(space, center, candidates[tested + k].xyz);
            mask = mask * 2 + (DOT(offset, offset) < cutoff * cutoff);
        }
        tested += 4;
    } while (tested < count);
    return mask >> (tested - count) << (32 - count);
}

/* Collects particle i's candidates until the storage is full. Returns whether the scan has more. */
INLINE bool found_collect(Found *found, uint2 *storage, Scan *scan, const NbDeviceSpace *space,
                          const NbDeviceSearch *search, SearchArrays arrays, uint i, int3 center) {
    uint runs = 0, hits = 0;
    while (runs < MAX_RUNS && (scan->next < scan->end || search_next_span(scan, search, arrays))) {
        uint first = scan->next, count = min(scan->end - first, 32U);
        if (count == 0) continue;
        scan->next += count;
        uint mask = hit_mask(space, search->cutoff, arrays.low + first, count, center);
        if (i - first < 32) mask &= ~(0x80000000U >> (i - first));
        if (search->grid.coarse) {
            for (uint k = 0; k < count; k++) {
                uint bit = 0x80000000U >> k;
                if (mask & bit && !truly_near(space, arrays, i, first + k)) mask ^= bit;
            }
        }
        if (mask) storage[runs++] = (uint2)(first, mask);
        hits += popcount(mask);
    }
    /* The particle itself fills the last batch. */
    for (uint k = 0; k < BATCH_SIZE; k++) storage[runs + k] = (uint2)(i, 0x80000000U);
    *found = (Found){storage, hits, storage[0].x, storage[0]};
    return runs == MAX_RUNS;
}

INLINE uint found_take_one(Found *found) {
    uint2 run = found->run;
    uint skip = clz(run.y);
    found->run.y ^= 0x80000000U >> skip;
    if (!found->run.y) found->run = *++found->runs;
    return run.x + skip;
}

INLINE Batch found_take(Found *found) {
    Batch batch;
    batch.x = found_take_one(found);
    batch.y = found_take_one(found);
    batch.z = found_take_one(found);
    batch.w = found_take_one(found);
    return batch;
}
