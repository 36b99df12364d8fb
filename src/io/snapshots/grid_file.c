#include "io/snapshots/grid_file.h"

#include "base/arena.h"
#include "io/snapshots/snapshot.h"

#include <stdio.h>
#include <string.h>

static size_t at_least_two(size_t side) {
    return side < 2 ? 2 : side;
}

/* A copy in which each side of one is two; or the array itself, if it has none. No data when memory runs out.
 */
static NbArray thickened(NbArray thin, NbArena *arena) {
    if (thin.columns > 1 && thin.rows > 1 && thin.layers > 1) return thin;
    NbArray thick = thin;
    thick.columns = at_least_two(thin.columns);
    thick.rows = at_least_two(thin.rows);
    thick.layers = at_least_two(thin.layers);
    size_t bytes = nb_array_row_bytes(&thin);
    char *copy = nb_arena_allocate(arena, thick.layers * thick.rows, nb_array_row_bytes(&thick));
    thick.data = copy;
    for (size_t row = 0; copy && row < thick.layers * thick.rows; row++) {
        size_t from =
            (thin.layers > 1 ? row / thick.rows : 0) * thin.rows + (thin.rows > 1 ? row % thick.rows : 0);
        for (size_t x = 0; x < thick.columns; x += thin.columns, copy += bytes)
            memcpy(copy, (const char *)thin.data + from * bytes, bytes);
    }
    return thick;
}

/* ParaView 5.11 crashes on an image that is one layer thick, and drops values given for cells. So a point
 * stands at each cell's center, and a thin grid is shown as two equal layers. */
static void add_vtk_view(NbH5File *file, const NbGridData *grid, const NbArray *shown) {
    nb_add_vtk_root(file, "ImageData", &grid->time);
    for (size_t k = 0; k < grid->array_count; k++) {
        char link[128], target[128];
        snprintf(link, sizeof link, "/VTKHDF/PointData/%s", shown[k].name);
        snprintf(target, sizeof target, "/grid/%s", shown[k].name);
        if (shown[k].data == grid->arrays[k].data) {
            nb_h5_add_link(file, link, target);
        } else {
            nb_h5_add_array(file, "/VTKHDF/PointData", &shown[k]);
        }
    }
    int64_t extent[6] = {0};
    double origin[3];
    for (size_t axis = 0; axis < 3; axis++) {
        extent[2 * axis + 1] = (int64_t)at_least_two(grid->cells[axis]) - 1;
        origin[axis] = grid->corner[axis] + grid->spacing[axis] / 2;
    }
    nb_h5_add_attribute(file, "/VTKHDF", "WholeExtent", NB_I64, 6, extent);
    nb_h5_add_attribute(file, "/VTKHDF", "Origin", NB_F64, 3, origin);
    nb_h5_add_attribute(file, "/VTKHDF", "Spacing", NB_F64, 3, grid->spacing);
    nb_h5_add_attribute(file, "/VTKHDF", "Direction", NB_F64, 9, (const double[]){1, 0, 0, 0, 1, 0, 0, 0, 1});
}

static NbStatus write_grid(const char *path, const NbGridData *grid, NbArena *arena, NbError *error) {
    NbArray arrays[NB_COUNT(grid->arrays)], shown[NB_COUNT(grid->arrays)];
    for (size_t k = 0; k < grid->array_count && k < NB_COUNT(arrays); k++) {
        const NbArray *given = &grid->arrays[k];
        arrays[k] = (NbArray){given->name, given->element, grid->cells[1], grid->cells[0],
                              given->data, given->units,   true,           grid->cells[2]};
        shown[k] = thickened(arrays[k], arena);
        if (!shown[k].data) return nb_fail_memory(error);
    }
    NbH5File *file = NULL;
    NB_TRY(nb_h5_create(path, &file, error));
    nb_add_moment(file, grid->time, grid->step, grid->dimensions);
    if (grid->made_from) nb_h5_add_text(file, "/", "json", grid->made_from);
    nb_h5_add_group(file, "/grid");
    for (size_t k = 0; k < grid->array_count; k++) nb_h5_add_array(file, "/grid", &arrays[k]);
    add_vtk_view(file, grid, shown);
    return nb_h5_publish(file, NULL, error);
}

NbStatus nb_grid_file_write(const char *path, const NbGridData *grid, NbError *error) {
    NbArena arena = {0};
    NbStatus status = write_grid(path, grid, &arena, error);
    nb_arena_free(&arena);
    return status;
}
