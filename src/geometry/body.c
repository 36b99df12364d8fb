/* Placing shapes, and cutting one from another. */
#include "geometry/shape.h"

#include "geometry/ground.h"

#include <stdlib.h>
#include <string.h>

/* In spacings: how finely a surface is trimmed along a cut, and how far beside it the solid is looked for. */
#define FINEST_TRIM 0.15
#define BESIDE 0.05

/* In spacings: faces this near are flush, and their opening counts as at least this far from the body. */
#define FLUSH 1e-4
#define OPEN 0.55

/* In spacings: far above the rounding of coordinates, even on a map. */
#define NORMAL_STEP 1e-3

// NOLINTBEGIN(misc-no-recursion): the scenario's nesting bounds it

const NbTable *const nb_shape_tables[] = {&nb_box_kind.table,       &nb_sphere_kind.table,
                                          &nb_tank_kind.table,      &nb_cylinder_kind.table,
                                          &nb_polygon_kind.table,   &nb_mesh_kind.table,
                                          &nb_fill_kind.table,      &nb_terrain_kind.table,
                                          &nb_heightmap_kind.table, NULL};

/* Each box also holds the points that a flush cut opens. Walls and land reach beyond their bounds. */
static NbStatus build_cut_tree(NbBody *body, NbArena *arena, NbError *error) {
    NbBox *boxes = nb_arena_allocate(arena, body->cut_count, sizeof *boxes);
    if (!boxes) return nb_fail_memory(error);
    for (size_t k = 0; k < body->cut_count; k++) {
        const NbBody *cut = &body->cuts[k];
        bool is_bounded = !cut->kind->walls && !cut->kind->is_ground;
        boxes[k] = nb_box_grown(cut->bounds, is_bounded ? 2 * OPEN * body->shell.spacing : INFINITY);
    }
    return nb_box_tree_build(&body->cut_tree, body->space, boxes, body->cut_count, arena, error);
}

static NbStatus create_cuts(NbBody *body, const NbList *shapes, const NbBuildContext *build, NbError *error) {
    body->cuts = nb_arena_allocate(build->arena, shapes->count, sizeof *body->cuts);
    if (!body->cuts) return nb_fail_memory(error);
    while (body->cut_count < shapes->count) {
        size_t k = body->cut_count++;
        NbStatus status = nb_body_create(&body->cuts[k], (const NbVariant *)shapes->items + k, build, error);
        if (status != NB_OK) nb_error_extend_path(error, "subtract.%zu", k);
        NB_TRY(status);
        if (body->cuts[k].kind->distance && !body->cuts[k].sheets) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "subtract.%zu encloses nothing; only closed shapes can be cut away", k);
    }
    return build_cut_tree(body, build->arena, error);
}

/* Of a body that is longer than a period, the stretch that counts is the one nearest to the domain's own. */
static void keep_one_period(NbBody *body) {
    for (int axis = 0; axis < body->space->dimensions; axis++) {
        double period = nb_space_side(body->space, axis), *min = &body->bounds.min[axis],
               *max = &body->bounds.max[axis];
        if (!nb_space_periodic(body->space, axis) || *max - *min <= period) continue;
        *min = nb_clamp(body->space->box.min[axis], *min, *max - period);
        *max = *min + period;
    }
}

NbStatus nb_body_create(NbBody *body, const NbVariant *shape, const NbBuildContext *build, NbError *error) {
    *body = (NbBody){nb_shape_kind(shape),  shape->values,
                     build->space,          build->shell,
                     .thickness = INFINITY, .exact_to = (build->shell.layers + 0.5) * build->shell.spacing};
    if (!body->kind->distance) return NB_OK;
    const NbShapeKeys *keys = shape->values;
    body->placed = keys->rotate.components || keys->translate.components;
    body->placement = nb_transform_by_angles(keys->pivot.at, keys->rotate.at, keys->translate.at);
    NB_TRY(body->kind->prepare(body, build, error));
    NbBox own = body->bounds;
    for (int k = 0; k < 8 && body->placed; k++) {
        double corner[3];
        nb_box_corner(&own, k, corner);
        nb_transform_apply(&body->placement, corner, corner);
        if (k == 0) body->bounds = NB_EMPTY_BOX;
        nb_box_include(&body->bounds, corner);
    }
    if (body->kind->is_ground) NB_TRY(nb_ground_check_faces(body, build, error));
    keep_one_period(body);
    return create_cuts(body, &keys->subtract, build, error);
}

void nb_body_destroy(NbBody *body) {
    for (size_t k = 0; k < body->cut_count; k++) nb_body_destroy(&body->cuts[k]);
    nb_tree_free(&body->tree);
    nb_tree_free(&body->whole);
    free(body->samples);
}

void nb_body_keep_exact(NbBody *body, double distance) {
    body->exact_to = fmax(body->exact_to, distance);
    for (size_t k = 0; k < body->cut_count; k++) nb_body_keep_exact(&body->cuts[k], distance);
}

size_t nb_body_pieces(const NbBody *body, NbPiece pieces[NB_MAX_SHAPE_PIECES]) {
    if (body->kind->walls) return body->kind->walls(body->keys, body->space, &body->shell, pieces);
    pieces[0] = body->kind->region(body->keys, body->space);
    return 1;
}

static double uncut_distance(const NbBody *body, const double point[3]) {
    double near[3];
    for (int axis = 0; axis < 3; axis++) {
        near[axis] = point[axis];
        if (!nb_space_periodic(body->space, axis)) continue;
        double side = nb_space_side(body->space, axis),
               middle = (body->bounds.min[axis] + body->bounds.max[axis]) / 2;
        near[axis] -= side * rint((point[axis] - middle) / side);
    }
    if (body->placed) nb_transform_undo(&body->placement, near, near);
    return body->kind->distance(body, near) - body->padding;
}

typedef struct {
    const NbBody *body;
    double uncut;
} Cutting;

static double distance_to_cut(const void *user, size_t item, const double point[3]) {
    const Cutting *cutting = user;
    double to_cut = nb_body_distance(&cutting->body->cuts[item], point),
           spacing = cutting->body->shell.spacing;
    /* Where a cut ends flush with the body, both have a face, and the result has none. */
    return fabs(to_cut - cutting->uncut) < FLUSH * spacing ? fmin(to_cut, -OPEN * spacing) : to_cut;
}

double nb_body_distance(const NbBody *body, const double point[3]) {
    double uncut = uncut_distance(body, point);
    if (body->cut_count == 0) return uncut;
    return -nb_box_tree_nearest(&body->cut_tree, point, -uncut, distance_to_cut, &(Cutting){body, uncut})
                .distance;
}

static double distance_to_body(const void *body, const double point[3]) {
    return nb_body_distance(body, point);
}

NbDistanceField nb_body_field(const NbBody *body) {
    return (NbDistanceField){distance_to_body, body, body->space->dimensions};
}

void nb_body_normal(const NbBody *body, const double point[3], double normal[3]) {
    nb_central_normal(nb_body_field(body), NORMAL_STEP * body->shell.spacing, point, normal);
}

typedef struct {
    const NbBody *cuts, *skipped;
} OtherCuts;

static double distance_to_surface(const void *user, size_t item, const double point[3]) {
    const OtherCuts *others = user;
    return &others->cuts[item] == others->skipped ? INFINITY
                                                  : fabs(nb_body_distance(&others->cuts[item], point));
}

/* How far a point is from every surface but that of `source`, which is the body or one of its cuts. */
static double clearance(const NbBody *body, const NbBody *source, const double point[3]) {
    double to_body = source == body ? INFINITY : fabs(uncut_distance(body, point));
    return nb_box_tree_nearest(&body->cut_tree, point, to_body, distance_to_surface,
                               &(OtherCuts){body->cuts, source})
        .distance;
}

static bool touches(const NbBody *body, const NbTriangle *triangle, const double point[3]) {
    double normal[3], beside[3];
    nb_triangle_normal(triangle, body->space->dimensions, normal);
    /* The long steps get past the sag of a facet, and the short ones stay in the thinnest wall. */
    const double steps[] = {BESIDE, -BESIDE, 2 * FLUSH, -2 * FLUSH};
    for (size_t k = 0; k < NB_COUNT(steps); k++) {
        nb_add_scaled(point, steps[k] * body->shell.spacing, normal, beside);
        if (nb_body_distance(body, beside) < 0) return true;
    }
    return false;
}

/* Keeps what has the body beside it, halving a triangle for as long as another surface may cross it. */
static void add_trimmed(const NbBody *body, const NbBody *source, NbTriangle triangle,
                        NbTriangles *triangles) {
    double center[3], longest = 0;
    int first = 0;
    nb_triangle_center(&triangle, center);
    for (int k = 0; k < (body->space->dimensions == 3 ? 3 : 1); k++) {
        double length = nb_distance(triangle.corner[k], triangle.corner[(k + 1) % 3]);
        if (length > longest) first = k;
        longest = fmax(longest, length);
    }
    bool uniform = clearance(body, source, center) > longest * 2 / 3;
    if (uniform || longest < FINEST_TRIM * body->shell.spacing * (body->space->dimensions - 1)) {
        if (touches(body, &triangle, center))
            nb_triangles_add(triangles, triangle.corner[0], triangle.corner[1], triangle.corner[2]);
        return;
    }
    for (int end = 0; end < 2; end++) {
        NbTriangle half = triangle;
        for (int axis = 0; axis < 3; axis++) {
            half.corner[(first + end) % 3][axis] =
                (triangle.corner[first][axis] + triangle.corner[(first + 1) % 3][axis]) / 2;
        }
        if (body->space->dimensions == 2) memcpy(half.corner[2], half.corner[1], sizeof half.corner[2]);
        add_trimmed(body, source, half, triangles);
    }
}

void nb_body_place(const NbBody *body, NbTriangles *triangles, size_t first) {
    for (size_t k = 3 * first; k < 3 * triangles->count && body->placed; k++) {
        double *corner = triangles->items[k / 3].corner[k % 3];
        nb_transform_apply(&body->placement, corner, corner);
    }
}

static void add_uncut_surface(const NbBody *body, NbTriangles *triangles) {
    size_t first = triangles->count;
    body->kind->add_surface(body, triangles);
    nb_body_place(body, triangles, first);
}

void nb_body_add_surface(const NbBody *body, NbTriangles *triangles) {
    if (body->cut_count == 0) {
        add_uncut_surface(body, triangles);
        return;
    }
    for (size_t k = 0; k <= body->cut_count; k++) {
        const NbBody *source = k < body->cut_count ? &body->cuts[k] : body;
        NbTriangles whole = {0};
        (source == body ? add_uncut_surface : nb_body_add_surface)(source, &whole);
        for (size_t n = 0; n < whole.count; n++) add_trimmed(body, source, whole.items[n], triangles);
        triangles->failed |= whole.failed;
        nb_triangles_free(&whole);
    }
}

// NOLINTEND(misc-no-recursion)
