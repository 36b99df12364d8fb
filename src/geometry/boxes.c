/* Boxes and tanks. */
#include "geometry/shape.h"

#include <string.h>

typedef struct {
    NbShapeKeys common;
    NbVector min, max;
    bool lid;
} Box;

static const NbKey box_keys[] = {
    {NB_KEY(Box, min, VECTOR), .required = true, NB_ANY_SIGN, .help = "the low corner"},
    {NB_KEY(Box, max, VECTOR), .required = true, NB_ANY_SIGN, .help = "the high corner"},
    NB_SHAPE_KEYS,
    {0}};

static const NbKey tank_keys[] = {
    {NB_KEY(Box, min, VECTOR), .required = true, NB_ANY_SIGN, .help = "the low corner of the inside"},
    {NB_KEY(Box, max, VECTOR), .required = true, NB_ANY_SIGN, .help = "the high corner of the inside"},
    {NB_KEY(Box, lid, FLAG), .help = "whether the top is closed"},
    NB_SHAPE_KEYS,
    {0}};

static NbBox corners_of(const Box *box) {
    NbBox corners;
    memcpy(corners.min, box->min.at, sizeof corners.min);
    memcpy(corners.max, box->max.at, sizeof corners.max);
    return corners;
}

static NbStatus box_prepare(NbBody *body, const NbBuildContext *build, NbError *error) {
    const Box *box = body->keys;
    body->bounds = corners_of(box);
    for (int axis = 0; axis < build->space->dimensions; axis++) {
        if (!body->kind->walls)
            body->thickness = fmin(body->thickness, box->max.at[axis] - box->min.at[axis]);
        if (box->max.at[axis] > box->min.at[axis]) continue;
        return nb_fail(error, NB_BAD_INPUT, "max is %.15g along %c; expected more than min, %.15g",
                       box->max.at[axis], nb_axis_name(axis), box->min.at[axis]);
    }
    return NB_OK;
}

static double distance_to(const NbBox *box, int dimensions, const double point[3]) {
    double farthest = -INFINITY;
    for (int axis = 0; axis < dimensions; axis++) {
        farthest = fmax(farthest, fmax(box->min[axis] - point[axis], point[axis] - box->max[axis]));
    }
    return farthest > 0 ? sqrt(nb_box_gap_squared(box, point)) : farthest;
}

static double box_distance(const NbBody *body, const double point[3]) {
    NbBox box = corners_of(body->keys);
    return distance_to(&box, body->space->dimensions, point);
}

static void box_surface(const NbBody *body, NbTriangles *triangles) {
    NbBox box = corners_of(body->keys);
    nb_triangles_add_box(triangles, &box, body->space->dimensions);
}

static NbPiece box_region(const void *keys, const NbSpace *space) {
    return nb_piece_box(space, corners_of(keys));
}

/* Each axis's slabs cover the edges of those before, so that they meet without overlapping. */
static size_t tank_walls(const void *keys, const NbSpace *space, const NbShell *shell, NbPiece *pieces) {
    const Box *tank = keys;
    NbBox covered = box_region(keys, space).box;
    double thickness = shell->layers * shell->spacing;
    size_t count = 0;
    for (int axis = 0; axis < space->dimensions; axis++) {
        if (nb_space_periodic(space, axis)) continue;
        NbBox low = covered, high = covered;
        low.max[axis] = covered.min[axis];
        low.min[axis] = covered.min[axis] -= thickness;
        high.min[axis] = covered.max[axis];
        high.max[axis] = covered.max[axis] += thickness;
        pieces[count++] = nb_piece_box(space, low);
        if (axis < space->dimensions - 1 || tank->lid) pieces[count++] = nb_piece_box(space, high);

        /* Later slabs overhang to a whole number of spacings, so that the floor's particles are not thinned.
         */
        double spacings = (covered.max[axis] - covered.min[axis]) / shell->spacing;
        covered.max[axis] += (ceil(spacings - 1e-4) - spacings) * shell->spacing;
    }
    return count;
}

static double tank_distance(const NbBody *body, const double point[3]) {
    const Box *tank = body->keys;
    NbBox inner = corners_of(tank), outer = inner;
    int dimensions = body->space->dimensions;
    for (int axis = 0; axis < dimensions; axis++) {
        bool periodic = nb_space_periodic(body->space, axis), open = axis == dimensions - 1 && !tank->lid;
        double thickness = periodic ? INFINITY : body->shell.layers * body->shell.spacing;
        outer.min[axis] -= thickness;
        outer.max[axis] += open && !periodic ? 0 : thickness;
        if (periodic) inner.min[axis] = -INFINITY;
        if (periodic || open) inner.max[axis] = INFINITY;
    }
    return fmax(distance_to(&outer, dimensions, point), -distance_to(&inner, dimensions, point));
}

static void tank_surface(const NbBody *body, NbTriangles *triangles) {
    NbPiece walls[NB_MAX_SHAPE_PIECES];
    size_t count = tank_walls(body->keys, body->space, &body->shell, walls);
    for (size_t k = 0; k < count; k++)
        nb_triangles_add_box(triangles, &walls[k].box, body->space->dimensions);
}

const NbShapeKind nb_box_kind = {
    {"box", box_keys, sizeof(Box)}, box_prepare, box_distance, box_surface, box_region};
const NbShapeKind nb_tank_kind = {
    {"tank", tank_keys, sizeof(Box)}, box_prepare, tank_distance, tank_surface, box_region, tank_walls};
