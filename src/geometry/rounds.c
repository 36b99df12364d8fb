/* Spheres and cylinders. */
#include "geometry/shape.h"

#include <string.h>

/* In spacings: how far the facets that the collision clamp uses may stray from the curve. */
#define SAG 0.01

typedef struct {
    NbShapeKeys common;
    NbVector center;
    double radius;
} Sphere;

typedef struct {
    NbShapeKeys common;
    NbVector from, to;
    double radius;
} Cylinder;

static const NbKey sphere_keys[] = {
    {NB_KEY(Sphere, center, VECTOR), .required = true, NB_ANY_SIGN, .help = "the center"},
    {NB_KEY(Sphere, radius, NUMBER), .required = true, NB_POSITIVE, .help = "the radius"},
    NB_SHAPE_KEYS,
    {0}};

static const NbKey cylinder_keys[] = {
    {NB_KEY(Cylinder, from, VECTOR), .required = true, NB_ANY_SIGN, .help = "the center of one end"},
    {NB_KEY(Cylinder, to, VECTOR), .required = true, NB_ANY_SIGN, .help = "the center of the other"},
    {NB_KEY(Cylinder, radius, NUMBER), .required = true, NB_POSITIVE, .help = "the radius"},
    NB_SHAPE_KEYS,
    {0}};

/* An axis, and two directions across it. In 2D the second is z. */
typedef struct {
    double origin[3], along[3], across[2][3];
} Frame;

static int facets_round(const NbBody *body, double radius) {
    return 2 * (int)nb_clamp(ceil(M_PI / 2 * sqrt(radius / (2 * SAG * body->shell.spacing))), 8, 512);
}

/* A point of a profile is its height along the axis, and its distance from it. */
static void point_on(const Frame *frame, const double profile[2], double angle, double point[3]) {
    nb_add_scaled(frame->origin, profile[0], frame->along, point);
    nb_add_scaled(point, profile[1] * cos(angle), frame->across[0], point);
    nb_add_scaled(point, profile[1] * sin(angle), frame->across[1], point);
}

/* Turns one segment of a profile about the axis; in 2D, mirrors it. */
static void revolve(const NbBody *body, const Frame *frame, const double a[2], const double b[2], int facets,
                    NbTriangles *triangles) {
    bool flat = body->space->dimensions == 2;
    if (flat) facets = 2;
    for (int k = 0; k < facets; k++) {
        double corners[4][3];
        for (int n = 0; n < 4; n++) {
            point_on(frame, n == 0 || n == 3 ? a : b, 2 * M_PI * ((k + (n >= 2)) % facets) / facets,
                     corners[n]);
            if (flat) corners[n][2] = 0;
        }
        if (flat || b[1] > 0) nb_triangles_add(triangles, corners[0], corners[1], corners[flat ? 1 : 2]);
        if (!flat && a[1] > 0) nb_triangles_add(triangles, corners[0], corners[2], corners[3]);
    }
}

static NbPiece sphere_region(const void *keys, const NbSpace *space) {
    const Sphere *sphere = keys;
    return nb_piece_sphere(space, sphere->center.at, sphere->radius);
}

static NbStatus sphere_prepare(NbBody *body, const NbBuildContext *build, NbError *error) {
    (void)error;
    body->bounds = sphere_region(body->keys, build->space).box;
    body->thickness = 2 * ((const Sphere *)body->keys)->radius;
    return NB_OK;
}

static double sphere_distance(const NbBody *body, const double point[3]) {
    const Sphere *sphere = body->keys;
    return nb_distance(point, sphere->center.at) - sphere->radius;
}

static NbBulk sphere_bulk(const NbBody *body) {
    const Sphere *sphere = body->keys;
    int dimensions = body->space->dimensions;
    NbBulk bulk = {nb_ball_volume(sphere->radius, dimensions)};
    memcpy(bulk.centroid, sphere->center.at, sizeof bulk.centroid);
    for (int axis = 0; axis < dimensions; axis++) {
        double arm[3] = {0};
        arm[axis] = sphere->radius;
        nb_inertia_add(&bulk.inertia, bulk.volume / (dimensions + 2), arm);
    }
    return bulk;
}

static void sphere_surface(const NbBody *body, NbTriangles *triangles) {
    const Sphere *sphere = body->keys;
    const double *center = sphere->center.at, r = sphere->radius;
    Frame frame = {{center[0], center[1], center[2]}, {1, 0, 0}, {{0, 1, 0}, {0, 0, 1}}};
    int facets = facets_round(body, r);
    for (int k = 0; k < facets / 2; k++) {
        double a = 2 * M_PI * k / facets, b = 2 * M_PI * (k + 1) / facets;
        revolve(body, &frame, (double[]){r * cos(a), r * sin(a)}, (double[]){r * cos(b), r * sin(b)}, facets,
                triangles);
    }
}

/* Returns the length. */
static double cylinder_frame(const Cylinder *cylinder, Frame *frame) {
    *frame = (Frame){{cylinder->from.at[0], cylinder->from.at[1], cylinder->from.at[2]}};
    nb_subtract(cylinder->to.at, cylinder->from.at, frame->along);
    double length = nb_normalize(frame->along);
    bool upright = fabs(frame->along[2]) > 0.9;
    nb_cross((double[]){upright, 0, !upright}, frame->along, frame->across[0]);
    nb_normalize(frame->across[0]);
    nb_cross(frame->along, frame->across[0], frame->across[1]);
    return length;
}

static NbStatus cylinder_prepare(NbBody *body, const NbBuildContext *build, NbError *error) {
    const Cylinder *cylinder = body->keys;
    Frame frame;
    double length = cylinder_frame(cylinder, &frame);
    if (length == 0) return nb_fail(error, NB_BAD_INPUT, "to is the same as from; a disc in 2D is a sphere");
    for (int axis = 0; axis < build->space->dimensions; axis++) {
        double reach = cylinder->radius * sqrt(fmax(1 - frame.along[axis] * frame.along[axis], 0));
        body->bounds.min[axis] = fmin(cylinder->from.at[axis], cylinder->to.at[axis]) - reach;
        body->bounds.max[axis] = fmax(cylinder->from.at[axis], cylinder->to.at[axis]) + reach;
    }
    body->thickness = fmin(length, 2 * cylinder->radius);
    return NB_OK;
}

static double cylinder_distance(const NbBody *body, const double point[3]) {
    const Cylinder *cylinder = body->keys;
    double along[3], arm[3];
    nb_subtract(cylinder->to.at, cylinder->from.at, along);
    nb_subtract(point, cylinder->from.at, arm);
    double length = nb_normalize(along), height = nb_dot(arm, along);
    nb_add_scaled(arm, -height, along, arm);
    double past_ends = fabs(height - length / 2) - length / 2, past_side = nb_length(arm) - cylinder->radius;
    return past_ends > 0 && past_side > 0 ? hypot(past_ends, past_side) : fmax(past_ends, past_side);
}

static NbBulk cylinder_bulk(const NbBody *body) {
    const Cylinder *cylinder = body->keys;
    int across = body->space->dimensions - 1;
    Frame frame;
    double length = cylinder_frame(cylinder, &frame), r = cylinder->radius;
    NbBulk bulk = {length * (across == 1 ? 2 * r : M_PI * r * r)};
    nb_add_scaled(frame.origin, length / 2, frame.along, bulk.centroid);
    nb_inertia_add(&bulk.inertia, bulk.volume * length * length / 12, frame.along);
    for (int k = 0; k < across; k++)
        nb_inertia_add(&bulk.inertia, bulk.volume * r * r / (across + 2), frame.across[k]);
    return bulk;
}

static void cylinder_surface(const NbBody *body, NbTriangles *triangles) {
    const Cylinder *cylinder = body->keys;
    Frame frame;
    double length = cylinder_frame(cylinder, &frame), r = cylinder->radius;
    const double profile[4][2] = {{0, 0}, {0, r}, {length, r}, {length, 0}};
    for (int k = 0; k < 3; k++)
        revolve(body, &frame, profile[k], profile[k + 1], facets_round(body, r), triangles);
}

const NbShapeKind nb_sphere_kind = {{"sphere", sphere_keys, sizeof(Sphere)},
                                    sphere_prepare,
                                    sphere_distance,
                                    sphere_surface,
                                    sphere_region,
                                    .bulk = sphere_bulk};
const NbShapeKind nb_cylinder_kind = {{"cylinder", cylinder_keys, sizeof(Cylinder)},
                                      cylinder_prepare,
                                      cylinder_distance,
                                      cylinder_surface,
                                      .bulk = cylinder_bulk};
