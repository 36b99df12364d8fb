#include "geometry/splitting.h"

#include "base/reserve.h"

#include <stdlib.h>
#include <string.h>

/* Of `flush`: how far inside a triangle a cut must come, to be more than rounding. */
#define MARGIN 1e-2

/* Cuts are taken in no order, so each level about halves them. */
enum { DEEPEST = 200 };

/* A triangle, as the three lines that bound it. */
typedef struct {
    const NbTriangle *triangle;
    double normal[3], inward[3][3];
} Outline;

static Outline outline_of(const NbTriangle *triangle) {
    Outline outline = {triangle};
    nb_triangle_normal(triangle, 3, outline.normal);
    for (int k = 0; k < 3; k++) {
        double edge[3];
        nb_subtract(triangle->corner[(k + 1) % 3], triangle->corner[k], edge);
        nb_cross(outline.normal, edge, outline.inward[k]);
        nb_normalize(outline.inward[k]);
    }
    return outline;
}

static double height_over(const double point[3], const double origin[3], const double normal[3]) {
    double arm[3];
    nb_subtract(point, origin, arm);
    return nb_dot(arm, normal);
}

static bool enters(const Outline *outline, const NbCut *cut, double margin) {
    double from = 0, to = 1;
    for (int k = 0; k < 3; k++) {
        double a = height_over(cut->ends[0], outline->triangle->corner[k], outline->inward[k]) - margin,
               b = height_over(cut->ends[1], outline->triangle->corner[k], outline->inward[k]) - margin;
        if (a <= 0 && b <= 0) return false;
        if (a < 0) from = fmax(from, a / (a - b));
        if (b < 0) to = fmin(to, a / (a - b));
    }
    return from < to;
}

static void point_between(const NbTriangle *triangle, const double heights[3], int a, int b,
                          double point[3]) {
    nb_subtract(triangle->corner[b], triangle->corner[a], point);
    nb_add_scaled(triangle->corner[a], heights[a] / (heights[a] - heights[b]), point, point);
}

static void find_heights(const NbTriangle *triangle, const double origin[3], const double normal[3],
                         double flush, double heights[3]) {
    for (int k = 0; k < 3; k++) {
        heights[k] = height_over(triangle->corner[k], origin, normal);
        if (fabs(heights[k]) < flush) heights[k] = 0;
    }
}

/* ---- Finding ---- */

typedef struct {
    NbCuts *cuts;
    Outline outline;
    double flush;
} Search;

/* One that lies in the plane gives no cut: the triangles that leave the plane bound its face. */
static void offer(void *user, const NbTriangle *other) {
    const Search *search = user;
    NbCuts *cuts = search->cuts;
    double heights[3], points[3][3];
    find_heights(other, search->outline.triangle->corner[0], search->outline.normal, search->flush, heights);
    int found = 0;
    for (int k = 0; k < 3; k++) {
        if (heights[k] == 0) memcpy(points[found++], other->corner[k], sizeof *points);
        if (heights[k] * heights[(k + 1) % 3] < 0)
            point_between(other, heights, k, (k + 1) % 3, points[found++]);
    }
    if (found != 2) return;
    NbCut cut = {.part = other->part};
    memcpy(cut.ends, points, sizeof cut.ends);
    if (!enters(&search->outline, &cut, cuts->margin)) return;
    cuts->failed = cuts->failed || !NB_RESERVE(cuts->items, cuts->capacity, cuts->count + 1);
    if (!cuts->failed) cuts->items[cuts->count++] = cut;
}

void nb_cuts_find(NbCuts *cuts, const NbTree *tree, const NbTriangle *triangle, uint32_t skipped_part,
                  double flush) {
    cuts->count = 0;
    cuts->margin = MARGIN * flush;
    nb_tree_visit_near(tree, triangle, flush, skipped_part, offer,
                       &(Search){cuts, outline_of(triangle), flush});
}

void nb_cuts_free(NbCuts *cuts) {
    free(cuts->items);
}

/* ---- Splitting ---- */

typedef struct {
    NbCuts *cuts;
    NbTriangleVisitor visit;
    void *user;
} Splitter;

/* Along the whole line of the cut. Gives the number of pieces. */
static int halve(const Outline *outline, const NbCut *cut, double margin, NbTriangle pieces[3]) {
    const NbTriangle *whole = outline->triangle;
    double along[3], across[3], heights[3];
    nb_subtract(cut->ends[1], cut->ends[0], along);
    nb_cross(outline->normal, along, across);
    nb_normalize(across);
    find_heights(whole, cut->ends[0], across, margin / 2, heights);
    int count = 0;
    pieces[0] = pieces[1] = pieces[2] = *whole;
    for (int side = -1; side <= 1; side += 2) {
        double corners[4][3];
        int found = 0;
        for (int k = 0; k < 3; k++) {
            if (side * heights[k] >= 0) memcpy(corners[found++], whole->corner[k], sizeof *corners);
            if (heights[k] * heights[(k + 1) % 3] < 0)
                point_between(whole, heights, k, (k + 1) % 3, corners[found++]);
        }
        for (int k = 2; k < found; k++, count++) {
            memcpy(pieces[count].corner[0], corners[0], sizeof *corners);
            memcpy(pieces[count].corner[1], corners[k - 1], 2 * sizeof *corners);
        }
    }
    return heights[0] == 0 && heights[1] == 0 && heights[2] == 0 ? 1 : count;
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it
static void split(const Splitter *splitter, const NbTriangle *triangle, size_t count, int depth) {
    NbCut *cuts = splitter->cuts->items;
    Outline outline = outline_of(triangle);
    size_t kept = 0;
    for (size_t k = 0; k < count && depth < DEEPEST; k++) {
        NbCut cut = cuts[k];
        if (!enters(&outline, &cut, splitter->cuts->margin)) continue;
        cuts[k] = cuts[kept];
        cuts[kept++] = cut;
    }
    if (kept == 0) {
        splitter->visit(splitter->user, triangle);
        return;
    }
    NbCut chosen = cuts[kept / 2];
    cuts[kept / 2] = cuts[kept - 1];
    cuts[kept - 1] = chosen;
    NbTriangle pieces[3];
    int made = halve(&outline, &chosen, splitter->cuts->margin, pieces);
    for (int k = 0; k < made; k++) split(splitter, &pieces[k], kept - 1, depth + 1);
}

void nb_cuts_split(NbCuts *cuts, const NbTriangle *triangle, NbTriangleVisitor visit, void *user) {
    split(&(Splitter){cuts, visit, user}, triangle, cuts->count, 0);
}
