#include "neighbors/lists.h"

#include "base/embedded.h"

/* Enough that a run grows its pool only a few times. */
#define HEADROOM 1.1

static size_t block_bytes(const NbGrid *grid) {
    return nb_gpu_tuning(grid->gpu)->vector_loops ? NB_VECTOR_BLOCK_BYTES : NB_SCALAR_BLOCK_BYTES;
}

void nb_lists_add_source(NbText *source) {
    nb_add_kernel_file(source, "engine/lists.cl");
}

NbStatus nb_lists_create(NbLists *lists, const NbGrid *grid, NbProgram *program, NbError *error) {
    *lists = (NbLists){0};
    NB_TRY(nb_kernel_find(program, "build_lists", &lists->build, error));
    NB_TRY(nb_buffer_create(grid->gpu, grid->store->capacity * 2 * sizeof(uint32_t), &lists->heads, error));
    NB_TRY(nb_buffer_create(grid->gpu, 0, &lists->pool, error));
    return nb_buffer_create(grid->gpu, sizeof(NbListUsage), &lists->usage, error);
}

static NbStatus launch(const NbLists *lists, const NbGrid *grid, double reach, NbRange range, size_t threads,
                       NbError *error) {
    NbDeviceSpace space = nb_space_for_device(grid->space);
    NbDeviceSearch search = nb_grid_search(grid, reach);
    NbBuffer *const *field = grid->store->field;
    NbArguments arguments = {
        {NB_VALUE(range), NB_VALUE(space), NB_BUFFER(field[NB_FIELD_low]), NB_BUFFER(field[NB_FIELD_high])}};
    nb_grid_add_arguments(grid, &search, &arguments);
    nb_arguments_add(&arguments, NB_BUFFER(lists->heads));
    nb_arguments_add(&arguments, NB_BUFFER(lists->pool));
    nb_arguments_add(&arguments, NB_VALUE(lists->pool_blocks));
    nb_arguments_add(&arguments, NB_BUFFER(lists->usage));
    return nb_kernel_launch_over(lists->build, threads, &arguments, error);
}

NbStatus nb_lists_warm_up(NbLists *lists, const NbGrid *grid, NbError *error) {
    for (int set = 0; set < NB_SET_COUNT; set++) {
        NB_TRY(launch(lists, grid, 1, (NbRange){0}, grid->store->set[set].count, error));
    }
    return NB_OK;
}

static NbStatus try_build(NbLists *lists, const NbGrid *grid, double reach, NbListUsage *usage,
                          NbError *error) {
    NB_TRY(nb_buffer_clear(lists->usage, sizeof *usage, error));
    for (int set = 0; set < NB_SET_COUNT; set++) {
        NbRange range = grid->store->set[set];
        NB_TRY(launch(lists, grid, reach, range, range.count, error));
    }
    return nb_buffer_read(lists->usage, 0, sizeof *usage, usage, error);
}

/* Leaves the pool empty if there is no room for `blocks`. */
static NbStatus resize_pool(NbLists *lists, const NbGrid *grid, uint32_t blocks, NbError *error) {
    nb_buffer_destroy(lists->pool);
    lists->pool = NULL;
    uint64_t room = nb_gpu_room(grid->gpu) / block_bytes(grid);
    uint32_t size = (uint32_t)fmin(fmin(HEADROOM * blocks + 64, (double)room), INT32_MAX);
    bool made =
        size >= blocks && nb_buffer_create(grid->gpu, size * block_bytes(grid), &lists->pool, error) == NB_OK;
    lists->pool_blocks = made ? size : 0;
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
