/* When to rebuild, and with what skin. Every choice follows from counts, so that runs repeat. */
#pragma once

#include "base/keys.h"

typedef enum { NB_SEARCH_AUTO, NB_SEARCH_GRID, NB_SEARCH_BRUTE } NbSearchMethod;

/* The scenario's "neighbors" object. */
typedef struct {
    double skin; /* in radii; NaN to choose it as the run goes */
    int search;
} NbSearchOptions;

extern const NbTable nb_search_table;

/* What is known just before a pass. Distances are in radii. */
typedef struct {
    double displacement; /* the largest since the last rebuild */
    double stride;       /* how far the fastest particle goes from one pass's positions to the next's */
    bool starts_step;
} NbOutlook;

/* `skin` is that of the lists in use, or 0 while passes walk the grid. */
bool nb_rebuild_is_due(double skin, const NbOutlook *outlook);

/* The cheapest skin at this stride, or 0 if walking is cheaper still. */
double nb_choose_skin(double stride, int dimensions, bool vector_loops);

/* Cells are sized for a little more than the skin, so that they need not change each time it does. Returns
 * the skin to size them for, given the one that they are sized for now. */
double nb_skin_for_cells(double skin, double sized_for);
