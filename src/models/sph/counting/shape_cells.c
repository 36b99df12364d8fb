#include "models/sph/counting/shape_cells.h"

#include <string.h>

#define MOST_CELLS 0x1p24

NbShapeCells nb_shape_cells_for(const NbSpace *space, const NbCountingBox *box, double size) {
    NbShapeCells grid = {.counts = {1, 1, 1}};
    for (int doublings = 0;; doublings++) {
        double total = 1, counts[3] = {1, 1, 1};
        for (int axis = 0; axis < space->dimensions; axis++) {
            grid.shift[axis] = (uint32_t)nb_clamp(floor(log2(size / space->unit[axis])) + doublings, 0, 63);
            total *= counts[axis] = (double)((box->size[axis] - 1) >> grid.shift[axis]) + 1;
        }
        if (total > MOST_CELLS) continue;
        for (int axis = 0; axis < 3; axis++) grid.counts[axis] = (uint32_t)counts[axis];
        return grid;
    }
}

typedef struct {
    const NbBody *body;
    const NbCountingBox *box;
    const NbShapeCells *grid;
    uint8_t *cells;
} Filling;

typedef struct {
    uint32_t first[3], end[3];
} Block;

static int kind_of(const Filling *filling, const Block *block) {
    const NbSpace *space = filling->body->space;
    double middle[3] = {0}, half[3] = {0};
    for (int axis = 0; axis < space->dimensions; axis++) {
        double cell = ldexp(space->unit[axis], (int)filling->grid->shift[axis]);
        half[axis] = cell * (block->end[axis] - block->first[axis]) / 2;
        middle[axis] = space->box.min[axis] + (double)filling->box->min[axis] * space->unit[axis] +
                       cell * block->first[axis] + half[axis];
    }
    double distance = nb_body_distance(filling->body, middle);
    return fabs(distance) <= nb_length(half) ? NB_CELL_CUT : distance < 0 ? NB_CELL_INSIDE : NB_CELL_OUTSIDE;
}

/* Only what the surface may cut is halved, so the cost follows its area. */
// NOLINTNEXTLINE(misc-no-recursion): each level halves a block
static void fill_block(const Filling *filling, Block block) {
    const uint32_t *counts = filling->grid->counts;
    int kind = kind_of(filling, &block), longest = 0;
    for (int axis = 1; axis < 3; axis++) {
        if (block.end[axis] - block.first[axis] > block.end[longest] - block.first[longest]) longest = axis;
    }
    if (kind == NB_CELL_CUT && block.end[longest] - block.first[longest] > 1) {
        Block rest = block;
        block.end[longest] = rest.first[longest] = (block.first[longest] + block.end[longest]) / 2;
        fill_block(filling, block);
        fill_block(filling, rest);
        return;
    }
    for (size_t z = block.first[2]; z < block.end[2]; z++) {
        for (size_t y = block.first[1]; y < block.end[1]; y++)
            memset(filling->cells + block.first[0] + counts[0] * (y + counts[1] * z), kind,
                   block.end[0] - block.first[0]);
    }
}

void nb_shape_cells_fill(const NbBody *body, const NbCountingBox *box, const NbShapeCells *grid,
                         uint8_t *cells) {
    fill_block(&(Filling){body, box, grid, cells},
               (Block){.end = {grid->counts[0], grid->counts[1], grid->counts[2]}});
}
