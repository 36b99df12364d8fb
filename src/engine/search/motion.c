#include "engine/search/motion.h"

#include <string.h>

/* Blocks are widened beyond these, which only makes the test more cautious. */
#define PARTICLES_PER_BLOCK 8
#define BLOCKS_IN_ANY_CASE 4096

static double unbiased(NbU32 bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value - NB_SPREAD_BIAS;
}

static NbRelativeMotion read_motion(const NbSpread *result, const NbDeviceGrid *blocks, int dimensions) {
    NbRelativeMotion motion = {.near = unbiased(result->most[NB_SPREAD_SIZE]), .far_room = INFINITY};
    for (int axis = 0; axis < dimensions; axis++) {
        if (blocks->cells[axis] <= (blocks->wraps[axis] ? 3 : 2)) continue; /* they all touch */
        double spread =
            unbiased(result->most[NB_SPREAD_ALONG + axis]) + unbiased(result->most[NB_SPREAD_AGAINST + axis]);
        motion.far = fmax(motion.far, spread);
        motion.far_room =
            fmin(motion.far_room, blocks->cell_size[axis] / NB_ROUNDING_MARGIN - NB_ROUNDING_MARGIN);
    }
    return motion;
}

/* With room for a small run, in which one allocation would cost as much as many steps. */
NbStatus nb_motion_test_create(NbMotionTest *test, NbGpu *gpu, NbError *error) {
    *test = (NbMotionTest){0};
    return nb_buffer_create(gpu, (BLOCKS_IN_ANY_CASE + 1) * sizeof(NbSpread), &test->spreads, error);
}

static NbStatus gather(const NbGrid *grid, const NbDeviceGrid *blocks, int set, NbBuffer *spreads,
                       NbError *error) {
    const NbStore *store = grid->store;
    NbDeviceSpace space = nb_space_for_device(grid->space);
    NbArguments arguments = {
        {NB_VALUE(space, space), NB_VALUE(blocks, *blocks), NB_BUFFER(spreads, spreads)}};
    return nb_grid_launch_stretches(grid, "gather_spreads", store->set[set], &arguments, error);
}

static NbStatus start_with_solids(NbMotionTest *test, const NbGrid *grid, const NbDeviceGrid *blocks,
                                  NbError *error) {
    size_t bytes = ((size_t)nb_cell_count(blocks) + 1) * sizeof(NbSpread);
    NB_TRY(nb_buffer_reserve(grid->gpu, bytes, &test->spreads, error));
    if (test->of_solids && nb_same_cells(blocks, &test->solid_blocks))
        return nb_buffer_copy(test->of_solids, test->spreads, 0, bytes, error);
    NB_TRY(nb_buffer_clear(test->spreads, bytes, error));
    NB_TRY(gather(grid, blocks, NB_SOLID, test->spreads, error));
    if (grid->store->set[NB_SOLID].count == 0 || grid->space->solid_travel > 0) return NB_OK;
    test->solid_blocks = *blocks;
    NB_TRY(nb_buffer_reserve(grid->gpu, bytes, &test->of_solids, error));
    return nb_buffer_copy(test->spreads, test->of_solids, 0, bytes, error);
}

NbStatus nb_measure_relative_motion(NbMotionTest *test, const NbGrid *grid, NbWindow window,
                                    NbRelativeMotion *motion, NbError *error) {
    double most_blocks = fmax((double)grid->store->capacity / PARTICLES_PER_BLOCK, BLOCKS_IN_ANY_CASE);
    /* The grid's reach is at least that of the lists, and seldom changes. */
    NbGridRequest request = {window, NB_BLOCK_REACHES * grid->reach, {1, 1, 1}, most_blocks, false};
    NbDeviceGrid blocks = nb_grid_layout(grid->space, &request);
    NB_TRY(start_with_solids(test, grid, &blocks, error));
    NB_TRY(gather(grid, &blocks, NB_MOBILE, test->spreads, error));

    NbArguments compare = {{NB_VALUE(blocks, blocks), NB_BUFFER(spreads, test->spreads)}};
    NB_TRY(
        nb_launch(grid->program, "compare_spreads", (NbRange){0, nb_cell_count(&blocks)}, &compare, error));
    NbSpread result;
    NB_TRY(nb_buffer_read(test->spreads, 0, sizeof result, &result, error));
    *motion = read_motion(&result, &blocks, grid->space->dimensions);
    return NB_OK;
}
