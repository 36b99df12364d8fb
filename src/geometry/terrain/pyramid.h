/* Distances to a terrain's surface, through ever coarser copies of its voxels. */
#pragma once

#include "geometry/terrain/voxels.h"

enum { NB_PYRAMID_LEVELS = 16 };

/* A cell of level k covers 2^k voxels each way, and tells whether it has air, ground, or both. */
typedef struct {
    int64_t size[NB_PYRAMID_LEVELS][3];
    const uint8_t *cells[NB_PYRAMID_LEVELS]; /* the first are the materials */
    int top;
    bool endless[3][2]; /* past its low or high face on an axis, it goes on as it ends there; or else there is
                           air */
} NbPyramid;

/* The voxels must outlive it. */
NbStatus nb_pyramid_create(NbPyramid *pyramid, const NbVoxels *voxels, NbArena *arena, NbError *error);

/* In voxels; negative inside. The part of a distance beyond `exact_to` may be too small, by up to half. */
double nb_pyramid_distance(const NbPyramid *pyramid, const double point[3], double exact_to);
