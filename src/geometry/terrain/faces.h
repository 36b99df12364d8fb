/* The surface of a terrain, as rectangles and as mesh files. */
#pragma once

#include "geometry/terrain/voxels.h"

/* In voxels. Its sides lie along the two axes that follow its normal's. */
/* What tells these meshes from a user's own. */
#define NB_STL_MARK "nbsim terrain"
#define NB_PLY_MARK "comment material: 1 grass, 2 dirt, 3 stone"

typedef struct {
    uint16_t corner[3], sides[2];
    uint8_t axis, material;
    bool faces_up; /* along that axis, and not against it */
} NbFace;

/* Starts as {0}; free the items. */
typedef struct {
    NbFace *items;
    size_t count, capacity;
} NbFaces;

/* Between solid voxels and air or the outside, merged as far as they lie flat and, if asked, share a
 * material. */
NbStatus nb_faces_find(NbFaces *faces, const NbVoxels *voxels, bool by_material, NbError *error);

/* Binary STL, or binary PLY with materials. Every corner on a rectangle's edge is a vertex of its triangles,
 * so no edge is left open. */
NbStatus nb_faces_write(const NbVoxels *voxels, unsigned format, const char *path, uint64_t *triangles,
                        NbError *error);
