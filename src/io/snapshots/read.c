#include "io/snapshots/snapshot.h"

#include "base/arena.h"
#include "base/limits.h"
#include "base/vector.h"
#include "base/version.h"
#include "engine/fields/store.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Particles are read some rows at a time, so that a rank need not hold those of the others. */
enum { LEAST_WINDOW = 1 << 16 };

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

/* Some rows of one array. */
typedef struct {
    const char *name;
    size_t columns;
    char path[128];
    double *values; /* NULL if the file has no such array */
} Window;

static NbStatus open_window(Reader *reader, Window *window, size_t most_rows, NbError *error) {
    snprintf(window->path, sizeof window->path, "/particles/%s", window->name);
    size_t rows = 0, columns = 0, width = window->columns ? window->columns : 1;
    if (!nb_h5_shape(reader->file, window->path, &rows, &columns)) return NB_OK;
    if (rows != reader->rows || columns != window->columns) {
        return nb_fail(error, NB_BAD_INPUT, "%s in '%s' must have %zu rows of %zu", window->path,
                       reader->path, reader->rows, width);
    }
    window->values =
        nb_arena_allocate(&reader->arena, rows < most_rows ? rows : most_rows, width * sizeof(double));
    return window->values ? NB_OK : nb_fail_memory(error);
}

static NbStatus read_window(Reader *reader, const Window *window, size_t first, size_t rows, NbError *error) {
    if (!window->values || rows == 0) return NB_OK;
    size_t width = window->columns ? window->columns : 1;
    NB_TRY(nb_h5_read_rows(reader->file, window->path, &(NbArray){NULL, NB_F64, rows, window->columns}, first,
                           window->values, error));
    for (size_t k = 0; k < rows * width; k++) {
        if (fabs(window->values[k]) <= FLT_MAX) continue;
        return nb_fail(error, NB_BAD_INPUT, "'%s', row %zu: %s is %g; expected a finite number", reader->path,
                       first + k / width, window->name, window->values[k]);
    }
    return NB_OK;
}

static size_t rows_from(const Reader *reader, size_t first, size_t most) {
    return reader->rows - first < most ? reader->rows - first : most;
}

/* Leaves `values` NULL if the file has no such array. */
static NbStatus read_array(Reader *reader, const char *name, size_t columns, double **values,
                           NbError *error) {
    Window window = {name, columns};
    NB_TRY(open_window(reader, &window, reader->rows, error));
    *values = window.values;
    return read_window(reader, &window, 0, reader->rows, error);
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
    /* Every row is checked, so that a fault is reported alike whichever are asked for. */
    Window windows[] = {{"position", 3}, {"velocity", 3}, {"species"}, {query->scalar_name}};
    size_t arrays = query->scalar_name ? 4 : 3, most = LEAST_WINDOW + query->count / 8;
    for (size_t k = 0; k < arrays; k++) NB_TRY(open_window(reader, &windows[k], most, error));
    const double *position = windows[0].values, *velocity = windows[1].values, *scalar = windows[3].values;
    for (size_t first = 0, met = 0; position && first < reader->rows; first += most) {
        size_t rows = rows_from(reader, first, most);
        for (size_t k = 0; k < arrays; k++) NB_TRY(read_window(reader, &windows[k], first, rows, error));
        for (size_t row = 0; row < rows; row++) {
            if (!is_of(query->species, windows[2].values, row)) continue;
            if (++met <= query->first || met > query->first + query->count) continue;
            NB_TRY(nb_points_add(points, &position[3 * row], velocity ? &velocity[3 * row] : NULL, error));
            NbPoint *point = &points->items[points->count - 1];
            if (dimensions == 2) point->position[2] = point->velocity[2] = 0;
            if (scalar) point->scalar = (float)((scalar[row] - query->scalar_offset) / query->scalar_factor);
        }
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

/* `counts` has room for every species, and `end` comes after the last that has any. */
static NbStatus count_rows(Reader *reader, size_t *counts, size_t *end, NbError *error) {
    if ((double)reader->rows > NB_MAX_PARTICLES)
        return nb_fail(error, NB_NO_RESOURCES, "'%s' has %zu rows; a run can hold at most %g particles",
                       reader->path, reader->rows, NB_MAX_PARTICLES);
    Window window = {"species"};
    NB_TRY(open_window(reader, &window, LEAST_WINDOW, error));
    if (!window.values) counts[0] = reader->rows;
    for (size_t first = 0; window.values && first < reader->rows; first += LEAST_WINDOW) {
        size_t rows = rows_from(reader, first, LEAST_WINDOW);
        NB_TRY(read_window(reader, &window, first, rows, error));
        for (size_t row = 0; row < rows; row++) {
            double species = window.values[row];
            if (species < 0 || species >= NB_MAX_LISTED_OBJECTS || species != floor(species))
                return nb_fail(error, NB_BAD_INPUT,
                               "'%s', row %zu: species is %g; expected a whole number from 0 to %d",
                               reader->path, first + row, species, NB_MAX_LISTED_OBJECTS - 1);
            counts[(size_t)species]++;
            if ((size_t)species >= *end) *end = (size_t)species + 1;
        }
    }
    return NB_OK;
}

static NbStatus count_species(Reader *reader, NbSnapshotContext *context, NbArena *arena, NbError *error) {
    size_t *counts = nb_arena_allocate(&reader->arena, NB_MAX_LISTED_OBJECTS, sizeof *counts), end = 1;
    if (!counts) return nb_fail_memory(error);
    NB_TRY(count_rows(reader, counts, &end, error));
    size_t count = end > context->group_count ? end : context->group_count;
    context->group_rows = nb_arena_allocate(arena, count, sizeof *context->group_rows);
    if (!context->group_rows) return nb_fail_memory(error);
    for (size_t k = 0; k < end; k++) context->group_rows[k] = counts[k];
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
