/* Finding out which parts are closed, and which holes are flaws. */
#include "geometry/mesh.h"

#include "geometry/joining.h"
#include "geometry/seams.h"

#include <string.h>

/* A mesh with more triangles than this loses detail below this many spacings. */
#define MANY_TRIANGLES 20000
#define DETAIL 0.25

/* In spacings: the gap between faces that were meshed apart, from rounding, and from the sag of chords. */
#define TIGHT_SEAM 0.01
#define WIDE_SEAM 0.25

/* A hole is a flaw if no water could pass it, or if it is one lost face: a small share of its part's area. */
#define NARROW_HOLE 1.5
#define LOST_TRIANGLE 0.35
#define LOST_QUAD 0.02

/* ---- Repeated triangles ---- */

/* Gives each triangle the number of earlier ones that are the same, and face the same way. */
static uint32_t *count_repeats(NbWelded *mesh, size_t *repeats) {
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
static bool drop_repeats(NbWelded *mesh) {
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
        found[nb_edge_of(mesh, &edges, side, 0)].uses++;
        if (layers[side / 3] == 0) continue;
        uint32_t edge = nb_edge_of(mesh, &edges, side, layers[side / 3]), own = nb_root_of(patches, side / 3);
        if (found[edge].uses++ > 0) patches[own] = nb_root_of(patches, found[edge].triangle);
        found[edge].triangle = side / 3;
    }
    for (uint32_t side = 0; side < 3 * count; side++) {
        if (layers[side / 3] > 0 && found[nb_edge_of(mesh, &edges, side, layers[side / 3])].uses % 2)
            flags[nb_root_of(patches, side / 3)] |=
                found[nb_edge_of(mesh, &edges, side, 0)].uses % 2 ? LEAVES_GAP : HAS_RIM;
    }
    for (uint32_t k = 0; k < count; k++) {
        if (layers[k] > 0 && flags[nb_root_of(patches, k)] != HAS_RIM) continue;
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
    size_t triangles, flipped;
} Part;

typedef struct {
    NbJoined joined;
    uint32_t *rim_parents; /* over vertices */
    Rim *rims;
    Part *parts;
} Topology;

static uint32_t part_of(Topology *topology, size_t triangle) {
    return nb_joined_part(&topology->joined, triangle);
}

/* The triangle that joins a side on a rim to the rim's center. It faces as the side's own triangle does. */
static NbTriangle patch_of(const NbWelded *mesh, Topology *topology, uint32_t side, Rim **rim) {
    *rim = &topology->rims[nb_root_of(topology->rim_parents, mesh->corners[side / 3][side % 3])];
    NbTriangle patch = mesh->triangles->items[side / 3], beside = patch;
    memcpy(patch.corner[1], beside.corner[side % 3], sizeof patch.corner[0]);
    memcpy(patch.corner[0], beside.corner[(side + 1) % 3], sizeof patch.corner[0]);
    nb_add_scaled((double[3]){0}, 1 / fmax((*rim)->edges, 1), (*rim)->center, patch.corner[2]);
    return patch;
}

#define FOR_EACH_RIM_EDGE(side, topology)                                                                    \
    for (const uint32_t *(side) = (topology)->joined.rim_sides;                                              \
         (side) < (topology)->joined.rim_sides + (topology)->joined.rim_side_count; (side)++)

static bool measure_rims(NbWelded *mesh, Topology *topology) {
    uint32_t *parents = topology->rim_parents =
        nb_arena_allocate(&mesh->arena, mesh->vertex_count, sizeof *parents);
    topology->rims = nb_arena_allocate(&mesh->arena, mesh->vertex_count, sizeof *topology->rims);
    if (!parents || !topology->rims) return false;
    for (uint32_t k = 0; k < mesh->vertex_count; k++) parents[k] = k;
    FOR_EACH_RIM_EDGE (side, topology) {
        const uint32_t *corners = mesh->corners[*side / 3];
        uint32_t root = nb_root_of(parents, corners[*side % 3]);
        parents[root] = nb_root_of(parents, corners[(*side + 1) % 3]);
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
static void find_sheets(NbWelded *mesh, Topology *topology, double spacing, NbMeshReport *report) {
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
static void adopt(const NbWelded *mesh, Topology *topology, size_t known, NbTriangle *triangle,
                  NbMeshReport *report) {
    Part *part = &topology->parts[part_of(topology, known)];
    part->triangles++;
    if (nb_joined_is_flipped(&topology->joined, known)) {
        part->flipped++;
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

static void close_holes(NbWelded *mesh, Topology *topology, NbMeshReport *report) {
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

static bool mend(NbWelded *mesh, double spacing, double widest_seam, NbMeshReport *report, NbArena *arena) {
    Topology topology = {0};
    double cell = NB_MESH_TOLERANCE * spacing;
    *report = (NbMeshReport){.parts.flush = cell};
    if (!nb_weld(mesh, cell) || !nb_seams_close(mesh, cell, widest_seam * spacing) || !drop_repeats(mesh) ||
        !nb_join_triangles(mesh, cell, &topology.joined) || !measure_rims(mesh, &topology))
        return false;
    size_t count = mesh->triangles->count;
    topology.parts = nb_arena_allocate(&mesh->arena, count, sizeof *topology.parts);
    if (!topology.parts) return false;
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
        bool is_oriented = !topology.joined.is_twisted[part - topology.parts];
        int way = (part->flipped == 0) - (part->flipped == part->triangles);
        report->parts.items[part->number - 1] =
            (NbPart){.is_oriented = is_oriented,
                     .facing = is_oriented * (part->volume > 0 ? way : -way),
                     .volume = fabs(part->volume)};
        report->closed_area += part->area;
        report->closed_volume += fabs(part->volume);
    }
    return report->parts.items && !mesh->triangles->failed;
}

static bool mend_copy(const NbTriangles *original, double spacing, double widest_seam, NbTriangles *mended,
                      NbMeshReport *report, NbArena *arena) {
    NbWelded mesh = {mended};
    for (size_t k = 0; k < original->count; k++) nb_triangles_copy(mended, &original->items[k]);
    bool done = !mended->failed && mend(&mesh, spacing, widest_seam, report, arena);
    nb_arena_free(&mesh.arena);
    return done;
}

/* Closing wide seams moves the surface, so it stands only if it makes a solid of some sheets. */
NbStatus nb_mesh_repair(NbTriangles *triangles, double spacing, NbMeshReport *report, NbArena *arena,
                        NbError *error) {
    NbTriangles original = *triangles, wider = {0};
    *triangles = (NbTriangles){0};
    bool done = mend_copy(&original, spacing, TIGHT_SEAM, triangles, report, arena);
    if (done && report->sheets) {
        NbMeshReport second;
        done = mend_copy(&original, spacing, WIDE_SEAM, &wider, &second, arena);
        if (done && second.sheets < report->sheets &&
            second.closed_area > report->closed_area + spacing * spacing) {
            NbTriangles tight = *triangles;
            *triangles = wider;
            wider = tight;
            *report = second;
        }
    }
    nb_triangles_free(&original);
    nb_triangles_free(&wider);
    return done ? NB_OK : nb_fail_memory(error);
}

/* Merging corners never opens a closed surface. */
NbStatus nb_mesh_coarsen(NbTriangles *triangles, double spacing, NbError *error) {
    NbWelded mesh = {triangles};
    bool done = triangles->count <= MANY_TRIANGLES || nb_weld(&mesh, DETAIL * spacing);
    nb_arena_free(&mesh.arena);
    return done ? NB_OK : nb_fail_memory(error);
}
