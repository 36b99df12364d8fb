#include "snapshot/grid_file.h"

#include "snapshot/snapshot.h"

#include <stdio.h>

/* ParaView 5.11 crashes on an image that is one layer thick, and drops values given for cells. So a point
 * stands at each cell's center, and a 2D grid is shown as two equal layers. */
static void add_vtk_view(NbH5File *file, const NbGridData *grid, NbArray array) {
    nb_add_vtk_root(file, "ImageData", &grid->time);
    if (grid->dimensions == 2) {
        array.layers = 2;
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
    NbH5File *file = NULL;
    NB_TRY(nb_h5_create(path, &file, error));
    nb_add_moment(file, grid->time, grid->step, grid->dimensions);
    NbArray array = {grid->name,
                     NB_I32,
                     grid->cells[1],
                     grid->cells[0],
                     grid->values,
                     .compressed = true,
                     .layers = grid->cells[2]};
    nb_h5_add_group(file, "/grid");
    nb_h5_add_array(file, "/grid", &array);
    add_vtk_view(file, grid, array);
    return nb_h5_publish(file, NULL, error);
}
