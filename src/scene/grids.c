#include "scene/grids.h"

#define MOST_CELLS 0x1p24

NbStatus nb_grid_box(const NbScene *scene, const NbFrame *frame, NbBox *box, NbError *error) {
    const NbSpace *space = &scene->space;
    *box = space->box;
    for (size_t k = 0; k < frame->count; k++) {
        double position[3];
        nb_frame_position(frame, space, k, position);
        for (int axis = 0; axis < space->dimensions && nb_frame_is_shown(frame, k); axis++) {
            if (space->boundary[axis] != NB_OPEN) continue;
            box->min[axis] = fmin(box->min[axis], position[axis]);
            box->max[axis] = fmax(box->max[axis], position[axis]);
        }
    }
    return nb_ranks_enclose(scene->ranks, box->min, box->max, error);
}

static double cells_along(const NbBox *box, int axis, int dimensions, double cell_size) {
    return axis < dimensions ? fmax(2, rint((box->max[axis] - box->min[axis]) / cell_size)) : 1;
}

void nb_grid_lay_cells(NbGridData *map, const NbBox *box, double cell_size) {
    int dimensions = map->dimensions;
    while (cells_along(box, 0, dimensions, cell_size) * cells_along(box, 1, dimensions, cell_size) *
               cells_along(box, 2, dimensions, cell_size) >
           MOST_CELLS) {
        cell_size *= 1.05;
    }
    int cells[3];
    for (int axis = 0; axis < 3; axis++) cells[axis] = (int)cells_along(box, axis, dimensions, cell_size);
    nb_grid_set_cells(map, box, cells);
}

void nb_grid_set_cells(NbGridData *map, const NbBox *box, const int cells[3]) {
    int dimensions = map->dimensions;
    for (int axis = 0; axis < 3; axis++) {
        map->cells[axis] = (size_t)cells[axis];
        map->spacing[axis] =
            axis < dimensions ? (box->max[axis] - box->min[axis]) / cells[axis] : map->spacing[0];
        /* In 2D the first layer passes through the particles. */
        map->corner[axis] = axis < dimensions ? box->min[axis] : -map->spacing[axis] / 2;
    }
}

NbStatus nb_heat_map_count(NbGridData *map, const NbScene *scene, double cell_size, const NbFrame *frame,
                           NbArena *arena, NbError *error) {
    const NbSpace *space = &scene->space;
    map->dimensions = space->dimensions;
    NbBox box;
    NB_TRY(nb_grid_box(scene, frame, &box, error));
    nb_grid_lay_cells(map, &box, cell_size);
    size_t cells = map->cells[0] * map->cells[1] * map->cells[2];
    int32_t *counts = nb_arena_allocate(arena, cells, sizeof *counts);
    int64_t *sums = nb_arena_allocate(arena, cells, sizeof *sums);
    if (!counts || !sums) return nb_fail_memory(error);
    for (size_t k = 0; k < frame->count; k++) {
        double position[3];
        nb_frame_position(frame, space, k, position);
        size_t cell = 0;
        for (int axis = 2; axis >= 0; axis--) {
            double at = (position[axis] - map->corner[axis]) / map->spacing[axis];
            cell = cell * map->cells[axis] + (size_t)nb_clamp(at, 0, (double)map->cells[axis] - 1);
        }
        sums[cell] += nb_frame_is_shown(frame, k);
    }
    NB_TRY(nb_ranks_sum(scene->ranks, sums, cells, error));
    for (size_t cell = 0; cell < cells; cell++) counts[cell] = (int32_t)sums[cell];
    map->arrays[map->array_count++] = (NbArray){"particles", NB_I32, .data = counts};
    return NB_OK;
}
