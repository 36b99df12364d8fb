/* Splitting a triangle along the lines where others cross it. */
#pragma once

#include "geometry/tree.h"

/* Where another triangle crosses or touches one. */
typedef struct {
    double ends[2][3];
    uint32_t part;
} NbCut;

/* Starts as {0}, and serves one triangle after another. Running out of memory sets `failed`. */
typedef struct {
    NbCut *items;
    size_t count, capacity;
    double margin;
    bool failed;
} NbCuts;

/* By the tree's closed triangles, but those of one part. A corner within `flush` of its plane is on it. */
void nb_cuts_find(NbCuts *cuts, const NbTree *tree, const NbTriangle *triangle, uint32_t skipped_part,
                  double flush);

/* Visits pieces that make up the triangle, and that no cut crosses. */
void nb_cuts_split(NbCuts *cuts, const NbTriangle *triangle, NbTriangleVisitor visit, void *user);

void nb_cuts_free(NbCuts *cuts);
