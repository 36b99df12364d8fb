/* Finding candidates a vector at a time, as suits a CPU. */

#define MAX_FOUND 2048
#define FINDS_ITSELF 1

/* Unused places hold the particle's own index. */
typedef unsigned_lanes Batch;
#define BATCH_SIZE LANES
#define BATCH_STRIDE 1

/* Spans are cut into chunks of a vector each, up to this many at a time, and four more. */
#define MAX_CHUNKS 48

typedef Batch FoundStorage[MAX_FOUND / BATCH_SIZE + MAX_CHUNKS + 5];

typedef struct {
    const uint *indices;
    uint hits;
} Found;

#if LANES == 16
#define LANE_NUMBERS ((uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#else
#define LANE_NUMBERS ((uint8)(0, 1, 2, 3, 4, 5, 6, 7))
#endif

#if LANES == 16 && defined(__clang__) && defined(__AVX512DQ__)

INLINE uint lane_bits(int16 truth) {
    return __builtin_ia32_cvtd2mask512(truth);
}

/* Stores the indices that the bits name, counted from `first`, and fills the vector with any others. */
INLINE void store_chosen(uint *indices, uint first, uint bits) {
    int16 all = as_int16(first + LANE_NUMBERS);
    vstore16(as_uint16(__builtin_ia32_compresssi512_mask(all, all, bits)), 0, indices);
}

#else

INLINE uint eight_bits(int8 truth) {
#if defined(__clang__) && defined(__AVX__)
    return __builtin_ia32_movmskps256(as_float8(truth));
#else
    int8 bits = truth & (int8)(1, 2, 4, 8, 16, 32, 64, 128);
    int4 four = bits.lo | bits.hi;
    return four.x | four.y | four.z | four.w;
#endif
}

INLINE uint lane_bits(lanes truth) {
#if LANES == 16
    return eight_bits(truth.lo) | eight_bits(truth.hi) << 8;
#else
    return eight_bits(truth);
#endif
}

/* For each 8-bit mask, the numbers of its set bits, packed four bits apiece from the low end. The host
 * supplies the values. */
constant uint set_lanes[256] = {SET_LANES};

INLINE void store_chosen(uint *indices, uint first, uint bits) {
#pragma unroll
    for (uint part = 0; part < LANES / 8; part++, first += 8, bits >>= 8) {
        uint eight = part + 1 < LANES / 8 ? bits & 255 : bits;
        vstore8(first + ((uint8)set_lanes[eight] >> (uint8)(0, 4, 8, 12, 16, 20, 24, 28) & 7), 0, indices);
        indices += popcount(eight);
    }
}

#endif

INLINE long lanes_total(lanes partial) {
#if LANES == 16
    long8 eight = convert_long8(partial.lo) + convert_long8(partial.hi);
    long4 four = eight.lo + eight.hi;
#else
    long4 four = convert_long4(partial.lo) + convert_long4(partial.hi);
#endif
    long2 two = four.lo + four.hi;
    return two.x + two.y;
}

/* For a total that fits 32 bits. */
INLINE int lanes_small_total(lanes partial) {
#if LANES == 16
    int8 eight = partial.lo + partial.hi;
#else
    int8 eight = partial;
#endif
    int4 four = eight.lo + eight.hi;
    int2 two = four.lo + four.hi;
    return two.x + two.y;
}

INLINE real offsets_along(const NbDeviceSpace *space, int axis, int from, unsigned_lanes to) {
    return to_real(as_lanes(to - as_uint(from))) * space->radii_per_unit[axis];
}

typedef struct {
    uint firsts[MAX_CHUNKS + 4];
    int lengths[MAX_CHUNKS + 4]; /* to the end of the span */
    size_t count;
} Chunks;

/* Spans vary in length, so a loop over each would end in a mispredicted branch. Listing the chunks first
 * takes almost no branches, and leaves one flat loop. Returns whether the scan has more. */
INLINE bool list_chunks(Chunks *chunks, Candidates *candidates) {
    const uint4 steps = (uint4)(0, 1, 2, 3) * LANES;
    size_t count = 0, span = candidates->next;
    for (; span < candidates->count && count < MAX_CHUNKS; span++) {
        uint first = candidates->firsts[span], length = candidates->ends[span] - first;
        vstore4(first + steps, 0, chunks->firsts + count);
        vstore4(as_int4(length - steps), 0, chunks->lengths + count);
        if (length > 4 * LANES) {
            length = 4 * LANES;
            candidates->firsts[span--] += length; /* the rest comes next */
        }
        count += (length + LANES - 1) / LANES;
    }
    chunks->count = count;
    candidates->next = span;
    return span < candidates->count;
}

INLINE lanes chunk_hits(const Chunks *chunks, size_t k, const NbDeviceSpace *space,
                        const NbDeviceSearch *search, SearchArrays arrays, int3 center) {
    const global uint *xs = arrays.anchors + chunks->firsts[k], *ys = xs + search->anchor_stride,
                      *zs = ys + search->anchor_stride;
    real3 offset = {offsets_along(space, 0, center.x, load_lanes(xs)),
                    offsets_along(space, 1, center.y, load_lanes(ys)),
                    IN_3D(offsets_along(space, 2, center.z, load_lanes(zs)))};
    return (as_lanes(LANE_NUMBERS) < chunks->lengths[k]) &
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
            store_chosen(indices + hits, chunks.firsts[k], bits);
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
    store_lanes((Batch)i, indices + hits);
    *found = (Found){indices, hits};
    return more;
}

/* What found_collect would find in all, without storing it. Not for a coarse grid. */
INLINE uint count_candidates(Candidates *candidates, const NbDeviceSpace *space, const NbDeviceSearch *search,
                             SearchArrays arrays, int3 center) {
    lanes counts = 0;
    for (bool more = true; more;) {
        Chunks chunks;
        more = list_chunks(&chunks, candidates);
        for (size_t k = 0; k < chunks.count; k++)
            counts -= chunk_hits(&chunks, k, space, search, arrays, center);
    }
    return (uint)lanes_total(counts);
}

INLINE uint found_take_one(Found *found) {
    return *found->indices++;
}
