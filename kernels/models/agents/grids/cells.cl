/* Where an agent is among a grid's cells, and the functions that a rule calls on a grid. The host has
 * defined:
 *
 *   GRID_COUNT, GRIDS_HAVE_GAPS
 *   NEAREST_GRIDS                a bit for each grid that is not interpolated
 *   DEPOSIT_WORD, REQUEST_WORD   where an agent's amounts start among its derived fields, if the rule has any
 *   EATEN_WORD                   and what it has eaten among its state fields: a word for each grid and pass
 */

#define CORNERS (1 << DIMENSIONS)
#define EACH(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)

/* An amount for each volume, far below what a float can hold, so that no sum of them overflows. */
#define LARGEST_DEPOSIT 1e24f

/* Across a periodic face; or else the last cell before a face. */
INLINE int cell_along(const NbGridCells *lattice, int axis, int cell) {
    int count = lattice->cells[axis];
    if ((uint)cell < (uint)count) return cell;
    return lattice->wraps[axis] ? (cell % count + count) % count : clamp(cell, 0, count - 1);
}

INLINE uint cell_index(const NbGridCells *lattice, const int *cell) {
    return (IN_3D(cell[2] * lattice->cells[1]) + cell[1]) * lattice->cells[0] + cell[0];
}

/* The cell before another along an axis, or after it; or that one itself, at a face. */
INLINE uint cell_beside(const NbGridCells *lattice, const int *cell, int axis, int side) {
    int beside[3] = {cell[0], cell[1], IN_3D(cell[2])};
    beside[axis] = cell_along(lattice, axis, cell[axis] + side);
    return cell_index(lattice, beside);
}

/* The cells whose centers surround a point, with weights that add up to 1; or to 0, if all are closed. */
typedef struct {
    int cell[CORNERS][3];
    uint index[CORNERS];
    float weight[CORNERS];
} Stencil;

INLINE void weigh_open_cells(Stencil *stencil, const global float *values, bool takes_nearest) {
    float total = 0.0f, most = 0.0f;
    int nearest = -1;
    EACH(k, CORNERS) {
        if (GRIDS_HAVE_GAPS && isnan(values[stencil->index[k]])) stencil->weight[k] = 0.0f;
        total += stencil->weight[k];
        nearest = stencil->weight[k] >= most && stencil->weight[k] > 0.0f ? k : nearest;
        most = fmax(most, stencil->weight[k]);
    }
    EACH(k, CORNERS) {
        if (takes_nearest) stencil->weight[k] = k == nearest ? 1.0f : 0.0f;
        if (GRIDS_HAVE_GAPS && !takes_nearest && total > 0.0f) stencil->weight[k] /= total;
    }
}

/* The whole cells are counted in integers, so precision is the same all over a large domain. */
INLINE Stencil stencil_at(const NbGridCells *lattice, const global float *values, int grid, long3 position,
                          float3 offset) {
    long units[3] = {position.x, position.y, position.z};
    float away[3] = {offset.x, offset.y, offset.z}, beyond[3];
    int ends[3][2] = {{0}};
    EACH(axis, DIMENSIONS) {
        ulong along = max(units[axis], 0L), scale = lattice->cells_per_unit[axis];
        float cells = (float)(uint)(along * scale >> 40) * 0x1p-24f - 0.5f +
                      clamp(away[axis] * lattice->cells_per_length[axis], -0x1p29f, 0x1p29f);
        int before = (int)mul_hi(along, scale) + convert_int_sat(floor(cells));
        beyond[axis] = cells - floor(cells);
        EACH(side, 2) ends[axis][side] = cell_along(lattice, axis, before + side);
    }
    Stencil stencil;
    EACH(k, CORNERS) {
        stencil.weight[k] = 1.0f;
        EACH(axis, 3) stencil.cell[k][axis] = ends[axis][k >> axis & 1];
        EACH(axis, DIMENSIONS) stencil.weight[k] *= k >> axis & 1 ? beyond[axis] : 1.0f - beyond[axis];
        stencil.index[k] = cell_index(lattice, stencil.cell[k]);
    }
    weigh_open_cells(&stencil, values, NEAREST_GRIDS >> grid & 1);
    return stencil;
}

/* ---- For a rule ---- */

typedef struct {
    const NbGridCells *lattice;
    const global float *values;
    int number;
    long3 position; /* the agent's */
    float *amounts; /* NULL but in an update */
    int *fault;
} Grid;

INLINE Grid grid_for(const Context *context, int number, long3 position, DerivedFields *amounts, int *fault) {
    return (Grid){&context->lattice,
                  context->grid_values + context->lattice.first[number],
                  number,
                  position,
                  (float *)amounts,
                  fault};
}

/* So that an offset that is not finite shows in what the rule makes of it. */
#define NAN_UNLESS_FINITE(offset) (isfinite(DOT(offset, offset)) ? 0.0f : NAN)

INLINE float grid_value(Grid grid, float3 offset) {
    Stencil stencil = stencil_at(grid.lattice, grid.values, grid.number, grid.position, offset);
    float value = NAN_UNLESS_FINITE(offset);
    EACH(k, CORNERS) {
        if (stencil.weight[k] > 0.0f) value += stencil.weight[k] * grid.values[stencil.index[k]];
    }
    return value;
}

/* A central difference, which is one-sided beside a face or a closed cell. */
INLINE float slope_in_cell(Grid grid, const int *cell, uint index, int axis) {
    float ends[2], span = 0.0f;
    EACH(side, 2) {
        uint beside = cell_beside(grid.lattice, cell, axis, 2 * side - 1);
        ends[side] = grid.values[beside];
        if (GRIDS_HAVE_GAPS && isnan(ends[side])) ends[side] = grid.values[beside = index];
        span += beside == index ? 0.0f : 1.0f;
    }
    return (ends[1] - ends[0]) * (span > 1.0f ? 0.5f : 1.0f) * grid.lattice->cells_per_length[axis];
}

/* It has the weights of a deposit, so an agent is not drawn by what it has itself just laid (Hockney and
 * Eastwood 1988). */
INLINE float3 grid_gradient(Grid grid, float3 offset) {
    Stencil stencil = stencil_at(grid.lattice, grid.values, grid.number, grid.position, offset);
    float slopes[3] = {NAN_UNLESS_FINITE(offset), 0.0f, 0.0f};
    EACH(k, CORNERS) {
        if (!(stencil.weight[k] > 0.0f)) continue;
        EACH(axis, DIMENSIONS)
        slopes[axis] += stencil.weight[k] * slope_in_cell(grid, stencil.cell[k], stencil.index[k], axis);
    }
    return FLOAT3(slopes);
}

#ifdef DEPOSIT_WORD
INLINE void deposit(Grid grid, float amount) {
    if (!(fabs(amount) / grid.lattice->cell_volume <= LARGEST_DEPOSIT)) *grid.fault = FAULT_DEPOSIT;
    if (!grid.amounts) *grid.fault = FAULT_GRID_OUTSIDE_UPDATE;
    if (grid.amounts) grid.amounts[DEPOSIT_WORD + grid.number] += amount;
}
#endif

#ifdef REQUEST_WORD
INLINE void consume(Grid grid, float amount) {
    if (!(amount >= 0.0f)) *grid.fault = FAULT_REQUEST;
    if (!grid.amounts) *grid.fault = FAULT_GRID_OUTSIDE_UPDATE;
    if (grid.amounts) grid.amounts[REQUEST_WORD + grid.number] += amount;
}
#define EATEN(state, grid, pass) (state)[EATEN_WORD + (grid)*RULE_PASS_COUNT + (pass)]
#endif

/* Each pass has a word that lasts until it runs again. So every pass is told of every meal once. */
INLINE float eaten_by(const Particle *self, int grid) {
    float eaten = 0.0f;
#ifdef REQUEST_WORD
    EACH(pass, RULE_PASS_COUNT) eaten += EATEN((const float *)&self->state, grid, pass);
#endif
    return eaten;
}
