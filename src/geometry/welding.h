/* Giving loose triangles shared vertices. A side is 3 * triangle + k, and runs from corner k to the next. */
#pragma once

#include "geometry/numbering.h"
#include "geometry/triangles.h"

typedef struct {
    NbTriangles *triangles;
    uint32_t (*corners)[3]; /* each triangle's vertices */
    size_t vertex_count;
    NbArena arena;
} NbWelded;

/* In coordinate order. */
bool nb_comes_before(const double a[3], const double b[3]);

/* All corners in a cell move to the first of them in coordinate order, so the file's order does not matter.
 * Returns false when memory runs out. */
bool nb_weld(NbWelded *mesh, double cell);

/* The sides of one layer that join the same two vertices are of one edge. */
uint32_t nb_edge_of(const NbWelded *mesh, NbNumbering *edges, size_t side, int64_t layer);

/* Of a union-find forest. */
static inline uint32_t nb_root_of(uint32_t *parents, uint32_t item) {
    while (parents[item] != item) item = parents[item] = parents[parents[item]];
    return item;
}
