/* A hierarchy of boxes over triangles. */
#pragma once

#include "geometry/triangles.h"

enum { NB_LEAF_TRIANGLES = 4 };

/* In depth-first order: a node's first child follows it, and `after` skips its subtree. */
typedef struct {
    NbBox box;
    uint32_t first, count; /* of triangles; a leaf has at most NB_LEAF_TRIANGLES */
    uint32_t after;
} NbTreeNode;

/* Starts as {0}, and gets its triangles before it is built. */
typedef struct {
    NbTriangles triangles;
    NbTreeNode *nodes;
    size_t node_count;
    struct NbTurnedBox *turned; /* for each node, since an upright box holds long, tilted triangles loosely */
} NbTree;

/* Reorders the triangles. It may be built again once they have changed. */
NbStatus nb_tree_build(NbTree *tree, NbError *error);

/* The same, and readies it for the questions below. */
NbStatus nb_tree_prepare(NbTree *tree, NbError *error);
void nb_tree_free(NbTree *tree);

typedef struct {
    const NbTriangle *triangle; /* NULL if there is none */
    double distance;
    double facing; /* the cosine between its normal and the way to the point */
} NbNearest;

/* Among the closed surfaces, or among the sheets. Of triangles that tie, it gives the one that faces the
 * point best. What the distance has beyond `exact_to` may be too small, by up to half, which saves most of
 * the time. */
NbNearest nb_tree_nearest(const NbTree *tree, const double point[3], bool sheets, double exact_to);

/* Visits the closed triangles that a ray from the point crosses. `way` is 1 from back to front, else -1. */
void nb_tree_cast(const NbTree *tree, const double point[3],
                  void (*cross)(void *user, const NbTriangle *, int way), void *user);

/* Visits the closed triangles that may come within a margin of one, but those of one part. */
void nb_tree_visit_near(const NbTree *tree, const NbTriangle *triangle, double margin, uint32_t skipped_part,
                        NbTriangleVisitor visit, void *user);

/* In 2D, by the parity of crossings. */
bool nb_tree_outline_encloses(const NbTree *tree, const double point[3]);
