/* A hierarchy of boxes over things of any shape, such as a scene's solids, so that a question about a point
 * reaches only those near it. */
#pragma once

#include "base/arena.h"
#include "base/space.h"

/* Starts as {0}, which holds nothing. */
typedef struct {
    const NbSpace *space;
    struct NbBoxNode *nodes;
} NbBoxTree;

/* Each box holds the item of its index. It may be empty, or without end. */
NbStatus nb_box_tree_build(NbBoxTree *tree, const NbSpace *space, const NbBox *boxes, size_t count,
                           NbArena *arena, NbError *error);

/* Negative inside the item. */
typedef double (*NbItemDistance)(const void *user, size_t item, const double point[3]);

typedef struct {
    double distance;
    size_t item; /* SIZE_MAX if there is none */
} NbNearestItem;

/* Of the items that are nearer than `within`, which is the distance if none is. Ties go to the first item. */
NbNearestItem nb_box_tree_nearest(const NbBoxTree *tree, const double point[3], double within,
                                  NbItemDistance distance, const void *user);
