#include "io/snapshots/snapshot.h"

#include "base/arena.h"
#include "base/limits.h"
#include "base/vector.h"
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
    NB_TRY(nb_h5_check_group(reader->file, "/particles", error));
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

static bool is_of(int64_t wanted, const double *species, size_t row) {
    return wanted < 0 || (species ? species[row] : 0) == (double)wanted;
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

    for (size_t row = 0; position && row < reader->rows; row++) {
        if (!is_of(query->species, species, row)) continue;
        NB_TRY(nb_points_add(points, &position[3 * row], velocity ? &velocity[3 * row] : NULL, error));
        NbPoint *point = &points->items[points->count - 1];
        if (dimensions == 2) point->position[2] = point->velocity[2] = 0;
        if (scalar) point->scalar = (float)((scalar[row] - query->scalar_offset) / query->scalar_factor);
    }
    return NB_OK;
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

static NbStatus count_species(Reader *reader, NbSnapshotContext *context, NbArena *arena, NbError *error) {
    double *species = NULL, last = 0;
    NB_TRY(read_array(reader, "species", 0, &species, error));
    for (size_t row = 0; species && row < reader->rows; row++) {
        last = fmax(last, species[row]);
        if (species[row] >= 0 && last < NB_MAX_LISTED_OBJECTS && species[row] == floor(species[row]))
            continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s', row %zu: species is %g; expected a whole number from 0 to %d", reader->path,
                       row, species[row], NB_MAX_LISTED_OBJECTS - 1);
    }
    size_t count = (size_t)fmax(last + 1, (double)context->group_count);
    context->group_rows = nb_arena_allocate(arena, count, sizeof *context->group_rows);
    if (!context->group_rows) return nb_fail_memory(error);
    for (size_t row = 0; row < reader->rows; row++) context->group_rows[species ? (size_t)species[row] : 0]++;
    if (count == context->group_count) return NB_OK;
    context->group_count = count;
    context->group_names = nb_arena_allocate(arena, count, sizeof(char *));
    context->group_traits = nb_arena_allocate(arena, count, sizeof *context->group_traits);
    if (!context->group_names || !context->group_traits) return nb_fail_memory(error);
    for (size_t k = 0; k < count; k++) {
        context->group_names[k] = "";
        context->group_traits[k] = NB_NO_TRAITS;
    }
    return NB_OK;
}

NbStatus nb_snapshot_read_context(const char *path, NbSnapshotContext *context, NbArena *arena,
                                  NbError *error) {
    Reader reader = {.path = path};
    NbStatus status = open_reader(&reader, error);
    if (status == NB_OK) status = nb_context_read(reader.file, path, context, arena, error);
    if (status == NB_OK) status = count_species(&reader, context, arena, error);
    close_reader(&reader);
    return status;
}

NbStatus nb_snapshot_read_domain(const char *path, NbSnapshotDomain *domain, NbError *error) {
    Reader reader = {.path = path};
    NbStatus status = open_reader(&reader, error);
    if (status == NB_OK) *domain = nb_domain_read(reader.file);
    close_reader(&reader);
    return status;
}

NbStatus nb_snapshot_read_ids(const char *path, int64_t species, int64_t *ids, size_t most, NbError *error) {
    Reader reader = {.path = path};
    double *all = NULL, *kinds = NULL;
    NbStatus status = open_reader(&reader, error);
    if (status == NB_OK) status = read_array(&reader, "id", 0, &all, error);
    if (status == NB_OK) status = read_array(&reader, "species", 0, &kinds, error);
    for (size_t row = 0, k = 0; status == NB_OK && row < reader.rows && k < most; row++) {
        if (is_of(species, kinds, row))
            ids[k++] = all ? (int64_t)nb_clamp(all[row], -1, 0x1p62) : (int64_t)row;
    }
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
