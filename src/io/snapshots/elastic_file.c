#include "io/snapshots/elastic_file.h"

#include "io/snapshots/snapshot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VTK_QUAD = 9, VTK_HEXAHEDRON = 12 };

static void add_points(NbH5File *file, const NbShownMesh *mesh, const double *time) {
    const NbArray arrays[] = {{"position", NB_F64, mesh->point_count, 3, mesh->position, "m"},
                              {"displacement", NB_F64, mesh->point_count, 3, mesh->displacement, "m"},
                              {"velocity", NB_F64, mesh->point_count, 3, mesh->velocity, "m/s"}};
    nb_h5_add_group(file, "/nodes");
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) nb_h5_add_array(file, "/nodes", &arrays[k]);
    nb_add_vtk_view(file, "/nodes", arrays, sizeof arrays / sizeof *arrays, time);
}

static void add_cells(NbH5File *file, const NbShownMesh *mesh, size_t corners) {
    const NbArray arrays[] = {{"solid", NB_I32, mesh->cell_count, .data = mesh->solid},
                              {"stress", NB_F32, mesh->cell_count, 6, mesh->stress, "Pa"},
                              {"von_mises", NB_F32, mesh->cell_count, .data = mesh->von_mises, .units = "Pa"},
                              {"volume_share", NB_F32, mesh->cell_count, .data = mesh->share}};
    nb_h5_add_group(file, "/cells");
    nb_h5_add_group(file, "/VTKHDF/CellData");
    nb_h5_add_array(file, "/cells", &(NbArray){"nodes", NB_I32, mesh->cell_count, corners, mesh->corners});
    for (const NbArray *array = arrays; array < arrays + sizeof arrays / sizeof *arrays; array++) {
        char link[64], target[64];
        snprintf(link, sizeof link, "/VTKHDF/CellData/%s", array->name);
        snprintf(target, sizeof target, "/cells/%s", array->name);
        nb_h5_add_array(file, "/cells", array);
        nb_h5_add_link(file, link, target);
    }
}

static NbStatus write_file(const char *path, NbMoment moment, const NbShownMesh *mesh, int32_t *offsets,
                           uint8_t *types, NbError *error) {
    size_t corners = (size_t)1 << moment.dimensions, cells = mesh->cell_count;
    for (size_t k = 0; k <= cells; k++) offsets[k] = (int32_t)(k * corners);
    memset(types, moment.dimensions == 2 ? VTK_QUAD : VTK_HEXAHEDRON, cells);
    NbH5File *file = NULL;
    NB_TRY(nb_h5_create(path, &file, error));
    nb_add_moment(file, moment.time, moment.step, moment.dimensions);
    add_points(file, mesh, &moment.time);
    add_cells(file, mesh, corners);
    nb_add_vtk_counts(file, mesh->point_count, corners * cells, cells);
    nb_h5_add_array(file, "/VTKHDF",
                    &(NbArray){"Connectivity", NB_I32, corners * cells, .data = mesh->corners});
    nb_h5_add_array(file, "/VTKHDF", &(NbArray){"Offsets", NB_I32, cells + 1, .data = offsets});
    nb_h5_add_array(file, "/VTKHDF", &(NbArray){"Types", NB_U8, cells, .data = types});
    return nb_h5_publish(file, NULL, error);
}

NbStatus nb_shown_mesh_write(const char *path, NbMoment moment, const NbShownMesh *mesh, NbError *error) {
    int32_t *offsets = malloc((mesh->cell_count + 1) * sizeof *offsets);
    uint8_t *types = malloc(mesh->cell_count);
    NbStatus status =
        offsets && types ? write_file(path, moment, mesh, offsets, types, error) : nb_fail_memory(error);
    free(offsets);
    free(types);
    return status;
}
