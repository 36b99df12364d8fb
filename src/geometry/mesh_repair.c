/* Finding out which triangles meet, which parts are closed, and which holes are flaws. */
#include "geometry/mesh.h"

#include "base/arena.h"

#include <string.h>

/* In spacings. Corners this near are one. */
#define WELD 1e-3

/* A mesh with more triangles than this loses detail below this many spacings. */
#define MANY_TRIANGLES 20000
#define DETAIL 0.25

/* A hole is a flaw if no water could pass it, or if it is one lost face: a small share of its part's area. */
#define NARROW_HOLE 1.5
#define LOST_TRIANGLE 0.35
#define LOST_QUAD 0.02

/* ---- Numbering things by a key of three words ---- */

typedef struct {
    int64_t (*keys)[3];
    uint32_t *slots; /* a number plus one */
    size_t mask, count;
} Numbering;

static bool numbering_start(Numbering *numbering, size_t most, NbArena *arena) {
    *numbering = (Numbering){.mask = 1};
    while (numbering->mask < most + most / 2) numbering->mask = 2 * numbering->mask + 1;
    numbering->keys = nb_arena_allocate(arena, most, sizeof *numbering->keys);
    numbering->slots = nb_arena_allocate(arena, numbering->mask + 1, sizeof *numbering->slots);
    return numbering->keys && numbering->slots;
}

static uint32_t number_of(Numbering *numbering, const int64_t key[3]) {
    uint64_t hash = 0;
    for (int k = 0; k < 3; k++) hash = (hash ^ hash >> 29 ^ (uint64_t)key[k]) * 0x9e3779b97f4a7c15U;
    for (size_t slot = hash >> 32 & numbering->mask;; slot = (slot + 1) & numbering->mask) {
        uint32_t *held = &numbering->slots[slot];
        if (!*held) {
            memcpy(numbering->keys[numbering->count], key, sizeof *numbering->keys);
            *held = (uint32_t)++numbering->count;
        }
        if (memcmp(numbering->keys[*held - 1], key, sizeof *numbering->keys) == 0) return *held - 1;
    }
}

static uint32_t root_of(uint32_t *parents, uint32_t item) {
    while (parents[item] != item) item = parents[item] = parents[parents[item]];
    return item;
}

/* ---- Welding ---- */

typedef struct {
    NbTriangles *triangles;
    uint32_t (*corners)[3]; /* each triangle's vertices */
    size_t vertex_count;
    NbArena arena;
} Mesh;

static bool comes_before(const double a[3], const double b[3]) {
    return a[0] != b[0] ? a[0] < b[0] : a[1] != b[1] ? a[1] < b[1] : a[2] < b[2];
}

/* All corners in a cell move to the first of them in coordinate order, so the file's order does not matter.
 */
static bool weld(Mesh *mesh, double cell) {
    NbTriangles *triangles = mesh->triangles;
    size_t count = 3 * triangles->count;
    Numbering vertices;
    double(*places)[3] = nb_arena_allocate(&mesh->arena, count, sizeof *places);
    mesh->corners = nb_arena_allocate(&mesh->arena, triangles->count, sizeof *mesh->corners);
    if (!numbering_start(&vertices, count, &mesh->arena) || !places || !mesh->corners) return false;
    for (size_t k = 0; k < count; k++) {
        const double *corner = triangles->items[k / 3].corner[k % 3];
        int64_t key[3];
        /* The shift keeps round numbers off the cells' faces. */
        for (int axis = 0; axis < 3; axis++)
            key[axis] = (int64_t)floor(nb_clamp(corner[axis] / cell + 0.3719, -1e18, 1e18));
        size_t known = vertices.count;
        uint32_t vertex = mesh->corners[k / 3][k % 3] = number_of(&vertices, key);
        if (vertex == known || comes_before(corner, places[vertex]))
            memcpy(places[vertex], corner, sizeof *places);
    }
    size_t kept = 0;
    for (size_t k = 0; k < triangles->count; k++) {
        const uint32_t *v = mesh->corners[k];
        if (v[0] == v[1] || v[1] == v[2] || v[2] == v[0]) continue;
        for (int n = 0; n < 3; n++) memcpy(triangles->items[kept].corner[n], places[v[n]], sizeof *places);
        triangles->items[kept].sheet = triangles->items[k].sheet;
        memmove(mesh->corners[kept++], v, sizeof *mesh->corners);
    }
    triangles->count = kept;
    mesh->vertex_count = vertices.count;
    return true;
}

/* Two that face opposite ways both stay: they are of two bodies that touch. */
static bool drop_repeats(Mesh *mesh) {
    Numbering faces;
    if (!numbering_start(&faces, mesh->triangles->count, &mesh->arena)) return false;
    for (size_t k = 0; k < mesh->triangles->count; k++) {
        const uint32_t *v = mesh->corners[k];
        int least = v[1] < v[0];
        if (v[2] < v[least]) least = 2;
        size_t known = faces.count;
        if (number_of(&faces, (int64_t[]){v[least], v[(least + 1) % 3], v[(least + 2) % 3]}) < known)
            continue;
        mesh->triangles->items[known] = mesh->triangles->items[k];
        memmove(mesh->corners[known], v, sizeof *mesh->corners);
    }
    mesh->triangles->count = faces.count;
    return true;
}

/* ---- Parts and their rims ---- */

typedef struct {
    uint32_t uses, side; /* `side` is 3 * triangle + k, for its last use that no other has paired */
} Edge;

typedef struct {
    double center[3], area, length;
    uint32_t edges;
} Rim;

typedef struct {
    double area, volume;
    uint32_t sheet;
} Part;

typedef struct {
    Edge *edges;
    size_t edge_count;
    /* Union-find over 2 * triangle + whether it is flipped, which joins those that face the same way. */
    uint32_t *facings;
    uint32_t *rim_parents; /* over vertices */
    Rim *rims;
    Part *parts;
} Topology;

static uint32_t part_of(Topology *topology, size_t triangle) {
    return root_of(topology->facings, 2 * (uint32_t)triangle) / 2;
}

static bool join_triangles(Mesh *mesh, Topology *topology) {
    size_t count = mesh->triangles->count;
    Numbering edges;
    topology->edges = nb_arena_allocate(&mesh->arena, 3 * count, sizeof *topology->edges);
    uint32_t *facings = topology->facings = nb_arena_allocate(&mesh->arena, 2 * count, sizeof *facings);
    if (!numbering_start(&edges, 3 * count, &mesh->arena) || !topology->edges || !facings) return false;
    for (uint32_t k = 0; k < 2 * count; k++) facings[k] = k;
    for (uint32_t side = 0; side < 3 * count; side++) {
        uint32_t from = mesh->corners[side / 3][side % 3], to = mesh->corners[side / 3][(side + 1) % 3];
        Edge *edge =
            &topology->edges[number_of(&edges, (int64_t[]){from < to ? from : to, from < to ? to : from, 0})];
        if (edge->uses++ % 2 == 0) edge->side = side;
        /* Triangles that face the same way run along their edge in opposite directions. */
        bool opposed = mesh->corners[edge->side / 3][edge->side % 3] == from;
        uint32_t mine = root_of(facings, side / 3 * 2 + opposed),
                 theirs = root_of(facings, edge->side / 3 * 2);
        if (mine / 2 == theirs / 2) continue;
        facings[mine] = theirs;
        facings[mine ^ 1] = theirs ^ 1;
    }
    topology->edge_count = edges.count;
    return true;
}

/* The triangle that joins an edge of a rim to the rim's center. */
static NbTriangle patch_of(const Mesh *mesh, Topology *topology, const Edge *edge, Rim **rim) {
    *rim = &topology->rims[root_of(topology->rim_parents, mesh->corners[edge->side / 3][edge->side % 3])];
    const NbTriangle *beside = &mesh->triangles->items[edge->side / 3];
    NbTriangle patch = {0};
    memcpy(patch.corner[0], beside->corner[edge->side % 3], sizeof patch.corner[0]);
    memcpy(patch.corner[1], beside->corner[(edge->side + 1) % 3], sizeof patch.corner[0]);
    nb_add_scaled(patch.corner[2], 1 / fmax((*rim)->edges, 1), (*rim)->center, patch.corner[2]);
    return patch;
}

#define FOR_EACH_RIM_EDGE(edge, topology)                                                                    \
    for (size_t edge = 0; (edge) < (topology)->edge_count; (edge)++)                                         \
        if ((topology)->edges[edge].uses % 2)

static bool measure_rims(Mesh *mesh, Topology *topology) {
    uint32_t *parents = topology->rim_parents =
        nb_arena_allocate(&mesh->arena, mesh->vertex_count, sizeof *parents);
    topology->rims = nb_arena_allocate(&mesh->arena, mesh->vertex_count, sizeof *topology->rims);
    if (!parents || !topology->rims) return false;
    for (uint32_t k = 0; k < mesh->vertex_count; k++) parents[k] = k;
    FOR_EACH_RIM_EDGE (k, topology) {
        const uint32_t side = topology->edges[k].side, *corners = mesh->corners[side / 3];
        uint32_t root = root_of(parents, corners[side % 3]);
        parents[root] = root_of(parents, corners[(side + 1) % 3]);
    }
    Rim *rim = NULL;
    FOR_EACH_RIM_EDGE (k, topology) {
        NbTriangle patch = patch_of(mesh, topology, &topology->edges[k], &rim);
        for (int end = 0; end < 2; end++) nb_add_scaled(rim->center, 0.5, patch.corner[end], rim->center);
        rim->edges++;
    }
    FOR_EACH_RIM_EDGE (k, topology) {
        NbTriangle patch = patch_of(mesh, topology, &topology->edges[k], &rim);
        double normal[3];
        rim->area += nb_triangle_normal(&patch, 3, normal);
        rim->length += nb_distance(patch.corner[0], patch.corner[1]);
    }
    return true;
}

static bool is_flaw(const Rim *rim, const Part *part, double spacing) {
    double share = rim->area / part->area;
    bool narrow = 4 * rim->area / rim->length < NARROW_HOLE * spacing && share < 0.5;
    return narrow || (rim->edges == 3 && share < LOST_TRIANGLE) || (rim->edges == 4 && share < LOST_QUAD);
}

/* A part with a true opening is a sheet, and keeps all its holes. */
static void close_holes(Mesh *mesh, Topology *topology, double spacing, NbMeshReport *report) {
    Rim *rim = NULL;
    FOR_EACH_RIM_EDGE (k, topology) {
        NbTriangle patch = patch_of(mesh, topology, &topology->edges[k], &rim);
        Part *part = &topology->parts[part_of(topology, topology->edges[k].side / 3)];
        if (part->sheet || is_flaw(rim, part, spacing)) continue;
        part->sheet = ++report->sheets;
        if (part->sheet == 1) memcpy(report->opening_at, patch.corner[2], sizeof report->opening_at);
    }
    FOR_EACH_RIM_EDGE (k, topology) {
        NbTriangle patch = patch_of(mesh, topology, &topology->edges[k], &rim);
        if (topology->parts[part_of(topology, topology->edges[k].side / 3)].sheet) continue;
        nb_triangles_add(mesh->triangles, patch.corner[0], patch.corner[1], patch.corner[2]);
        if (rim->length > 0 && report->holes++ == 0)
            memcpy(report->hole_at, patch.corner[2], sizeof report->hole_at);
        rim->length = 0; /* counted */
    }
}

/* Turns the triangles that the topology knows, and numbers their sheets. */
static void orient(Mesh *mesh, Topology *topology, size_t count, NbMeshReport *report) {
    for (size_t k = 0; k < count; k++) {
        NbTriangle *triangle = &mesh->triangles->items[k], old = *triangle;
        Part *part = &topology->parts[part_of(topology, k)];
        if (root_of(topology->facings, 2 * (uint32_t)k) % 2) {
            memcpy(triangle->corner[1], old.corner[2], sizeof old.corner[2]);
            memcpy(triangle->corner[2], old.corner[1], sizeof old.corner[1]);
        }
        triangle->sheet = part->sheet;
        double normal[3], arm[3], area = nb_triangle_normal(triangle, 3, normal);
        nb_subtract(triangle->corner[0], mesh->triangles->items[part_of(topology, k)].corner[0], arm);
        part->volume += area * nb_dot(normal, arm) / 3;
    }
    for (const Part *part = topology->parts; part < topology->parts + count; part++) {
        report->closed_area += part->sheet ? 0 : part->area;
        report->closed_volume += part->sheet ? 0 : fabs(part->volume);
    }
}

static bool mend(Mesh *mesh, double spacing, NbMeshReport *report) {
    Topology topology = {0};
    if (!weld(mesh, WELD * spacing) || !drop_repeats(mesh) || !join_triangles(mesh, &topology)) return false;
    size_t count = mesh->triangles->count;
    topology.parts = nb_arena_allocate(&mesh->arena, count, sizeof *topology.parts);
    if (!topology.parts || !measure_rims(mesh, &topology)) return false;
    for (size_t k = 0; k < count; k++) {
        topology.parts[part_of(&topology, k)].area +=
            nb_triangle_normal(&mesh->triangles->items[k], 3, (double[3]){0});
    }
    close_holes(mesh, &topology, spacing, report);
    orient(mesh, &topology, count, report);
    return !mesh->triangles->failed;
}

NbStatus nb_mesh_repair(NbTriangles *triangles, double spacing, NbMeshReport *report, NbError *error) {
    *report = (NbMeshReport){0};
    Mesh mesh = {triangles};
    bool done = mend(&mesh, spacing, report);
    nb_arena_free(&mesh.arena);
    /* Merging corners never opens a closed surface. */
    if (done && triangles->count > MANY_TRIANGLES) done = weld(&mesh, DETAIL * spacing);
    nb_arena_free(&mesh.arena);
    return done ? NB_OK : nb_fail_memory(error);
}
