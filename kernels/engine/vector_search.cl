/* Finding candidates eight at a time, as suits a CPU. */

#define MAX_FOUND 2048
#define FINDS_ITSELF 1

/* Indices travel eight to a load. Unused places hold the particle's own index. */
typedef uint8 Batch;
#define BATCH_SIZE 8
#define BATCH_STRIDE 1
#define LIST_START(pool, block, i) ((pool) + (block))

/* Spans are cut into chunks of eight, up to this many at a time, and four more. */
#define MAX_CHUNKS 48

typedef Batch FoundStorage[MAX_FOUND / BATCH_SIZE + MAX_CHUNKS + 5];

typedef struct {
    const uint *indices;
    uint hits, first_index;
} Found;

#define LANE_NUMBERS ((uint8)(0, 1, 2, 3, 4, 5, 6, 7))

/* For each 8-bit mask, the numbers of its set bits, packed four bits apiece from the low end. The host
 * supplies the values. */
constant uint set_lanes[256] = {SET_LANES};

INLINE uint lane_bits(int8 truth) {
#if defined(__clang__) && defined(__AVX__)
    return __builtin_ia32_movmskps256(as_float8(truth));
#else
    int8 bits = truth & (int8)(1, 2, 4, 8, 16, 32, 64, 128);
    int4 four = bits.lo | bits.hi;
    return four.x | four.y | four.z | four.w;
#endif
}

INLINE float8 offsets_along(const NbDeviceSpace *space, int axis, int from, uint8 to) {
    return convert_float8(as_int8(to - as_uint(from))) * space->radii_per_unit[axis];
}

typedef struct {
    uint firsts[MAX_CHUNKS + 4];
    int lengths[MAX_CHUNKS + 4]; /* to the end of the span */
    size_t count;
} Chunks;

/* Spans vary in length, so a loop over each would end in a mispredicted branch. Listing the chunks first
 * takes almost no branches, and leaves one flat loop. Returns whether the scan has more. */
INLINE bool list_chunks(Chunks *chunks, Candidates *candidates) {
    const uint4 steps = (uint4)(0, 8, 16, 24);
    size_t count = 0, span = candidates->next;
    for (; span < candidates->count && count < MAX_CHUNKS; span++) {
        uint first = candidates->firsts[span], length = candidates->ends[span] - first;
        vstore4(first + steps, 0, chunks->firsts + count);
        vstore4(as_int4(length - steps), 0, chunks->lengths + count);
        if (length > 32) {
            length = 32;
            candidates->firsts[span--] += length; /* the rest comes next */
        }
        count += (length + 7) / 8;
    }
    chunks->count = count;
    candidates->next = span;
    return span < candidates->count;
}

INLINE int8 chunk_hits(const Chunks *chunks, size_t k, const NbDeviceSpace *space,
                       const NbDeviceSearch *search, SearchArrays arrays, int3 center) {
    const global uint *xs = arrays.anchors + chunks->firsts[k], *ys = xs + search->anchor_stride,
                      *zs = ys + search->anchor_stride;
    real3 offset = {offsets_along(space, 0, center.x, vload8(0, xs)),
                    offsets_along(space, 1, center.y, vload8(0, ys)),
                    IN_3D(offsets_along(space, 2, center.z, vload8(0, zs)))};
    return (as_int8(LANE_NUMBERS) < chunks->lengths[k]) &
           (DOT(offset, offset) < search->cutoff * search->cutoff);
}

/* Collects particle i's candidates until the storage is full. Returns whether the scan has more. */
INLINE bool found_collect(Found *found, Batch *storage, Candidates *candidates, const NbDeviceSpace *space,
                          const NbDeviceSearch *search, SearchArrays arrays, uint i, int3 center) {
    uint *indices = (uint *)storage;
    size_t hits = 0;
    bool more = true;
    while (more && hits < MAX_FOUND) {
        Chunks chunks;
        more = list_chunks(&chunks, candidates);
        for (size_t k = 0; k < chunks.count; k++) {
            uint bits = lane_bits(chunk_hits(&chunks, k, space, search, arrays, center));
            vstore8(chunks.firsts[k] + ((uint8)set_lanes[bits] >> LANE_NUMBERS * 4 & 7), 0, indices + hits);
            hits += popcount(bits);
        }
    }
    if (search->grid.coarse) {
        size_t kept = 0;
        for (size_t k = 0; k < hits; k++) {
            if (truly_near(space, arrays, i, indices[k])) indices[kept++] = indices[k];
        }
        hits = kept;
    }
    vstore8((uint8)i, 0, indices + hits);
    *found = (Found){indices, hits, indices[0]};
    return more;
}

/* What found_collect would find in all, without storing it. Not for a coarse grid. */
INLINE uint count_candidates(Candidates *candidates, const NbDeviceSpace *space, const NbDeviceSearch *search,
                             SearchArrays arrays, int3 center) {
    int8 counts = 0;
    for (bool more = true; more;) {
        Chunks chunks;
        more = list_chunks(&chunks, candidates);
        for (size_t k = 0; k < chunks.count; k++)
            counts -= chunk_hits(&chunks, k, space, search, arrays, center);
    }
    int4 four = counts.lo + counts.hi;
    return four.x + four.y + four.z + four.w;
}

INLINE uint found_take_one(Found *found) {
    return *found->indices++;
}

INLINE Batch found_take(Found *found) {
    found->indices += BATCH_SIZE;
    return *(const Batch *)(found->indices - BATCH_SIZE);
}
