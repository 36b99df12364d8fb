#include "models/sph/resample.h"

#include "models/sph/water.h"

enum { FRACTION, SPEED, PRESSURE, RESAMPLED };

/* Each particle is spread by a quadratic spline, which reaches this many of its widths. */
#define SPLINE_REACH 1.5

/* Cells along one axis. Those under a quarter of a spacing would only cost time. */
enum { MOST_SPREAD = 16 };

typedef struct {
    size_t first, count;
    float weights[MOST_SPREAD];
} Spread;

static Spread spread_along(const NbGridData *grid, int axis, double place, double spacing) {
    if (axis >= grid->dimensions) return (Spread){0, 1, {1}};
    double cell = grid->spacing[axis], width = fmax(spacing / cell, 1),
           at = (place - grid->corner[axis]) / cell - 0.5;
    double first = fmax(ceil(at - SPLINE_REACH * width), 0),
           end = fmin(floor(at + SPLINE_REACH * width) + 1, (double)grid->cells[axis]);
    Spread spread = {(size_t)first, (size_t)nb_clamp(end - first, 0, MOST_SPREAD)};
    for (size_t k = 0; k < spread.count; k++) {
        double off = fabs(first + (double)k - at) / width;
        spread.weights[k] =
            (float)((off < 0.5 ? 0.75 - off * off : (SPLINE_REACH - off) * (SPLINE_REACH - off) / 2) *
                    spacing / (width * cell));
    }
    return spread;
}

/* As integers, so that the order of the particles does not matter. */
#define SUM_UNIT 0x1p24f

static void add_particle(const NbGridData *grid, const Spread spread[3], const float values[RESAMPLED],
                         int64_t (*sums)[RESAMPLED]) {
    for (size_t row = 0; row < spread[2].count * spread[1].count; row++) {
        size_t y = row % spread[1].count, z = row / spread[1].count;
        size_t first =
            ((spread[2].first + z) * grid->cells[1] + spread[1].first + y) * grid->cells[0] + spread[0].first;
        for (size_t x = 0; x < spread[0].count; x++) {
            float weight = SUM_UNIT * spread[0].weights[x] * spread[1].weights[y] * spread[2].weights[z];
            for (int k = 0; k < RESAMPLED; k++) sums[first + x][k] += (int64_t)(weight * values[k]);
        }
    }
}

NbStatus nb_resample(NbGridData *grid, const NbScene *scene, double cell_size, const NbFrame *frame,
                     NbArena *arena, NbError *error) {
    const NbSpace *space = &scene->space;
    double spacing = scene->scale.spacing, cell = fmax(cell_size, spacing / 4);
    grid->dimensions = space->dimensions;
    NbBox box;
    NB_TRY(nb_grid_box(scene, frame, &box, error));
    /* With a margin of air, so that the surface is closed. */
    for (int axis = 0; axis < 3 && axis < space->dimensions; axis++) {
        box.min[axis] -= 2 * fmax(cell, spacing);
        box.max[axis] += 2 * fmax(cell, spacing);
    }
    nb_grid_lay_cells(grid, &box, cell);
    size_t cells = grid->cells[0] * grid->cells[1] * grid->cells[2];
    int64_t(*sums)[RESAMPLED] = nb_arena_allocate(arena, cells, sizeof *sums);
    float *values = nb_arena_allocate(arena, RESAMPLED * cells, sizeof *values);
    if (!sums || !values) return nb_fail_memory(error);

    /* Speeds are summed in units of the sound speed, and pressures as strains, both raised to keep their
     * digits. */
    const double units[] = {1, nb_water_of(scene)->sound_speed / 1024,
                            nb_water_of(scene)->pressure_unit / 1024};
    for (size_t k = 0; k < frame->count; k++) {
        if (!nb_frame_is_shown(frame, k) || nb_water_of(scene)->fluids[nb_frame_material(frame, k)].is_gas)
            continue;
        double position[3],
            velocity[] = {frame->velocity[k][0], frame->velocity[k][1], frame->velocity[k][2]};
        nb_frame_position(frame, space, k, position);
        Spread spread[3];
        for (int axis = 0; axis < 3; axis++) spread[axis] = spread_along(grid, axis, position[axis], spacing);
        add_particle(grid, spread,
                     (float[]){1, (float)fmin(nb_length(velocity) / units[SPEED], 1e8),
                               1024 * nb_frame_scalar(frame, k)},
                     sums);
    }
    NB_TRY(nb_ranks_sum(scene->ranks, *sums, RESAMPLED * cells, error));
    static const char *const names[][2] = {{"fraction", NULL}, {"speed", "m/s"}, {"pressure", "Pa"}};
    for (size_t k = 0; k < RESAMPLED; k++, values += cells) {
        for (size_t at = 0; at < cells; at++)
            values[at] = (float)(units[k] * (double)sums[at][k] /
                                 (k == FRACTION ? SUM_UNIT : fmax((double)sums[at][FRACTION], 1)));
        grid->arrays[grid->array_count++] =
            (NbArray){names[k][0], NB_F32, .data = values, .units = names[k][1]};
    }
    return NB_OK;
}
