/* The incremental update of a dense grid, by engine/merge.cl. */
#pragma once

#include "engine/search/grid.h"

/* Starts as {0}, and takes memory on first use. */
typedef struct {
    NbBuffer *departed, *arrived;
} NbMerge;

/* Gives the order that a full sort would, if the layout is that of the last sort and no particle has been
 * removed since. It finds the share that changed cell, and does nothing more if that is above
 * `most_movers`. */
NbStatus nb_merge_movers(NbMerge *merge, NbGrid *grid, double most_movers, double *movers, NbError *error);
