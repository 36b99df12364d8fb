/* Stored neighbor lists, cut from one pool that grows as needed. */
#pragma once

#include "engine/search/grid.h"

typedef struct {
    NbBuffer *heads[NB_SET_COUNT]; /* by the set that is listed */
    NbBuffer *pool, *usage;
    uint32_t pool_blocks;
} NbLists;

/* Takes next to no memory until the first build. */
NbStatus nb_lists_create(NbLists *lists, const NbGrid *grid, NbError *error);

/* After the store has grown. */
NbStatus nb_lists_fit_store(NbLists *lists, const NbGrid *grid, NbError *error);

/* Lists every candidate within `reach` radii, in a freshly sorted grid. `built` is false if they cannot all
 * be stored; no list may be used then. */
NbStatus nb_lists_build(NbLists *lists, const NbGrid *grid, double reach, bool *built, NbError *error);

/* Offers LISTED_ARGUMENTS. */
void nb_lists_add_arguments(const NbLists *lists, NbArguments *arguments);
