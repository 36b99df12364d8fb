/* Finding out which triangles meet, which parts are closed, and which holes are flaws. */
#include "geometry/mesh.h"

#include "geometry/numbering.h"

#include <string.h>

/* A mesh with more triangles than this loses detail below this many spacings. */
#define MANY_TRIANGLES 20000
#define DETAIL 0.25

/* A hole is a flaw if no water could pass it, or if it is one lost face: a small share of its part's area. */
#define NARROW_HOLE 1.5
#define LOST_TRIANGLE 0.35
#define LOST_QUAD 0.02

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
        if (vertex == known || comes_before(corner, places[vertex]))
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

/* A side is 3 * triangle + k. Those of one layer that join the same two vertices are of one edge. */
static uint32_t edge_of(const Mesh *mesh, NbNumbering *edges, size_t side, int64_t layer) {
    uint32_t from = mesh->corners[side / 3][side % 3], to = mesh->corners[side / 3][(side + 1) % 3];
    return nb_number_of(edges, (int64_t[]){from < to ? from : to, from < to ? to : from, layer});
}

/* ---- Repeated triangles ---- */

/* Gives each triangle the number of earlier ones that are the same, and face the same way. */
static uint32_t *count_repeats(Mesh *mesh, size_t *repeats) {
    size_t count = mesh->triangles->count;
    NbNumbering faces;
    uint32_t *layers = nb_arena_allocate(&mesh->arena, count, sizeof *layers),
             *seen = nb_arena_allocate(&mesh->arena, count, sizeof *seen);
    if (!nb_numbering_start(&faces, count, &mesh->arena) || !layers || !seen) return NULL;
    for (size_t k = 0; k < count; k++) {
        const uint32_t *v = mesh->corners[k];
        int least = v[1] < v[0];
        if (v[2] < v[least]) least = 2;
        layers[k] =
            seen[nb_number_of(&faces, (int64_t[]){v[least], v[(least + 1) % 3], v[(least + 2) % 3]})]++;
    }
    *repeats = count - faces.count;
    return layers;
}

/* A patch of repeats is a second body's own face if it has a rim, and the mesh is closed along all of that.
 * Any other is a slip of the exporter's, and is dropped. */
static bool drop_repeats(Mesh *mesh) {
    enum { HAS_RIM = 1, LEAVES_GAP = 2 };
    size_t count = mesh->triangles->count, repeats = 0, kept = 0;
    uint32_t *layers = count_repeats(mesh, &repeats);
    if (!layers || repeats == 0) return layers != NULL;
    NbNumbering edges;
    struct {
        uint32_t uses, triangle;
    } *found = nb_arena_allocate(&mesh->arena, 3 * (count + repeats), sizeof *found);
    uint32_t *patches = nb_arena_allocate(&mesh->arena, count, sizeof *patches);
    uint8_t *flags = nb_arena_allocate(&mesh->arena, count, 1);
    if (!nb_numbering_start(&edges, 3 * (count + repeats), &mesh->arena) || !found || !patches || !flags)
        return false;
    for (uint32_t k = 0; k < count; k++) patches[k] = k;
    for (uint32_t side = 0; side < 3 * count; side++) {
        found[edge_of(mesh, &edges, side, 0)].uses++;
        if (layers[side / 3] == 0) continue;
        uint32_t edge = edge_of(mesh, &edges, side, layers[side / 3]), own = root_of(patches, side / 3);
        if (found[edge].uses++ > 0) patches[own] = root_of(patches, found[edge].triangle);
        found[edge].triangle = side / 3;
    }
    for (uint32_t side = 0; side < 3 * count; side++) {
        if (layers[side / 3] > 0 && found[edge_of(mesh, &edges, side, layers[side / 3])].uses % 2)
            flags[root_of(patches, side / 3)] |=
                found[edge_of(mesh, &edges, side, 0)].uses % 2 ? LEAVES_GAP : HAS_RIM;
    }
    for (uint32_t k = 0; k < count; k++) {
        if (layers[k] > 0 && flags[root_of(patches, k)] != HAS_RIM) continue;
        mesh->triangles->items[kept] = mesh->triangles->items[k];
        memmove(mesh->corners[kept++], mesh->corners[k], sizeof *mesh->corners);
    }
    mesh->triangles->count = kept;
    return true;
}

/* ---- Parts and their rims ---- */

typedef struct {
    double center[3], area, length;
    uint32_t edges;
} Rim;

typedef struct {
    double area, volume;
    uint32_t sheet, number; /* from 1: among the sheets, or among the closed parts */
    bool is_twisted;        /* its triangles cannot all face one way */
} Part;

typedef struct {
    uint32_t *rim_sides; /* that no other side pairs with */
    size_t rim_side_count;
    /* Union-find over 2 * triangle + whether it is flipped, which joins those that face the same way. */
    uint32_t *facings;
    uint32_t *rim_parents; /* over vertices */
    Rim *rims;
    Part *parts;
} Topology;

static uint32_t part_of(Topology *topology, size_t triangle) {
    return root_of(topology->facings, 2 * (uint32_t)triangle) / 2;
}

static bool is_flipped(Topology *topology, size_t triangle) {
    return root_of(topology->facings, 2 * (uint32_t)triangle) % 2;
}

/* Triangles that face the same way run along their edge in opposite directions. */
static void join(const Mesh *mesh, Topology *topology, uint32_t side, uint32_t other) {
    uint32_t *facings = topology->facings;
    bool opposed = mesh->corners[other / 3][other % 3] == mesh->corners[side / 3][side % 3];
    uint32_t mine = root_of(facings, side / 3 * 2 + opposed), theirs = root_of(facings, other / 3 * 2);
    topology->parts[theirs / 2].is_twisted |= mine == (theirs ^ 1) || topology->parts[mine / 2].is_twisted;
    if (mine / 2 == theirs / 2) return;
    facings[mine] = theirs;
    facings[mine ^ 1] = theirs ^ 1;
}

/* Where bodies share an edge, two sides that are already of one part go together; and the rest in the order
 * of the file, which has one body after another. */
static void pair_sides(const Mesh *mesh, Topology *topology, uint32_t *sides, size_t count) {
    enum { MOST_COMPARED = 16 };
    size_t left = 0;
    for (size_t k = 0; k < count; k++) {
        size_t mate = left > MOST_COMPARED ? left : 0;
        while (mate < left && part_of(topology, sides[mate] / 3) != part_of(topology, sides[k] / 3)) mate++;
        if (mate == left) {
            sides[left++] = sides[k];
            continue;
        }
        join(mesh, topology, sides[k], sides[mate]);
        memmove(sides + mate, sides + mate + 1, (--left - mate) * sizeof *sides);
    }
    for (size_t k = 1; k < left; k += 2) join(mesh, topology, sides[k], sides[k - 1]);
    if (left % 2) topology->rim_sides[topology->rim_side_count++] = sides[left - 1];
}

static bool join_triangles(Mesh *mesh, Topology *topology) {
    size_t count = mesh->triangles->count;
    NbNumbering edges;
    uint32_t *ends = nb_arena_allocate(&mesh->arena, 3 * count + 1, sizeof *ends),
             *sides = nb_arena_allocate(&mesh->arena, 3 * count, sizeof *sides);
    topology->rim_sides = nb_arena_allocate(&mesh->arena, 3 * count, sizeof *topology->rim_sides);
    topology->facings = nb_arena_allocate(&mesh->arena, 2 * count, sizeof *topology->facings);
    topology->parts = nb_arena_allocate(&mesh->arena, count, sizeof *topology->parts);
    if (!nb_numbering_start(&edges, 3 * count, &mesh->arena) || !ends || !sides || !topology->rim_sides ||
        !topology->facings || !topology->parts)
        return false;
    for (uint32_t k = 0; k < 2 * count; k++) topology->facings[k] = k;
    for (uint32_t side = 0; side < 3 * count; side++) ends[edge_of(mesh, &edges, side, 0) + 1]++;
    for (size_t edge = 0; edge < edges.count; edge++) ends[edge + 1] += ends[edge];
    for (uint32_t side = 0; side < 3 * count; side++) sides[ends[edge_of(mesh, &edges, side, 0)]++] = side;
    for (int shared = 0; shared < 2; shared++) {
        for (size_t edge = 0, first = 0; edge < edges.count; first = ends[edge++]) {
            if ((ends[edge] - first > 2) == shared)
                pair_sides(mesh, topology, sides + first, ends[edge] - first);
        }
    }
    return true;
}

/* The triangle that joins a side on a rim to the rim's center. It faces as the side's own triangle does. */
static NbTriangle patch_of(const Mesh *mesh, Topology *topology, uint32_t side, Rim **rim) {
    *rim = &topology->rims[root_of(topology->rim_parents, mesh->corners[side / 3][side % 3])];
    NbTriangle patch = mesh->triangles->items[side / 3], beside = patch;
    memcpy(patch.corner[1], beside.corner[side % 3], sizeof patch.corner[0]);
    memcpy(patch.corner[0], beside.corner[(side + 1) % 3], sizeof patch.corner[0]);
    nb_add_scaled((double[3]){0}, 1 / fmax((*rim)->edges, 1), (*rim)->center, patch.corner[2]);
    return patch;
}

#define FOR_EACH_RIM_EDGE(side, topology)                                                                    \
    for (const uint32_t *(side) = (topology)->rim_sides;                                                     \
         (side) < (topology)->rim_sides + (topology)->rim_side_count; (side)++)

static bool measure_rims(Mesh *mesh, Topology *topology) {
    uint32_t *parents = topology->rim_parents =
        nb_arena_allocate(&mesh->arena, mesh->vertex_count, sizeof *parents);
    topology->rims = nb_arena_allocate(&mesh->arena, mesh->vertex_count, sizeof *topology->rims);
    if (!parents || !topology->rims) return false;
    for (uint32_t k = 0; k < mesh->vertex_count; k++) parents[k] = k;
    FOR_EACH_RIM_EDGE (side, topology) {
        const uint32_t *corners = mesh->corners[*side / 3];
        uint32_t root = root_of(parents, corners[*side % 3]);
        parents[root] = root_of(parents, corners[(*side + 1) % 3]);
    }
    Rim *rim = NULL;
    FOR_EACH_RIM_EDGE (side, topology) {
        NbTriangle patch = patch_of(mesh, topology, *side, &rim);
        for (int end = 0; end < 2; end++) nb_add_scaled(rim->center, 0.5, patch.corner[end], rim->center);
        rim->edges++;
    }
    FOR_EACH_RIM_EDGE (side, topology) {
        NbTriangle patch = patch_of(mesh, topology, *side, &rim);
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
static void find_sheets(Mesh *mesh, Topology *topology, double spacing, NbMeshReport *report) {
    Rim *rim = NULL;
    FOR_EACH_RIM_EDGE (side, topology) {
        NbTriangle patch = patch_of(mesh, topology, *side, &rim);
        Part *part = &topology->parts[part_of(topology, *side / 3)];
        if (part->sheet || is_flaw(rim, part, spacing)) continue;
        part->sheet = ++report->sheets;
        if (part->sheet == 1) memcpy(report->opening_at, patch.corner[2], sizeof report->opening_at);
    }
}

/* Makes a triangle one of the same part as the one that the topology knows, and facing as that does. */
static void adopt(const Mesh *mesh, Topology *topology, size_t known, NbTriangle *triangle,
                  NbMeshReport *report) {
    Part *part = &topology->parts[part_of(topology, known)];
    if (is_flipped(topology, known)) {
        NbTriangle old = *triangle;
        memcpy(triangle->corner[1], old.corner[2], sizeof old.corner[2]);
        memcpy(triangle->corner[2], old.corner[1], sizeof old.corner[1]);
    }
    if (!part->sheet && !part->number) part->number = (uint32_t)++report->parts.count;
    triangle->sheet = part->sheet;
    triangle->part = part->sheet ? 0 : part->number - 1;
    double normal[3], arm[3], area = nb_triangle_normal(triangle, 3, normal);
    nb_subtract(triangle->corner[0], mesh->triangles->items[part_of(topology, known)].corner[0], arm);
    part->volume += area * nb_dot(normal, arm) / 3;
}

static void close_holes(Mesh *mesh, Topology *topology, NbMeshReport *report) {
    Rim *rim = NULL;
    FOR_EACH_RIM_EDGE (side, topology) {
        if (topology->parts[part_of(topology, *side / 3)].sheet) continue;
        NbTriangle patch = patch_of(mesh, topology, *side, &rim);
        if (rim->length > 0 && report->holes++ == 0)
            memcpy(report->hole_at, patch.corner[2], sizeof report->hole_at);
        rim->length = 0; /* counted */
        adopt(mesh, topology, *side / 3, &patch, report);
        nb_triangles_copy(mesh->triangles, &patch);
    }
}

static bool mend(Mesh *mesh, double spacing, NbMeshReport *report, NbArena *arena) {
    Topology topology = {0};
    if (!weld(mesh, NB_MESH_TOLERANCE * spacing) || !drop_repeats(mesh) || !join_triangles(mesh, &topology) ||
        !measure_rims(mesh, &topology))
        return false;
    size_t count = mesh->triangles->count;
    for (size_t k = 0; k < count; k++) {
        topology.parts[part_of(&topology, k)].area +=
            nb_triangle_normal(&mesh->triangles->items[k], 3, (double[3]){0});
    }
    find_sheets(mesh, &topology, spacing, report);
    close_holes(mesh, &topology, report);
    for (size_t k = 0; k < count; k++) adopt(mesh, &topology, k, &mesh->triangles->items[k], report);
    report->parts.items = nb_arena_allocate(arena, report->parts.count + 1, sizeof *report->parts.items);
    for (const Part *part = topology.parts; report->parts.items && part < topology.parts + count; part++) {
        if (!part->number) continue;
        report->parts.items[part->number - 1].is_oriented = !part->is_twisted;
        report->closed_area += part->area;
        report->closed_volume += fabs(part->volume);
    }
    return report->parts.items && !mesh->triangles->failed;
}

NbStatus nb_mesh_repair(NbTriangles *triangles, double spacing, NbMeshReport *report, NbArena *arena,
                        NbError *error) {
    *report = (NbMeshReport){.parts.flush = NB_MESH_TOLERANCE * spacing};
    Mesh mesh = {triangles};
    bool done = mend(&mesh, spacing, report, arena);
    nb_arena_free(&mesh.arena);
    return done ? NB_OK : nb_fail_memory(error);
}

/* Merging corners never opens a closed surface. */
NbStatus nb_mesh_coarsen(NbTriangles *triangles, double spacing, NbError *error) {
    Mesh mesh = {triangles};
    bool done = triangles->count <= MANY_TRIANGLES || weld(&mesh, DETAIL * spacing);
    nb_arena_free(&mesh.arena);
    return done ? NB_OK : nb_fail_memory(error);
}
