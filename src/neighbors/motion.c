#include "neighbors/motion.h"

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

NbStatus nb_measure_relative_motion(NbBuffer **spreads, const NbGrid *grid, NbWindow window, double reach,
                                    NbRelativeMotion *motion, NbError *error) {
    const NbStore *store = grid->store;
    double most_blocks = fmax((double)store->capacity / PARTICLES_PER_BLOCK, BLOCKS_IN_ANY_CASE);
    NbGridRequest request = {window, NB_BLOCK_REACHES * reach, {1, 1, 1}, most_blocks, false};
    NbDeviceGrid blocks = nb_grid_layout(grid->space, &request);
    NbRange all = {0, nb_cell_count(&blocks)};
    NB_TRY(nb_buffer_reserve(grid->gpu, ((size_t)most_blocks + 1) * sizeof(NbSpread), spreads, error));
    NB_TRY(nb_buffer_clear(*spreads, ((size_t)all.count + 1) * sizeof(NbSpread), error));

    NbDeviceSpace space = nb_space_for_device(grid->space);
    uint32_t anchor_stride = (uint32_t)store->capacity;
    NbArguments gather = {{NB_VALUE(space), NB_VALUE(blocks), NB_POSITIONS(store), NB_BUFFER(grid->anchors),
                           NB_VALUE(anchor_stride), NB_BUFFER(*spreads)}};
    for (int set = 0; set < NB_SET_COUNT; set++) {
        NB_TRY(nb_launch_stretches(grid->program, "gather_spreads", store->set[set], &gather, error));
    }
    NbArguments compare = {{NB_VALUE(blocks), NB_BUFFER(*spreads)}};
    NB_TRY(nb_launch(grid->program, "compare_spreads", all, &compare, error));
    NbSpread result;
    NB_TRY(nb_buffer_read(*spreads, 0, sizeof result, &result, error));
    *motion = read_motion(&result, &blocks, grid->space->dimensions);
    return NB_OK;
}
