/* A particle's NEAREST nearest neighbors, at any distance. Most are found in the grid. The tree of far.cl
 * takes those that are far from all others, or in a great crowd. Every way gives the same set. */

/* How many a first look is meant to find. A second look holds up all of a GPU's lanes. */
#define FIRST_LOOK ((VECTOR_LOOPS ? 2.0f : 2.5f) * NEAREST + 4.0f)

/* Beyond this, keeping them in order with no branch costs more than it saves. */
#define MOST_KEPT_QUICKLY 16

/* A row of cells with more candidates than this is left to the tree. */
#define CROWDED_ROW 2048

/* In radii. Low words tell nothing of what is much farther. */
#define LONGEST_LOOK 16.0f

/* `base` finds all within a radius, as they are now. */
INLINE NbDeviceSearch search_to(const NbDeviceSearch *base, float reach) {
    NbDeviceSearch search = *base;
    search.reach = 1.001f * reach + (base->reach - 1.0f);
    search.cutoff = 1.001f * reach + (base->cutoff - 1.0f);
    return search;
}

/* From the number in the cells beside it along x; or 0 in a crowd. */
INLINE float likely_reach(const NbDeviceSearch *search, SearchArrays arrays, long3 position) {
    const NbDeviceGrid *grid = &search->grid;
    Place place = grid_place(grid, position);
    int first = max(place.cell.x - 4, 0), count = min(place.cell.x + 5, grid->cells[0]) - first;
    CellRun run = {(int3)(first, place.cell.yz), count};
    if (!place.inside) return 0.0f;
    uint2 cells = is_hashed(grid) ? set_hashed_cells(search, arrays, false, run)
                                  : dense_cell(grid, run.first) + (uint2)(0, count);
    uint held = arrays.mobile_cells[cells.y] - arrays.mobile_cells[cells.x];
    float room = count * grid->cell_size[0] * grid->cell_size[1] * (FIRST_LOOK / max(held, 1U));
    if (held > CROWDED_ROW) return 0.0f;
    return DIMENSIONS == 3 ? cbrt(room * grid->cell_size[2] / 4.19f) : fast_scalar_sqrt(room * M_1_PI_F);
}

/* Keeps the least keys in order, with no branch. A key is a squared distance and then an index. */
INLINE void keep_least(ulong *keys, ulong key) {
#pragma unroll
    for (int k = 0; k <= NEAREST; k++) {
        ulong kept = keys[k];
        keys[k] = min(kept, key);
        key = max(kept, key);
    }
}

/* Fails if too few are within reach, or if ids must settle who is the last. */
INLINE bool look_quickly(Nearest *nearest, NbDeviceSpace space, const NbDeviceSearch *base,
                         SearchArrays arrays, uint i, float reach) {
    const NbDeviceSearch search = search_to(base, reach);
    const int3 center = arrays.low[i].xyz;
    ulong keys[NEAREST + 1];
#pragma unroll
    for (int k = 0; k <= NEAREST; k++) keys[k] = (ulong)as_uint(INFINITY) << 32;
    Walk walk;
    FOR_EACH_FOUND (j, i, NB_SET_BIT(NB_MOBILE)) {
        float squared =
            squared_length(&space, convert_float3(as_int3(as_uint3(arrays.low[j].xyz) - as_uint3(center))));
        bool counts = j != i && !(MAY_REMOVE && FAR_STANDING(arrays.high[j].w));
        keep_least(keys, counts ? (ulong)as_uint(squared) << 32 | j : ULONG_MAX);
    }
#pragma unroll
    for (int k = 0; k < NEAREST; k++) nearest->indices[k] = (uint)keys[k];
    nearest->count = NEAREST;
    nearest->bound = as_float((uint)(keys[NEAREST - 1] >> 32));
    return nearest->bound < reach * reach && keys[NEAREST - 1] >> 32 != keys[NEAREST] >> 32;
}

/* Fails if too few are within reach, or in a crowd. */
INLINE bool look_with_care(Nearest *nearest, const Far *far, const NbDeviceSpace *space,
                           const NbDeviceSearch *base, SearchArrays arrays, const global ulong *id, uint i,
                           float reach) {
    const NbDeviceSearch search = search_to(base, reach);
    long3 position = position_join(arrays.low[i], arrays.high[i]);
    nearest->count = 0;
    nearest->bound = reach * reach;
    for (Scan scan = scan_begin(&search, position, NB_SET_BIT(NB_MOBILE));
         search_next_span(&scan, &search, arrays);) {
        if (scan.end - scan.next > 4 * CROWDED_ROW) return false;
        for (uint j = scan.next; j < scan.end; j++) {
            if (j != i) nearest_offer(nearest, id, j, far_distance_squared(far, space, position, j));
        }
    }
    return nearest->count == NEAREST;
}

INLINE bool find_nearest_in_grid(Nearest *nearest, const Far *far, const NbDeviceSpace *space,
                                 const NbDeviceSearch *search, SearchArrays arrays, const global ulong *id,
                                 uint i) {
    const NbDeviceGrid *grid = &search->grid;
    float reach = likely_reach(search, arrays, position_join(arrays.low[i], arrays.high[i])),
          stale = search->reach - 1.0f;
    /* No run of cells may be longer than a segment, and a CPU takes at most four rows at once. */
    float farthest = (NB_SEGMENT_CELLS / 2 - 2) * grid->cell_size[0] - stale, row = INFINITY,
          widest = grid->cell_size[0];
    for (int axis = 1; axis < DIMENSIONS; axis++) {
        if (grid->cells[axis] > 4) row = fmin(row, grid->cell_size[axis]);
        widest = fmax(widest, grid->cell_size[axis]);
    }
    float quick = fmin(fmin(farthest, LONGEST_LOOK), VECTOR_LOOPS ? 1.45f * row - stale : 2.0f * row);
    if (reach == 0.0f || farthest <= 0.0f) return false;
    /* One more row all round costs more than it is likely to find. */
    if (!VECTOR_LOOPS && reach < 1.3f * row) reach = fmin(reach, 0.997f * row - stale);
    reach = fmin(fmax(reach, 1e-3f * farthest), farthest);
#pragma unroll 1
    for (bool goes_on = NEAREST <= MOST_KEPT_QUICKLY && quick > 0.0f && widest < LONGEST_LOOK; goes_on;
         reach = fmin(1.5f * reach, farthest)) {
        if (look_quickly(nearest, *space, search, arrays, i, fmin(reach, quick))) return true;
        goes_on = reach < quick && !(nearest->bound < reach * reach);
    }
#pragma unroll 1
    for (; !look_with_care(nearest, far, space, search, arrays, id, i, reach);
         reach = fmin(2.0f * reach, farthest)) {
        if (reach == farthest) return false;
    }
    return true;
}
