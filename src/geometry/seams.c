#include "geometry/seams.h"

#include "geometry/tree.h"

#include <stdlib.h>
#include <string.h>

/* A gap is a seam only if it is under this share of the edges beside it. */
#define SLENDER 0.2

/* A vertex of an open edge. */
typedef struct {
    double place[3];
    double shortest;   /* of its open edges; 0 if it has none */
    double gap, along; /* to the nearest open side that it lies on, and the share of the way along that */
    uint32_t side;
} Vertex;

typedef struct {
    NbWelded *mesh;
    double widest;
    NbTree rims; /* the open sides as segments, each with its side as its part */
    Vertex *vertices;
    uint32_t *parents; /* union-find over the vertices */
    uint32_t side;     /* whose surroundings are being visited */
    bool changes;
} Seams;

static uint32_t end_of(const Seams *seams, uint32_t side, uint32_t end) {
    return seams->mesh->corners[side / 3][(side + end) % 3];
}

static void add_rim(Seams *seams, uint32_t side) {
    const NbTriangle *triangle = &seams->mesh->triangles->items[side / 3];
    NbTriangle segment = {.part = side};
    for (uint32_t k = 0; k < 3; k++)
        memcpy(segment.corner[k], triangle->corner[(side + (k > 0)) % 3], sizeof segment.corner[k]);
    nb_triangles_copy(&seams->rims.triangles, &segment);
    double length = nb_distance(segment.corner[0], segment.corner[1]);
    for (uint32_t end = 0; end < 2; end++) {
        Vertex *vertex = &seams->vertices[end_of(seams, side, end)];
        memcpy(vertex->place, segment.corner[end], sizeof vertex->place);
        if (vertex->shortest == 0 || length < vertex->shortest) vertex->shortest = length;
    }
}

static bool find_rims(Seams *seams, NbArena *arena) {
    const NbWelded *mesh = seams->mesh;
    size_t sides = 3 * mesh->triangles->count;
    NbNumbering edges;
    uint32_t *open = nb_arena_allocate(arena, sides, sizeof *open); /* for each edge, an odd side plus one */
    seams->vertices = nb_arena_allocate(arena, mesh->vertex_count, sizeof *seams->vertices);
    seams->parents = nb_arena_allocate(arena, mesh->vertex_count, sizeof *seams->parents);
    if (!nb_numbering_start(&edges, sides, arena) || !open || !seams->vertices || !seams->parents)
        return false;
    for (uint32_t k = 0; k < mesh->vertex_count; k++) {
        seams->parents[k] = k;
        seams->vertices[k].gap = INFINITY;
    }
    for (uint32_t side = 0; side < sides; side++) {
        uint32_t edge = nb_edge_of(mesh, &edges, side, 0);
        open[edge] = open[edge] ? 0 : side + 1;
    }
    for (size_t edge = 0; edge < edges.count; edge++) {
        if (open[edge]) add_rim(seams, open[edge] - 1);
    }
    return nb_tree_prepare(&seams->rims, &(NbError){0}) == NB_OK;
}

/* ---- Corners that nearly meet ---- */

static void offer_corners(void *user, const NbTriangle *other) {
    Seams *seams = user;
    for (uint32_t k = 0; k < 4; k++) {
        uint32_t a = end_of(seams, seams->side, k / 2), b = end_of(seams, other->part, k % 2);
        const Vertex *vertices = seams->vertices;
        double reach = fmin(seams->widest, SLENDER * fmin(vertices[a].shortest, vertices[b].shortest));
        if (a == b || nb_distance(vertices[a].place, vertices[b].place) > reach) continue;
        a = nb_root_of(seams->parents, a);
        b = nb_root_of(seams->parents, b);
        seams->parents[a] = seams->parents[b] = nb_comes_before(vertices[a].place, vertices[b].place) ? a : b;
        seams->changes = true;
    }
}

static bool merge_corners(Seams *seams) {
    NbTriangles *triangles = seams->mesh->triangles;
    for (uint32_t side = 0; side < 3 * triangles->count; side++) {
        uint32_t vertex = end_of(seams, side, 0), root = nb_root_of(seams->parents, vertex);
        if (root != vertex)
            memcpy(triangles->items[side / 3].corner[side % 3], seams->vertices[root].place,
                   sizeof(double[3]));
    }
    return true;
}

/* ---- Corners that lie on an edge ---- */

static void offer_junctions(void *user, const NbTriangle *other) {
    Seams *seams = user;
    const double *from = seams->vertices[end_of(seams, seams->side, 0)].place,
                 *to = seams->vertices[end_of(seams, seams->side, 1)].place;
    double edge[3], arm[3];
    nb_subtract(to, from, edge);
    for (uint32_t end = 0; end < 2; end++) {
        uint32_t index = end_of(seams, other->part, end);
        if (index == end_of(seams, seams->side, 0) || index == end_of(seams, seams->side, 1) ||
            index == end_of(seams, seams->side, 2))
            continue;
        Vertex *vertex = &seams->vertices[index];
        nb_subtract(vertex->place, from, arm);
        double along = nb_dot(arm, edge) / nb_dot(edge, edge);
        nb_add_scaled(arm, -along, edge, arm);
        double gap = nb_length(arm);
        if (along <= 0 || along >= 1 ||
            gap >= fmin(vertex->gap, fmin(seams->widest, SLENDER * nb_length(edge))))
            continue;
        vertex->gap = gap;
        vertex->along = along;
        vertex->side = seams->side;
        seams->changes = true;
    }
}

static int along_the_sides(const void *first, const void *second) {
    const Vertex *a = first, *b = second;
    return a->side != b->side ? (a->side > b->side) - (a->side < b->side)
                              : (a->along > b->along) - (a->along < b->along);
}

/* Replaces a triangle by a fan about its center, and gives the first junction that is not on it. */
static const Vertex *split_triangle(NbTriangles *triangles, const Vertex *junction, const Vertex *end) {
    uint32_t index = junction->side / 3;
    NbTriangle whole = triangles->items[index];
    double center[3];
    nb_triangle_center(&whole, center);
    for (uint32_t k = 0; k < 3; k++) {
        const double *from = whole.corner[k];
        for (; junction < end && junction->side == 3 * index + k; from = junction++->place)
            nb_triangles_add(triangles, from, junction->place, center);
        nb_triangles_add(triangles, from, whole.corner[(k + 1) % 3], center);
    }
    if (!triangles->failed) triangles->items[index] = triangles->items[--triangles->count];
    return junction;
}

static bool split_edges(Seams *seams) {
    Vertex *junctions = seams->vertices;
    size_t count = 0;
    for (size_t k = 0; k < seams->mesh->vertex_count; k++) {
        if (isfinite(seams->vertices[k].gap)) junctions[count++] = seams->vertices[k];
    }
    qsort(junctions, count, sizeof *junctions, along_the_sides);
    for (const Vertex *next = junctions; next < junctions + count;)
        next = split_triangle(seams->mesh->triangles, next, junctions + count);
    return !seams->mesh->triangles->failed;
}

/* ---- Both ---- */

static bool mend_rims(NbWelded *mesh, double cell, double widest, NbTriangleVisitor offer,
                      bool (*apply)(Seams *), bool *is_open) {
    NbArena arena = {0};
    Seams seams = {mesh, widest};
    bool done = find_rims(&seams, &arena);
    *is_open = seams.rims.triangles.count > 0;
    for (size_t k = 0; done && k < seams.rims.triangles.count; k++) {
        const NbTriangle *rim = &seams.rims.triangles.items[k];
        seams.side = rim->part;
        nb_tree_visit_near(&seams.rims, rim,
                           fmin(widest, SLENDER * nb_distance(rim->corner[0], rim->corner[1])), rim->part,
                           offer, &seams);
    }
    if (done && seams.changes) done = apply(&seams) && nb_weld(mesh, cell);
    nb_tree_free(&seams.rims);
    nb_arena_free(&arena);
    return done;
}

bool nb_seams_close(NbWelded *mesh, double cell, double widest) {
    bool is_open = false;
    return mend_rims(mesh, cell, widest, offer_corners, merge_corners, &is_open) &&
           (!is_open || mend_rims(mesh, cell, widest, offer_junctions, split_edges, &is_open));
}
