/* The caves, as a bit for each voxel that is hollow. A row takes whole words, and the bits past its end are
 * clear. */

INLINE uint words_in_row(const NbDeviceTerrain *terrain) {
    return (terrain->size[0] + 31) / 32;
}

INLINE uint bits_in_row(const NbDeviceTerrain *terrain, uint word) {
    return UINT_MAX >> (32 - min(terrain->size[0] - 32 * word, 32U));
}

/* Each voxel is hollow at random, independently. Noise biases the probability, and is flattened, so that the
 * caves are wider than high. */
GROUP_KERNEL void seed_caves(NbRange range, NbDeviceTerrain terrain, global uint *caves) {
    const uint words = words_in_row(&terrain);
    FOR_MY_PARTICLES (i, range) {
        uint word = i % words, y = i / words % terrain.size[1], z = i / words / terrain.size[1], hollow = 0;
        uint specks = row_key(stream_key(terrain.seed, STREAM_SPECKS), y, z);
        NoiseRow halls = noise_row(stream_key(terrain.seed, STREAM_HALLS), terrain.cave_frequency, y, 2 * z);
        for (uint bit = 0; bit < 32; bit++) {
            uint x = 32 * word + bit;
            int odds = terrain.cave_fill + times_share(noise_at(&halls, x), terrain.cave_contrast);
            hollow |= (uint)((int)(scramble(specks + x) >> (32 - NB_NOISE_BITS)) < odds) << bit;
        }
        caves[i] = hollow & bits_in_row(&terrain, word);
    }
}

/* Adds three bits in each of 32 places. Gives the ones, and then the twos. */
INLINE uint2 add_three(uint a, uint b, uint c) {
    return (uint2)(a ^ b ^ c, a & b | c & (a ^ b));
}

/* `sum` has a word for each binary digit of 32 counts. */
INLINE void add_to_counts(uint sum[5], uint2 term) {
    uint2 twos = add_three(sum[1], term.y, sum[0] & term.x);
    sum[0] ^= term.x;
    sum[1] = twos.x;
    sum[4] |= sum[3] & sum[2] & twos.y;
    sum[3] ^= sum[2] & twos.y;
    sum[2] ^= twos.y;
}

/* Picks, in each place, the bit of `rule` that its count names. */
INLINE uint look_up(uint rule, const uint sum[5]) {
    uint choices[32];
#pragma unroll
    for (int k = 0; k < 32; k++) choices[k] = 0 - (rule >> k & 1);
#pragma unroll
    for (int digit = 0; digit < 5; digit++) {
#pragma unroll
        for (int k = 0; k < 16 >> digit; k++)
            choices[k] = bitselect(choices[2 * k], choices[2 * k + 1], sum[digit]);
    }
    return choices[0];
}

/* One round of the automaton. All outside the grid is rock. */
GROUP_KERNEL void grow_caves(NbRange range, NbDeviceTerrain terrain, const global uint *restrict caves,
                             global uint *restrict next) {
    const uint words = words_in_row(&terrain), ny = terrain.size[1];
    FOR_MY_PARTICLES (i, range) {
        uint word = i % words, y = i / words % ny, z = i / words / ny, sum[5] = {0};
#pragma unroll
        for (int k = 0; k < 9; k++) {
            uint row_y = y + k % 3 - 1, row_z = z + k / 3 - 1;
            if (row_y >= ny || row_z >= terrain.size[2]) continue;
            const global uint *at = caves + ((size_t)row_z * ny + row_y) * words + word;
            uint before = word > 0 ? at[-1] : 0, after = word + 1 < words ? at[1] : 0;
            add_to_counts(
                sum, add_three((uint)(upsample(*at, before) >> 31), *at, (uint)(upsample(after, *at) >> 1)));
        }
        /* A hollow voxel has counted itself. */
        next[i] = bitselect(look_up(terrain.birth, sum), look_up(terrain.survival << 1, sum), caves[i]) &
                  bits_in_row(&terrain, word);
    }
}
