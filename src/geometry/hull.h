/* What a free body touches other solids with: small balls that lie against its surface from inside, in a
 * hierarchy of larger ones. A sphere is one ball. */
#pragma once

#include "geometry/shape.h"

/* In depth-first order; `after` skips a ball's subtree, so that of a leaf is the next. */
typedef struct {
    double center[3], radius;
    size_t after;
} NbBall;

typedef struct {
    NbBall *balls;
    size_t count;
    double area; /* of the body's surface, or somewhat more */
} NbHull;

NbStatus nb_hull_create(NbHull *hull, const NbBody *body, NbArena *arena, NbError *error);

static inline bool nb_hull_is_leaf(const NbHull *hull, size_t index) {
    return hull->balls[index].after == index + 1;
}
