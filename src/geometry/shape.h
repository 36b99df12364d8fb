/* The shapes of a scenario, and the bodies that are made from them. */
#pragma once

#include "base/arena.h"
#include "base/keys.h"
#include "base/matrix.h"
#include "base/text.h"
#include "geometry/box_tree.h"
#include "geometry/normals.h"
#include "geometry/parts.h"
#include "geometry/shell.h"
#include "geometry/transform.h"

enum { NB_MAX_SHAPE_PIECES = 6 };

/* The keys that every shape's struct starts with. */
typedef struct {
    NbVector rotate, pivot, translate;
    NbList subtract; /* of NbVariant */
} NbShapeKeys;

#define NB_SHAPE_KEYS                                                                                        \
    {NB_KEY(NbShapeKeys, rotate, ANGLES), NB_ANY_SIGN, .unit = "degrees",                                    \
     .help = "about x, then y, then z; one number in 2D"},                                                   \
        {NB_KEY(NbShapeKeys, pivot, VECTOR), NB_ANY_SIGN,                                                    \
         .help = "the point to rotate about; by default the origin"},                                        \
        {NB_KEY(NbShapeKeys, translate, VECTOR), NB_ANY_SIGN, .help = "a shift, after the rotation"}, {      \
        NB_KEY(NbShapeKeys, subtract, VARIANTS), .variants = nb_shape_tables, .help = "shapes to cut away"   \
    }

typedef struct NbShapeKind NbShapeKind;

/* A shape in its place, ready to be asked. */
typedef struct NbBody {
    const NbShapeKind *kind;
    const void *keys;
    const NbSpace *space;
    NbShell shell; /* for agents, with a spacing that stands for fine detail */

    bool placed; /* it is rotated or shifted */
    NbTransform placement;
    NbBox bounds;
    double thickness; /* a typical one, or infinite */
    double padding;   /* by which a thin solid is grown */
    double exact_to;  /* distances beyond this may be too small, which saves most of their cost */
    struct NbBody *cuts;
    size_t cut_count;
    NbBoxTree cut_tree;

    /* Of a mesh or a polygon. A sheet's side is 1 or -1 if it is a wall that extends that way, and 0 if it
     * has water on both. */
    NbTree tree;
    NbTree whole; /* all the triangles, if `tree` has only those that no part buries */
    NbParts parts;
    uint32_t sheets;
    int8_t *sheet_sides;
    double sheet_thickness; /* of one with water on both */

    /* Of land: its kind's own, in the arena; and its voxels or heights, which the body frees. */
    void *ground, *samples;
} NbBody;

typedef struct {
    double volume, centroid[3];
    NbMatrix inertia; /* about the centroid, at a density of 1 */
    double thickness; /* of the largest ball inside, or at least NB_AMPLE_THICKNESS spacings */
} NbBulk;

/* What a body is made with. */
typedef struct {
    const NbSpace *space;
    NbShell shell;
    const char *label; /* starts its notes */
    NbText *notes;
    NbArena *arena;
    const char *device; /* for a terrain, as for nbsim_find_device */
} NbBuildContext;

/* Points and bounds are in the shape's own frame, before its placement. */
struct NbShapeKind {
    NbTable table; /* first, so that a variant's table is also its kind */

    /* Checks the keys, and sets the bounds and the thickness. A message starts with the key at fault. */
    NbStatus (*prepare)(NbBody *body, const NbBuildContext *build, NbError *error);

    /* Negative inside. NULL if the shape is no body, but a way to fill one. */
    double (*distance)(const NbBody *body, const double point[3]);
    void (*add_surface)(const NbBody *body, NbTriangles *triangles);

    /* For shapes that are convex pieces: the space that it encloses and, for a vessel, the walls outside
     * that. */
    NbPiece (*region)(const void *keys, const NbSpace *space);
    size_t (*walls)(const void *keys, const NbSpace *space, const NbShell *shell, NbPiece *pieces);

    bool is_ground; /* it is known only within the domain, so it cannot move */

    /* For a curved shape. The bulk of any other follows from its surface. */
    NbBulk (*bulk)(const NbBody *body);

    /* To show a shape whose surface is not as it was drawn: fills an empty list, in the domain's frame. */
    NbStatus (*add_drawing)(const NbBody *body, NbTriangles *triangles, NbError *error);
};

extern const NbShapeKind nb_box_kind, nb_sphere_kind, nb_tank_kind, nb_cylinder_kind, nb_polygon_kind,
    nb_mesh_kind, nb_fill_kind, nb_terrain_kind, nb_heightmap_kind;

/* The variants of a "shape" key. */
extern const NbTable *const nb_shape_tables[];

static inline const NbShapeKind *nb_shape_kind(const NbVariant *shape) {
    return (const NbShapeKind *)nb_shape_tables[shape->kind];
}

/* The keys of a fill: all that water can reach from a point, up to a level. */
typedef struct {
    NbVector from;
    double level;
} NbFill;

/* Destroy the body whether or not this succeeds. A message starts with the key at fault, for the caller to
 * complete its path. */
NbStatus nb_body_create(NbBody *body, const NbVariant *shape, const NbBuildContext *build, NbError *error);
void nb_body_destroy(NbBody *body);

/* Whether it is a box, sphere or tank, as it stands. */
static inline bool nb_body_is_primitive(const NbBody *body) {
    return body->kind->region && !body->placed && body->cut_count == 0;
}

/* The pieces that a primitive solid consists of. Returns their number. */
size_t nb_body_pieces(const NbBody *body, NbPiece pieces[NB_MAX_SHAPE_PIECES]);

/* To the nearest periodic image; negative inside. It is never too large in size, and exact near a face. */
double nb_body_distance(const NbBody *body, const double point[3]);

/* For the body and its cuts. */
void nb_body_keep_exact(NbBody *body, double distance);

NbDistanceField nb_body_field(const NbBody *body);

/* The way in which that distance grows. On an edge it lies between those of the faces. */
void nb_body_normal(const NbBody *body, const double point[3], double normal[3]);

/* All of its surface, and perhaps some faces inside it. */
void nb_body_add_surface(const NbBody *body, NbTriangles *triangles);

/* Moves the triangles from `first` on out of the shape's own frame. */
void nb_body_place(const NbBody *body, NbTriangles *triangles, size_t first);
