/* Water under a roof, such as a hull or the top of a culvert, has the head of the open water that it joins.
 */
#pragma once

#include "scene/scene.h"

/* An unbroken part of a column that is all one fluid. Heights are upward, and the head is the weight of water
 * above a point plus its height times its fluid's density, both relative to the model's own fluid. */
typedef struct {
    int64_t column[2];
    double top, bottom, head;
    double middle[3]; /* the position of one of its particles */
    double gain;      /* of its head, once that is found */
    size_t first, count;
    int material;
    bool is_roofed;
    bool joins_last; /* it lies right under the one before it */
} NbStretch;

/* Finds each one's gain. Ranks hold whole columns, each from the top down, along an axis that `up` turns
 * upward. */
NbStatus nb_heads_spread(const NbScene *scene, int axis, double up, NbStretch *own, size_t count,
                         NbError *error);
