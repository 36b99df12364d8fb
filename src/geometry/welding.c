#include "geometry/welding.h"

#include <string.h>

bool nb_comes_before(const double a[3], const double b[3]) {
    return a[0] != b[0] ? a[0] < b[0] : a[1] != b[1] ? a[1] < b[1] : a[2] < b[2];
}

bool nb_weld(NbWelded *mesh, double cell) {
    NbTriangles *triangles = mesh->triangles;
    size_t count = 3 * triangles->count;
    NbNumbering vertices;
    double(*places)[3] = nb_arena_allocate(&mesh->arena, count, sizeof *places);
    mesh->corners = nb_arena_allocate(&mesh->arena, triangles->count, sizeof *mesh->corners);
    if (!nb_numbering_start(&vertices, count, &mesh->arena) || !places || !mesh->corners) return false;
    for (size_t k = 0; k < count; k++) {
        const double *corner = triangles->items[k / 3].corner[k % 3];
        int64_t key[3];
        /* The shift keeps round numbers off the cells' faces. */
        for (int axis = 0; axis < 3; axis++)
            key[axis] = (int64_t)floor(nb_clamp(corner[axis] / cell + 0.3719, -1e18, 1e18));
        size_t known = vertices.count;
        uint32_t vertex = mesh->corners[k / 3][k % 3] = nb_number_of(&vertices, key);
        if (vertex == known || nb_comes_before(corner, places[vertex]))
            memcpy(places[vertex], corner, sizeof *places);
    }
    size_t kept = 0;
    for (size_t k = 0; k < triangles->count; k++) {
        const uint32_t *v = mesh->corners[k];
        if (v[0] == v[1] || v[1] == v[2] || v[2] == v[0]) continue;
        triangles->items[kept] = triangles->items[k];
        for (int n = 0; n < 3; n++) memcpy(triangles->items[kept].corner[n], places[v[n]], sizeof *places);
        memmove(mesh->corners[kept++], v, sizeof *mesh->corners);
    }
    triangles->count = kept;
    mesh->vertex_count = vertices.count;
    return true;
}

uint32_t nb_edge_of(const NbWelded *mesh, NbNumbering *edges, size_t side, int64_t layer) {
    uint32_t from = mesh->corners[side / 3][side % 3], to = mesh->corners[side / 3][(side + 1) % 3];
    return nb_number_of(edges, (int64_t[]){from < to ? from : to, from < to ? to : from, layer});
}
