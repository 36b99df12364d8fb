/* A grid's own change over a substep, and its total. */

/* Smaller values count as none, since a CPU is slow on subnormal numbers. */
#define LEAST_VALUE 1e-32f

/* Each flux is the exact opposite of the neighbor's, and none passes a face or enters a closed cell. */
INLINE float diffused(const NbGridCells *lattice, const NbGridStep *change, const global float *values,
                      const int *cell, float value) {
    float gain = 0.0f;
    EACH(axis, DIMENSIONS) {
        EACH(side, 2) {
            float beside = values[cell_beside(lattice, cell, axis, 2 * side - 1)];
            if (!GRIDS_HAVE_GAPS || !isnan(beside)) gain += change->spread[axis] * (beside - value);
        }
    }
    return value + gain;
}

/* Both are the exact solutions, written as a change so that slow rates keep their digits. */
INLINE float regrown(const NbGridStep *change, float value, float capacity) {
    if (!change->is_logistic)
        return value + change->span * (change->regrowth * (capacity - value) - change->decay * value);
    if (!(value > 0.0f)) return value;
    float crowding = change->regrowth * value / fmax(capacity, LEAST_VALUE);
    return value +
           value *
               fmax((change->regrowth - change->decay - crowding) / (1.0f / change->span + crowding), -1.0f);
}

GROUP_KERNEL void advance_grid(NbRange range, NbGridCells lattice, NbGridStep change,
                               global float *grid_values) {
    const global float *values = grid_values + change.from;
    uint first = range.first + get_global_id(0) * BLOCK_SIZE, row = first / lattice.cells[0];
    int cell[3] = {first - row * lattice.cells[0], DIMENSIONS == 3 ? row % lattice.cells[1] : row,
                   IN_3D(row / lattice.cells[1])};
    FOR_MY_PARTICLES (index, range) {
        float value = values[index];
        if (change.spread[0] > 0.0f) value = diffused(&lattice, &change, values, cell, value);
        value = regrown(&change, value,
                        change.capacities ? grid_values[change.capacities + index] : change.capacity);
        grid_values[change.to + index] = fabs(value) < LEAST_VALUE ? 0.0f : value;
        if (++cell[0] < lattice.cells[0]) continue;
        cell[0] = 0;
        if (++cell[1] < lattice.cells[1]) continue;
        cell[1] = 0;
        cell[2]++;
    }
}

GROUP_KERNEL void add_up_grid(NbRange range, const global float *restrict grid_values, global uint *all_sums,
                              uint first_sum) {
    FloatSum sum = {0};
    FOR_MY_STRETCH (index, range) {
        if (!isnan(grid_values[index])) float_sum_add(&sum, all_sums + 2 * first_sum, grid_values[index]);
    }
    float_sum_flush(&sum, all_sums + 2 * first_sum);
}
