/* What the host and the kernels both know of a rule's grids. */
#ifndef NB_MODELS_AGENTS_GRIDS_ABI_H
#define NB_MODELS_AGENTS_GRIDS_ABI_H

#include "engine/abi.h"

enum { NB_MAX_GRIDS = 8 };

/* The cells that all grids share. A value is an amount for each volume, and NaN in a cell that is closed. */
typedef struct {
    NbU64 cells_per_unit[3]; /* times 2^64 */
    int cells[3];
    int wraps[3];
    float cells_per_length[3];
    float cell_volume;
    NbU32 count;
    NbU32 first[NB_MAX_GRIDS]; /* of each grid's present values */
    NbU32 unused;
} NbGridCells;

/* One substep of one grid. */
typedef struct {
    NbU32 from, to;
    NbU32 capacities; /* where each cell has its own; else 0 */
    NbU32 is_logistic;
    float spread[3]; /* diffusion times the substep, over the square of a cell's width */
    float decay, regrowth, capacity;
    float span; /* the substep, less what the rates' own change takes from it */
} NbGridStep;

#endif
