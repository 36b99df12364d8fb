#include "geometry/triangles.h"

#include "base/reserve.h"

#include <stdlib.h>
#include <string.h>

void nb_triangles_copy(NbTriangles *triangles, const NbTriangle *triangle) {
    triangles->failed =
        triangles->failed || !NB_RESERVE(triangles->items, triangles->capacity, triangles->count + 1);
    if (!triangles->failed) triangles->items[triangles->count++] = *triangle;
}

void nb_triangles_add(NbTriangles *triangles, const double a[3], const double b[3], const double c[3]) {
    nb_triangles_copy(triangles, &(NbTriangle){{{a[0], a[1], a[2]}, {b[0], b[1], b[2]}, {c[0], c[1], c[2]}}});
}

void nb_triangles_add_quad(NbTriangles *triangles, const double a[3], const double b[3], const double c[3],
                           const double d[3]) {
    nb_triangles_add(triangles, a, b, c);
    nb_triangles_add(triangles, a, c, d);
}

void nb_triangles_add_box(NbTriangles *triangles, const NbBox *box, int dimensions) {
    double corners[8][3];
    for (int k = 0; k < 8; k++) nb_box_corner(box, k, corners[k]);
    for (int face = 0; face < 2 * dimensions; face++) {
        int axis = face / 2, first = (face % 2) << axis, u = 1 << (axis + 1) % dimensions,
            v = 1 << (axis + 2) % 3;
        if (dimensions == 2) {
            nb_triangles_add(triangles, corners[first], corners[first + u], corners[first + u]);
        } else {
            nb_triangles_add_quad(triangles, corners[first], corners[first + u], corners[first + u + v],
                                  corners[first + v]);
        }
    }
}

void nb_triangles_free(NbTriangles *triangles) {
    free(triangles->items);
    *triangles = (NbTriangles){0};
}

NbBox nb_triangles_bounds(const NbTriangles *triangles) {
    NbBox bounds = NB_EMPTY_BOX;
    for (size_t k = 0; k < 3 * triangles->count; k++)
        nb_box_include(&bounds, triangles->items[k / 3].corner[k % 3]);
    return bounds;
}

void nb_triangle_center(const NbTriangle *triangle, double center[3]) {
    const double(*corner)[3] = triangle->corner;
    for (int axis = 0; axis < 3; axis++)
        center[axis] = (corner[0][axis] + corner[1][axis] + corner[2][axis]) / 3;
}

double nb_triangle_normal(const NbTriangle *triangle, int dimensions, double normal[3]) {
    double u[3], v[3] = {0, 0, 2};
    nb_subtract(triangle->corner[1], triangle->corner[0], u);
    if (dimensions == 3) nb_subtract(triangle->corner[2], triangle->corner[0], v);
    nb_cross(u, v, normal);
    return nb_normalize(normal) / 2;
}

void nb_segment_offset(const double a[3], const double b[3], const double point[3], double offset[3]) {
    double edge[3];
    nb_subtract(b, a, edge);
    nb_subtract(point, a, offset);
    double length_squared = nb_dot(edge, edge);
    if (length_squared > 0)
        nb_add_scaled(offset, -nb_clamp(nb_dot(offset, edge) / length_squared, 0, 1), edge, offset);
}

void nb_triangle_offset(const NbTriangle *triangle, const double point[3], double offset[3]) {
    const double(*corner)[3] = triangle->corner;
    double normal[3], arm[3], nearest = INFINITY;
    bool flat = nb_triangle_normal(triangle, 3, normal) == 0;
    for (int k = 0; k < 3; k++) {
        double edge[3], inward[3], beside[3];
        nb_subtract(corner[(k + 1) % 3], corner[k], edge);
        nb_subtract(point, corner[k], arm);
        nb_cross(normal, edge, inward);
        if (!flat && nb_dot(inward, arm) >= 0) continue;
        nb_segment_offset(corner[k], corner[(k + 1) % 3], point, beside);
        if (nb_dot(beside, beside) >= nearest) continue;
        nearest = nb_dot(beside, beside);
        memcpy(offset, beside, sizeof beside);
    }
    if (isinf(nearest)) nb_add_scaled((double[3]){0}, nb_dot(normal, arm), normal, offset);
}
