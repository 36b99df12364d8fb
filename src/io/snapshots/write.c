#include "io/snapshots/snapshot.h"

#include "base/version.h"
#include "io/snapshots/relay.h"

#include <stdio.h>
#include <string.h>

static void add_integer(NbH5File *file, const char *name, int64_t value) {
    nb_h5_add_attribute(file, "/", name, NB_I64, 0, &value);
}

void nb_add_versions(NbH5File *file) {
    add_integer(file, "format_version", NB_FORMAT_VERSION);
    nb_h5_add_text(file, "/", "nbsim_version", nbsim_version());
}

void nb_add_moment(NbH5File *file, double time, int64_t step, int dimensions) {
    nb_add_versions(file);
    nb_h5_add_attribute(file, "/", "time", NB_F64, 0, &time);
    add_integer(file, "step", step);
    add_integer(file, "dimensions", dimensions);
}

void nb_add_vtk_root(NbH5File *file, const char *type, const double *time) {
    nb_h5_add_group(file, "/VTKHDF");
    nb_h5_add_attribute(file, "/VTKHDF", "Version", NB_I64, 2, (const int64_t[]){1, 0});
    nb_h5_add_fixed_text(file, "/VTKHDF", "Type", type);
    nb_h5_add_group(file, "/VTKHDF/FieldData");
    nb_h5_add_array(file, "/VTKHDF/FieldData", &(NbArray){"time", NB_F64, .rows = 1, .data = time});
    nb_h5_add_group(file, "/VTKHDF/PointData");
}

static void add_vtk_count(NbH5File *file, const char *name, size_t value) {
    int64_t count = (int64_t)value;
    nb_h5_add_array(file, "/VTKHDF", &(NbArray){name, NB_I64, .rows = 1, .data = &count});
}

static void make_counting(void *rows, size_t first, size_t count) {
    for (size_t k = 0; k < count; k++) ((int32_t *)rows)[k] = (int32_t)(first + k);
}

static void make_vertex_types(void *rows, size_t first, size_t count) {
    (void)first;
    memset(rows, 1, count);
}

static void make_empty_offsets(void *rows, size_t first, size_t count) {
    (void)first;
    memset(rows, 0, count * sizeof(int32_t));
}

static void make_empty_type(void *rows, size_t first, size_t count) {
    (void)first;
    memset(rows, 0, count);
}

/* One vertex cell per particle: ParaView draws nothing without cells, and filters a poly-vertex as a whole.
 * With no particles it wants one empty cell. */
static NbStatus pack_vtk_cells(NbVtkCells *cells, NbError *error) {
    size_t rows = cells->rows, count = rows > 0 ? rows : 1;
    NB_TRY(nb_pack_array(&(NbArray){"Connectivity", NB_I32, rows}, make_counting, &cells->arena,
                         &cells->connectivity, error));
    NB_TRY(nb_pack_array(&(NbArray){"Offsets", NB_I32, count + 1},
                         rows > 0 ? make_counting : make_empty_offsets, &cells->arena, &cells->offsets,
                         error));
    return nb_pack_array(&(NbArray){"Types", NB_U8, count}, rows > 0 ? make_vertex_types : make_empty_type,
                         &cells->arena, &cells->types, error);
}

static NbStatus update_vtk_cells(NbVtkCells *cells, size_t rows, NbError *error) {
    if (cells->arena.newest && cells->rows == rows) return NB_OK;
    nb_vtk_cells_free(cells);
    cells->rows = rows;
    NbStatus status = pack_vtk_cells(cells, error);
    if (status != NB_OK) nb_vtk_cells_free(cells);
    return status;
}

void nb_vtk_cells_free(NbVtkCells *cells) {
    nb_arena_free(&cells->arena);
}

void nb_add_vtk_counts(NbH5File *file, size_t points, size_t connectivity, size_t cells) {
    add_vtk_count(file, "NumberOfPoints", points);
    add_vtk_count(file, "NumberOfConnectivityIds", connectivity);
    add_vtk_count(file, "NumberOfCells", cells);
}

static void add_vtk_cells(NbH5File *file, const NbVtkCells *cells) {
    nb_add_vtk_counts(file, cells->rows, cells->rows, cells->types.shape.rows);
    nb_h5_add_packed_array(file, "/VTKHDF", &cells->connectivity);
    nb_h5_add_packed_array(file, "/VTKHDF", &cells->offsets);
    nb_h5_add_packed_array(file, "/VTKHDF", &cells->types);
}

/* Soft links, since hard ones would hide /particles from h5py's visit(). */
void nb_add_vtk_view(NbH5File *file, const char *group, const NbArray *arrays, size_t count,
                     const double *time) {
    nb_add_vtk_root(file, "UnstructuredGrid", time);
    for (size_t k = 0; k < count; k++) {
        const char *name = arrays[k].name;
        char link[128], target[128];
        snprintf(link, sizeof link, "/VTKHDF/PointData/%s", name);
        snprintf(target, sizeof target, "%s/%s", group, name);
        nb_h5_add_link(file, strcmp(name, "position") == 0 ? "/VTKHDF/Points" : link, target);
    }
}

static NbStatus write_file(const char *path, const NbSnapshot *snapshot, NbRelay *relay, NbVtkCells *cells,
                           NbError *error) {
    NB_TRY(update_vtk_cells(cells, relay->rows, error));
    NbH5File *file = NULL;
    NB_TRY(nb_h5_create(path, &file, error));
    nb_add_moment(file, snapshot->time, snapshot->step, snapshot->dimensions);
    nb_h5_add_group(file, "/particles");
    for (size_t k = 0; k < snapshot->array_count; k++) {
        NbArray whole = nb_relay_whole(relay, &snapshot->arrays[k]);
        nb_h5_add_array(file, "/particles", &whole);
    }
    nb_add_vtk_view(file, "/particles", snapshot->arrays, snapshot->array_count, &snapshot->time);
    add_vtk_cells(file, cells);
    NbStatus status = nb_context_write(file, snapshot->context, error);
    NB_TRY(nb_h5_finish(file, error));
    return status;
}

NbStatus nb_snapshot_write(const char *path, const NbSnapshot *snapshot, NbVtkCells *cells, NbError *error) {
    NbRelay relay;
    bool leads = nb_leads(snapshot->ranks);
    NbStatus status = nb_relay_open(&relay, snapshot->ranks, snapshot->rows, error);
    if (status == NB_OK && leads) status = write_file(path, snapshot, &relay, cells, error);
    for (size_t k = 0; status == NB_OK && !leads && k < snapshot->array_count; k++)
        status = nb_relay_serve(&relay, &snapshot->arrays[k], error);
    return nb_relay_close(&relay, status, error);
}
