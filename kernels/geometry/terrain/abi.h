/* What the host and the kernels both know of a terrain. */
#ifndef NB_GEOMETRY_TERRAIN_ABI_H
#define NB_GEOMETRY_TERRAIN_ABI_H

#include "engine/abi.h"

enum { NB_AIR, NB_GRASS, NB_DIRT, NB_STONE };

/* Noise and shares count in this unit, and heights in its share of a voxel. A frequency is in 2^-24 lattice
 * cells for each voxel. */
enum { NB_NOISE_BITS = 12, NB_NOISE_ONE = 1 << NB_NOISE_BITS, NB_FREQUENCY_BITS = 24, NB_MAX_OCTAVES = 12 };

typedef struct {
    NbU32 size[3], seed;
    NbU32 octaves, relief_frequency, soil_frequency, cave_frequency;
    int height, amplitudes[NB_MAX_OCTAVES], valley, fall;
    int soil_depth, soil_variation;
    int cave_fill, cave_contrast, roof, entrance_from;
    NbU32 wall, birth, survival; /* the last two have a bit for each count of neighbors */
} NbDeviceTerrain;

/* In voxels from the floor: where the air starts, where the stone ends, and where the caves must. */
typedef struct {
    int ground, stone, ceiling, unused;
} NbTerrainColumn;

#endif
