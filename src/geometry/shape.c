#include "geometry/shape.h"

#include <string.h>

typedef struct {
    NbVector min, max;
    bool lid;
} Box;

typedef struct {
    NbVector center;
    double radius;
} Sphere;

static const NbKey box_keys[] = {
    {NB_KEY(Box, min, VECTOR), .required = true, NB_ANY_SIGN, .help = "the low corner"},
    {NB_KEY(Box, max, VECTOR), .required = true, NB_ANY_SIGN, .help = "the high corner"},
    {0}};

static const NbKey tank_keys[] = {
    {NB_KEY(Box, min, VECTOR), .required = true, NB_ANY_SIGN, .help = "the low corner of the inside"},
    {NB_KEY(Box, max, VECTOR), .required = true, NB_ANY_SIGN, .help = "the high corner of the inside"},
    {NB_KEY(Box, lid, FLAG), .help = "whether the top is closed"},
    {0}};

static const NbKey sphere_keys[] = {
    {NB_KEY(Sphere, center, VECTOR), .required = true, NB_ANY_SIGN, .help = "the center"},
    {NB_KEY(Sphere, radius, NUMBER), .required = true, NB_POSITIVE, .help = "the radius"},
    {0}};

static NbStatus box_check(const void *keys, int dimensions, NbError *error) {
    const Box *box = keys;
    for (int axis = 0; axis < dimensions; axis++) {
        if (box->max.at[axis] > box->min.at[axis]) continue;
        return nb_fail(error, NB_BAD_INPUT, "max is %.15g along %c; expected more than min, %.15g",
                       box->max.at[axis], nb_axis_name(axis), box->min.at[axis]);
    }
    return NB_OK;
}

static NbPiece box_region(const void *keys, const NbSpace *space) {
    const Box *box = keys;
    NbBox corners;
    memcpy(corners.min, box->min.at, sizeof corners.min);
    memcpy(corners.max, box->max.at, sizeof corners.max);
    return nb_piece_box(space, corners);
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

static NbPiece sphere_region(const void *keys, const NbSpace *space) {
    const Sphere *sphere = keys;
    return nb_piece_sphere(space, sphere->center.at, sphere->radius);
}

static const NbShapeKind box_kind = {{"box", box_keys, sizeof(Box)}, box_check, box_region, NULL};
static const NbShapeKind sphere_kind = {{"sphere", sphere_keys, sizeof(Sphere)}, NULL, sphere_region, NULL};
static const NbShapeKind tank_kind = {{"tank", tank_keys, sizeof(Box)}, box_check, box_region, tank_walls};

const NbTable *const nb_shape_tables[] = {&box_kind.table, &sphere_kind.table, &tank_kind.table, NULL};

NbStatus nb_shape_check(const NbVariant *shape, int dimensions, NbError *error) {
    const NbShapeKind *kind = nb_shape_kind(shape);
    return kind->check ? kind->check(shape->values, dimensions, error) : NB_OK;
}

NbPiece nb_shape_region(const NbVariant *shape, const NbSpace *space) {
    return nb_shape_kind(shape)->region(shape->values, space);
}

size_t nb_shape_solid_pieces(const NbVariant *shape, const NbSpace *space, const NbShell *shell,
                             NbPiece pieces[NB_MAX_SHAPE_PIECES]) {
    const NbShapeKind *kind = nb_shape_kind(shape);
    if (kind->walls) return kind->walls(shape->values, space, shell, pieces);
    pieces[0] = nb_shape_region(shape, space);
    return 1;
}
