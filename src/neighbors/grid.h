/* The grid on the device: particles sorted by cell, and each set's table of where the cells start. */
#pragma once

#include "neighbors/layout.h"
#include "neighbors/scan.h"
#include "particles/store.h"

typedef struct {
    NbGpu *gpu;
    NbStore *store;
    const NbSpace *space;
    NbDeviceGrid layout;
    NbScan scan;

    NbBuffer *cells[NB_SET_COUNT];
    NbBuffer *wall_zone; /* a bit for each cell that is within reach of a solid */
    NbBuffer *anchors;   /* the positions at the last sort */
    NbBuffer *slots, *arrivals;
    NbKernel *count_cells, *scatter, *reorder, *mark_wall_zone;
} NbGrid;

size_t nb_grid_bytes(size_t capacity, size_t most_cells, int dimensions, bool has_solids);

/* Adds the kernel files that any search of the grid needs. */
void nb_grid_add_search_source(NbText *source, const NbTuning *tuning);
void nb_grid_add_sort_source(NbText *source);

/* The grid starts with its first three members set. The program must hold the sort's source. */
NbStatus nb_grid_create(NbGrid *grid, NbProgram *program, size_t most_cells, NbError *error);

/* Takes a new layout, for searches of up to `reach` radii, and sorts the solids into it. */
NbStatus nb_grid_set_layout(NbGrid *grid, const NbDeviceGrid *layout, double reach, NbError *error);

/* Removed particles end up last in the range. */
NbStatus nb_grid_sort_mobile(NbGrid *grid, NbError *error);

NbDeviceSearch nb_grid_search(const NbGrid *grid, double reach);

/* Adds the kernels' SEARCH_ARGUMENTS. `search` must last until the launch. */
void nb_grid_add_arguments(const NbGrid *grid, const NbDeviceSearch *search, NbArguments *arguments);
