#include "models/sph/probes/level.h"

double nb_column_wetness(const NbGaugeColumn *column, size_t bin) {
    if (bin >= column->count || column->views[bin].is_buried) return 0;
    double room = 1 - (double)column->sums[2 * bin + 1] / NB_PROBE_UNIT;
    return (double)column->sums[2 * bin] / NB_PROBE_UNIT / fmax(room, 0.1);
}

static bool is_buried(const NbGaugeColumn *column, double bins) {
    int up = column->solids.scene->space.dimensions - 1;
    double point[3] = {column->foot[0], column->foot[1], column->foot[2]};
    point[up] += bins * column->step;
    return nb_view_at(column->solids, point).is_buried;
}

/* In bins: where the water over a wet bin ends, at the air or at a solid. */
static double top_over(const NbGaugeColumn *column, size_t bin) {
    bool has_roof = bin + 1 < column->count && column->views[bin + 1].is_buried;
    double wet = nb_column_wetness(column, bin), low = (double)bin,
           high = low + (has_roof ? 1 : (wet - 0.5) / (wet - nb_column_wetness(column, bin + 1)));
    if (column->views[bin].clear > column->step || !is_buried(column, high)) return high;
    for (int round = 0; round < 30; round++) {
        double middle = (low + high) / 2;
        *(is_buried(column, middle) ? &high : &low) = middle;
    }
    return low;
}

/* Upward, stretch by stretch of water. Bubbles under one do not end the water, and spray over it does not add
 * to it. */
double nb_column_level(const NbGaugeColumn *column) {
    const NbSpace *space = &column->solids.scene->space;
    size_t top = SIZE_MAX, air = 0;
    for (size_t bin = 0; bin < column->count;) {
        size_t first = bin;
        while (nb_column_wetness(column, bin) >= 0.5) bin++;
        if (bin == first) {
            air += !column->views[bin++].is_buried;
            continue;
        }
        bool is_first = top == SIZE_MAX, is_drop = (double)(bin - first) * column->step < space->radius;
        bool rests = first <= 1 || column->views[first].has_ground || column->views[first - 1].is_buried;
        if (air > bin - first && is_first + rests + !is_drop < 2) continue;
        top = bin - 1;
        air = 0;
    }
    return top == SIZE_MAX ? NAN : column->foot[space->dimensions - 1] + top_over(column, top) * column->step;
}
