/* A counting sort of one set by cell, and by id within a cell. A prefix sum runs after the count. */

/* A slot is a particle's cell and its turn of arrival there. */
GROUP_KERNEL void count_cells(NbRange range, NbDeviceGrid grid, const global int4 *restrict low,
                              const global int4 *restrict high, global uint *restrict counts,
                              global uint2 *restrict slots) {
    FOR_MY_PARTICLES (i, range) {
        int4 upper = high[i];
        Place place = grid_place(&grid, position_join(low[i], upper));
        bool removed = upper.w != 0;
        uint cell = place.inside && !removed
                        ? grid_row_start(&grid, place.cell.y, place.cell.z) + place.cell.x
                        : grid.cell_count;
        slots[i] = (uint2)(cell, atomic_inc(&counts[cell]));
    }
}

GROUP_KERNEL void scatter(NbRange range, const global uint *restrict starts,
                          const global uint2 *restrict slots, global uint *restrict arrivals) {
    FOR_MY_PARTICLES (i, range) {
        uint2 slot = slots[i];
        arrivals[starts[slot.x] + slot.y] = i;
    }
}

#define SORT_ARGUMENT(type, name) , const global type *restrict name, global type *restrict sorted_##name
#define SORT_MOVE(type, name) sorted_##name[to] = name[i];

/* Work goes by destination, since scattered reads cost a GPU less than scattered writes. */
GROUP_KERNEL void reorder(NbRange range, uint outside_cell, const global uint *restrict starts,
                          const global uint2 *restrict slots, const global uint *restrict arrivals,
                          global uint *restrict anchors, uint anchor_stride FIELDS(SORT_ARGUMENT)) {
    FOR_MY_PARTICLES (place, range) {
        uint i = arrivals[place], to = place;
        uint2 slot = slots[i];
        /* No search looks outside, where there may be too many to rank. */
        if (slot.x != outside_cell) {
            ulong mine = id[i];
            to -= slot.y;
            uint first = to, end = starts[slot.x + 1];
#pragma unroll 2
            for (uint k = first; k < end; k++) to += id[arrivals[k]] < mine;
        }
        uint4 anchor = as_uint4(low[i]);
        FIELDS(SORT_MOVE)
        anchors[to] = anchor.x;
        anchors[(size_t)anchor_stride + to] = anchor.y;
#if DIMENSIONS == 3
        anchors[(size_t)anchor_stride * 2 + to] = anchor.z;
#endif
    }
}

/* Sets a bit for each cell that comes within reach of a solid particle. */
GROUP_KERNEL void mark_wall_zone(NbRange range, NbDeviceSpace space, NbDeviceSearch search,
                                 const global int4 *low, const global int4 *high, global uint *wall_zone) {
    FOR_MY_PARTICLES (i, range) {
        Scan scan = scan_begin(&space, &search, position_join(low[i], high[i]), 1);
        for (uint2 run; scan_next_cells(&scan, &space, &search, &run);) {
            while (run.x < run.y) {
                uint bits = min(run.y - run.x, 32 - run.x % 32);
                atomic_or(&wall_zone[run.x / 32], UINT_MAX >> (32 - bits) << run.x % 32);
                run.x += bits;
            }
        }
    }
}
