/* Which parts of its box a shape fills, as cells, so that few points need be tested against the shape. */
#pragma once

#include "geometry/shape.h"
#include "models/sph/counting/box.h"

/* Cells of at most this size, unless they would be too many. */
NbShapeCells nb_shape_cells_for(const NbSpace *space, const NbCountingBox *box, double size);

static inline size_t nb_shape_cell_count(const NbShapeCells *grid) {
    return (size_t)grid->counts[0] * grid->counts[1] * grid->counts[2];
}

/* Gives each cell one of NB_CELL_*. */
void nb_shape_cells_fill(const NbBody *body, const NbCountingBox *box, const NbShapeCells *grid,
                         uint8_t *cells);
