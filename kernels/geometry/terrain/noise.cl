/* Perlin's gradient noise, in integers, so that every device gives the same bits. A place is a lattice cell,
 * and then NB_NOISE_BITS of the way across it. */

INLINE uint scramble(uint x) {
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return x ^ x >> 16;
}

/* Each use of random numbers has its own stream. The octaves of the relief come last. */
enum { STREAM_SOIL, STREAM_ENTRANCES, STREAM_BENDS, STREAM_SPECKS, STREAM_HALLS, STREAM_RELIEF };

INLINE uint stream_key(uint seed, uint stream) {
    return scramble(scramble(seed) + stream);
}

INLINE uint row_key(uint key, uint y, uint z) {
    return scramble(scramble(key + z) + y);
}

/* The shift keeps the lattices of two streams from lining up. */
INLINE uint noise_place(uint voxel, uint frequency, uint key, int axis) {
    return (uint)((ulong)voxel * frequency >> (NB_FREQUENCY_BITS - NB_NOISE_BITS)) +
           (key >> 10 * axis & 1023) * (NB_NOISE_ONE / 1024);
}

INLINE int fraction_of(uint place) {
    return place & (NB_NOISE_ONE - 1);
}

INLINE int times_share(int value, int share) {
    return value * share >> NB_NOISE_BITS;
}

/* 6 t^5 - 15 t^4 + 10 t^3 */
INLINE int fade(int t) {
    return times_share(times_share(times_share(t, t), t),
                       times_share(6 * t - 15 * NB_NOISE_ONE, t) + 10 * NB_NOISE_ONE);
}

INLINE int blend(int from, int to, int share) {
    return from + times_share(to - from, share);
}

/* Each component is from -1 to 1. */
INLINE int3 gradient_at(uint key, uint x, uint y, uint z) {
    uint bits = scramble(row_key(key, y, z) + x);
    return ((int3)(bits & 255, bits >> 8 & 255, bits >> 16 & 255) * 2 - 255) * (NB_NOISE_ONE / 256);
}

/* Where a row of voxels passes the lattice's plane x: the value there, and the slope along the row. */
INLINE int2 crossing(uint key, uint x, uint y, uint z) {
    int2 layers[2];
    for (int up = 0; up < 2; up++) {
        int2 ends[2];
        for (int over = 0; over < 2; over++) {
            int3 gradient = gradient_at(key, x, (y >> NB_NOISE_BITS) + over, (z >> NB_NOISE_BITS) + up);
            ends[over] = (int2)(times_share(gradient.y, fraction_of(y) - over * NB_NOISE_ONE) +
                                    times_share(gradient.z, fraction_of(z) - up * NB_NOISE_ONE),
                                gradient.x);
        }
        layers[up] = ends[0] + ((ends[1] - ends[0]) * fade(fraction_of(y)) >> NB_NOISE_BITS);
    }
    return layers[0] + ((layers[1] - layers[0]) * fade(fraction_of(z)) >> NB_NOISE_BITS);
}

/* Noise along a row of voxels, which keeps the two crossings that it is between. */
typedef struct {
    uint key, frequency, y, z, cell;
    int2 behind, ahead;
} NoiseRow;

INLINE NoiseRow noise_row(uint key, uint frequency, uint y, uint z) {
    return (NoiseRow){key, frequency, noise_place(y, frequency, key, 1), noise_place(z, frequency, key, 2),
                      UINT_MAX - 1};
}

/* Mostly within a half of NB_NOISE_ONE, either way. */
INLINE int noise_at(NoiseRow *row, uint voxel) {
    uint x = noise_place(voxel, row->frequency, row->key, 0), cell = x >> NB_NOISE_BITS;
    if (cell != row->cell) {
        row->behind = cell == row->cell + 1 ? row->ahead : crossing(row->key, cell, row->y, row->z);
        row->ahead = crossing(row->key, cell + 1, row->y, row->z);
        row->cell = cell;
    }
    int t = fraction_of(x);
    return blend(row->behind.x + times_share(row->behind.y, t),
                 row->ahead.x + times_share(row->ahead.y, t - NB_NOISE_ONE), fade(t));
}

INLINE int flat_noise(uint seed, uint stream, uint frequency, uint x, uint y) {
    NoiseRow row = noise_row(stream_key(seed, stream), frequency, y, 0);
    return noise_at(&row, x);
}
