/* The neighbor search of a run: it keeps the grid and the lists valid for whatever pass comes next. */
#pragma once

#include "neighbors/lists.h"
#include "neighbors/schedule.h"

/* What the search is sized by. */
typedef struct {
    const NbSpace *space;
    NbSearchOptions options;
    double crowding; /* about how many neighbors a particle has */
} NbSearchPlan;

typedef struct {
    NbSearchPlan plan;
    NbGrid grid;
    NbLists lists;
    size_t most_cells;

    double skin;         /* of the lists in use; 0 while passes walk the grid */
    double cell_skin;    /* the skin that the cells are sized for; negative before the first build */
    double displacement; /* the largest since the last rebuild, in radii */
    uint32_t removed;    /* particles that are flagged, and still in the mobile range */
    uint64_t rebuilds;
    uint64_t retry_lists_at, list_failures;
} NbSearch;

/* The least device memory that the search needs, and an estimate of what lists would add. */
double nb_search_bytes(const NbSearchPlan *plan, double solids, double mobile);
double nb_search_list_bytes(const NbSearchPlan *plan, double mobile);

/* Its buffers and kernels belong to the device, so there is nothing to destroy. */
NbStatus nb_search_create(NbSearch *search, const NbSearchPlan *plan, NbGpu *gpu, NbStore *store,
                          NbError *error);

/* Tells the search what a pass did. */
void nb_search_note_motion(NbSearch *search, double displacement, uint32_t removed);

/* Rebuilds if that is due, which reorders the store and drops removed particles from it. See NbOutlook. */
NbStatus nb_search_update(NbSearch *search, double stride, bool starts_step, NbError *error);

/* Sorts the particles again without building lists, and makes the next update rebuild. */
NbStatus nb_search_sort_only(NbSearch *search, NbError *error);

static inline bool nb_search_has_lists(const NbSearch *search) {
    return search->skin > 0;
}

/* Adds a pass's SEARCH_ARGUMENTS and lists. `storage` must last until the launch. */
void nb_search_add_arguments(const NbSearch *search, NbDeviceSearch *storage, NbArguments *arguments);
