#include "engine/search/lists.h"

/* Enough that a run grows its pool only a few times. */
#define HEADROOM 1.1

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
    *lists = (NbLists){0};
    NB_TRY(nb_lists_fit_store(lists, grid, error));
    NB_TRY(nb_buffer_create(grid->gpu, 0, &lists->pool, error));
    return nb_buffer_create(grid->gpu, sizeof(NbListUsage), &lists->usage, error);
}

static NbStatus try_build(NbLists *lists, const NbGrid *grid, double reach, NbListUsage *usage,
                          NbError *error) {
    NB_TRY(nb_buffer_clear(lists->usage, sizeof *usage, error));
    NbDeviceSpace space = nb_space_for_device(grid->space);
    NbDeviceSearch search = nb_grid_search(grid, reach, reach * NB_ROUNDING_MARGIN);
    /* The solids come last, when it is known which of them are active. */
    static const struct {
        uint32_t over, listed;
    } launches[] = {{NB_MOBILE, NB_MOBILE}, {NB_MOBILE, NB_SOLID}, {NB_SOLID, NB_MOBILE}};
    for (size_t k = 0; k < (nb_store_has_solids(grid->store) ? NB_COUNT(launches) : 1); k++) {
        NbArguments arguments = {
            {NB_VALUE(space, space), NB_VALUE(search, search), NB_VALUE(listed, launches[k].listed),
             NB_BUFFER(heads, lists->heads[launches[k].listed]), NB_BUFFER(pool, lists->pool),
             NB_VALUE(pool_blocks, lists->pool_blocks), NB_BUFFER(usage, lists->usage)}};
        NB_TRY(nb_grid_launch(grid, "build_lists", grid->store->set[launches[k].over], &arguments, error));
    }
    return nb_buffer_read(lists->usage, 0, sizeof *usage, usage, error);
}

/* Leaves the pool empty if there is no room for `blocks`. */
static NbStatus resize_pool(NbLists *lists, const NbGrid *grid, uint32_t blocks, NbError *error) {
    nb_buffer_destroy(lists->pool);
    lists->pool = NULL;
    uint64_t room = nb_gpu_room(grid->gpu) / block_bytes(grid);
    uint32_t size = (uint32_t)fmin(fmin(HEADROOM * blocks + 64, (double)room), INT32_MAX);
    bool made = size >= (uint64_t)blocks + NB_LIST_LOOKAHEAD &&
                nb_buffer_create(grid->gpu, size * block_bytes(grid), &lists->pool, error) == NB_OK;
    lists->pool_blocks = made ? size - NB_LIST_LOOKAHEAD : 0;
    return made ? NB_OK : nb_buffer_create(grid->gpu, 0, &lists->pool, error);
}

NbStatus nb_lists_build(NbLists *lists, const NbGrid *grid, double reach, bool *built, NbError *error) {
    NbListUsage usage;
    NB_TRY(try_build(lists, grid, reach, &usage, error));
    if (usage.overflowed && !usage.crowded) {
        NB_TRY(resize_pool(lists, grid, usage.blocks, error));
        if (lists->pool_blocks > 0) NB_TRY(try_build(lists, grid, reach, &usage, error));
    }
    *built = !usage.overflowed && !usage.crowded;
    return NB_OK;
}

void nb_lists_add_arguments(const NbLists *lists, NbArguments *arguments) {
    nb_arguments_add(arguments, NB_BUFFER(solid_heads, lists->heads[NB_SOLID]));
    nb_arguments_add(arguments, NB_BUFFER(mobile_heads, lists->heads[NB_MOBILE]));
    nb_arguments_add(arguments, NB_BUFFER(pool, lists->pool));
}
