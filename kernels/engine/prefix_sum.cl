/* An exclusive prefix sum in place, with O(n) work: total each tile, scan the totals, and scan each tile from
 * its total. The array is padded to whole tiles. */

#define SCAN_KERNEL kernel __attribute__((reqd_work_group_size(SCAN_GROUP, 1, 1)))

/* Blelloch's up-sweep and down-sweep over one value per work-item. Leaves the total in the last slot. */
INLINE uint group_prefix_sum(uint value, local uint *tree) {
    uint me = get_local_id(0);
    tree[me] = value;
    for (uint stride = 1; stride < SCAN_GROUP; stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint right = (me + 1) * 2 * stride - 1;
        if (right < SCAN_GROUP) tree[right] += tree[right - stride];
    }
    for (uint stride = SCAN_GROUP / 4; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint left = (me + 1) * 2 * stride - 1;
        if (left + stride < SCAN_GROUP) tree[left + stride] += tree[left];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return tree[me] - value;
}

INLINE uint sum_of_quads(const global uint4 *quads, uint stride) {
    uint4 sum = 0;
    for (uint k = 0; k < SCAN_QUADS; k++) sum += quads[k * stride];
    return sum.x + sum.y + sum.z + sum.w;
}

SCAN_KERNEL void total_tiles(const global uint4 *values, global uint *totals) {
    local uint total;
    if (get_local_id(0) == 0) total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    size_t first = get_group_id(0) * SCAN_GROUP * SCAN_QUADS + get_local_id(0);
    uint mine = sum_of_quads(values + first, SCAN_GROUP);
    if (mine) atomic_add(&total, mine);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) totals[get_group_id(0)] = total;
}

/* A few totals are added up here, which saves launches. Many have been scanned already. */
SCAN_KERNEL void scan_tiles(global uint4 *values, const global uint *totals, uint totals_scanned, uint base) {
    local uint tree[SCAN_GROUP], before;
    uint tile = get_group_id(0), me = get_local_id(0), share = 0;
    if (me == 0) before = base + (totals_scanned ? totals[tile] : 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = me; k < tile && !totals_scanned; k += SCAN_GROUP) share += totals[k];
    if (share) atomic_add(&before, share);

    global uint4 *mine = values + get_global_id(0) * SCAN_QUADS;
    uint running = group_prefix_sum(sum_of_quads(mine, 1), tree);
    running += before;
    for (uint k = 0; k < SCAN_QUADS; k++) {
        uint4 quad = mine[k];
        mine[k] = running + (uint4)(0, quad.x, quad.x + quad.y, quad.x + quad.y + quad.z);
        running += quad.x + quad.y + quad.z + quad.w;
    }
}
