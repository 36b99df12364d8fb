/* The cells of a rule's grids, and their first values. */
#include "models/agents/grids/grids.h"

#include "geometry/terrain/height_file.h"
#include "io/tiff/tiff.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_CELLS 0x1p26

/* The values of a file, x fastest. One that does not say where it lies covers the domain. */
typedef struct {
    const char *path;
    size_t cells[3];
    double corner[3], width[3];
    double *values;
} Source;

static void cover_domain(Source *source, const NbSpace *space) {
    for (int axis = 0; axis < space->dimensions; axis++) {
        source->corner[axis] = space->box.min[axis];
        source->width[axis] = nb_space_side(space, axis) / (double)source->cells[axis];
    }
}

static bool find_array(NbH5File *file, const char *path, Source *source) {
    size_t shape[3] = {1};
    bool found = nb_h5_shape(file, path, &shape[1], &shape[2]) || nb_h5_block_shape(file, path, shape);
    for (int axis = 0; axis < 3; axis++) source->cells[axis] = shape[2 - axis];
    return found;
}

static NbStatus read_array(NbH5File *file, const NbGridItem *item, int dimensions, Source *source,
                           NbError *error) {
    NbShortText path;
    snprintf(path.text, sizeof path.text, "/grid/%s", item->name);
    const char *name = find_array(file, path.text, source) ? path.text : path.text + sizeof "/grid" - 1;
    double count = find_array(file, name, source)
                       ? (double)source->cells[0] * (double)source->cells[1] * (double)source->cells[2]
                       : 0;
    if (count == 0 || count > MOST_CELLS || (dimensions == 2 && source->cells[2] > 1))
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' needs an array %s or /%s of %d dimensions, with 1 to %.0f values", source->path,
                       path.text, item->name, dimensions, MOST_CELLS);
    source->values = malloc((size_t)count * sizeof *source->values);
    return source->values ? nb_h5_read_array(file, name, NB_F64, source->values, error)
                          : nb_fail_memory(error);
}

static NbStatus read_hdf5(const NbGridItem *item, const NbSpace *space, Source *source, NbError *error) {
    if (item->columns.items)
        return nb_fail(error, NB_BAD_INPUT, "'%s' is an HDF5 file, which has no columns; remove those",
                       source->path);
    NbH5File *file = NULL;
    NB_TRY(nb_h5_open(source->path, &file, error));
    NbStatus status = read_array(file, item, space->dimensions, source, error);
    nb_h5_close(file);
    if (status == NB_OK) cover_domain(source, space);
    return status;
}

static NbStatus read_map(const NbGridItem *item, NbScene *scene, Source *source, NbError *error) {
    if (scene->space.dimensions == 3)
        return nb_fail(error, NB_BAD_INPUT, "'%s' is not HDF5, which a grid in 3D needs", source->path);
    NbHeightMap map;
    NbText description = {0};
    NbHeightMapSource from = {source->path, !item->columns.items, item->columns,
                              .points_advice = "give the grid \"columns\": [\"x\", \"y\", \"z\"]",
                              .needed = scene->space.box};
    NbStatus status = nb_height_map_read(&map, &from, &description, error);
    if (status == NB_OK && (item->columns.items || nb_tiff_has_signature(source->path)))
        nb_text_add(&scene->notes, "grid %s: %s\n", item->name, nb_text_string(&description));
    nb_text_free(&description);
    *source = (Source){source->path,
                       {map.cells[0], map.cells[1], 1},
                       {map.first[0] - map.cell[0] / 2, map.first[1] - map.cell[1] / 2},
                       {map.cell[0], map.cell[1]},
                       map.heights};
    if (status == NB_OK && !map.is_placed) cover_domain(source, &scene->space);
    return status;
}

/* ---- The cells ---- */

/* `first` is the first file, if there is one. */
static NbStatus lay_cells(NbGridKeys *grids, const NbSpace *space, const Source *first, NbError *error) {
    double count = 1, volume = 1, cells[3] = {1, 1, 1};
    for (int axis = 0; axis < space->dimensions; axis++) {
        double width = !isnan(grids->cell) ? grids->cell : first ? first->width[axis] : space->radius;
        count *= cells[axis] = fmax(rint(nb_space_side(space, axis) / width), 1);
        volume *= nb_space_side(space, axis) / cells[axis];
        if (4 * cells[axis] > (double)space->size[axis])
            return nb_fail(error, NB_BAD_INPUT, "model.grid_cell is too small beside model.radius; raise it");
    }
    if (count > MOST_CELLS)
        return nb_fail(
            error, NB_BAD_INPUT,
            "model.grids would have %.15g cells each; the limit is %.0f, so give a larger model.grid_cell",
            count, MOST_CELLS);
    NbGridCells *lattice = &grids->lattice;
    *lattice = (NbGridCells){.cells = {1, 1, 1}, .cell_volume = (float)volume, .count = (uint32_t)count};
    for (int axis = 0; axis < space->dimensions; axis++) {
        lattice->cells_per_unit[axis] =
            (uint64_t)ldexpl((long double)cells[axis] / (long double)space->size[axis], 64);
        lattice->cells[axis] = (int)cells[axis];
        lattice->wraps[axis] = nb_space_periodic(space, axis);
        lattice->cells_per_length[axis] = (float)(cells[axis] / nb_space_side(space, axis));
    }
    return NB_OK;
}

void nb_grid_cell_center(const NbGridCells *lattice, const NbSpace *space, size_t index, double center[3]) {
    center[2] = 0;
    for (int axis = 0; axis < space->dimensions; axis++) {
        size_t cells = (size_t)lattice->cells[axis];
        center[axis] = space->box.min[axis] +
                       ((double)(index % cells) + 0.5) / (double)cells * nb_space_side(space, axis);
        index /= cells;
    }
}

/* Each cell takes the file's value at its center. */
static NbStatus resample(const NbGridKeys *grids, const Source *source, float **values, NbScene *scene,
                         NbError *error) {
    int dimensions = scene->space.dimensions;
    *values = nb_arena_allocate(&scene->arena, grids->lattice.count, sizeof(float));
    if (!*values) return nb_fail_memory(error);
    for (size_t index = 0; index < grids->lattice.count; index++) {
        double center[3] = {0};
        size_t at = 0;
        nb_grid_cell_center(&grids->lattice, &scene->space, index, center);
        for (int axis = dimensions == 3 ? 2 : 1; axis >= 0; axis--) {
            double cell = floor((center[axis] - source->corner[axis]) / source->width[axis]);
            if (cell < 0 || cell >= (double)source->cells[axis])
                return nb_fail(
                    error, NB_BAD_INPUT,
                    "'%s' does not reach %s, since along %c it covers %g to %g; fit the domain to it",
                    source->path, nb_point(center, dimensions).text, nb_axis_name(axis), source->corner[axis],
                    source->corner[axis] + (double)source->cells[axis] * source->width[axis]);
            at = at * source->cells[axis] + (size_t)cell;
        }
        if (fabs(source->values[at]) > NB_LARGEST)
            return nb_fail(error, NB_BAD_INPUT, "'%s' has %g at %s; the limit is %g", source->path,
                           source->values[at], nb_point(center, dimensions).text, NB_LARGEST);
        (*values)[index] = (float)source->values[at];
    }
    return NB_OK;
}

static NbStatus read_file(NbGridKeys *grids, size_t grid, bool is_capacity, NbScene *scene, NbError *error) {
    NbGridItem *item = nb_grid_keys_at(grids, grid);
    Source source = {is_capacity ? item->capacity_file : item->file};
    if (!source.path) return NB_OK;
    NbStatus status = nb_h5_has_signature(source.path) ? read_hdf5(item, &scene->space, &source, error)
                                                       : read_map(item, scene, &source, error);
    if (status == NB_OK && grids->lattice.count == 0)
        status = lay_cells(grids, &scene->space, &source, error);
    if (status == NB_OK)
        status =
            resample(grids, &source, is_capacity ? &item->capacities : &item->first_values, scene, error);
    free(source.values);
    if (status != NB_OK)
        nb_error_prefix(error, "model.grids.%zu.%s", grid, is_capacity ? "capacity_file" : "file");
    return status;
}

NbStatus nb_grids_find_start(NbGridKeys *grids, NbScene *scene, NbError *error) {
    for (size_t k = 0; k < grids->list.count; k++) {
        NbGridItem *item = nb_grid_keys_at(grids, k);
        NB_TRY(read_file(grids, k, false, scene, error));
        NB_TRY(read_file(grids, k, true, scene, error));
        for (size_t index = 0; index < grids->lattice.count; index++) {
            grids->have_gaps |= item->first_values && isnan(item->first_values[index]);
            if (item->capacities && isnan(item->capacities[index])) item->capacities[index] = 0;
        }
        if (!item->capacities) item->capacities = item->first_values;
    }
    return grids->lattice.count > 0 ? NB_OK : lay_cells(grids, &scene->space, NULL, error);
}
