/* Stored neighbor lists, cut from pools that grow as needed.
 *
 * One pool serves until it would be too large for a buffer. The mobile set is then split evenly among several
 * shelves, with a pool each, and the solids go on the first. The particles of a shelf that there is no memory
 * for walk the grid. */
#pragma once

#include "engine/search/grid.h"

enum { NB_MOST_SHELVES = 32 };

typedef struct {
    NbBuffer *pool;          /* NULL if it has none */
    uint32_t blocks, wanted; /* that the pool holds, and that the last build asked for */
    bool is_filled;
} NbShelf;

typedef struct {
    NbBuffer *heads[NB_SET_COUNT]; /* by the set that is listed */
    NbBuffer *usage, *no_pool;
    NbShelf shelves[NB_MOST_SHELVES];
    uint32_t shelf_count;
    uint64_t builds;
} NbLists;

/* Some particles of a set, which find their neighbors in one way. */
typedef struct {
    NbRange range;
    NbBuffer *pool; /* NULL if they walk */
} NbListPart;

/* Takes next to no memory until the first build. */
NbStatus nb_lists_create(NbLists *lists, const NbGrid *grid, NbError *error);

/* After the store has grown. */
NbStatus nb_lists_fit_store(NbLists *lists, const NbGrid *grid, NbError *error);

/* Before the store may grow: gives the pools back if it might need their memory. They must be built again. */
void nb_lists_make_way(NbLists *lists, const NbGrid *grid);

/* Lists every candidate within `reach` radii, in a freshly sorted grid. `built` is false if no shelf could be
 * filled; no list may be used then. */
NbStatus nb_lists_build(NbLists *lists, const NbGrid *grid, double reach, bool *built, NbError *error);

/* Whether no particle has to walk. */
bool nb_lists_are_whole(const NbLists *lists);

/* Gives false past the last part. Without lists, which NULL stands for, the whole set is one. */
bool nb_lists_part(const NbLists *lists, const NbStore *store, int set, uint32_t index, NbListPart *part);

/* Offers LISTED_ARGUMENTS. */
void nb_lists_add_arguments(const NbLists *lists, const NbListPart *part, NbArguments *arguments);
