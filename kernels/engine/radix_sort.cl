/* One stable pass of a radix sort of 64-bit keys, by the 8-bit digit at `shift`. Each group takes a tile of
 * keys. Between the two kernels a prefix sum runs over the counts, which are ordered by digit and then by
 * tile. */

#define DIGITS 256

INLINE uint tile_key(uint round) {
    return (get_group_id(0) * RADIX_SHARE + round) * GROUP_SIZE + get_local_id(0);
}

GROUP_KERNEL void count_digits(NbRange range, const global ulong *restrict keys, uint shift,
                               global uint *restrict counts) {
    local uint histogram[DIGITS];
    for (uint digit = get_local_id(0); digit < DIGITS; digit += GROUP_SIZE) histogram[digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint round = 0; round < RADIX_SHARE && tile_key(round) < range.count; round++) {
        atomic_inc(&histogram[(keys[tile_key(round)] >> shift) % DIGITS]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint digit = get_local_id(0); digit < DIGITS; digit += GROUP_SIZE) {
        counts[digit * get_num_groups(0) + get_group_id(0)] = histogram[digit];
    }
}

GROUP_KERNEL void scatter_digits(NbRange range, const global ulong *restrict keys, uint shift,
                                 const global uint *restrict starts, global ulong *restrict sorted) {
    local uint next[DIGITS], digits[GROUP_SIZE];
    uint me = get_local_id(0);
    for (uint digit = me; digit < DIGITS; digit += GROUP_SIZE) {
        next[digit] = starts[digit * get_num_groups(0) + get_group_id(0)];
    }
    for (uint round = 0; round < RADIX_SHARE; round++) {
        bool active = tile_key(round) < range.count;
        ulong key = active ? keys[tile_key(round)] : 0;
        uint digit = (key >> shift) % DIGITS;
        digits[me] = digit;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint to = next[digit];
        for (uint k = 0; k < GROUP_SIZE; k++) to += k < me & digits[k] == digit;
        if (active) sorted[to] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&next[digit]);
    }
}
