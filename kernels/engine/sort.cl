/* A counting sort of one set by cell, and by id within a cell. A prefix sum runs after the count. */

/* One more cell holds whatever is outside or removed. A rank has removed solids too, which must end up last,
 * so there the removed get yet another. */
INLINE uint cell_of(const NbDeviceGrid *grid, const global NbSegment *segments, uint slot_bits,
                    uint outside_cell, int4 low, int4 high) {
    Place place = particle_place(grid, low, high);
    if (!place.inside) return outside_cell + (HAS_GHOSTS && high.w & NB_REMOVED);
    if (!is_hashed(grid)) return dense_cell(grid, place.cell);
    return segment_cell(segment_find(segments, slot_bits, segment_key(grid, place.cell)),
                        in_segment(place.cell.x));
}

/* A slot is a particle's cell and its turn of arrival there. */
GROUP_KERNEL void count_cells(NbRange range, NbDeviceGrid grid, const global int4 *restrict low,
                              const global int4 *restrict high, const global NbSegment *restrict segments,
                              uint slot_bits, uint outside_cell, global uint *restrict counts,
                              global uint2 *restrict slots) {
#if VECTOR_LOOPS
    FOR_MY_PARTICLES (i, range) {
        slots[i].x = cell_of(&grid, segments, slot_bits, outside_cell, low[i], high[i]);
        PREFETCH(&counts[slots[i].x]);
    }
    /* A CPU's atomics wait for each other, so their cache misses would not overlap without the loop above. */
    FOR_MY_PARTICLES (i, range) slots[i].y = atomic_inc(&counts[slots[i].x]);
#else
    /* Most solids may be outside, so a group takes their turns all at once. */
    local uint outside, first_turn;
    if (get_local_id(0) == 0) outside = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint i = range.first + get_global_id(0), cell = 0, turn = 0;
    if (get_global_id(0) < range.count) {
        cell = cell_of(&grid, segments, slot_bits, outside_cell, low[i], high[i]);
        turn = cell == outside_cell ? atomic_inc(&outside) : atomic_inc(&counts[cell]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0 && outside) first_turn = atomic_add(&counts[outside_cell], outside);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) < range.count)
        slots[i] = (uint2)(cell, cell == outside_cell ? first_turn + turn : turn);
#endif
}

/* The turn of a particle that an incremental update leaves in its cell. */
#define STAYS UINT_MAX

GROUP_KERNEL void scatter(NbRange range, const global uint *restrict starts,
                          const global uint2 *restrict slots, global uint *restrict arrivals) {
    FOR_MY_PARTICLES (i, range) {
        uint2 slot = slots[i];
        if (slot.y != STAYS) arrivals[starts[slot.x] + slot.y] = i;
    }
}

INLINE uint lower_ids(const global ulong *id, ulong mine, const global uint *arrivals, uint first, uint end) {
    uint lower = 0;
#pragma unroll 2
    for (uint k = first; k < end; k++) lower += id[arrivals[k]] < mine;
    return lower;
}

#define SORT_ARGUMENT(type, name) , const global type *restrict name, global type *restrict next_##name
#define SORT_LOAD(type, name) const type own_##name = name[i];
#define SORT_STORE(type, name) next_##name[to] = own_##name;

/* Work goes by destination, since scattered reads cost a GPU less than scattered writes.  */
GROUP_KERNEL void reorder(NbRange range, uint outside_cell, const global uint *restrict starts,
                          global uint2 *restrict slots, const global uint *restrict arrivals,
                          global uint *restrict anchors, uint anchor_stride PACKS(SORT_ARGUMENT)) {
    FOR_MY_PARTICLES (place, range) {
        uint i = arrivals[place], to = place;
        uint2 slot = slots[i];
        PACKS(SORT_LOAD)
        /* No search looks outside, where there may be too many to rank. */
        if (slot.x < outside_cell) {
            to -= slot.y;
            to += lower_ids(id, id[i], arrivals, to, starts[slot.x + 1]);
        }
        if (HAS_GHOSTS) slots[i].y = to;
        PACKS(SORT_STORE)
        anchor_store(anchors, anchor_stride, to, own_low);
    }
}

/* Sets a bit for each cell that comes within reach of a solid particle. */
GROUP_KERNEL void mark_wall_zone(NbRange range, NbDeviceSearch search, const global int4 *low,
                                 const global int4 *high, global uint *wall_zone) {
    FOR_MY_PARTICLES (i, range) {
        Scan scan = scan_begin(&search, position_join(low[i], high[i]), 1);
        for (CellRun run; scan_next_cells(&scan, &search, &run);) {
            while (run.count > 0) {
                uint bit = zone_bit(&search, run.first), bits = min((uint)run.count, 32 - bit % 32);
                uint mask = UINT_MAX >> (32 - bits) << bit % 32;
                /* Looking first saves most of the atomics, but OpenCL calls it a race. */
                if (!NVIDIA || mask & ~wall_zone[bit / 32]) atomic_or(&wall_zone[bit / 32], mask);
                run.first.x += bits;
                run.count -= bits;
            }
        }
    }
}
