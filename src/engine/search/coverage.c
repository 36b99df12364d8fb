#include "engine/search/coverage.h"

/* A dense grid's cells are coarsened beyond these, so that memory follows the particle count. */
#define CELLS_PER_PARTICLE 5
#define CELLS_IN_ANY_CASE 0x1p17
#define CELLS_AT_MOST 0x1p30

/* From here on, testing fewer candidates pays for visiting more rows of cells. */
#define CROWDED 60

/* Cells with up to this many times the wanted volume never cost as much as hashing. */
#define HARMLESS_COARSENING 2

/* What hashing costs a particle, as a number of candidates and a share of those it has. */
#define HASHING_CANDIDATES 40
#define HASHING_SHARE 0.15

/* The grid in use is kept until the other is better by this factor. */
#define HYSTERESIS 1.3

bool nb_fine_cells_pay(double crowding, bool vector_loops) {
    return !vector_loops && crowding >= CROWDED;
}

static NbGridRequest request_for(NbWindow window, NbCellShape shape, double most_cells, bool hashed) {
    double across = shape.fine ? 2 : 1;
    return (NbGridRequest){window, shape.reach, {4, across, across}, most_cells, hashed};
}

NbGridRoom nb_coverage_room(const NbSpace *space, NbSearchMethod method, double particles) {
    if (method == NB_SEARCH_BRUTE) return (NbGridRoom){1, false};
    if (method == NB_SEARCH_HASH) return (NbGridRoom){0, true};
    NbGridRequest finest = request_for(nb_window_whole(space), (NbCellShape){1, true}, 0, false);
    double wanted = nb_cells_wanted(space, &finest);
    double allowed = nb_clamp(CELLS_PER_PARTICLE * particles, CELLS_IN_ANY_CASE, CELLS_AT_MOST);
    return (NbGridRoom){(size_t)fmin(wanted, allowed),
                        method == NB_SEARCH_AUTO && wanted > HARMLESS_COARSENING * allowed};
}

NbDeviceGrid nb_coverage_layout(const NbCoverage *coverage, const NbGrid *grid, NbCellShape shape) {
    NbGridRequest request =
        request_for(coverage->window, shape, (double)grid->room.most_cells, coverage->hashed);
    return nb_grid_layout(grid->space, &request);
}

static NbStatus measure_bounds(NbGrid *grid, NbBounds *bounds, NbError *error) {
    NB_TRY(nb_buffer_clear(grid->measured, sizeof *bounds, error));
    NbArguments arguments = {{NB_BUFFER(bounds, grid->measured)}};
    NB_TRY(nb_grid_launch_stretches(grid, "measure_bounds", grid->store->set[NB_MOBILE], &arguments, error));
    return nb_buffer_read(grid->measured, 0, sizeof *bounds, bounds, error);
}

NbStatus nb_coverage_remeasure(NbCoverage *coverage, NbGrid *grid, NbError *error) {
    NbBounds bounds;
    NB_TRY(measure_bounds(grid, &bounds, error));
    bool is_empty = grid->store->set[NB_MOBILE].count == 0;
    coverage->leeway = is_empty ? INFINITY : nb_window_leeway(grid->space, &coverage->window, &bounds);
    return NB_OK;
}

/* How many other particles share a particle's cell, on average. */
static NbStatus count_cell_mates(NbGrid *grid, const NbDeviceGrid *layout, double *mates, NbError *error) {
    NbRange range = grid->store->set[NB_MOBILE];
    uint32_t outside_cell = 0, words[2];
    NB_TRY(nb_grid_count_cells(grid, layout, NB_MOBILE, &outside_cell, error));
    NB_TRY(nb_buffer_clear(grid->measured, sizeof words, error));
    NbArguments arguments = {{NB_VALUE(outside_cell, outside_cell), NB_BUFFER(total, grid->measured)}};
    NB_TRY(nb_grid_launch_stretches(grid, "add_turns", range, &arguments, error));
    NB_TRY(nb_buffer_read(grid->measured, 0, sizeof words, words, error));
    *mates = 2 * (words[0] + 0x1p32 * words[1]) / fmax(range.count, 1);
    return NB_OK;
}

/* The volume that a search sweeps with these cells, in cells of `unit`. */
static double swept_cells(const NbDeviceGrid *layout, const NbDeviceGrid *unit, double reach,
                          int dimensions) {
    double cells = 1;
    for (int axis = 0; axis < dimensions; axis++) {
        cells *= fmin((2 * reach + layout->cell_size[axis]) / unit->cell_size[axis], unit->cells[axis]);
    }
    return cells;
}

/* Large cells cost little if the particles are sparse and even, and much if they form tight clumps. Counting
 * the particles that share a cell tells these apart. */
static NbStatus choose_grid(NbCoverage *coverage, NbGrid *grid, NbCellShape shape, NbError *error) {
    bool was_hashed = coverage->hashed;
    NbGridRequest request = request_for(coverage->window, shape, (double)grid->room.most_cells, false);
    coverage->hashed = false;
    if (nb_cells_wanted(grid->space, &request) <= HARMLESS_COARSENING * request.most_cells) return NB_OK;

    NbDeviceGrid dense = nb_grid_layout(grid->space, &request);
    request.hashed = true;
    NbDeviceGrid hashed = nb_grid_layout(grid->space, &request);
    double mates = 0;
    NB_TRY(count_cell_mates(grid, &dense, &mates, error));
    int dimensions = grid->space->dimensions;
    double dense_cost = mates * swept_cells(&dense, &dense, shape.reach, dimensions);
    double hashed_cost = HASHING_CANDIDATES +
                         (1 + HASHING_SHARE) * mates * swept_cells(&hashed, &dense, shape.reach, dimensions);
    coverage->hashed = dense_cost * (was_hashed ? HYSTERESIS : 1) > hashed_cost;
    return NB_OK;
}

NbStatus nb_coverage_update(NbCoverage *coverage, NbGrid *grid, NbCellShape shape, NbError *error) {
    if (coverage->method == NB_SEARCH_BRUTE) {
        *coverage = (NbCoverage){NB_SEARCH_BRUTE, nb_window_whole(grid->space), INFINITY, false};
        return NB_OK;
    }
    /* A window that followed the mobile particles would have the many solids sorted at each move. */
    NbGridRequest whole = request_for(nb_window_whole(grid->space), shape, 0, false);
    const NbRange *sets = grid->store->set;
    if (grid->active.stamps && nb_mostly_idle(sets[NB_SOLID].count, sets[NB_MOBILE].count) &&
        nb_cells_wanted(grid->space, &whole) <= (double)grid->room.most_cells) {
        *coverage = (NbCoverage){coverage->method, whole.window, INFINITY, false};
        return NB_OK;
    }
    NbBounds bounds;
    NB_TRY(measure_bounds(grid, &bounds, error));
    coverage->window = nb_window_round(grid->space, &bounds, !grid->for_cloud, &coverage->leeway);
    if (coverage->method == NB_SEARCH_AUTO && grid->room.may_hash)
        return choose_grid(coverage, grid, shape, error);
    coverage->hashed = coverage->method == NB_SEARCH_HASH;
    return NB_OK;
}
