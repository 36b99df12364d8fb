/* Shapes that the user draws: polygons and meshes. */
#include "base/limits.h"
#include "geometry/cavities.h"
#include "geometry/mesh.h"
#include "geometry/shape.h"

/* A mesh this many times the size of the domain is taken to be in the wrong unit. */
#define TOO_LARGE 20

typedef struct {
    NbShapeKeys common;
    NbList points;
} Polygon;

typedef struct {
    NbShapeKeys common;
    const char *file;
    double scale;
} Mesh;

static const NbKey polygon_keys[] = {{NB_KEY(Polygon, points, VECTORS), .required = true, NB_ANY_SIGN,
                                      .most_items = NB_MAX_POLYGON_POINTS,
                                      .help = "the corners, in order either way round"},
                                     NB_SHAPE_KEYS,
                                     {0}};

static const NbKey mesh_keys[] = {{NB_KEY(Mesh, file, PATH), .required = true, .help = "an STL or OBJ file"},
                                  {NB_KEY(Mesh, scale, NUMBER), .preset = "1", NB_POSITIVE,
                                   .help = "meters to a unit of the file; 0.001 for millimeters"},
                                  NB_SHAPE_KEYS,
                                  {0}};

static const double *polygon_corner(const NbBody *body, size_t k) {
    const NbList *points = &((const Polygon *)body->keys)->points;
    return (const double *)points->items + 3 * (k < points->count ? k : 0);
}

static size_t polygon_corners(const NbBody *body) {
    return ((const Polygon *)body->keys)->points.count;
}

/* Whether the ends of one edge lie on either side of the line through another. */
static bool straddles(const NbBody *body, size_t edge, size_t line) {
    double along[3], arm[3], turns[2][3];
    nb_subtract(polygon_corner(body, line + 1), polygon_corner(body, line), along);
    for (size_t end = 0; end < 2; end++) {
        nb_subtract(polygon_corner(body, edge + end), polygon_corner(body, line), arm);
        nb_cross(along, arm, turns[end]);
    }
    double rounding = 1e-9 * nb_dot(along, along);
    return fmin(turns[0][2], turns[1][2]) < -rounding && fmax(turns[0][2], turns[1][2]) > rounding;
}

static NbStatus check_crossings(const NbBody *body, NbError *error) {
    for (size_t a = 0; a < polygon_corners(body); a++) {
        const double *from = polygon_corner(body, a), *to = polygon_corner(body, a + 1);
        double left = fmin(from[0], to[0]), right = fmax(from[0], to[0]);
        for (size_t b = a + 2; b < polygon_corners(body); b++) {
            double x[] = {polygon_corner(body, b)[0], polygon_corner(body, b + 1)[0]};
            if ((x[0] < left && x[1] < left) || (x[0] > right && x[1] > right)) continue;
            if (!straddles(body, a, b) || !straddles(body, b, a)) continue;
            return nb_fail(error, NB_BAD_INPUT,
                           "points: the edges from points %zu and %zu cross; list the corners in order round "
                           "the outline",
                           a, b);
        }
    }
    return NB_OK;
}

static NbStatus polygon_prepare(NbBody *body, const NbBuildContext *build, NbError *error) {
    if (build->space->dimensions != 2)
        return nb_fail(error, NB_BAD_INPUT, "type is polygon, which is 2D; in 3D use a mesh");
    if (polygon_corners(body) < 3) {
        return nb_fail(error, NB_BAD_INPUT, "points is a list of %zu; expected at least 3",
                       polygon_corners(body));
    }
    NB_TRY(check_crossings(body, error));
    double area = 0, perimeter = 0;
    body->bounds = NB_EMPTY_BOX;
    for (size_t k = 0; k < polygon_corners(body); k++) {
        double a[3], b[3];
        nb_subtract(polygon_corner(body, k), polygon_corner(body, 0), a);
        nb_subtract(polygon_corner(body, k + 1), polygon_corner(body, 0), b);
        area += (a[0] * b[1] - a[1] * b[0]) / 2;
        perimeter += nb_distance(a, b);
        nb_box_include(&body->bounds, polygon_corner(body, k));
        nb_triangles_add(&body->tree.triangles, polygon_corner(body, k), polygon_corner(body, k + 1),
                         polygon_corner(body, k + 1));
    }
    /* This is a strip's width; a small, compact shape would seem thinner than it is. */
    if (perimeter > 10 * build->shell.spacing) body->thickness = 2 * fabs(area) / perimeter;
    return nb_tree_prepare(&body->tree, error);
}

static double polygon_distance(const NbBody *body, const double point[3]) {
    double distance = nb_tree_nearest(&body->tree, point, false, INFINITY).distance;
    return nb_tree_outline_encloses(&body->tree, point) ? -distance : distance;
}

static NbStatus check_size(const NbBody *body, const NbBuildContext *build, NbError *error) {
    const Mesh *mesh = body->keys;
    double size = nb_box_diagonal(&body->bounds), domain = nb_box_diagonal(&build->space->box);
    if (size <= TOO_LARGE * domain && size >= build->shell.spacing) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "scale is %g, so that '%s' has the bounding box %s to %s, which is %s. Set scale to the "
                   "file's unit: 0.001 for "
                   "millimeters, 0.0254 for inches",
                   mesh->scale, mesh->file, nb_point(body->bounds.min, 3).text,
                   nb_point(body->bounds.max, 3).text,
                   size > domain ? "far larger than the domain" : "smaller than a spacing");
}

static void note_repairs(const NbMeshReport *report, const NbBuildContext *build) {
    if (report->holes) {
        nb_text_add(build->notes, "%s: closed %zu small hole%s in the mesh, the first at %s\n", build->label,
                    report->holes, report->holes > 1 ? "s" : "", nb_point(report->hole_at, 3).text);
    }
    if (report->sheets) {
        nb_text_add(
            build->notes,
            "%s: the mesh has %u open sheet%s, with no inside; the first has a hole or rim round %s\n",
            build->label, report->sheets, report->sheets > 1 ? "s" : "",
            nb_point(report->opening_at, 3).text);
    }
}

static NbStatus find_cavities(NbBody *body, const NbBuildContext *build, NbError *error) {
    NbCavityGuesses guesses = {0};
    NB_TRY(nb_tree_prepare(&body->tree, error));
    NB_TRY(nb_parts_find_cavities(&body->parts, &guesses, build->arena, error));
    if (guesses.count == 0) return NB_OK;
    nb_text_add(build->notes,
                "%s: inner parts of the mesh cross at %s, and their faces do not show which is a cavity. One "
                "that is mostly in a larger cavity is taken as solid, and any other as a cavity; to choose, "
                "turn only the cavities' faces inward\n",
                build->label, nb_point(guesses.at, 3).text);
    return NB_OK;
}

/* Cavities come first, since merging detail may close a thin wall round one. */
static NbStatus unite_parts(NbBody *body, NbMeshReport *report, const NbBuildContext *build, NbError *error) {
    NbParts *parts = &body->parts;
    *parts = report->parts;
    parts->tree = &body->tree;
    if (parts->count > 1) NB_TRY(find_cavities(body, build, error));
    NB_TRY(nb_mesh_coarsen(&body->tree.triangles, body->shell.spacing, error));
    NB_TRY(nb_tree_prepare(&body->tree, error));
    if (body->tree.node_count == 0) return NB_OK;
    double volume = 0, area = 0;
    NB_TRY(nb_parts_unite(parts, &body->whole.triangles, &volume, &area, error));
    if (area > 0) {
        report->closed_area = area;
        report->closed_volume = fabs(volume);
    }
    if (body->whole.triangles.count == 0) return NB_OK;
    NbTree bare = body->whole;
    body->whole = body->tree;
    body->tree = bare;
    parts->tree = &body->whole;
    return nb_tree_prepare(&body->tree, error);
}

static NbStatus mesh_drawing(const NbBody *body, NbTriangles *triangles, NbError *error) {
    const Mesh *mesh = body->keys;
    bool is_placed = mesh->common.rotate.components || mesh->common.translate.components;
    NbStatus status = nb_mesh_read(mesh->file, triangles, error);
    if (status != NB_OK) nb_error_prefix(error, "file");
    NB_TRY(status);
    for (size_t k = 0; k < 3 * triangles->count; k++) {
        double *corner = triangles->items[k / 3].corner[k % 3];
        nb_add_scaled((double[3]){0}, mesh->scale, corner, corner);
        if (is_placed) nb_transform_apply(&body->placement, corner, corner);
    }
    return NB_OK;
}

/* The placement is applied to the triangles, once. */
static NbStatus mesh_prepare(NbBody *body, const NbBuildContext *build, NbError *error) {
    const Mesh *mesh = body->keys;
    if (build->space->dimensions != 3)
        return nb_fail(error, NB_BAD_INPUT, "type is mesh, which is 3D; in 2D use a polygon");
    NbTriangles *triangles = &body->tree.triangles;
    NB_TRY(mesh_drawing(body, triangles, error));
    body->placed = false;
    body->bounds = nb_triangles_bounds(triangles);
    NB_TRY(check_size(body, build, error));

    NbMeshReport report;
    double spacing = build->shell.spacing;
    NB_TRY(nb_mesh_repair(triangles, spacing, &report, build->arena, error));
    NB_TRY(unite_parts(body, &report, build, error));
    if (triangles->count == 0)
        return nb_fail(error, NB_BAD_INPUT, "file: the triangles of '%s' have no area", mesh->file);
    note_repairs(&report, build);
    if (report.closed_area > 50 * spacing * spacing && !report.sheets)
        body->thickness = 2 * report.closed_volume / report.closed_area;
    body->sheets = report.sheets;
    body->sheet_thickness = spacing;
    body->sheet_sides = nb_arena_allocate(build->arena, report.sheets + 1, sizeof *body->sheet_sides);
    return body->sheet_sides ? NB_OK : nb_fail_memory(error);
}

/* A sheet is a spacing thick about its middle, or a wall that starts at it. That wall ends a little beyond
 * the rim. */
static double sheet_distance(const NbBody *body, const double point[3]) {
    NbNearest nearest = nb_tree_nearest(&body->tree, point, true, body->exact_to);
    if (!nearest.triangle) return INFINITY;
    int side = (int)body->sheet_sides[nearest.triangle->sheet];
    if (side == 0) return nearest.distance - body->sheet_thickness / 2;
    double past_back = nearest.distance - body->shell.layers * body->shell.spacing;
    double behind = side * nearest.facing, past_rim = nearest.distance * (0.5 - behind);
    return fmax(behind <= 0 ? nearest.distance : behind < 0.55 ? past_rim : -nearest.distance, past_back);
}

static double mesh_distance(const NbBody *body, const double point[3]) {
    double distance = INFINITY;
    if (body->parts.count > 0) {
        NbEnclosers found;
        nb_parts_around(&body->parts, point, &found);
        distance = nb_tree_nearest(&body->tree, point, false, body->exact_to).distance;
        if (nb_enclosers_are_solid(&body->parts, &found)) distance = -distance;
    }
    return body->sheets ? fmin(distance, sheet_distance(body, point)) : distance;
}

static void meshed_surface(const NbBody *body, NbTriangles *triangles) {
    for (size_t k = 0; k < body->tree.triangles.count; k++) {
        const NbTriangle *triangle = &body->tree.triangles.items[k];
        nb_triangles_add(triangles, triangle->corner[0], triangle->corner[1], triangle->corner[2]);
    }
}

const NbShapeKind nb_polygon_kind = {
    {"polygon", polygon_keys, sizeof(Polygon)}, polygon_prepare, polygon_distance, meshed_surface};
const NbShapeKind nb_mesh_kind = {{"mesh", mesh_keys, sizeof(Mesh)},
                                  mesh_prepare,
                                  mesh_distance,
                                  meshed_surface,
                                  .add_drawing = mesh_drawing};

static const NbKey fill_keys[] = {
    {NB_KEY(NbFill, from, VECTOR), .required = true, NB_ANY_SIGN, .help = "a point in the water"},
    {NB_KEY(NbFill, level, NUMBER), .required = true, NB_ANY_SIGN, .help = "the height of the surface"},
    {0}};

const NbShapeKind nb_fill_kind = {{"fill", fill_keys, sizeof(NbFill)}};
