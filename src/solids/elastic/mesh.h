/* An elastic solid as it was drawn: the cells of its lattice that it reaches into, and their nodes. A cell
 * that the surface cuts has the mass and the stiffness of its solid share. */
#pragma once

#include "solids/elastic/lattice.h"

enum { NB_MAX_CELLS = 1 << 21 }; /* of all the elastic solids of a scene */

#define NB_NO_CELL UINT32_MAX

/* Each bit of a corner's number picks the high side of an axis. */
typedef struct {
    uint32_t site[3], nodes[8];
    float share, centroid[3];
    float depth; /* of its center under the surface, in spacings */
} NbMeshCell;

typedef struct {
    double rest[3], volume; /* its share of those of its cells */
    bool is_held;
} NbNode;

typedef struct {
    NbLattice lattice;
    NbMeshCell *cells;
    NbNode *nodes;
    size_t cell_count, node_count;
    uint32_t *cell_at; /* for each site, or NB_NO_CELL */
    double volume;
} NbCellMesh;

typedef struct {
    uint32_t cell;
    double in_cell[3];
} NbMaterialPoint;

/* The lattice is given. A message starts with the key at fault. */
NbStatus nb_cell_mesh_fill(NbCellMesh *mesh, NbDistanceField shape, double spacing, size_t most_cells,
                           NbArena *arena, NbError *error);

/* Holds the nodes that are in this shape, and gives their number. */
size_t nb_cell_mesh_clamp(NbCellMesh *mesh, const NbBody *clamp);

/* Counts the cells at the surface, and those of them that are in a part under about a spacing thick. */
typedef struct {
    size_t surface, thin;
    double where[3]; /* one of the latter is */
} NbThinCells;

NbThinCells nb_cell_mesh_find_thin(const NbCellMesh *mesh);

/* In the nearest cell, which it may be outside of. */
NbMaterialPoint nb_cell_mesh_locate(const NbCellMesh *mesh, const double point[3]);

NbMaterialPoint nb_cell_centroid(const NbCellMesh *mesh, size_t cell);

static inline void nb_rest_position(const NbCellMesh *mesh, NbMaterialPoint point, double position[3]) {
    nb_lattice_point(&mesh->lattice, mesh->cells[point.cell].site, point.in_cell, position);
}

static inline int nb_corner_count(const NbCellMesh *mesh) {
    return 1 << mesh->lattice.dimensions;
}

static inline double nb_corner_side(int corner, int axis) {
    return corner >> axis & 1 ? 1 : -1;
}

static inline double nb_cell_volume(const NbCellMesh *mesh, const NbMeshCell *cell) {
    return cell->share * nb_lattice_volume(&mesh->lattice, cell->site);
}

double nb_corner_weight(const NbCellMesh *mesh, const double in_cell[3], int corner);
