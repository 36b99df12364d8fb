/* The shape "heightmap": all that lies under triangles between the centers of a map's cells. */
#include "geometry/ground.h"

#include "geometry/terrain/height_file.h"
#include "io/tables/csv.h"
#include "io/tiff/tiff.h"

#include <string.h>

enum { GAPS_FILL, GAPS_WALL, GAPS_HOLE };
enum { MOST_LEVELS = 32 };

typedef struct {
    NbShapeKeys common;
    const char *file;
    NbList columns;
    double cell, height_scale;
    int no_data;
} Keys;

typedef struct {
    double low, high;
} Span;

/* Its nodes are the map's centers, and one more on each edge. A patch lies between four nodes. Level k has
 * the span of heights in each 2^k patches squared; the first is not stored. */
typedef struct {
    NbHeightMap map;
    bool endless[3][2];
    const Span *spans[MOST_LEVELS];
    int top;
} Ground;

static const NbKey keys[] = {
    {NB_KEY(Keys, file, PATH), .required = true, .help = "a GeoTIFF, an ESRI ASCII grid, or a CSV file"},
    NB_COLUMNS_KEY(Keys),
    {NB_KEY(Keys, cell, NUMBER), .min = 1e-9, .max = 1e9, .unit = "m",
     .help = "the side of a cell, for a plain table of heights or a TIFF image that has no coordinates"},
    {NB_KEY(Keys, height_scale, NUMBER), .preset = "1", .min = -1e6, .max = 1e6,
     .help = "meters to a unit of height; 0.3048 for feet, or -1 for depths"},
    {NB_KEY(Keys, no_data, CHOICE), .preset = "\"fill\"", .choices = NB_NAMES("fill", "wall", "hole"),
     .help = "what a cell without data is"},
    NB_SHAPE_KEYS,
    {0}};

static size_t patches_along(const Ground *ground, int level, int axis) {
    return (ground->map.cells[axis] >> level) + 1;
}

static double node_place(const Ground *ground, int axis, size_t node) {
    const NbHeightMap *map = &ground->map;
    return map->first[axis] +
           map->cell[axis] * nb_clamp((double)node - 1, -0.5, (double)map->cells[axis] - 0.5);
}

static void find_node(const Ground *ground, size_t x, size_t y, double node[3]) {
    const NbHeightMap *map = &ground->map;
    node[0] = node_place(ground, 0, x);
    node[1] = node_place(ground, 1, y);
    node[2] =
        map->heights[(y - (y > 0) - (y > map->cells[1])) * map->cells[0] + x - (x > 0) - (x > map->cells[0])];
}

/* Counterclockwise from its low corner. */
static void find_patch(const Ground *ground, size_t x, size_t y, double corners[4][3]) {
    for (size_t k = 0; k < 4; k++) find_node(ground, x + (k == 1 || k == 2), y + k / 2, corners[k]);
}

static size_t patch_at(const Ground *ground, int axis, double place) {
    const NbHeightMap *map = &ground->map;
    return (size_t)nb_clamp((place - map->first[axis]) / map->cell[axis] + 1, 0, (double)map->cells[axis]);
}

static Span span_of(const Ground *ground, int level, size_t x, size_t y) {
    if (level > 0) return ground->spans[level][y * patches_along(ground, level, 0) + x];
    double corners[4][3];
    find_patch(ground, x, y, corners);
    return (Span){fmin(fmin(corners[0][2], corners[1][2]), fmin(corners[2][2], corners[3][2])),
                  fmax(fmax(corners[0][2], corners[1][2]), fmax(corners[2][2], corners[3][2]))};
}

/* ---- Preparing ---- */

static NbStatus find_spans(Ground *ground, NbArena *arena, NbError *error) {
    for (int level = 0; patches_along(ground, level, 0) * patches_along(ground, level, 1) > 1; level++) {
        size_t width = patches_along(ground, level + 1, 0);
        Span *spans = nb_arena_allocate(arena, width * patches_along(ground, level + 1, 1), sizeof *spans);
        if (!spans) return nb_fail_memory(error);
        for (size_t y = 0; y < patches_along(ground, level, 1); y++) {
            for (size_t x = 0; x < patches_along(ground, level, 0); x++) {
                Span own = span_of(ground, level, x, y), *all = &spans[y / 2 * width + x / 2];
                *all = x % 2 || y % 2 ? (Span){fmin(all->low, own.low), fmax(all->high, own.high)} : own;
            }
        }
        ground->spans[ground->top = level + 1] = spans;
    }
    return NB_OK;
}

static NbStatus settle_heights(const NbBody *body, NbHeightMap *map, const NbBuildContext *build,
                               NbError *error) {
    static const char *const outcomes[] = {[GAPS_FILL] = "are filled in from their neighbors",
                                           [GAPS_WALL] = "are walls",
                                           [GAPS_HOLE] = "are holes"};
    const Keys *given = body->keys;
    size_t cells = map->cells[0] * map->cells[1], gaps = 0;
    Span all = {INFINITY, -INFINITY};
    for (size_t k = 0; k < cells; k++) {
        map->heights[k] *= given->height_scale;
        all = (Span){fmin(all.low, map->heights[k]), fmax(all.high, map->heights[k])};
        gaps += isnan(map->heights[k]) != 0;
    }
    if (gaps == cells)
        return nb_fail(error, NB_BAD_INPUT, "file: no cell of '%s' near the domain has data", given->file);
    if (all.low > nb_ground_domain(body).max[2])
        return nb_fail(error, NB_BAD_INPUT,
                       "file: the heights of '%s' are from %.6g to %.6g m, so the whole domain is "
                       "underground; raise it, or lower the map with translate",
                       given->file, all.low, all.high);
    nb_text_add(build->notes, "%s: %zu x %zu cells of %.6g", build->label, map->cells[0], map->cells[1],
                map->cell[0]);
    if (fabs(map->cell[1] / map->cell[0] - 1) > 1e-5) nb_text_add(build->notes, " x %.6g", map->cell[1]);
    nb_text_add(build->notes, " m, with heights from %.6g to %.6g m", all.low, all.high);
    if (gaps) nb_text_add(build->notes, "; %zu have no data, and %s", gaps, outcomes[given->no_data]);
    nb_text_add(build->notes, "\n");
    if (given->no_data == GAPS_FILL) return nb_height_map_fill_gaps(map, error);
    double beyond = nb_space_side(body->space, 2) + 2 * nb_ground_exact_to(body),
           shift = ((const NbShapeKeys *)given)->translate.at[2];
    double height = given->no_data == GAPS_WALL ? fmax(all.high, body->space->box.min[2] - shift) + beyond
                                                : fmin(all.low, body->space->box.max[2] - shift) - beyond;
    for (size_t k = 0; k < cells; k++) map->heights[k] = isnan(map->heights[k]) ? height : map->heights[k];
    return NB_OK;
}

static NbStatus check_keys(const Keys *given, const NbHeightMap *map, NbError *error) {
    bool is_scaled = fabs(given->height_scale) != 1;
    if (map->is_placed && !isnan(given->cell))
        return nb_fail(error, NB_BAD_INPUT, "cell is in the file's header already; remove it");
    if (map->has_units && is_scaled)
        return nb_fail(error, NB_BAD_INPUT,
                       "height_scale would convert the heights a second time, after the unit in the file's "
                       "header; remove it");
    if (!map->is_placed && isnan(given->cell)) {
        nb_error_set(
            error,
            "file: '%s' does not say where it lies. Give the shape a cell, which puts its low corner "
            "at the origin. Or, if it has a world file (.tfw), make one file of both with",
            given->file);
        nb_tiff_advise(given->file, "gdal_translate", "placed", error);
        return NB_BAD_INPUT;
    }
    if (!map->has_doubtful_units || is_scaled) return NB_OK;
    nb_error_set(
        error,
        "file: the heights of '%s' are ambiguous: the file names no known unit for them, and they may well "
        "not be meters. For feet, give the shape \"height_scale\": 0.3048. For meters, mark the file with",
        given->file);
    nb_tiff_advise(given->file, "gdal_edit.py -units m", NULL, error);
    return NB_BAD_INPUT;
}

static NbStatus read_map(NbBody *body, NbHeightMap *map, const NbBuildContext *build, NbError *error) {
    const Keys *given = body->keys;
    NbHeightMapSource source = {given->file,
                                !isnan(given->cell),
                                given->columns,
                                "remove the shape's cell",
                                nb_ground_in_play(body),
                                .is_ground = true};
    nb_text_add(build->notes, "%s: ", build->label);
    NbStatus status = nb_height_map_read(map, &source, build->notes, error);
    nb_text_add(build->notes, "\n");
    body->samples = map->heights;
    if (status != NB_OK) nb_error_prefix(error, "file");
    NB_TRY(status);
    NB_TRY(check_keys(given, map, error));
    for (int axis = 0; axis < 2 && !map->is_placed; axis++) {
        map->cell[axis] = given->cell;
        map->first[axis] = given->cell / 2;
    }
    bool on_globe =
        map->is_placed && fabs(map->first[0]) <= 360 && fabs(map->first[1]) <= 90 && map->cell[0] < 0.1;
    if (!on_globe || (double)map->cells[0] * map->cell[0] > body->shell.spacing) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "file: the cells of '%s' are %g wide, which looks like degrees; project it to meters, as "
                   "with gdalwarp",
                   given->file, map->cell[0]);
}

static NbStatus prepare(NbBody *body, const NbBuildContext *build, NbError *error) {
    NB_TRY(nb_ground_require_3d(body, error));
    Ground *ground = body->ground = nb_arena_allocate(build->arena, 1, sizeof *ground);
    if (!ground) return nb_fail_memory(error);
    NB_TRY(read_map(body, &ground->map, build, error));
    for (int axis = 0; axis < 2; axis++) {
        body->bounds.min[axis] = node_place(ground, axis, 0);
        body->bounds.max[axis] = node_place(ground, axis, ground->map.cells[axis] + 1);
    }
    NbStatus status = nb_ground_require_in_play(body, nb_height_map_domain_advice(&ground->map), error);
    if (status != NB_OK) nb_error_append(error, ", or move the map with translate");
    NB_TRY(status);
    NB_TRY(settle_heights(body, &ground->map, build, error));
    NB_TRY(find_spans(ground, build->arena, error));
    Span all = span_of(ground, ground->top, 0, 0);
    body->bounds.min[2] = fmin(all.low - nb_ground_exact_to(body),
                               body->space->box.min[2] - ((const NbShapeKeys *)body->keys)->translate.at[2]);
    body->bounds.max[2] = all.high;
    nb_ground_find_endless(body, ground->endless);
    return NB_OK;
}

/* ---- Distance ---- */

typedef struct {
    const Ground *ground;
    double point[3], exact_to, reach;
} Search;

static void offer(Search *search, double distance) {
    search->reach =
        fmin(search->reach, distance > search->exact_to ? (distance + search->exact_to) / 2 : distance);
}

// NOLINTNEXTLINE(misc-no-recursion): it goes down a level each time
static void visit(Search *search, int level, size_t x, size_t y) {
    const Ground *ground = search->ground;
    if (x >= patches_along(ground, level, 0) || y >= patches_along(ground, level, 1)) return;
    Span span = span_of(ground, level, x, y);
    NbBox box = {
        {node_place(ground, 0, x << level), node_place(ground, 1, y << level), span.low},
        {node_place(ground, 0, (x + 1) << level), node_place(ground, 1, (y + 1) << level), span.high}};
    if (nb_box_gap_squared(&box, search->point) >= search->reach * search->reach) return;
    for (size_t k = 0; k < 4 && level > 0; k++) visit(search, level - 1, 2 * x + k % 2, 2 * y + k / 2);
    if (level > 0) return;
    double corners[4][3], offset[3];
    find_patch(ground, x, y, corners);
    for (int k = 1; k < 3; k++) {
        NbTriangle triangle;
        memcpy(triangle.corner[0], corners[0], sizeof corners[0]);
        memcpy(triangle.corner[1], corners[k], 2 * sizeof corners[0]);
        nb_triangle_offset(&triangle, search->point, offset);
        offer(search, nb_length(offset));
    }
}

static double height_at(const Ground *ground, const double point[3]) {
    double corners[4][3];
    find_patch(ground, patch_at(ground, 0, point[0]), patch_at(ground, 1, point[1]), corners);
    double u = (point[0] - corners[0][0]) / (corners[2][0] - corners[0][0]),
           v = (point[1] - corners[0][1]) / (corners[2][1] - corners[0][1]);
    double middle = corners[u > v ? 1 : 3][2];
    return corners[0][2] + fmax(u, v) * (middle - corners[0][2]) + fmin(u, v) * (corners[2][2] - middle);
}

static double distance(const NbBody *body, const double point[3]) {
    const Ground *ground = body->ground;
    Search search = {ground, {0, 0, point[2]}, fmax(nb_ground_exact_to(body), body->exact_to), INFINITY};
    double past_sides = -INFINITY;
    for (int axis = 0; axis < 2; axis++) {
        double low = node_place(ground, axis, 0),
               high = node_place(ground, axis, ground->map.cells[axis] + 1);
        search.point[axis] = nb_clamp(point[axis], low, high);
        if (!ground->endless[axis][0]) past_sides = fmax(past_sides, low - point[axis]);
        if (!ground->endless[axis][1]) past_sides = fmax(past_sides, point[axis] - high);
    }
    double above = point[2] - height_at(ground, search.point);
    offer(&search, fabs(above));
    size_t first[2], last[2];
    int level = 0;
    for (int axis = 0; axis < 2; axis++) {
        first[axis] = patch_at(ground, axis, search.point[axis] - search.reach);
        last[axis] = patch_at(ground, axis, search.point[axis] + search.reach);
        while ((last[axis] >> level) > (first[axis] >> level) + 1) level++;
    }
    for (size_t y = first[1] >> level; y <= last[1] >> level; y++) {
        for (size_t x = first[0] >> level; x <= last[0] >> level; x++) visit(&search, level, x, y);
    }
    return fmax(copysign(search.reach, above), past_sides);
}

/* ---- The surface ---- */

/* An edge of the map either goes on level, or drops to the bottom. */
static void add_edge(const NbBody *body, const double a[3], const double b[3], int axis, int side,
                     NbTriangles *triangles) {
    NbBox in_play = nb_ground_in_play(body);
    double ends[2][3] = {{a[0], a[1], a[2]}, {b[0], b[1], b[2]}};
    for (int k = 0; k < 2; k++) {
        if (((const Ground *)body->ground)->endless[axis][side]) {
            ends[k][axis] += (side ? 2 : -2) * nb_ground_exact_to(body);
        } else {
            ends[k][2] = fmin(ends[k][2],
                              fmax(in_play.min[2], body->bounds.min[2] - nb_box_diagonal(&body->space->box)));
        }
    }
    nb_triangles_add_quad(triangles, a, b, ends[1], ends[0]);
}

static void add_surface(const NbBody *body, NbTriangles *triangles) {
    const Ground *ground = body->ground;
    NbBox in_play = nb_ground_in_play(body);
    for (size_t y = patch_at(ground, 1, in_play.min[1]); y <= patch_at(ground, 1, in_play.max[1]); y++) {
        for (size_t x = patch_at(ground, 0, in_play.min[0]); x <= patch_at(ground, 0, in_play.max[0]); x++) {
            double corners[4][3];
            find_patch(ground, x, y, corners);
            nb_triangles_add_quad(triangles, corners[0], corners[1], corners[2], corners[3]);
            const bool on_edge[] = {y == 0, x == ground->map.cells[0], y == ground->map.cells[1], x == 0};
            for (int k = 0; k < 4; k++) {
                if (on_edge[k])
                    add_edge(body, corners[k], corners[(k + 1) % 4], 1 - k % 2, k == 1 || k == 2, triangles);
            }
        }
    }
}

/* From an edge of the land down to the bottom, and from there to the bottom's middle. */
static void add_flank(const double a[3], const double b[3], const double middle[3], NbTriangles *triangles) {
    const double under_a[] = {a[0], a[1], middle[2]}, under_b[] = {b[0], b[1], middle[2]};
    nb_triangles_add_quad(triangles, b, a, under_a, under_b);
    nb_triangles_add(triangles, under_b, under_a, middle);
}

/* A closed block, of the part of the map that the domain covers. */
static NbStatus add_drawing(const NbBody *body, NbTriangles *triangles, NbError *error) {
    const Ground *ground = body->ground;
    NbBox domain = nb_ground_domain(body);
    size_t first[2], last[2];
    double middle[3] = {0, 0, span_of(ground, ground->top, 0, 0).low - nb_ground_exact_to(body)},
           corners[4][3];
    for (int axis = 0; axis < 2; axis++) {
        first[axis] = patch_at(ground, axis, domain.min[axis]);
        last[axis] = patch_at(ground, axis, domain.max[axis]);
        middle[axis] = (node_place(ground, axis, first[axis]) + node_place(ground, axis, last[axis] + 1)) / 2;
    }
    for (size_t y = first[1]; y <= last[1]; y++) {
        for (size_t x = first[0]; x <= last[0]; x++) {
            find_patch(ground, x, y, corners);
            nb_triangles_add_quad(triangles, corners[0], corners[1], corners[2], corners[3]);
            const bool on_edge[] = {y == first[1], x == last[0], y == last[1], x == first[0]};
            for (int k = 0; k < 4; k++) {
                if (on_edge[k]) add_flank(corners[k], corners[(k + 1) % 4], middle, triangles);
            }
        }
    }
    nb_body_place(body, triangles, 0);
    return triangles->failed ? nb_fail_memory(error) : NB_OK;
}

const NbShapeKind nb_heightmap_kind = {
    {"heightmap", keys, sizeof(Keys)}, prepare, distance, add_surface, .is_ground = true,
    .add_drawing = add_drawing};
