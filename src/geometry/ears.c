#include "geometry/ears.h"

#include "base/limits.h"

#include <stdlib.h>

/* A corner, as seen from the side from which the face runs counterclockwise. */
typedef struct Corner {
    double x, y;
    const double *place;
    struct Corner *before, *after;
    bool is_ear;
} Corner;

/* Twice the area; positive for a turn to the left. */
static double turn(const Corner *a, const Corner *b, const Corner *c) {
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

/* Corners that are in line but for rounding count as straight. */
static int side_of(const Corner *a, const Corner *b, const Corner *c) {
    double area = turn(a, b, c);
    double rounding =
        1e-9 * (fabs(b->x - a->x) + fabs(b->y - a->y)) * (fabs(c->x - a->x) + fabs(c->y - a->y));
    return (area > rounding) - (area < -rounding);
}

static bool coincide(const Corner *a, const Corner *b) {
    return a->x == b->x && a->y == b->y;
}

static void lay_flat(const double (*places)[3], size_t count, Corner *corners) {
    double normal[3] = {0}, arms[2][3], part[3];
    for (size_t k = 2; k < count; k++) {
        nb_subtract(places[k - 1], places[0], arms[0]);
        nb_subtract(places[k], places[0], arms[1]);
        nb_cross(arms[0], arms[1], part);
        nb_add_scaled(normal, 1, part, normal);
    }
    int axis = nb_box_longest_axis(&(NbBox){.max = {fabs(normal[0]), fabs(normal[1]), fabs(normal[2])}});
    int u = (axis + 1 + (normal[axis] < 0)) % 3, v = 3 - axis - u;
    for (size_t k = 0; k < count; k++)
        corners[k] = (Corner){places[k][u] - places[0][u], places[k][v] - places[0][v], places[k],
                              &corners[(k + count - 1) % count], &corners[(k + 1) % count]};
}

/* Whether an edge that starts at one of the ear's own corners, as those of a hole's seam do, leads into it.
 */
static bool leads_in(const Corner *ear[3], const Corner *from, const Corner *to) {
    for (int k = 0; k < 3; k++) {
        if (coincide(from, ear[k]) && side_of(ear[k], ear[(k + 1) % 3], to) > 0 &&
            side_of(ear[k], to, ear[(k + 2) % 3]) > 0)
            return true;
    }
    return false;
}

static bool is_ear(const Corner *tip) {
    const Corner *ear[3] = {tip->before, tip, tip->after};
    if (coincide(tip, ear[0]) || coincide(tip, ear[2]) || coincide(ear[0], ear[2])) return true;
    if (side_of(ear[0], tip, ear[2]) <= 0) return false;
    double left = fmin(fmin(ear[0]->x, tip->x), ear[2]->x), right = fmax(fmax(ear[0]->x, tip->x), ear[2]->x);
    for (const Corner *other = ear[2]->after; other != ear[0]; other = other->after) {
        if (other->x < left || other->x > right) continue;
        if (coincide(other, ear[0]) || coincide(other, tip) || coincide(other, ear[2])) {
            if (leads_in(ear, other, other->before) || leads_in(ear, other, other->after)) return false;
        } else if (side_of(ear[0], tip, other) >= 0 && side_of(tip, ear[2], other) >= 0 &&
                   side_of(ear[2], ear[0], other) >= 0) {
            return false;
        }
    }
    return true;
}

/* A face that crosses itself may have no ear, and then the corner that adds the least area goes. */
static Corner *next_tip(Corner *from) {
    Corner *least = from, *at = from;
    do {
        if (at->is_ear) return at;
        if (fabs(turn(at->before, at, at->after)) < fabs(turn(least->before, least, least->after)))
            least = at;
    } while ((at = at->after) != from);
    return least;
}

static void clip_ears(NbTriangles *triangles, Corner *corners, size_t count) {
    for (size_t k = 0; k < count; k++) corners[k].is_ear = is_ear(&corners[k]);
    for (Corner *from = corners + 1; count > 2; count--) {
        Corner *tip = next_tip(from), *before = tip->before, *after = tip->after;
        nb_triangles_add(triangles, before->place, tip->place, after->place);
        before->after = after;
        after->before = before;
        before->is_ear = count > 3 && is_ear(before);
        after->is_ear = count > 3 && is_ear(after);
        from = after->after;
    }
}

NbStatus nb_triangles_add_face(NbTriangles *triangles, const double (*corners)[3], size_t count,
                               NbError *error) {
    Corner few[8], *flat = count <= NB_COUNT(few) ? few : malloc(count * sizeof *flat);
    if (!flat) return nb_fail_memory(error);
    lay_flat(corners, count, flat);
    bool is_convex = true;
    for (size_t k = 0; k < count && count > 3; k++)
        is_convex &= side_of(flat[k].before, &flat[k], flat[k].after) >= 0 &&
                     side_of(flat, &flat[k], flat[k].after) >= 0;
    bool fits = is_convex || count <= NB_MAX_POLYGON_POINTS;
    for (size_t k = 2; is_convex && k < count; k++)
        nb_triangles_add(triangles, corners[0], corners[k - 1], corners[k]);
    if (!is_convex && fits) clip_ears(triangles, flat, count);
    if (flat != few) free(flat);
    return fits ? NB_OK
                : nb_fail(error, NB_BAD_INPUT,
                          "a concave face has %zu corners; the limit is %d, so export the mesh as triangles",
                          count, NB_MAX_POLYGON_POINTS);
}
