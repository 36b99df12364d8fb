/* The keys that describe a terrain, in a file of its own or in a shape. Lengths are in voxels. */
#pragma once

#include "base/keys.h"
#include "engine/abi.h"
#include "geometry/terrain/abi.h"

typedef struct {
    double height, amplitude, scale, roughness, valley, fall;
    int64_t octaves;
} NbReliefKeys;

typedef struct {
    double depth, variation;
} NbSoilKeys;

typedef struct {
    double fill, scale, contrast, roof, entrances;
    NbNumbers birth, survival;
    int64_t rounds, wall;
} NbCaveKeys;

typedef struct {
    NbNumbers size;
    double voxel;
    int64_t seed;
    NbReliefKeys relief;
    NbSoilKeys soil;
    NbCaveKeys caves;
} NbTerrainKeys;

extern const NbTable nb_relief_table, nb_soil_table, nb_cave_table;

/* For a struct whose member `terrain` has them. None has a preset, so that it shows which were given. */
// clang-format off
#define NB_TERRAIN_KEY(Struct, member, kind) .name = #member, .offset = offsetof(Struct, terrain.member), .type = NB_KEY_##kind
#define NB_TERRAIN_KEYS(Struct) \
    {NB_TERRAIN_KEY(Struct, size, NUMBERS), .min = 1, .max = NB_LARGEST, .help = "the voxels along x, y and z"}, \
    {NB_TERRAIN_KEY(Struct, voxel, NUMBER), .min = 1e-9, .max = 1e9, .unit = "m", .help = "a voxel's side; by default 1"}, \
    {NB_TERRAIN_KEY(Struct, seed, INTEGER), .max = UINT32_MAX, .help = "the random seed; by default 1"}, \
    {NB_TERRAIN_KEY(Struct, relief, OBJECT), .table = &nb_relief_table, .help = "the hills"}, \
    {NB_TERRAIN_KEY(Struct, soil, OBJECT), .table = &nb_soil_table, .help = "the dirt under the grass"}, \
    {NB_TERRAIN_KEY(Struct, caves, OBJECT), .table = &nb_cave_table, .help = "the caves"}
// clang-format on

/* Refuses a grid that is past the limits. `what` starts the message. */
NbStatus nb_terrain_check_size(const double size[3], const char *what, NbError *error);

/* Checks the keys, and fills in the defaults. A message starts with the key at fault. */
NbStatus nb_terrain_resolve(NbTerrainKeys *keys, NbError *error);

/* Whether any key is given but `voxel`. */
bool nb_terrain_is_described(const NbTerrainKeys *keys);

/* Of resolved keys. */
NbDeviceTerrain nb_terrain_for_device(const NbTerrainKeys *keys);
