/* The incremental update of a dense grid: only particles that changed cell are counted and scattered, and
 * then merged with those that stayed, which are still in order. `departed` and `arrived` become prefix sums,
 * over particles and over cells. */

GROUP_KERNEL void find_movers(NbRange range, NbDeviceGrid grid, const global int4 *restrict low,
                              const global int4 *restrict high, const global uint *restrict starts,
                              global uint *restrict departed, global uint *restrict arrived,
                              global uint2 *restrict slots) {
    FOR_MY_PARTICLES (i, range) {
        uint cell = dense_cell(&grid, particle_place(&grid, low[i], high[i]).cell);
        bool stays = starts[cell] <= i & i < starts[cell + 1];
        departed[i - range.first] = !stays;
        slots[i] = (uint2)(cell, stays ? STAYS : atomic_inc(&arrived[cell]));
    }
}

GROUP_KERNEL void merge_movers(NbRange range, const global uint *restrict starts,
                               const global uint *restrict departed, const global uint *restrict arrived,
                               const global uint2 *restrict slots, const global uint *restrict arrivals,
                               global uint *restrict anchors, uint anchor_stride PACKS(SORT_ARGUMENT)) {
    FOR_MY_PARTICLES (i, range) {
        uint2 slot = slots[i];
        /* The old index of the first particle that comes after this one, or is this one. */
        uint next = i;
        if (slot.y != STAYS) {
            for (next = starts[slot.x]; next < starts[slot.x + 1] && id[next] < id[i];) next++;
        }
        uint first = arrived[slot.x];
        uint to = next - departed[next - range.first] + first +
                  lower_ids(id, id[i], arrivals, first, arrived[slot.x + 1]);
        PACKS(SORT_LOAD)
        PACKS(SORT_STORE)
        anchor_store(anchors, anchor_stride, to, low[i]);
    }
}

GROUP_KERNEL void shift_starts(NbRange range, uint first_particle, const global uint *restrict departed,
                               const global uint *restrict arrived, global uint *restrict starts) {
    FOR_MY_STRETCH (cell, range) starts[cell] += arrived[cell] - departed[starts[cell] - first_particle];
}
