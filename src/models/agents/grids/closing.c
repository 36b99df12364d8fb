/* The cells of a rule's grids that solids close. */
#include "models/agents/grids/grids.h"

#include "base/parallel.h"
#include "solids/solid.h"

#include <string.h>

static bool is_in_fixed_solid(const NbScene *scene, const double point[3]) {
    if (nb_solids_distance(scene, point) >= 0) return false;
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        if (!nb_motion_moves_whole(&solid->motion) && nb_solid_start_distance(solid, point) < 0) return true;
    }
    return false;
}

typedef struct {
    const NbGridKeys *grids;
    const NbScene *scene;
} Closing;

static void close_some(void *context, size_t first, size_t end) {
    const NbGridKeys *grids = ((const Closing *)context)->grids;
    const NbScene *scene = ((const Closing *)context)->scene;
    for (size_t index = first; index < end; index++) {
        double center[3];
        nb_grid_cell_center(&grids->lattice, &scene->space, index, center);
        if (!is_in_fixed_solid(scene, center)) continue;
        for (size_t k = 0; k < grids->list.count; k++) nb_grid_keys_at(grids, k)->first_values[index] = NAN;
    }
}

/* Whether no cell is closed among two that lie side by side and those that touch them across that way. */
static bool is_all_open(const NbGridCells *lattice, const float *values, size_t index, int along) {
    size_t strides[3] = {1, (size_t)lattice->cells[0], (size_t)lattice->cells[0] * (size_t)lattice->cells[1]};
    bool is_open = true;
    for (int axis = 0; axis < 3; axis++) {
        size_t cell = index / strides[axis] % (size_t)lattice->cells[axis];
        size_t ends[2] = {index - (axis != along && cell > 0) * strides[axis],
                          index + (axis != along && cell + 1 < (size_t)lattice->cells[axis]) * strides[axis]};
        for (int k = 0; k < 2; k++)
            is_open &= !isnan(values[ends[k]]) && !isnan(values[ends[k] + strides[along]]);
    }
    return is_open;
}

/* Goes from a center toward the next by the distance to the nearest solid, or a little more. */
static bool meets_solid(const NbScene *scene, double point[3], int axis, double width) {
    enum { FINEST_STEPS = 64 };
    for (double end = point[axis] + width; point[axis] < end;) {
        if (is_in_fixed_solid(scene, point)) return true;
        point[axis] += fmax(nb_solids_distance(scene, point), width / FINEST_STEPS);
    }
    return false;
}

/* Gives a point of a solid that lies between open cells, and closes none near them. */
static bool find_leak(const NbGridKeys *grids, const NbScene *scene, double point[3]) {
    const NbGridCells *lattice = &grids->lattice;
    for (size_t index = 0; index < lattice->count; index++) {
        double center[3];
        nb_grid_cell_center(lattice, &scene->space, index, center);
        double clear = nb_solids_distance(scene, center);
        for (int axis = 0; axis < 3 && axis < scene->space.dimensions; axis++) {
            double width = 1 / (double)lattice->cells_per_length[axis];
            if (clear > width || center[axis] + width > scene->space.box.max[axis]) continue;
            memcpy(point, center, sizeof center);
            if (is_all_open(lattice, nb_grid_keys_at(grids, 0)->first_values, index, axis) &&
                meets_solid(scene, point, axis, width))
                return true;
        }
    }
    return false;
}

/* Cells that the user has chosen may be meant to pass over small obstacles. */
static NbStatus check_thickness(const NbGridKeys *grids, NbScene *scene, NbError *error) {
    double point[3];
    if (!find_leak(grids, scene, point)) return NB_OK;
    nb_error_set(
        error,
        "the solid at %s is thinner than the cells of model.grids, which are %.3g wide, so they would pass "
        "through it; give a model.grid_cell of half its thickness",
        nb_point(point, scene->space.dimensions).text, 1 / (double)grids->lattice.cells_per_length[0]);
    if (isnan(grids->cell)) return NB_BAD_INPUT;
    nb_text_add(&scene->warnings, "%s\n", error->message);
    return NB_OK;
}

NbStatus nb_grids_close_solid_cells(NbGridKeys *grids, NbScene *scene, NbError *error) {
    if (scene->solid_count == 0) return NB_OK;
    for (size_t k = 0; k < grids->list.count; k++) {
        NbGridItem *item = nb_grid_keys_at(grids, k);
        if (item->first_values) continue;
        item->first_values = nb_arena_allocate(&scene->arena, grids->lattice.count, sizeof(float));
        if (!item->first_values) return nb_fail_memory(error);
        for (size_t index = 0; !isnan(item->start) && index < grids->lattice.count; index++)
            item->first_values[index] = (float)item->start;
    }
    grids->have_gaps = true;
    nb_parallel_for(grids->lattice.count, NB_POINTS_WORTH_A_THREAD, close_some, &(Closing){grids, scene});
    return check_thickness(grids, scene, error);
}
