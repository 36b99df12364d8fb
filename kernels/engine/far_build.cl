/* Builds the tree of far.cl. The order of its particles affects only the speed. */

#define LEFT_OUT UINT_MAX
#define MORTON_BITS (30 / DIMENSIONS)

INLINE uint interleaved(float3 share) {
    uint3 cell = convert_uint3(share * (float)(1 << MORTON_BITS));
    uint code = 0;
    for (int bit = 0; bit < MORTON_BITS; bit++) {
        uint3 bits = cell >> bit & 1;
        code |= (bits.x | bits.y << 1 | IN_3D(bits.z << 2)) << DIMENSIONS * bit;
    }
    return code;
}

INLINE float3 share_of_window(const NbDeviceSpace *space, const NbFarWindow *window, int4 low, int4 high) {
    long3 from_origin = position_join(low, high) - LONG3(window->origin) & LONG3(space->wrap);
    return clamp(convert_float3(from_origin) * FLOAT3(window->shares_per_unit), (float3)0.0f,
                 (float3)0.9999f);
}

/* The high word is the cell's code, and the low one that of the place within the cell. */
INLINE ulong fine_code(float3 share) {
    float3 cells = share * (float)(1 << MORTON_BITS);
    return (ulong)interleaved(share) << 32 | interleaved(cells - floor(cells));
}

#define KEY_ARGUMENTS                                                                                        \
    NbRange range, NbDeviceSpace space, NbFarWindow window, const global int4 *restrict low,                 \
        const global int4 *restrict high

GROUP_KERNEL void far_keys(KEY_ARGUMENTS, int species, global ulong *restrict keys) {
    FOR_MY_PARTICLES (i, range) {
        uint code = interleaved(share_of_window(&space, &window, low[i], high[i]));
        keys[i - range.first] = (ulong)i << 32 | (far_holds(species, low[i], high[i]) ? code : LEFT_OUT);
    }
}

/* For a fine order: the keys of the first sort, and then those of the second, which keeps the order of
 * equals. */
GROUP_KERNEL void far_fine_keys(KEY_ARGUMENTS, int species, uint is_second, global ulong *restrict keys) {
    FOR_MY_PARTICLES (place, range) {
        uint i = is_second ? (uint)(keys[place - range.first] >> 32) : place;
        uint code = (uint)(fine_code(share_of_window(&space, &window, low[i], high[i])) >> 32 * is_second);
        keys[place - range.first] = (ulong)i << 32 | (far_holds(species, low[i], high[i]) ? code : LEFT_OUT);
    }
}

/* For particles that are not in the tree: the places that they would have. */
GROUP_KERNEL void far_place_others(KEY_ARGUMENTS, uint count, const global ulong *restrict far_order,
                                   global uint *restrict far_places) {
    FOR_MY_PARTICLES (i, range) {
        ulong code = fine_code(share_of_window(&space, &window, low[i], high[i]));
        uint first = 0, end = count;
        while (first < end) {
            uint middle = first + (end - first) / 2, j = (uint)(far_order[middle] >> 32);
            if (fine_code(share_of_window(&space, &window, low[j], high[j])) < code)
                first = middle + 1;
            else
                end = middle;
        }
        far_places[i] = first;
    }
}

INLINE NbFarNode far_box(long3 least, long3 most) {
    if (least.x > most.x) return (NbFarNode){{0}, {-1}};
    long3 half_size = (most - least + 1) >> 1, center = least + half_size;
    return (NbFarNode){{center.x, center.y, center.z}, {half_size.x, half_size.y, half_size.z}};
}

GROUP_KERNEL void far_leaves(NbRange range, uint count, const global int4 *restrict low,
                             const global int4 *restrict high, const global ulong *restrict far_order,
                             global uint *restrict far_places, global NbFarNode *restrict far_nodes) {
    FOR_MY_PARTICLES (node, range) {
        long3 least = LONG_MAX, most = LONG_MIN;
        ulong first = (ulong)(node - range.first) * NB_FAR_LEAF;
        for (ulong place = first; place < min(first + NB_FAR_LEAF, (ulong)count); place++) {
            uint i = far_order[place] >> 32;
            far_places[i] = place;
            if ((uint)far_order[place] == LEFT_OUT) continue;
            least = min(least, position_join(low[i], high[i]));
            most = max(most, position_join(low[i], high[i]));
        }
        far_nodes[node] = far_box(least, most);
    }
}

GROUP_KERNEL void far_parents(NbRange range, global NbFarNode *far_nodes) {
    FOR_MY_PARTICLES (node, range) {
        long3 least = LONG_MAX, most = LONG_MIN;
        for (const global NbFarNode *child = far_nodes + 4 * node + 1; child <= far_nodes + 4 * node + 4;
             child++) {
            if (child->half_size[0] < 0) continue;
            least = min(least, LONG3(child->center) - LONG3(child->half_size));
            most = max(most, LONG3(child->center) + LONG3(child->half_size));
        }
        far_nodes[node] = far_box(least, most);
    }
}
