/* A terrain's voxels: generating them, and their file. */
#pragma once

#include "base/arena.h"
#include "geometry/terrain/abi.h"
#include "geometry/terrain/keys.h"

typedef struct {
    size_t size[3];
    double voxel;       /* its side */
    uint8_t *materials; /* x fastest; the owner frees it */
} NbVoxels;

static inline size_t nb_voxel_count(const NbVoxels *voxels) {
    return voxels->size[0] * voxels->size[1] * voxels->size[2];
}

/* From resolved keys, on a device named as for nbsim_find_device. `seconds` leaves out its start and the
 * kernels' build. */
NbStatus nb_voxels_generate(NbVoxels *voxels, const NbTerrainKeys *keys, const char *device, double *seconds,
                            NbShortText *device_name, NbError *error);

/* What a terrain's own JSON file holds. */
typedef struct {
    const char *schema, *description;
    int64_t version;
    NbTerrainKeys terrain;
    unsigned meshes;
} NbTerrainFile;

/* Bits of `meshes`. */
enum { NB_MESH_STL = 1, NB_MESH_PLY = 2 };

/* Reads and resolves it. Of the source, only the path, the text and the settings count. */
NbStatus nb_terrain_file_load(const NbScenarioSource *source, NbTerrainFile *file, NbArena *arena,
                              NbError *error);

/* As HDF5, with the keys that made them. */
NbStatus nb_voxels_write(const NbVoxels *voxels, const NbTerrainFile *file, const char *path, NbError *error);
NbStatus nb_voxels_read(NbVoxels *voxels, const char *path, NbError *error);
