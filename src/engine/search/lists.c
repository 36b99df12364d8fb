#include "engine/search/lists.h"

/* Enough that a run grows its pool only a few times. */
#define HEADROOM 1.1

/* In builds. Clumps disperse, so a shelf that had no room is tried again. */
enum { RETRY_EVERY = 64 };

static size_t block_bytes(const NbGrid *grid) {
    const NbTuning *tuning = nb_gpu_tuning(grid->gpu);
    return tuning->vector_loops ? tuning->lanes * sizeof(uint32_t) : NB_LIST_TILE * sizeof(uint32_t[4]);
}

NbStatus nb_lists_fit_store(NbLists *lists, const NbGrid *grid, NbError *error) {
    size_t bytes = grid->store->capacity * sizeof(uint32_t[2]);
    NB_TRY(nb_buffer_reserve(grid->gpu, nb_store_has_solids(grid->store) ? bytes : 0, &lists->heads[NB_SOLID],
                             error));
    return nb_buffer_reserve(grid->gpu, bytes, &lists->heads[NB_MOBILE], error);
}

NbStatus nb_lists_create(NbLists *lists, const NbGrid *grid, NbError *error) {
    *lists = (NbLists){.shelf_count = 1};
    NB_TRY(nb_lists_fit_store(lists, grid, error));
    NB_TRY(nb_buffer_create(grid->gpu, 0, &lists->no_pool, error));
    return nb_buffer_create(grid->gpu, NB_MOST_SHELVES * sizeof(NbListUsage), &lists->usage, error);
}

/* ---- Parts ---- */

static NbRange range_of(const NbLists *lists, const NbStore *store, uint32_t shelf) {
    NbRange all = store->set[NB_MOBILE];
    uint64_t each = (all.count / lists->shelf_count / NB_ACTIVE_BLOCK + 1) * (uint64_t)NB_ACTIVE_BLOCK;
    uint32_t first = (uint32_t)fmin((double)(shelf * each), all.count);
    return (NbRange){all.first + first, (uint32_t)fmin((double)each, all.count - first)};
}

bool nb_lists_part(const NbLists *lists, const NbStore *store, int set, uint32_t index, NbListPart *part) {
    bool is_split = lists && set == NB_MOBILE;
    if (index >= (is_split ? lists->shelf_count : 1)) return false;
    *part = (NbListPart){is_split ? range_of(lists, store, index) : store->set[set],
                         lists && lists->shelves[index].is_filled ? lists->shelves[index].pool : NULL};
    return true;
}

static uint32_t count_filled(const NbLists *lists) {
    uint32_t filled = 0;
    for (uint32_t k = 0; k < lists->shelf_count; k++) filled += lists->shelves[k].is_filled;
    return filled;
}

bool nb_lists_are_whole(const NbLists *lists) {
    return count_filled(lists) == lists->shelf_count;
}

void nb_lists_add_arguments(const NbLists *lists, const NbListPart *part, NbArguments *arguments) {
    nb_arguments_add(arguments, NB_BUFFER(solid_heads, lists->heads[NB_SOLID]));
    nb_arguments_add(arguments, NB_BUFFER(mobile_heads, lists->heads[NB_MOBILE]));
    nb_arguments_add(arguments, NB_BUFFER(pool, part->pool));
}

/* ---- Pools ---- */

static void release(NbShelf *shelf) {
    nb_buffer_destroy(shelf->pool);
    *shelf = (NbShelf){.wanted = shelf->wanted};
}

void nb_lists_make_way(NbLists *lists, const NbGrid *grid) {
    if (nb_gpu_bytes_left(grid->gpu) >= nb_store_bytes(grid->store->capacity, grid->store->fields)) return;
    for (uint32_t k = 0; k < lists->shelf_count; k++) release(&lists->shelves[k]);
}

/* Some is left for what a run allocates later, such as a probe's buffers. */
static uint32_t room_for_pool(const NbGrid *grid) {
    const NbDeviceInfo *device = nb_gpu_info(grid->gpu);
    double left = (double)nb_gpu_bytes_left(grid->gpu) - (double)device->memory_bytes / 32;
    double blocks = nb_clamp(left, 0, (double)device->largest_buffer_bytes) / (double)block_bytes(grid);
    /* A head counts batches in 32 bits. */
    return (uint32_t)fmin(blocks,
                          nb_gpu_tuning(grid->gpu)->vector_loops ? INT32_MAX : UINT32_MAX / NB_LIST_TILE);
}

/* Gives a pool to each shelf that wants a larger one, as far as memory allows. Returns whether any got one.
 */
static bool provide(NbLists *lists, const NbGrid *grid) {
    NbShelf *end = lists->shelves + lists->shelf_count;
    for (NbShelf *shelf = lists->shelves; shelf < end; shelf++) {
        if (shelf->wanted > shelf->blocks) release(shelf);
    }
    bool any = false;
    for (NbShelf *shelf = lists->shelves; shelf < end; shelf++) {
        uint32_t size = (uint32_t)fmin(HEADROOM * shelf->wanted + 64, room_for_pool(grid));
        NbError ignored;
        if (shelf->pool || size < (uint64_t)shelf->wanted + NB_LIST_LOOKAHEAD ||
            nb_buffer_create(grid->gpu, size * block_bytes(grid), &shelf->pool, &ignored) != NB_OK)
            continue;
        shelf->blocks = size - NB_LIST_LOOKAHEAD;
        any = true;
    }
    return any;
}

/* Splits the set if one pool will not do. Returns whether it did. */
static bool split(NbLists *lists) {
    if (lists->shelf_count > 1 || lists->shelves[0].pool) return false;
    lists->shelves[0] = (NbShelf){0};
    lists->shelf_count = NB_MOST_SHELVES;
    return true;
}

/* ---- Building ---- */

typedef struct {
    NbLists *lists;
    const NbGrid *grid;
    NbDeviceSearch search;
    bool measures_all; /* or else it passes over the shelves that have no pool */
} Build;

static NbStatus launch(const Build *build, uint32_t shelf, NbRange range, uint32_t listed, NbError *error) {
    const NbLists *lists = build->lists;
    const NbShelf *own = &lists->shelves[shelf];
    /* Listing the solids stamps them, which those who walk need too. */
    if (!own->pool && !build->measures_all && listed != NB_SOLID) return NB_OK;
    NbDeviceSpace space = nb_space_for_device(build->grid->space);
    NbArguments arguments = {
        {NB_VALUE(space, space), NB_VALUE(search, build->search), NB_VALUE(listed, listed),
         NB_BUFFER(heads, lists->heads[listed]), NB_BUFFER(pool, own->pool ? own->pool : lists->no_pool),
         NB_VALUE(pool_blocks, own->blocks), NB_BUFFER(usages, lists->usage), NB_VALUE(shelf, shelf)}};
    return nb_grid_launch(build->grid, "build_lists", range, &arguments, error);
}

/* Gives whether some shelf that was built wants a larger pool. */
static NbStatus try_build(const Build *build, bool *overflowed, NbError *error) {
    NbLists *lists = build->lists;
    const NbStore *store = build->grid->store;
    NbListUsage usages[NB_MOST_SHELVES];
    size_t bytes = lists->shelf_count * sizeof *usages;
    NB_TRY(nb_buffer_clear(lists->usage, bytes, error));
    for (uint32_t k = 0; k < lists->shelf_count; k++) {
        NB_TRY(launch(build, k, range_of(lists, store, k), NB_MOBILE, error));
        if (nb_store_has_solids(store)) NB_TRY(launch(build, k, range_of(lists, store, k), NB_SOLID, error));
    }
    /* The solids come last, when it is known which of them are active. */
    NB_TRY(launch(build, 0, store->set[NB_SOLID], NB_MOBILE, error));
    NB_TRY(nb_buffer_read(lists->usage, 0, bytes, usages, error));
    /* A crowded particle may not have stamped all the solids near it, so then no list can be trusted. */
    bool crowded = false;
    for (uint32_t k = 0; k < lists->shelf_count; k++) crowded |= usages[k].crowded != 0;
    *overflowed = false;
    for (uint32_t k = 0; k < lists->shelf_count; k++) {
        NbShelf *shelf = &lists->shelves[k];
        shelf->is_filled = shelf->pool && !usages[k].overflowed && !crowded;
        if (shelf->is_filled || crowded || !(shelf->pool || build->measures_all)) continue;
        shelf->wanted = usages[k].blocks;
        *overflowed = true;
    }
    return NB_OK;
}

NbStatus nb_lists_build(NbLists *lists, const NbGrid *grid, double reach, bool *built, NbError *error) {
    *built = false;
    if (!lists->shelves[0].pool && count_filled(lists) == 0 && room_for_pool(grid) == 0) return NB_OK;
    bool starts_afresh = lists->builds++ % RETRY_EVERY == 0 || count_filled(lists) == 0, overflowed = false;
    Build build = {lists, grid, nb_grid_search(grid, reach, reach * NB_ROUNDING_MARGIN), starts_afresh};
    if (count_filled(lists) == 0) provide(lists, grid); /* they may have made way */
    NB_TRY(try_build(&build, &overflowed, error));
    bool has_more = overflowed && provide(lists, grid);
    if (overflowed && split(lists)) {
        build.measures_all = true;
        NB_TRY(try_build(&build, &overflowed, error));
        has_more = provide(lists, grid);
    }
    build.measures_all = false;
    if (has_more) NB_TRY(try_build(&build, &overflowed, error));
    *built = count_filled(lists) > 0;
    return NB_OK;
}
