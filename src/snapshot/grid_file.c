#include "snapshot/grid_file.h"

#include "snapshot/snapshot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t at_least_two(size_t side) {
    return side < 2 ? 2 : side;
}

/* A copy in which each side of one is two. NULL when memory runs out. */
static void *thicken(const NbGridData *grid, NbArray *array) {
    const size_t *cells = grid->cells;
    size_t size = nb_element_bytes(grid->element), count = 0;
    array->columns = at_least_two(cells[0]);
    array->rows = at_least_two(cells[1]);
    array->layers = at_least_two(cells[2]);
    char *copy = malloc(array->layers * array->rows * array->columns * size);
    for (size_t row = 0; copy && row < array->layers * array->rows; row++) {
        size_t from = row / array->rows % cells[2] * cells[1] + row % array->rows % cells[1];
        for (size_t x = 0; x < array->columns; x += cells[0], count += cells[0])
            memcpy(copy + count * size, (const char *)grid->values + from * cells[0] * size, cells[0] * size);
    }
    array->data = copy;
    return copy;
}

/* ParaView 5.11 crashes on an image that is one layer thick, and drops values given for cells. So a point
 * stands at each cell's center, and a thin grid is shown as two equal layers. */
static void add_vtk_view(NbH5File *file, const NbGridData *grid, NbArray array) {
    nb_add_vtk_root(file, "ImageData", &grid->time);
    if (array.data != grid->values) {
        nb_h5_add_array(file, "/VTKHDF/PointData", &array);
    } else {
        char link[128], target[128];
        snprintf(link, sizeof link, "/VTKHDF/PointData/%s", grid->name);
        snprintf(target, sizeof target, "/grid/%s", grid->name);
        nb_h5_add_link(file, link, target);
    }
    const int64_t extent[] = {0, (int64_t)array.columns - 1, 0, (int64_t)array.rows - 1,
                              0, (int64_t)array.layers - 1};
    double origin[3];
    for (int axis = 0; axis < 3; axis++) origin[axis] = grid->corner[axis] + grid->spacing[axis] / 2;
    nb_h5_add_attribute(file, "/VTKHDF", "WholeExtent", NB_I64, 6, extent);
    nb_h5_add_attribute(file, "/VTKHDF", "Origin", NB_F64, 3, origin);
    nb_h5_add_attribute(file, "/VTKHDF", "Spacing", NB_F64, 3, grid->spacing);
    nb_h5_add_attribute(file, "/VTKHDF", "Direction", NB_F64, 9, (const double[]){1, 0, 0, 0, 1, 0, 0, 0, 1});
}

NbStatus nb_grid_file_write(const char *path, const NbGridData *grid, NbError *error) {
    const size_t *cells = grid->cells;
    NbArray array = {grid->name,   grid->element,      cells[1],          cells[0],
                     grid->values, .compressed = true, .layers = cells[2]},
            shown = array;
    void *copy = cells[0] < 2 || cells[1] < 2 || cells[2] < 2 ? thicken(grid, &shown) : NULL;
    NbH5File *file = NULL;
    NbStatus status = shown.data ? nb_h5_create(path, &file, error) : nb_fail_memory(error);
    if (status == NB_OK) {
        nb_add_moment(file, grid->time, grid->step, grid->dimensions);
        if (grid->made_from) nb_h5_add_text(file, "/", "json", grid->made_from);
        nb_h5_add_group(file, "/grid");
        nb_h5_add_array(file, "/grid", &array);
        add_vtk_view(file, grid, shown);
        status = nb_h5_publish(file, NULL, error);
    }
    free(copy);
    return status;
}
