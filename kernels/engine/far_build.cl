/* Builds the tree of far.cl. The order of its particles affects only the speed. */

#define LEFT_OUT UINT_MAX
#define MORTON_BITS (30 / DIMENSIONS)

GROUP_KERNEL void far_keys(NbRange range, NbDeviceSpace space, NbFarWindow window, int species,
                           const global int4 *restrict low, const global int4 *restrict high,
                           global ulong *restrict keys) {
    FOR_MY_PARTICLES (i, range) {
        long3 from_origin = position_join(low[i], high[i]) - LONG3(window.origin) & LONG3(space.wrap);
        float3 share = convert_float3(from_origin) * FLOAT3(window.shares_per_unit);
        uint3 cell = convert_uint3(clamp(share, (float3)0.0f, (float3)0.9999f) * (float)(1 << MORTON_BITS));
        uint code = 0;
        for (int bit = 0; bit < MORTON_BITS; bit++) {
            uint3 bits = cell >> bit & 1;
            code |= (bits.x | bits.y << 1 | IN_3D(bits.z << 2)) << DIMENSIONS * bit;
        }
        keys[i - range.first] = (ulong)i << 32 | (far_holds(species, low[i], high[i]) ? code : LEFT_OUT);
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
