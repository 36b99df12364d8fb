/* The grid on the device, dense or hashed: particles sorted by cell, and each set's table of where the cells
 * start. */
#pragma once

#include "engine/search/active.h"
#include "engine/search/layout.h"
#include "engine/search/segments.h"

/* After the cells come an entry for particles outside the grid, one for removed ones, and one that marks the
 * end. */
enum { NB_EXTRA_CELL_ENTRIES = 3 };

/* The displacement, in radii, up to which passes may walk a grid. */
#define NB_LONGEST_WALK 0.25

/* What the tables are sized for. */
typedef struct {
    size_t most_cells; /* of a dense layout */
    bool may_hash;
} NbGridRoom;

typedef struct {
    /* Given. */
    NbGpu *gpu;
    NbStore *store;
    const NbSpace *space;
    NbGridRoom room;
    bool for_cloud; /* nothing moves, the order within a cell is free, and the solid set is never searched */
    bool is_unranked; /* the order within a cell is free, since ranking a crowd would cost more than a step */
    bool has_long_lists;

    NbProgram *program;
    NbScan scan;
    NbDeviceGrid layout;
    double reach; /* that the wall zone was marked for */
    NbBuffer *cells[NB_SET_COUNT];
    NbSegments segments[NB_SET_COUNT];
    NbBuffer *wall_zone; /* a bit for each cell that is within reach of a solid */
    uint32_t zone_bits;
    NbActiveBlocks active;
    NbBuffer *anchors;      /* the positions at the last sort */
    uint32_t anchor_stride; /* between their axes */
    NbBuffer *slots, *arrivals;
    NbBuffer *measured; /* for small results */
} NbGrid;

size_t nb_grid_bytes(const NbGridRoom *room, size_t solids, size_t mobile, int dimensions);

/* Starts a program with all that a search of the grid needs. */
void nb_grid_begin_source(NbText *source, const NbGrid *grid);

/* The grid's program also gets `more_files`, which end with NULL. */
NbStatus nb_grid_create(NbGrid *grid, const char *const *more_files, NbError *error);

/* Makes the tables anew, for the room and the store's capacity as they are now. It then needs a layout. */
NbStatus nb_grid_fit_store(NbGrid *grid, NbError *error);

/* Takes a new layout, for searches of up to `reach` radii, and sorts the solids into it. */
NbStatus nb_grid_set_layout(NbGrid *grid, const NbDeviceGrid *layout, double reach, NbError *error);

/* Removed particles end up last in the range. */
NbStatus nb_grid_sort_mobile(NbGrid *grid, NbError *error);

/* The first stage of a sort, which fills `slots`. The set must be sorted before it is searched again. */
NbStatus nb_grid_count_cells(NbGrid *grid, const NbDeviceGrid *layout, int set, uint32_t *outside_cell,
                             NbError *error);

NbDeviceSearch nb_grid_search(const NbGrid *grid, double reach, double cutoff);

/* Offers the arrays that a search reads: the kernels' SEARCH_ARGUMENTS, except `search` itself. */
void nb_grid_add_arguments(const NbGrid *grid, NbArguments *arguments);

/* Launch a kernel of the grid's program. They add the store's fields and the grid's arrays to `arguments`. */
NbStatus nb_grid_launch(const NbGrid *grid, const char *kernel, NbRange range, NbArguments *arguments,
                        NbError *error);
NbStatus nb_grid_launch_stretches(const NbGrid *grid, const char *kernel, NbRange range,
                                  NbArguments *arguments, NbError *error);
