#include "snapshot/snapshot.h"

#include "base/arena.h"
#include "base/version.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *path;
    NbH5File *file;
    size_t rows;
    NbArena arena;
} Reader;

NbStatus nb_check_version(NbH5File *file, const char *path, NbError *error) {
    int64_t version = nb_h5_integer(file, "/", "format_version", NB_FORMAT_VERSION);
    if (version <= NB_FORMAT_VERSION) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "'%s' has format version %" PRId64 "; this nbsim reads up to %d, so update it", path,
                   version, NB_FORMAT_VERSION);
}

static NbStatus open_reader(Reader *reader, NbError *error) {
    NB_TRY(nb_h5_open(reader->path, &reader->file, error));
    NB_TRY(nb_check_version(reader->file, reader->path, error));
    size_t columns = 0;
    if (nb_h5_shape(reader->file, "/particles/position", &reader->rows, &columns) && columns == 3)
        return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "'%s' is no snapshot: it lacks /particles/position of shape (N, 3)",
                   reader->path);
}

static void close_reader(Reader *reader) {
    nb_h5_close(reader->file);
    nb_arena_free(&reader->arena);
}

/* Leaves `values` NULL if the file has no such array. */
static NbStatus read_array(Reader *reader, const char *name, size_t columns, double **values,
                           NbError *error) {
    char path[128];
    snprintf(path, sizeof path, "/particles/%s", name);
    size_t rows = 0, found_columns = 0, width = columns ? columns : 1;
    if (!nb_h5_shape(reader->file, path, &rows, &found_columns)) return NB_OK;
    if (rows != reader->rows || found_columns != columns) {
        return nb_fail(error, NB_BAD_INPUT, "%s in '%s' must have %zu rows of %zu", path, reader->path,
                       reader->rows, width);
    }
    *values = nb_arena_allocate(&reader->arena, rows, width * sizeof **values);
    if (!*values) return nb_fail_memory(error);
    if (rows > 0) NB_TRY(nb_h5_read_array(reader->file, path, NB_F64, *values, error));
    for (size_t k = 0; k < rows * width; k++) {
        if (fabs((*values)[k]) <= FLT_MAX) continue;
        return nb_fail(error, NB_BAD_INPUT, "'%s', row %zu: %s is %g; expected a finite number", reader->path,
                       k / width, name, (*values)[k]);
    }
    return NB_OK;
}

static NbStatus read_points(Reader *reader, const NbSnapshotQuery *query, NbPoints *points, NbError *error) {
    int64_t dimensions = nb_h5_integer(reader->file, "/", "dimensions", query->dimensions);
    if (dimensions != query->dimensions) {
        return nb_fail(error, NB_BAD_INPUT, "'%s' is %" PRId64 "D, but the domain is %dD", reader->path,
                       dimensions, query->dimensions);
    }
    double *position = NULL, *velocity = NULL, *species = NULL, *scalar = NULL;
    NB_TRY(read_array(reader, "position", 3, &position, error));
    NB_TRY(read_array(reader, "velocity", 3, &velocity, error));
    NB_TRY(read_array(reader, "species", 0, &species, error));
    if (query->scalar_name) NB_TRY(read_array(reader, query->scalar_name, 0, &scalar, error));

    size_t before = points->count;
    for (size_t row = 0; position && row < reader->rows; row++) {
        if (query->species >= 0 && (species ? species[row] : 0) != (double)query->species) continue;
        NB_TRY(nb_points_add(points, &position[3 * row], velocity ? &velocity[3 * row] : NULL, error));
        NbPoint *point = &points->items[points->count - 1];
        if (dimensions == 2) point->position[2] = point->velocity[2] = 0;
        if (scalar) point->scalar = (float)((scalar[row] - query->scalar_offset) / query->scalar_factor);
    }
    if (reader->rows == 0 || points->count > before) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "'%s' has no particle of species %" PRId64, reader->path,
                   query->species);
}

static NbStatus read_ids(Reader *reader, NbCloud *cloud, NbError *error) {
    size_t rows = 0, columns = 0;
    if (reader->rows == 0 || !nb_h5_shape(reader->file, "/particles/id", &rows, &columns)) return NB_OK;
    if (rows != reader->rows || columns != 0) {
        return nb_fail(error, NB_BAD_INPUT, "/particles/id in '%s' must have %zu rows of 1", reader->path,
                       reader->rows);
    }
    int64_t *ids = malloc(rows * sizeof *ids);
    if (!ids) return nb_fail_memory(error);
    cloud->ids = ids;
    NB_TRY(nb_h5_read_array(reader->file, "/particles/id", NB_I64, ids, error));
    for (size_t row = 1; row < rows; row++) {
        if (ids[row] > ids[row - 1]) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s', row %zu: id %" PRId64 " comes after %" PRId64 "; order the rows by id",
                       reader->path, row, ids[row], ids[row - 1]);
    }
    return NB_OK;
}

static NbStatus read_cloud(Reader *reader, NbCloud *cloud, NbError *error) {
    size_t width = nb_h5_integer(reader->file, "/", "dimensions", 3) == 2 ? 2 : 3;
    double *position = NULL, *coordinates = malloc((reader->rows * width + 1) * sizeof *coordinates);
    if (!coordinates) return nb_fail_memory(error);
    *cloud = (NbCloud){(int)width, reader->rows, coordinates};
    NB_TRY(read_array(reader, "position", 3, &position, error));
    for (size_t k = 0; position && k < reader->rows * width; k++)
        coordinates[k] = position[k / width * 3 + k % width];
    return read_ids(reader, cloud, error);
}

NbStatus nb_snapshot_read_cloud(const char *path, NbCloud *cloud, NbError *error) {
    Reader reader = {.path = path};
    NbStatus status = open_reader(&reader, error);
    if (status == NB_OK) status = read_cloud(&reader, cloud, error);
    close_reader(&reader);
    return status;
}

NbStatus nb_snapshot_rows(const char *path, size_t *rows, NbError *error) {
    Reader reader = {.path = path};
    NbStatus status = open_reader(&reader, error);
    *rows = reader.rows;
    close_reader(&reader);
    return status;
}

NbStatus nb_snapshot_read(const char *path, const NbSnapshotQuery *query, NbPoints *points, NbError *error) {
    Reader reader = {.path = path};
    NbStatus status = open_reader(&reader, error);
    if (status == NB_OK) status = read_points(&reader, query, points, error);
    close_reader(&reader);
    return status;
}
