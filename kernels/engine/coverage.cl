/* What the host needs to know to lay a grid over the particles. */

/* Distances are from the first particle, so that their rounding follows the extent of the particles, not
 * their position.
 */
GROUP_KERNEL void measure_bounds(NbRange range, const global int4 *restrict low,
                                 const global int4 *restrict high, global NbBounds *bounds) {
    local uint shared[6];
    maxima_clear(shared, 6);
    long3 reference = position_join(low[range.first], high[range.first]);
    long3 least = reference, most = reference;
    FOR_MY_STRETCH (i, range) {
        long3 position = high[i].w & NB_REMOVED ? reference : position_join(low[i], high[i]);
        least = min(least, position);
        most = max(most, position);
    }
    uint beyond[6];
    vstore3(as_uint3(convert_float3(most - reference)), 0, beyond);
    vstore3(as_uint3(convert_float3(reference - least)), 1, beyond);
    maxima_publish(beyond, shared, bounds->beyond, 6);
    if (get_global_id(0) == 0) vstore3(reference, 0, bounds->reference);
}

/* After count_cells, the places in the order of arrival add up to the pairs that share a cell. The total is a
 * low and a high word. */
GROUP_KERNEL void add_turns(NbRange range, const global uint2 *restrict slots, uint outside_cell,
                            global uint *total) {
    ulong pairs = 0;
    FOR_MY_STRETCH (i, range) pairs += slots[i].x >= outside_cell ? 0 : slots[i].y;
    if (pairs == 0) return;
    ulong sum = (ulong)atomic_add(&total[0], (uint)pairs) + pairs;
    if (sum >> 32) atomic_add(&total[1], (uint)(sum >> 32));
}
