/* Which of many boxes may meet another. The domain is cut into slabs along each axis. For each slab there is
 * a set of the boxes that start in it or before it, and one of those that end in it or after it. Filling them
 * is so quick that they suit boxes that move. kernels/solids/walls.cl reads them too. */
#pragma once

#include "base/arena.h"
#include "base/space.h"
#include "solids/abi.h"

typedef struct {
    const NbSpace *space;
    size_t count, words;    /* of boxes, and in a set */
    uint32_t *sets;         /* by axis, then starts and ends, then slab */
    uint8_t (*spans)[3][2]; /* each box's first and last slabs */
} NbSlabs;

NbStatus nb_slabs_create(NbSlabs *slabs, const NbSpace *space, size_t count, NbArena *arena, NbError *error);
size_t nb_slabs_bytes(const NbSlabs *slabs);

/* A box may be without end. Gives whether the sets have changed. */
bool nb_slabs_fill(NbSlabs *slabs, const NbBox *boxes);

/* Lists, in order, all that meet this box, and some that are near it. Gives how many. */
size_t nb_slabs_find(const NbSlabs *slabs, const NbBox *box, size_t *found);
