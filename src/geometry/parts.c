#include "geometry/parts.h"

#include "geometry/splitting.h"

/* ---- What is round a point ---- */

typedef struct {
    const NbParts *parts;
    NbEnclosers *found;
} Ray;

static void cross(void *user, const NbTriangle *triangle, int way) {
    const Ray *ray = user;
    NbEnclosers *found = ray->found;
    size_t k = 0;
    while (k < found->count && found->items[k].part != triangle->part) k++;
    if (k == NB_COUNT(found->items)) return;
    if (k == found->count) {
        found->items[found->count].part = triangle->part;
        found->items[found->count++].turns = way;
    } else if (!ray->parts->items[triangle->part].is_oriented || (found->items[k].turns += way) == 0) {
        found->items[k] = found->items[--found->count];
    }
}

void nb_parts_around(const NbParts *parts, const double point[3], NbEnclosers *found) {
    found->count = 0;
    nb_tree_cast(parts->tree, point, cross, &(Ray){parts, found});
}

void nb_parts_beside(const NbParts *parts, const NbTriangle *triangle, NbEnclosers found[2]) {
    double center[3], normal[3], point[3];
    nb_triangle_center(triangle, center);
    nb_triangle_normal(triangle, 3, normal);
    for (int side = 0; side < 2; side++) {
        nb_add_scaled(center, side ? parts->flush : -parts->flush, normal, point);
        nb_parts_around(parts, point, &found[side]);
    }
}

bool nb_enclosers_have(const NbEnclosers *found, uint32_t part) {
    for (size_t k = 0; k < found->count; k++) {
        if (found->items[k].part == part) return true;
    }
    return false;
}

bool nb_part_is_held_by(const NbPart *part, uint32_t holder) {
    for (size_t k = 0; k < part->holder_count; k++) {
        if (part->holders[k] == holder) return true;
    }
    return false;
}

static bool is_hollowed(const NbParts *parts, const NbEnclosers *found, uint32_t part) {
    for (size_t k = 0; k < found->count; k++) {
        const NbPart *other = &parts->items[found->items[k].part];
        if (other->is_cavity && nb_part_is_held_by(other, part)) return true;
    }
    return false;
}

bool nb_enclosers_are_solid(const NbParts *parts, const NbEnclosers *found) {
    for (size_t k = 0; k < found->count; k++) {
        uint32_t part = found->items[k].part;
        if (!parts->items[part].is_cavity && !is_hollowed(parts, found, part)) return true;
    }
    return false;
}

/* ---- The union's surface ---- */

/* By a sample of the triangles, since nearly no part does. */
static bool some_part_overlaps_itself(const NbParts *parts) {
    enum { SAMPLES = 2000 };
    const NbTriangles *triangles = &parts->tree->triangles;
    for (size_t k = 0; k < triangles->count; k += triangles->count / SAMPLES + 1) {
        const NbTriangle *triangle = &triangles->items[k];
        NbEnclosers sides[2];
        if (triangle->sheet) continue;
        nb_parts_beside(parts, triangle, sides);
        if (nb_enclosers_have(&sides[0], triangle->part) && nb_enclosers_have(&sides[1], triangle->part))
            return true;
    }
    return false;
}

typedef struct {
    const NbParts *parts;
    NbTriangles *surface;
    double origin[3], volume, area;
    bool drops_some;
} Trimming;

/* Of faces that lie on each other, that of the first part counts. */
static bool is_first_there(const NbEnclosers sides[2], uint32_t part) {
    for (int side = 0; side < 2; side++) {
        for (size_t k = 0; k < sides[side].count; k++) {
            uint32_t other = sides[side].items[k].part;
            if (other < part && !nb_enclosers_have(&sides[!side], other)) return false;
        }
    }
    return nb_enclosers_have(&sides[0], part) != nb_enclosers_have(&sides[1], part);
}

static void keep_if_bare(void *user, const NbTriangle *piece) {
    Trimming *trimming = user;
    const NbParts *parts = trimming->parts;
    NbEnclosers sides[2];
    nb_parts_beside(parts, piece, sides);
    int back = nb_enclosers_are_solid(parts, &sides[0]), front = nb_enclosers_are_solid(parts, &sides[1]);
    /* With nothing on either side, it is of a plate too thin to find the inside of. */
    bool is_bare =
        back != front ? is_first_there(sides, piece->part) : !back && !parts->items[piece->part].is_cavity;
    trimming->drops_some |= !is_bare;
    if (!is_bare) return;
    double normal[3], arm[3], area = nb_triangle_normal(piece, 3, normal);
    nb_subtract(piece->corner[0], trimming->origin, arm);
    trimming->volume += (back - front) * area * nb_dot(normal, arm) / 3;
    trimming->area += area;
    nb_triangles_copy(trimming->surface, piece);
}

NbStatus nb_parts_unite(const NbParts *parts, NbTriangles *surface, double *volume, double *area,
                        NbError *error) {
    const NbTriangles *triangles = &parts->tree->triangles;
    bool overlaps_itself = some_part_overlaps_itself(parts), changes = false;
    Trimming trimming = {parts, surface};
    NbCuts cuts = {0};
    nb_box_center(&parts->tree->nodes->box, trimming.origin);
    for (size_t k = 0; (parts->count > 1 || overlaps_itself) && k < triangles->count; k++) {
        const NbTriangle *triangle = &triangles->items[k];
        size_t before = surface->count;
        trimming.drops_some = false;
        if (!triangle->sheet) {
            nb_cuts_find(&cuts, parts->tree, triangle, overlaps_itself ? NB_NO_PART : triangle->part,
                         parts->flush);
            nb_cuts_split(&cuts, triangle, keep_if_bare, &trimming);
        }
        changes |= trimming.drops_some;
        if (trimming.drops_some) continue;
        surface->count = before;
        nb_triangles_copy(surface, triangle);
    }
    bool failed = cuts.failed || surface->failed;
    nb_cuts_free(&cuts);
    if (!changes) nb_triangles_free(surface);
    *volume = trimming.volume;
    *area = trimming.area;
    return failed ? nb_fail_memory(error) : NB_OK;
}
