/* A counting sort of one set by cell, and by id within a cell. A prefix sum runs after the count. */

/* A slot is a particle's cell and its turn of arrival there. One more cell holds whatever is outside or
 * removed. A rank has removed solids too, which must end up last, so there the removed get yet another. */
GROUP_KERNEL void count_cells(NbRange range, NbDeviceGrid grid, const global int4 *restrict low,
                              const global int4 *restrict high, const global NbSegment *restrict segments,
                              uint slot_bits, uint outside_cell, global uint *restrict counts,
                              global uint2 *restrict slots) {
    FOR_MY_PARTICLES (i, range) {
        Place place = particle_place(&grid, low[i], high[i]);
        uint cell = outside_cell + (HAS_GHOSTS && high[i].w & NB_REMOVED);
        if (place.inside && is_hashed(&grid)) {
            uint2 segment = segment_find(segments, slot_bits, segment_key(&grid, place.cell));
            cell = segment_cell(segment, in_segment(place.cell.x));
        } else if (place.inside) {
            cell = dense_cell(&grid, place.cell);
        }
#if VECTOR_LOOPS
        slots[i].x = cell;
        PREFETCH(&counts[cell]);
    }
    /* A CPU's atomics wait for each other, so their cache misses would not overlap without the loop above. */
    FOR_MY_PARTICLES (i, range) {
        uint cell = slots[i].x;
#endif
        slots[i] = (uint2)(cell, atomic_inc(&counts[cell]));
    }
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
#define SORT_MOVE(type, name) next_##name[to] = name[i];

/* Work goes by destination, since scattered reads cost a GPU less than scattered writes.  */
GROUP_KERNEL void reorder(NbRange range, uint outside_cell, const global uint *restrict starts,
                          global uint2 *restrict slots, const global uint *restrict arrivals,
                          global uint *restrict anchors, uint anchor_stride PACKS(SORT_ARGUMENT)) {
    FOR_MY_PARTICLES (place, range) {
        uint i = arrivals[place], to = place;
        uint2 slot = slots[i];
        /* No search looks outside, where there may be too many to rank. */
        if (slot.x < outside_cell) {
            to -= slot.y;
            to += lower_ids(id, id[i], arrivals, to, starts[slot.x + 1]);
        }
        if (HAS_GHOSTS) slots[i].y = to;
        PACKS(SORT_MOVE)
        anchor_store(anchors, anchor_stride, to, low[i]);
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
                atomic_or(&wall_zone[bit / 32], UINT_MAX >> (32 - bits) << bit % 32);
                run.first.x += bits;
                run.count -= bits;
            }
        }
    }
}
