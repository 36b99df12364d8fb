/* The stages that work on columns, and the last, which gives each voxel its material. */

INLINE long scaled(int amplitude, int share) {
    return (long)amplitude * share >> NB_NOISE_BITS;
}

INLINE int whole_voxels(long height) {
    return (int)((height + NB_NOISE_ONE / 2) >> NB_NOISE_BITS);
}

/* From -1 to 1 along a side. */
INLINE int way_along(uint voxel, uint side) {
    return (int)((2 * voxel + 1) * NB_NOISE_ONE / side) - NB_NOISE_ONE;
}

GROUP_KERNEL void raise_relief(NbRange range, NbDeviceTerrain terrain, global NbTerrainColumn *columns) {
    FOR_MY_PARTICLES (i, range) {
        uint x = i % terrain.size[0], y = i / terrain.size[0];
        long height = terrain.height - scaled(terrain.fall, way_along(x, terrain.size[0]) >> 1);
        for (uint k = 0; k < terrain.octaves; k++)
            height += scaled(terrain.amplitudes[k], 2 * flat_noise(terrain.seed, STREAM_RELIEF + k,
                                                                   terrain.relief_frequency << k, x, y));
        int bend = flat_noise(terrain.seed, STREAM_BENDS, terrain.relief_frequency, x, 0);
        int aside = min((int)abs(way_along(y, terrain.size[1]) - bend), NB_NOISE_ONE);
        height -= scaled(terrain.valley,
                         times_share(NB_NOISE_ONE - aside, NB_NOISE_ONE - times_share(aside, aside)));
        columns[i].ground = clamp(whole_voxels(height), 1, (int)terrain.size[2]);
    }
}

/* Also the roof over the caves, which thins to nothing at their entrances. */
GROUP_KERNEL void lay_soil(NbRange range, NbDeviceTerrain terrain, global NbTerrainColumn *columns) {
    FOR_MY_PARTICLES (i, range) {
        uint x = i % terrain.size[0], y = i / terrain.size[0];
        int unevenness = 2 * flat_noise(terrain.seed, STREAM_SOIL, terrain.soil_frequency, x, y);
        int dirt = max(whole_voxels(terrain.soil_depth + scaled(terrain.soil_variation, unevenness)), 0);
        int openness = flat_noise(terrain.seed, STREAM_ENTRANCES, terrain.soil_frequency, x, y);
        int roof = whole_voxels(
            scaled(terrain.roof, clamp(8 * (terrain.entrance_from - openness), 0, NB_NOISE_ONE)));
        columns[i].stone = columns[i].ground - 1 - dirt;
        columns[i].ceiling = columns[i].ground - roof;
    }
}

/* Each item is sixteen voxels, counted x fastest from `first`. Those past the last are air. */
GROUP_KERNEL void combine(NbRange range, NbDeviceTerrain terrain, ulong first,
                          const global NbTerrainColumn *restrict columns, const global uint *restrict caves,
                          global uchar16 *restrict materials) {
    const uint nx = terrain.size[0], ny = terrain.size[1], words = (nx + 31) / 32, wall = terrain.wall;
    FOR_MY_PARTICLES (i, range) {
        ulong at = first + 16 * (ulong)i;
        uint x = at % nx, y = at / nx % ny, z = at / nx / ny;
        uchar made[16];
#pragma unroll
        for (int k = 0; k < 16; k++) {
            NbTerrainColumn column = columns[y * nx + x];
            int height = z;
            made[k] = height >= column.ground       ? NB_AIR
                      : height == column.ground - 1 ? NB_GRASS
                      : height >= column.stone      ? NB_DIRT
                                                    : NB_STONE;
            bool within =
                min(min(x, y), z) >= wall && x + wall < nx && y + wall < ny && height < column.ceiling;
            if (within && caves[((size_t)z * ny + y) * words + x / 32] >> x % 32 & 1) made[k] = NB_AIR;
            x = x + 1 < nx ? x + 1 : 0;
            y = x ? y : y + 1 < ny ? y + 1 : 0;
            z += !x && !y;
        }
        materials[i] = vload16(0, made);
    }
}
