/* What a free body touches other solids with: small balls that lie against its surface from inside, in a
 * hierarchy of larger ones. A sphere is one ball. */
#pragma once

#include "geometry/shape.h"

/* Where a box's ball lies. A plane meets a corner first, and another box an edge. */
typedef enum { NB_ON_FACE, NB_ON_EDGE, NB_ON_CORNER } NbProminence;

/* In depth-first order; `after` skips a ball's subtree, so that of a leaf is the next. */
typedef struct {
    double center[3], radius;
    size_t after;
    NbProminence prominence; /* the most of any leaf inside it; all are corners unless the body is a box */
} NbBall;

typedef struct {
    NbBall *balls;
    size_t count;
    double area; /* of the body's surface, or somewhat more */
    bool is_box;
} NbHull;

NbStatus nb_hull_create(NbHull *hull, const NbBody *body, NbArena *arena, NbError *error);

static inline bool nb_hull_is_leaf(const NbHull *hull, size_t index) {
    return hull->balls[index].after == index + 1;
}
