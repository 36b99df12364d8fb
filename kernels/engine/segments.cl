/* Builds one set's table of segments: claim a slot for each, sort their keys, and number their cells in that
 * order. */

/* Only a table that is far too full needs this many. */
#define MOST_PROBES 256

typedef struct {
    const NbDeviceGrid *grid;
    const global int4 *low, *high;
    global NbSegment *table;
    uint bits;
    global ulong *keys;
} Claims;

/* OpenCL 1.2 has no 64-bit atomics, so a slot is claimed with a particle's index, whose position then tells
 * its key. The entry after the last slot counts the claims in `first_cell`, and flags a full table in
 * `occupied`. */
INLINE void claim(Claims claims, uint i, ulong key, uint occupied) {
    global NbSegment *totals = claims.table + ((size_t)1 << claims.bits);
    uint slot = key_slot(key, claims.bits);
    for (int probe = 0; probe < MOST_PROBES; probe++, slot = next_slot(slot, claims.bits)) {
        uint owner = atomic_cmpxchg(&claims.table[slot].first_cell, 0, ~i);
        if (owner == 0) {
            claims.table[slot].key = claims.keys[atomic_inc(&totals->first_cell)] = key;
        } else {
            Place place = particle_place(claims.grid, claims.low[~owner], claims.high[~owner]);
            if (segment_key(claims.grid, place.cell) != key) continue;
        }
        atomic_or(&claims.table[slot].occupied, occupied);
        return;
    }
    atomic_or(&totals->occupied, 1);
}

GROUP_KERNEL void claim_segments(NbRange range, NbDeviceGrid grid, const global int4 *restrict low,
                                 const global int4 *restrict high, global NbSegment *table, uint bits,
                                 global ulong *keys) {
    const Claims claims = {&grid, low, high, table, bits, keys};
    ulong key = 0;
    uint occupied = 0, member = 0;
    FOR_MY_STRETCH (i, range) {
        Place place = particle_place(&grid, low[i], high[i]);
        if (!place.inside) continue;
        ulong mine = segment_key(&grid, place.cell);
        if (occupied && mine != key) {
            claim(claims, member, key, occupied);
            occupied = 0;
        }
        key = mine;
        member = i;
        occupied |= 1U << in_segment(place.cell.x);
    }
    if (occupied) claim(claims, member, key, occupied);
}

INLINE uint slot_holding(const global NbSegment *table, uint bits, ulong key) {
    uint slot = key_slot(key, bits);
    while (table[slot].key != key) slot = next_slot(slot, bits);
    return slot;
}

GROUP_KERNEL void size_segments(NbRange range, const global ulong *restrict keys,
                                const global NbSegment *restrict table, uint bits,
                                global uint *restrict sizes) {
    FOR_MY_PARTICLES (k, range) sizes[k] = popcount(table[slot_holding(table, bits, keys[k])].occupied);
}

GROUP_KERNEL void number_segments(NbRange range, const global ulong *restrict keys, global NbSegment *table,
                                  uint bits, const global uint *restrict first_cells) {
    FOR_MY_PARTICLES (k, range) table[slot_holding(table, bits, keys[k])].first_cell = first_cells[k];
}
