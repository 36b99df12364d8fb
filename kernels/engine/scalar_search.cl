/* Finding candidates one at a time, as suits a GPU. Hits are first noted as bit masks and then unpacked in
 * one flat loop, so that lanes with uneven rows do not wait for each other twice. */

#define MAX_RUNS 96
#define FINDS_ITSELF 0

/* Indices travel four to a load. Unused places hold the particle's own index. */
typedef uint4 Batch;
#define BATCH_SIZE 4
#define BATCH_STRIDE NB_LIST_TILE

/* A run is a first index and a mask, whose highest bit stands for that index. */
typedef uint2 FoundStorage[MAX_RUNS + BATCH_SIZE];

/* Local memory is quicker than a private array, so a kernel may lend some for the first runs. */
typedef struct {
    local uint2 *lent; /* with the whole group's runs interleaved */
    uint lent_count;
    uint2 *own;
    bool all_lent;
} Runs;

INLINE uint2 run_load(Runs runs, uint k) {
    return runs.all_lent || k < runs.lent_count ? runs.lent[k * GROUP_SIZE] : runs.own[k];
}

INLINE void run_store(Runs runs, uint k, uint2 run) {
    if (k < runs.lent_count) {
        runs.lent[k * GROUP_SIZE] = run;
    } else {
        runs.own[k] = run;
    }
}

typedef struct {
    Runs runs;
    uint hits;
    uint stored, taken; /* runs */
    uint2 run;          /* being unpacked */
} Found;

/* The scan is a span ahead, so that the cells' table is read while the span before is tested. */
typedef struct {
    Scan scan;
    bool scan_has_span;
    uint next, end;
} Candidates;

INLINE void candidates_begin(Candidates *candidates, const NbDeviceSearch *search, SearchArrays arrays,
                             long3 position, uint sets) {
    *candidates = (Candidates){search_begin(search, arrays, position, sets)};
    candidates->scan_has_span = search_next_span(&candidates->scan, search, arrays);
}

INLINE void candidates_of_range(Candidates *candidates, NbRange range) {
    *candidates = (Candidates){.next = range.first, .end = range.first + range.count};
}

INLINE bool candidates_left(Candidates *candidates, const NbDeviceSearch *search, SearchArrays arrays) {
    if (candidates->next < candidates->end) return true;
    if (!candidates->scan_has_span) return false;
    candidates->next = candidates->scan.next;
    candidates->end = candidates->scan.end;
    candidates->scan_has_span = search_next_span(&candidates->scan, search, arrays);
    return true;
}

/* Negative within the cutoff. Without a periodic axis all have the same unit, which then needs no scaling. */
INLINE float beyond_cutoff(const NbDeviceSpace *space, float cutoff, int3 center, int3 other) {
    float3 offset = convert_float3(as_int3(as_uint3(other) - as_uint3(center)));
    if (PERIODIC) {
        offset *= FLOAT3(space->radii_per_unit);
    } else {
        cutoff *= space->units_per_radius[0];
    }
    float beyond = NB_MAD(offset.y, offset.y, NB_MAD(offset.x, offset.x, -(cutoff * cutoff)));
    return DIMENSIONS == 3 ? NB_MAD(offset.z, offset.z, beyond) : beyond;
}

/* The first form is one instruction on NVIDIA's cards, but Oclgrind cannot run it. */
INLINE uint shift_in_sign(uint mask, float value) {
    return mask << 1 | (NVIDIA ? as_uint(value) >> 31 : value < 0.0f);
}

INLINE uint hit_mask(const NbDeviceSpace *space, float cutoff, const global int4 *candidates, uint count,
                     int3 center) {
    uint mask = 0, tested = 0;
    /* Whole fours are tested; the arrays are padded for it. Unrolling would part lanes with odd counts, but
     * on a `do` loop Mesa turns the pragma into invalid SPIR-V. */
#if NVIDIA
#pragma unroll 1
#endif
    do {
        int4 four[4] = {candidates[0], candidates[1], candidates[2], candidates[3]};
#if NVIDIA && RECENT_NVIDIA
        /* Short of registers, its compiler would wait for these loads one by one. None crosses a barrier. */
        asm volatile("{.reg .b32 m; activemask.b32 m; bar.warp.sync m;}" ::"r"(four[0].x), "r"(four[1].x),
                     "r"(four[2].x), "r"(four[3].x)
                     : "memory");
#endif
#pragma unroll
        for (int k = 0; k < 4; k++)
            mask = shift_in_sign(mask, beyond_cutoff(space, cutoff, center, four[k].xyz));
        candidates += 4;
        tested += 4;
    } while (tested < count);
    return mask >> (tested - count) << (32 - count);
}

INLINE uint without_far_ones(uint2 run, const NbDeviceSpace *space, SearchArrays arrays, uint i) {
    for (uint left = run.y; left;) {
        uint skip = clz(left), bit = 0x80000000U >> skip;
        left ^= bit;
        if (!truly_near(space, arrays, i, run.x + skip)) run.y ^= bit;
    }
    return run.y;
}

/* Collects particle i's candidates until the storage is full. Returns whether there may be more. */
INLINE bool found_collect_in(Found *found, Runs runs, Candidates *candidates, const NbDeviceSpace *space,
                             const NbDeviceSearch *search, SearchArrays arrays, uint i, int3 center) {
    uint stored = 0, hits = 0;
    while (stored < MAX_RUNS && candidates_left(candidates, search, arrays)) {
        uint first = candidates->next, count = min(candidates->end - first, 32U);
        if (count == 0) continue;
        candidates->next += count;
        uint mask = hit_mask(space, search->cutoff, arrays.low + first, count, center);
        if (i - first < 32) mask &= ~(0x80000000U >> (i - first));
        if (search->grid.coarse) mask = without_far_ones((uint2)(first, mask), space, arrays, i);
        if (mask) run_store(runs, stored++, (uint2)(first, mask));
        hits += popcount(mask);
    }
    /* The particle itself fills the last batch. */
    for (uint k = 0; k < BATCH_SIZE; k++) run_store(runs, stored + k, (uint2)(i, 0x80000000U));
    *found = (Found){runs, hits, stored + BATCH_SIZE, 0, run_load(runs, 0)};
    return stored == MAX_RUNS;
}

INLINE bool found_collect(Found *found, uint2 *storage, Candidates *candidates, const NbDeviceSpace *space,
                          const NbDeviceSearch *search, SearchArrays arrays, uint i, int3 center) {
    return found_collect_in(found, (Runs){.own = storage}, candidates, space, search, arrays, i, center);
}

INLINE uint found_take_one(Found *found) {
    uint2 run = found->run;
    uint skip = clz(run.y);
    found->run.y ^= 0x80000000U >> skip;
    if (!found->run.y) found->run = run_load(found->runs, ++found->taken);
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
