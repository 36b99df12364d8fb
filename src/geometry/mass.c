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
} Integral;

static void add_box(Integral *integral, const double center[3], const double half[3], double share) {
    double volume = share, arm[3];
    for (int axis = 0; axis < 3; axis++) volume *= axis < integral->dimensions ? 2 * half[axis] : 1;
    nb_subtract(center, integral->origin, arm);
    integral->bulk.volume += volume;
    nb_add_scaled(integral->bulk.centroid, volume, arm, integral->bulk.centroid);
    nb_inertia_add(&integral->bulk.inertia, volume, arm);
    for (int axis = 0; axis < 3; axis++)
        integral->bulk.inertia.at[axis][axis] += volume * (nb_dot(half, half) - half[axis] * half[axis]) / 3;
}

/* The share of a small box that is behind the surface, which is `distance` from its center. */
static double share_inside(const Integral *integral, const double center[3], const double half[3],
                           double distance) {
    double normal[3], width[3];
    nb_body_normal(integral->body, center, normal);
    for (int axis = 0; axis < 3; axis++) width[axis] = 2 * half[axis] * normal[axis];
    return nb_clamp(0.5 - distance / fmax(nb_length(width), 1e-300), 0, 1);
}

// NOLINTNEXTLINE(misc-no-recursion): it halves the box each time
static void visit(Integral *integral, const double center[3], const double half[3]) {
    double distance = nb_body_distance(integral->body, center), reach = nb_length(half);
    if (distance > reach) return;
    NbBulk *bulk = &integral->bulk;
    bulk->thickness = fmax(bulk->thickness, -2 * distance);
    bool may_be_thicker =
        bulk->thickness < fmin(2 * (reach - distance), NB_AMPLE_THICKNESS * integral->body->shell.spacing);
    int widest = 0;
    for (int axis = 1; axis < 3 && axis < integral->dimensions; axis++) {
        if (half[axis] / integral->finest[axis] > half[widest] / integral->finest[widest]) widest = axis;
    }
    bool is_finest = 2 * half[widest] <= integral->finest[widest];
    if (integral->knows_volume && (is_finest || !may_be_thicker)) return;
    if (distance < -reach && !may_be_thicker) {
        add_box(integral, center, half, 1);
    } else if (is_finest) {
        add_box(integral, center, half, share_inside(integral, center, half, distance));
    } else {
        double part[3] = {half[0], half[1], half[2]}, middle[3] = {center[0], center[1], center[2]};
        part[widest] /= 2;
        for (int side = -1; side <= 1; side += 2) {
            middle[widest] = center[widest] + side * part[widest];
            visit(integral, middle, part);
        }
    }
}

/* ---- By the surface. Each triangle and the origin make a tetrahedron; in 2D, each segment a triangle. ----
 */

static void add_cone(Integral *integral, const NbTriangle *base, double volume) {
    int corners = integral->dimensions;
    double sum[3] = {0}, arm[3], weight = volume / ((corners + 1) * (corners + 2));
    for (int k = 0; k < corners; k++) {
        nb_subtract(base->corner[k], integral->origin, arm);
        nb_add_scaled(sum, 1, arm, sum);
        nb_inertia_add(&integral->bulk.inertia, weight, arm);
    }
    nb_inertia_add(&integral->bulk.inertia, weight, sum);
    nb_add_scaled(integral->bulk.centroid, volume / (corners + 1), sum, integral->bulk.centroid);
    integral->bulk.volume += volume;
}

/* Gives whether the faces that have the body on one side close up round it. */
static bool add_surface(Integral *integral) {
    const NbBody *body = integral->body;
    NbTriangles surface = {0};
    nb_body_add_surface(body, &surface);
    double total = 0, unclosed[3] = {0};
    for (size_t k = 0; k < surface.count; k++) {
        double normal[3], center[3], point[3],
            area = nb_triangle_normal(&surface.items[k], integral->dimensions, normal);
        nb_triangle_center(&surface.items[k], center);
        int outward = 0;
        for (int side = -1; side <= 1; side += 2) {
            nb_add_scaled(center, side * 1e-4 * body->shell.spacing, normal, point);
            outward -= side * (nb_body_distance(body, point) < 0);
        }
        nb_subtract(center, integral->origin, point);
        add_cone(integral, &surface.items[k], outward * area * nb_dot(normal, point) / integral->dimensions);
        nb_add_scaled(unclosed, outward * area, normal, unclosed);
        total += area;
    }
    bool closes = !surface.failed && nb_length(unclosed) < 1e-4 * total;
    nb_triangles_free(&surface);
    if (!closes) integral->bulk = (NbBulk){0};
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
    Integral integral = {body, body->space->dimensions};
    double half[3] = {0}, spacing = body->shell.spacing;
    nb_box_center(&body->bounds, integral.origin);
    for (int axis = 0; axis < integral.dimensions; axis++) {
        bool has_walls = body->kind->walls && !nb_space_periodic(body->space, axis);
        half[axis] = (body->bounds.max[axis] - body->bounds.min[axis]) / 2 +
                     (has_walls ? 2 * body->shell.layers * spacing : 0);
        integral.finest[axis] = fmin(2 * half[axis] / finest_division[integral.dimensions], spacing / 2);
    }
    if (nb_body_is_primitive(body) && body->kind == &nb_box_kind) {
        add_box(&integral, integral.origin, half, 1);
        integral.bulk.thickness = body->thickness;
    } else {
        integral.knows_volume = is_whole(body) && add_surface(&integral);
        visit(&integral, integral.origin, half);
    }
    NbBulk bulk = integral.bulk;
    nb_add_scaled((double[3]){0}, 1 / fmax(bulk.volume, 1e-300), bulk.centroid, bulk.centroid);
    nb_inertia_add(&bulk.inertia, -bulk.volume, bulk.centroid);
    nb_add_scaled(integral.origin, 1, bulk.centroid, bulk.centroid);
    return bulk;
}
