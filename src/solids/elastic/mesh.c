#include "solids/elastic/mesh.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

/* A cell with less of the solid is left out. */
#define LEAST_SHARE 0.02

/* In spacings: a clamp holds the nodes that are this near, so that it ends at the nearest plane of them. */
#define CLAMP_REACH 0.45

/* In spacings: a part is thin if no cell within so many has its center this deep. */
#define THIN_DEPTH 0.45
enum { THIN_REACH = 2, SITES_WORTH_A_THREAD = 4096 };

typedef struct {
    NbCellMesh *mesh;
    NbDistanceField shape;
    double spacing;
} Cutting;

/* ---- Cells ---- */

static double distance_in_site(const Cutting *cutting, const uint32_t site[3], const double in_site[3]) {
    double point[3];
    nb_lattice_point(&cutting->mesh->lattice, site, in_site, point);
    return cutting->shape.distance(cutting->shape.shape, point);
}

/* Samples it in parts, each taken to be cut by a plane. */
static void measure_cut(const Cutting *cutting, NbMeshCell *cell, double finest) {
    int dimensions = cutting->mesh->lattice.dimensions, along = dimensions == 2 ? 6 : 3,
        parts = along * along * (dimensions == 2 ? 1 : along);
    double volume = 0, moment[3] = {0};
    for (int k = 0; k < parts; k++) {
        double place[3] = {0};
        for (int axis = 0, rest = k; axis < dimensions; axis++, rest /= along)
            place[axis] = (2.0 * (rest % along) + 1) / along - 1;
        double share = nb_clamp(0.5 - distance_in_site(cutting, cell->site, place) * along / finest, 0, 1);
        volume += share;
        nb_add_scaled(moment, share, place, moment);
    }
    cell->share = (float)(volume / parts);
    for (int axis = 0; axis < 3 && volume > 0; axis++) cell->centroid[axis] = (float)(moment[axis] / volume);
}

static NbMeshCell measure_site(const Cutting *cutting, size_t index) {
    const NbLattice *lattice = &cutting->mesh->lattice;
    NbMeshCell cell = {0};
    nb_lattice_site(lattice, index, cell.site);
    double distance = distance_in_site(cutting, cell.site, (double[3]){0}), sides[3] = {0}, finest = INFINITY;
    for (int axis = 0; axis < lattice->dimensions; axis++)
        finest = fmin(finest, sides[axis] = nb_lattice_pitch(lattice, cell.site, axis));
    cell.depth = (float)(-distance / cutting->spacing);
    cell.share = distance < 0 ? 1.0F : 0.0F;
    if (fabs(distance) < nb_length(sides) / 2) measure_cut(cutting, &cell, finest);
    return cell;
}

static void mark_sites(void *context, size_t first, size_t end) {
    const Cutting *cutting = context;
    for (size_t k = first; k < end; k++)
        cutting->mesh->cell_at[k] = measure_site(cutting, k).share < LEAST_SHARE ? NB_NO_CELL : 0;
}

static void fill_cells(void *context, size_t first, size_t end) {
    const Cutting *cutting = context;
    const NbCellMesh *mesh = cutting->mesh;
    for (size_t k = first; k < end; k++) {
        if (mesh->cell_at[k] != NB_NO_CELL) mesh->cells[mesh->cell_at[k]] = measure_site(cutting, k);
    }
}

/* ---- Nodes ---- */

static size_t corner_index(const NbLattice *lattice, const uint32_t site[3], int corner) {
    size_t index = 0;
    for (int axis = 2; axis >= 0; axis--) {
        size_t planes = lattice->rows[axis] + (axis < lattice->dimensions && !lattice->wraps[axis]);
        index = index * planes + (site[axis] + (size_t)(corner >> axis & 1)) % planes;
    }
    return index;
}

/* `numbers` has a zero for each corner of the lattice. */
static void number_nodes(NbCellMesh *mesh, uint32_t *numbers, size_t count) {
    for (const NbMeshCell *cell = mesh->cells; cell < mesh->cells + mesh->cell_count; cell++) {
        for (int corner = 0; corner < nb_corner_count(mesh); corner++)
            numbers[corner_index(&mesh->lattice, cell->site, corner)] = 1;
    }
    for (size_t k = 0; k < count; k++) {
        if (numbers[k]) numbers[k] = (uint32_t)mesh->node_count++;
    }
    for (NbMeshCell *cell = mesh->cells; cell < mesh->cells + mesh->cell_count; cell++) {
        for (int corner = 0; corner < nb_corner_count(mesh); corner++)
            cell->nodes[corner] = numbers[corner_index(&mesh->lattice, cell->site, corner)];
    }
}

static void share_out_cell(NbCellMesh *mesh, const NbMeshCell *cell) {
    double volume = nb_cell_volume(mesh, cell);
    mesh->volume += volume;
    for (int corner = 0; corner < nb_corner_count(mesh); corner++) {
        NbNode *node = &mesh->nodes[cell->nodes[corner]];
        double place[3] = {nb_corner_side(corner, 0), nb_corner_side(corner, 1), nb_corner_side(corner, 2)};
        if (node->volume == 0) nb_lattice_point(&mesh->lattice, cell->site, place, node->rest);
        node->volume += volume / nb_corner_count(mesh);
    }
}

static NbStatus make_nodes(NbCellMesh *mesh, NbArena *arena, NbError *error) {
    size_t count = 1;
    for (int axis = 0; axis < mesh->lattice.dimensions; axis++) count *= mesh->lattice.rows[axis] + 1;
    uint32_t *numbers = calloc(count, sizeof *numbers);
    if (!numbers) return nb_fail_memory(error);
    number_nodes(mesh, numbers, count);
    free(numbers);
    mesh->nodes = nb_arena_allocate(arena, mesh->node_count, sizeof *mesh->nodes);
    if (!mesh->nodes) return nb_fail_memory(error);
    for (size_t k = 0; k < mesh->cell_count; k++) share_out_cell(mesh, &mesh->cells[k]);
    return NB_OK;
}

NbStatus nb_cell_mesh_fill(NbCellMesh *mesh, NbDistanceField shape, double spacing, size_t most_cells,
                           NbArena *arena, NbError *error) {
    Cutting cutting = {mesh, shape, spacing};
    size_t sites = nb_lattice_sites(&mesh->lattice);
    mesh->cell_at = nb_arena_allocate(arena, sites, sizeof *mesh->cell_at);
    if (!mesh->cell_at) return nb_fail_memory(error);
    nb_parallel_for(sites, SITES_WORTH_A_THREAD, mark_sites, &cutting);
    for (size_t k = 0; k < sites; k++) {
        if (mesh->cell_at[k] != NB_NO_CELL) mesh->cell_at[k] = (uint32_t)mesh->cell_count++;
    }
    if (mesh->cell_count > most_cells)
        return nb_fail(error, NB_BAD_INPUT,
                       "shape has %zu cells, and the limit for all elastic solids is %d; raise model.spacing",
                       mesh->cell_count, NB_MAX_CELLS);
    mesh->cells = nb_arena_allocate(arena, mesh->cell_count, sizeof *mesh->cells);
    if (!mesh->cells) return nb_fail_memory(error);
    nb_parallel_for(sites, SITES_WORTH_A_THREAD, fill_cells, &cutting);
    return make_nodes(mesh, arena, error);
}

size_t nb_cell_mesh_clamp(NbCellMesh *mesh, const NbBody *clamp) {
    size_t count = 0;
    for (NbNode *node = mesh->nodes; node < mesh->nodes + mesh->node_count; node++) {
        if (nb_body_distance(clamp, node->rest) > CLAMP_REACH * clamp->shell.spacing) continue;
        node->is_held = true;
        count++;
    }
    return count;
}

/* ---- Thin parts ---- */

static bool has_depth_near(const NbCellMesh *mesh, const NbMeshCell *cell) {
    enum { SIDE = 2 * THIN_REACH + 1 };
    for (int k = 0; k < SIDE * SIDE * SIDE; k++) {
        uint32_t site[3];
        bool exists = true;
        for (int axis = 0, rest = k; axis < 3; axis++, rest /= SIDE) {
            site[axis] = cell->site[axis] + (uint32_t)(rest % SIDE) - THIN_REACH;
            exists &= site[axis] < mesh->lattice.rows[axis];
        }
        uint32_t other = exists ? mesh->cell_at[nb_lattice_index(&mesh->lattice, site)] : NB_NO_CELL;
        if (other != NB_NO_CELL && mesh->cells[other].depth > THIN_DEPTH) return true;
    }
    return false;
}

NbThinCells nb_cell_mesh_find_thin(const NbCellMesh *mesh) {
    NbThinCells found = {0};
    for (size_t k = 0; k < mesh->cell_count; k++) {
        const NbMeshCell *cell = &mesh->cells[k];
        found.surface += cell->depth < 1;
        if (cell->depth > THIN_DEPTH || has_depth_near(mesh, cell)) continue;
        if (found.thin++ == 0) nb_rest_position(mesh, nb_cell_centroid(mesh, k), found.where);
    }
    return found;
}

/* ---- Points ---- */

NbMaterialPoint nb_cell_centroid(const NbCellMesh *mesh, size_t cell) {
    const float *centroid = mesh->cells[cell].centroid;
    return (NbMaterialPoint){(uint32_t)cell, {centroid[0], centroid[1], centroid[2]}};
}

static uint32_t nearest_cell(const NbCellMesh *mesh, const double point[3]) {
    uint32_t nearest = 0;
    double least = INFINITY, centroid[3];
    for (size_t k = 0; k < mesh->cell_count; k++) {
        nb_rest_position(mesh, nb_cell_centroid(mesh, k), centroid);
        if (nb_distance(centroid, point) < least) nearest = (uint32_t)k;
        least = fmin(least, nb_distance(centroid, point));
    }
    return nearest;
}

NbMaterialPoint nb_cell_mesh_locate(const NbCellMesh *mesh, const double point[3]) {
    uint32_t site[3];
    nb_lattice_find(&mesh->lattice, point, site);
    NbMaterialPoint found = {mesh->cell_at[nb_lattice_index(&mesh->lattice, site)]};
    if (found.cell == NB_NO_CELL) found.cell = nearest_cell(mesh, point);
    nb_lattice_place(&mesh->lattice, mesh->cells[found.cell].site, point, found.in_cell);
    return found;
}

double nb_corner_weight(const NbCellMesh *mesh, const double in_cell[3], int corner) {
    double weight = 1;
    for (int axis = 0; axis < mesh->lattice.dimensions; axis++)
        weight *= (1 + nb_corner_side(corner, axis) * in_cell[axis]) / 2;
    return weight;
}
