/* Finding candidates eight at a time, as suits a CPU. */

#define MAX_FOUND 2048
#define FINDS_ITSELF 1

/* Indices travel eight to a load. Unused places hold the particle's own index. */
typedef uint8 Batch;
#define BATCH_SIZE 8
#define BATCH_STRIDE 1
#define LIST_START(pool, block, i) ((pool) + (block))

typedef Batch FoundStorage[MAX_FOUND / BATCH_SIZE + 2];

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

/* Collects particle i's candidates until the storage is full. Returns whether the scan has more. */
INLINE bool found_collect(Found *found, Batch *storage, Scan *scan, const NbDeviceSpace *space,
                          const NbDeviceSearch *search, SearchArrays arrays, uint i, int3 center) {
    uint *indices = (uint *)storage;
    const global uint *xs = arrays.anchors, *ys = xs + search->anchor_stride,
                      *zs = ys + search->anchor_stride;
    size_t hits = 0;
    while (hits < MAX_FOUND && (scan->next < scan->end || search_next_span(scan, search, arrays))) {
        uint end = min(scan->end, scan->next + (uint)(MAX_FOUND - hits));
        for (size_t j = scan->next; j < end; j += 8) {
            real3 offset = {offsets_along(space, 0, center.x, vload8(0, xs + j)),
                            offsets_along(space, 1, center.y, vload8(0, ys + j)),
                            IN_3D(offsets_along(space, 2, center.z, vload8(0, zs + j)))};
            int8 wanted = as_int8(LANE_NUMBERS) < (int)(end - j);
            uint bits = lane_bits(wanted & (DOT(offset, offset) < search->cutoff * search->cutoff));
            vstore8((uint)j + ((uint8)set_lanes[bits] >> LANE_NUMBERS * 4 & 7), 0, indices + hits);
            hits += popcount(bits);
        }
        scan->next = end;
    }
    bool full = hits >= MAX_FOUND;
    if (search->grid.coarse) {
        size_t kept = 0;
        for (size_t k = 0; k < hits; k++) {
            if (truly_near(space, arrays, i, indices[k])) indices[kept++] = indices[k];
        }
        hits = kept;
    }
    vstore8((uint8)i, 0, indices + hits);
    *found = (Found){indices, hits, indices[0]};
    return full;
}

INLINE uint found_take_one(Found *found) {
    return *found->indices++;
}

INLINE Batch found_take(Found *found) {
    found->indices += BATCH_SIZE;
    return *(const Batch *)(found->indices - BATCH_SIZE);
}
