#include "geometry/mass.h"

#include <string.h>

/* ---- By boxes. One is halved until it is wholly inside, wholly outside, or small enough that a plane stands
 * for the surface in it. ---- */

/* The most of those small boxes across a body, unless they would be over half a spacing. */
static const double finest_division[] = {[2] = 1024, [3] = 96};
typedef struct {
    const NbBody *body;
    int dimensions;
    double origin[3], finest[3];
    bool knows_volume; /* so that only the thickness is looked for */
    NbBulk bulk;       /* its centroid is a sum, and both that and the inertia are about the origin */
} Tally;

static void add_box(Tally *tally, const double center[3], const double half[3], double share) {
    double volume = share, arm[3];
    for (int axis = 0; axis < 3; axis++) volume *= axis < tally->dimensions ? 2 * half[axis] : 1;
    nb_subtract(center, tally->origin, arm);
    tally->bulk.volume += volume;
    nb_add_scaled(tally->bulk.centroid, volume, arm, tally->bulk.centroid);
    nb_inertia_add(&tally->bulk.inertia, volume, arm);
    for (int axis = 0; axis < 3; axis++)
        tally->bulk.inertia.at[axis][axis] += volume * (nb_dot(half, half) - half[axis] * half[axis]) / 3;
}

/* The share of a small box that is behind the surface, which is `distance` from its center. */
static double share_inside(const Tally *tally, const double center[3], const double half[3],
                           double distance) {
    double normal[3], width[3];
    nb_body_normal(tally->body, center, normal);
    for (int axis = 0; axis < 3; axis++) width[axis] = 2 * half[axis] * normal[axis];
    return nb_clamp(0.5 - distance / fmax(nb_length(width), 1e-300), 0, 1);
}

// NOLINTNEXTLINE(misc-no-recursion): it halves the box each time
static void visit(Tally *tally, const double center[3], const double half[3]) {
    double distance = nb_body_distance(tally->body, center), reach = nb_length(half);
    if (distance > reach) return;
    NbBulk *bulk = &tally->bulk;
    bulk->thickness = fmax(bulk->thickness, -2 * distance);
    bool may_be_thicker =
        bulk->thickness < fmin(2 * (reach - distance), NB_AMPLE_THICKNESS * tally->body->shell.spacing);
    int widest = 0;
    for (int axis = 1; axis < 3 && axis < tally->dimensions; axis++) {
        if (half[axis] / tally->finest[axis] > half[widest] / tally->finest[widest]) widest = axis;
    }
    bool is_finest = 2 * half[widest] <= tally->finest[widest];
    if (tally->knows_volume && (is_finest || !may_be_thicker)) return;
    if (distance < -reach && !may_be_thicker) {
        add_box(tally, center, half, 1);
    } else if (is_finest) {
        add_box(tally, center, half, share_inside(tally, center, half, distance));
    } else {
        double part[3] = {half[0], half[1], half[2]}, middle[3] = {center[0], center[1], center[2]};
        part[widest] /= 2;
        for (int side = -1; side <= 1; side += 2) {
            middle[widest] = center[widest] + side * part[widest];
            visit(tally, middle, part);
        }
    }
}

/* ---- By the surface. Each triangle and the origin make a tetrahedron; in 2D, each segment a triangle. ----
 */

static void add_cone(Tally *tally, const NbTriangle *base, double volume) {
    int corners = tally->dimensions;
    double sum[3] = {0}, arm[3], weight = volume / ((corners + 1) * (corners + 2));
    for (int k = 0; k < corners; k++) {
        nb_subtract(base->corner[k], tally->origin, arm);
        nb_add_scaled(sum, 1, arm, sum);
        nb_inertia_add(&tally->bulk.inertia, weight, arm);
    }
    nb_inertia_add(&tally->bulk.inertia, weight, sum);
    nb_add_scaled(tally->bulk.centroid, volume / (corners + 1), sum, tally->bulk.centroid);
    tally->bulk.volume += volume;
}

/* Gives whether the faces that have the body on one side close up round it. */
static bool add_surface(Tally *tally) {
    const NbBody *body = tally->body;
    NbTriangles surface = {0};
    nb_body_add_surface(body, &surface);
    double total = 0, unclosed[3] = {0};
    for (size_t k = 0; k < surface.count; k++) {
        double normal[3], center[3], point[3],
            area = nb_triangle_normal(&surface.items[k], tally->dimensions, normal);
        nb_triangle_center(&surface.items[k], center);
        int outward = 0;
        for (int side = -1; side <= 1; side += 2) {
            nb_add_scaled(center, side * 1e-4 * body->shell.spacing, normal, point);
            outward -= side * (nb_body_distance(body, point) < 0);
        }
        nb_subtract(center, tally->origin, point);
        add_cone(tally, &surface.items[k], outward * area * nb_dot(normal, point) / tally->dimensions);
        nb_add_scaled(unclosed, outward * area, normal, unclosed);
        total += area;
    }
    bool closes = !surface.failed && nb_length(unclosed) < 1e-4 * total;
    nb_triangles_free(&surface);
    if (!closes) tally->bulk = (NbBulk){0};
    return closes;
}

/* Whether all of its shape counts, and nothing more. */
static bool is_whole(const NbBody *body) {
    for (int axis = 0; axis < 3; axis++) {
        if (nb_space_periodic(body->space, axis) &&
            body->bounds.max[axis] - body->bounds.min[axis] > (1 - 1e-6) * nb_space_side(body->space, axis))
            return false;
    }
    return body->cut_count == 0 && body->padding == 0 && !body->kind->walls;
}

static NbBulk curved_bulk(const NbBody *body) {
    NbBulk bulk = body->kind->bulk(body);
    bulk.thickness = body->thickness;
    if (!body->placed) return bulk;
    NbMatrix rotation;
    memcpy(rotation.at, body->placement.rotation, sizeof rotation.at);
    bulk.inertia = nb_matrix_turned(&bulk.inertia, &rotation);
    nb_transform_apply(&body->placement, bulk.centroid, bulk.centroid);
    return bulk;
}

NbBulk nb_body_bulk(const NbBody *body) {
    if (body->kind->bulk && is_whole(body)) return curved_bulk(body);
    Tally tally = {body, body->space->dimensions};
    double half[3] = {0}, spacing = body->shell.spacing;
    nb_box_center(&body->bounds, tally.origin);
    for (int axis = 0; axis < tally.dimensions; axis++) {
        bool has_walls = body->kind->walls && !nb_space_periodic(body->space, axis);
        half[axis] = (body->bounds.max[axis] - body->bounds.min[axis]) / 2 +
                     (has_walls ? 2 * body->shell.layers * spacing : 0);
        tally.finest[axis] = fmin(2 * half[axis] / finest_division[tally.dimensions], spacing / 2);
    }
    if (nb_body_is_primitive(body) && body->kind == &nb_box_kind) {
        add_box(&tally, tally.origin, half, 1);
        tally.bulk.thickness = body->thickness;
    } else {
        tally.knows_volume = is_whole(body) && add_surface(&tally);
        visit(&tally, tally.origin, half);
    }
    NbBulk bulk = tally.bulk;
    nb_add_scaled((double[3]){0}, 1 / fmax(bulk.volume, 1e-300), bulk.centroid, bulk.centroid);
    nb_inertia_add(&bulk.inertia, -bulk.volume, bulk.centroid);
    nb_add_scaled(tally.origin, 1, bulk.centroid, bulk.centroid);
    return bulk;
}
