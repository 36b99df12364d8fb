/* Where a position lies in a grid, and the numbers of cells. Both grids number them x fastest, so that a run
 * of cells along x is one span of the sorted particles. */

/* NVIDIA's compiler keeps a float3 here in memory, byte by byte. */
typedef struct {
    int3 cell;
    struct {
        float x, y, z;
    } within; /* 0 to 1 across the cell */
    bool inside;
} Place;

INLINE Place grid_place(const NbDeviceGrid *grid, long3 position) {
    ulong3 from_origin = as_ulong3(position - LONG3(grid->origin)) & ULONG3(grid->fold);
    ulong3 scale = ULONG3(grid->cells_per_unit);
    Place place;
    place.inside =
        from_origin.x < grid->extent[0] && from_origin.y < grid->extent[1] && from_origin.z < grid->extent[2];
    place.cell = (int3)((int)mul_hi(from_origin.x, scale.x), (int)mul_hi(from_origin.y, scale.y),
                        IN_3D((int)mul_hi(from_origin.z, scale.z)));
    float3 within = convert_float3(convert_int3(from_origin * scale >> 40)) * 0x1p-24f;
    place.within.x = within.x;
    place.within.y = within.y;
    place.within.z = within.z;
    return place;
}

/* A hashed grid may fold an axis that is not periodic. */
INLINE bool wraps(const NbDeviceGrid *grid, int axis) {
    return (PERIODIC || MAY_HASH) && grid->wraps[axis];
}

/* A removed particle is outside every grid. */
INLINE Place particle_place(const NbDeviceGrid *grid, int4 low, int4 high) {
    Place place = grid_place(grid, position_join(low, high));
    place.inside &= !(high.w & NB_REMOVED);
    return place;
}

/* Cells along x. No run is longer than a segment. */
typedef struct {
    int3 first;
    int count;
} CellRun;

INLINE uint dense_cell(const NbDeviceGrid *grid, int3 cell) {
    return (uint)(cell.z * grid->cells[1] + cell.y) * (uint)grid->cells[0] + cell.x;
}

/* ---- The hashed grid. A key is a segment's whole address, so two that share a slot are never confused. ----
 */

/* A run that never hashes is built without the branch, which would cost a GPU registers. */
INLINE bool is_hashed(const NbDeviceGrid *grid) {
    return MAY_HASH && grid->hashed;
}

INLINE ulong segment_key(const NbDeviceGrid *grid, int3 cell) {
    uint along_x = (uint)grid->cells[0] / NB_SEGMENT_CELLS + 1;
    return ((ulong)(uint)cell.z * (uint)grid->cells[1] + (uint)cell.y) * along_x +
           (uint)cell.x / NB_SEGMENT_CELLS;
}

INLINE uint in_segment(int x) {
    return (uint)x % NB_SEGMENT_CELLS;
}

/* Fibonacci hashing. */
INLINE uint key_slot(ulong key, uint bits) {
    return (uint)(key * 0x9e3779b97f4a7c15UL >> 32) >> (32 - bits);
}

INLINE uint next_slot(uint slot, uint bits) {
    return (slot + 1) & (UINT_MAX >> (32 - bits));
}

/* Gives the segment's `occupied` and `first_cell`, or zeros. A table is never over half full. */
INLINE uint2 segment_find(const global NbSegment *table, uint bits, ulong key) {
    for (uint slot = key_slot(key, bits);; slot = next_slot(slot, bits)) {
        uint4 entry = ((const global uint4 *)table)[slot];
        if (entry.z == 0 | as_ulong(entry.xy) == key) return entry.zw;
    }
}

/* The number of the first occupied cell at or after place x of a segment. */
INLINE uint segment_cell(uint2 segment, uint x) {
    return segment.y + popcount(segment.x & ((1U << x) - 1));
}

/* The numbers [x, y) of a run's occupied cells. Segments that touch are numbered in a row, so there is one
 * range. */
INLINE uint2 hashed_cells(const NbDeviceGrid *grid, const global NbSegment *table, uint bits, CellRun run) {
    ulong key = segment_key(grid, run.first);
    uint first = in_segment(run.first.x), end = first + run.count;
    uint2 left = segment_find(table, bits, key), right = left;
    if (end >= NB_SEGMENT_CELLS) right = segment_find(table, bits, key + 1);
    return (uint2)(left.x ? segment_cell(left, first) : right.y,
                   right.x ? segment_cell(right, in_segment(end)) : left.y + popcount(left.x));
}
