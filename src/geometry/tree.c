#include "geometry/tree.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 64 };

/* Its bounds are along its own axes, from its node's low corner. */
typedef struct NbTurnedBox {
    double axes[3][3];
    NbBox box;
    uint32_t part; /* of all its triangles, or NB_NO_PART */
} TurnedBox;

static double place_along(const NbTriangle *triangle, int axis) {
    return triangle->corner[0][axis] + triangle->corner[1][axis] + triangle->corner[2][axis];
}

/* Hoare's selection: leaves the lower half before the upper. */
static void split_at_median(NbTriangle *items, ptrdiff_t count, int axis) {
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        double pivot = place_along(&items[count / 2], axis);
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (place_along(&items[left], axis) < pivot) left++;
            while (place_along(&items[right], axis) > pivot) right--;
            if (left > right) break;
            NbTriangle held = items[left];
            items[left++] = items[right];
            items[right--] = held;
        }
        if (right < count / 2) low = left;
        if (count / 2 < left) high = right;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): it halves the count each time
static void add_node(NbTree *tree, uint32_t first, uint32_t count) {
    NbTriangles own = {tree->triangles.items + first, count};
    NbTreeNode *node = &tree->nodes[tree->node_count++];
    *node = (NbTreeNode){nb_triangles_bounds(&own), first, count};
    if (count > NB_LEAF_TRIANGLES) {
        NbBox places = NB_EMPTY_BOX;
        for (const NbTriangle *at = own.items; at < own.items + count; at++)
            nb_box_include(&places, (double[]){place_along(at, 0), place_along(at, 1), place_along(at, 2)});
        split_at_median(own.items, count, nb_box_longest_axis(&places));
        add_node(tree, first, count / 2);
        add_node(tree, first + count / 2, count - count / 2);
    }
    node->after = (uint32_t)tree->node_count;
}

NbStatus nb_tree_build(NbTree *tree, NbError *error) {
    if (tree->triangles.failed) return nb_fail_memory(error);
    free(tree->nodes);
    free(tree->turned);
    tree->nodes = NULL;
    tree->turned = NULL;
    tree->node_count = 0;
    if (tree->triangles.count == 0) return NB_OK;
    tree->nodes = malloc(tree->triangles.count * sizeof *tree->nodes);
    if (!tree->nodes) return nb_fail_memory(error);
    add_node(tree, 0, (uint32_t)tree->triangles.count);
    return NB_OK;
}

static void in_axes(const TurnedBox *turned, const double vector[3], double result[3]) {
    for (int axis = 0; axis < 3; axis++) result[axis] = nb_dot(turned->axes[axis], vector);
}

static void place_in(const NbTree *tree, size_t node, const double point[3], double place[3]) {
    double arm[3];
    nb_subtract(point, tree->nodes[node].box.min, arm);
    in_axes(&tree->turned[node], arm, place);
}

/* The first axis is along the longest edge, and the last as near to the mean normal as it can be. */
static void choose_axes(const NbTriangle *items, size_t count, double axes[3][3]) {
    enum { MOST_SAMPLES = 64 };
    double mean[3] = {0}, longest = 0;
    for (const NbTriangle *at = items; at < items + count; at += count / MOST_SAMPLES + 1) {
        double edges[3][3], normal[3];
        for (int k = 0; k < 3; k++) {
            nb_subtract(at->corner[(k + 1) % 3], at->corner[k], edges[k]);
            if (nb_dot(edges[k], edges[k]) <= longest) continue;
            longest = nb_dot(edges[k], edges[k]);
            memcpy(axes[0], edges[k], sizeof edges[k]);
        }
        nb_cross(edges[0], edges[1], normal);
        nb_add_scaled(mean, nb_dot(mean, normal) < 0 ? -1 : 1, normal, mean);
    }
    nb_normalize(axes[0]);
    if (nb_normalize(mean) == 0) mean[2] = 1; /* segments, in 2D */
    nb_cross(mean, axes[0], axes[1]);
    if (nb_normalize(axes[1]) < 1e-3) memcpy(axes, (double[3][3]){{1}, {0, 1}}, sizeof(double[3][3]));
    nb_cross(axes[0], axes[1], axes[2]);
}

NbStatus nb_tree_prepare(NbTree *tree, NbError *error) {
    NB_TRY(nb_tree_build(tree, error));
    tree->turned = calloc(tree->node_count + 1, sizeof *tree->turned);
    if (!tree->turned) return nb_fail_memory(error);
    for (size_t node = 0; node < tree->node_count; node++) {
        const NbTriangle *items = tree->triangles.items + tree->nodes[node].first;
        size_t count = tree->nodes[node].count;
        TurnedBox *turned = &tree->turned[node];
        *turned = (TurnedBox){.box = NB_EMPTY_BOX, items->part};
        choose_axes(items, count, turned->axes);
        for (const NbTriangle *at = items; at < items + count; at++) {
            double place[3];
            for (int k = 0; k < 3; k++) {
                place_in(tree, node, at->corner[k], place);
                nb_box_include(&turned->box, place);
            }
            if (at->part != turned->part) turned->part = NB_NO_PART;
        }
        turned->box = nb_box_grown(turned->box, 1e-9 * nb_box_diagonal(&turned->box));
    }
    return NB_OK;
}

void nb_tree_free(NbTree *tree) {
    nb_triangles_free(&tree->triangles);
    free(tree->nodes);
    free(tree->turned);
    *tree = (NbTree){0};
}

static void offer(NbNearest *nearest, const NbTriangle *triangle, const double point[3], double tie) {
    double offset[3], normal[3];
    nb_triangle_offset(triangle, point, offset);
    double distance = nb_length(offset);
    if (distance > nearest->distance + tie) return;
    nb_triangle_normal(triangle, 3, normal);
    double facing = distance > 0 ? nb_dot(offset, normal) / distance : 1;
    if (distance < nearest->distance - tie || fabs(facing) > fabs(nearest->facing)) {
        nearest->triangle = triangle;
        nearest->facing = facing;
    }
    nearest->distance = fmin(distance, nearest->distance);
}

static double discounted(double distance, double exact_to) {
    return distance > exact_to ? (distance + exact_to) / 2 : distance;
}

typedef struct {
    size_t node;
    double gap_squared;
} Pending;

static Pending pending(const NbTree *tree, size_t node, const double point[3]) {
    double place[3], upright = nb_box_gap_squared(&tree->nodes[node].box, point);
    place_in(tree, node, point, place);
    double turned = nb_box_gap_squared(&tree->turned[node].box, place);
    return (Pending){node, upright > turned ? upright : turned};
}

NbNearest nb_tree_nearest(const NbTree *tree, const double point[3], bool sheets, double exact_to) {
    NbNearest nearest = {NULL, INFINITY, 0};
    if (tree->node_count == 0) return nearest;
    double tie = 1e-9 * nb_box_diagonal(&tree->nodes[0].box);
    Pending stack[DEEPEST];
    stack[0] = (Pending){0};
    for (size_t depth = 1; depth > 0;) {
        Pending next = stack[--depth];
        const NbTreeNode *node = &tree->nodes[next.node];
        double reach = discounted(nearest.distance, exact_to) + tie;
        if (next.gap_squared > reach * reach) continue;
        if (node->count > NB_LEAF_TRIANGLES) {
            Pending first = pending(tree, next.node + 1, point), second = pending(tree, node[1].after, point);
            bool in_order = first.gap_squared <= second.gap_squared;
            stack[depth++] = in_order ? second : first;
            stack[depth++] = in_order ? first : second;
            continue;
        }
        for (const NbTriangle *at = tree->triangles.items + node->first, *end = at + node->count; at < end;
             at++) {
            if ((at->sheet != 0) == sheets) offer(&nearest, at, point, tie);
        }
    }
    nearest.distance = discounted(nearest.distance, exact_to);
    return nearest;
}

static bool ray_meets_box(const NbBox *box, const double from[3], const double direction[3]) {
    double enters = 0, leaves = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        double a = (box->min[axis] - from[axis]) / direction[axis],
               b = (box->max[axis] - from[axis]) / direction[axis];
        if ((a < b ? a : b) > enters) enters = a < b ? a : b;
        if ((a < b ? b : a) < leaves) leaves = a < b ? b : a;
    }
    return enters <= leaves;
}

/* The ray's line passes through if it lies on the same side of all three edges. Gives the way, or 0. */
static int ray_meets_triangle(const NbTriangle *triangle, const double from[3], const double direction[3]) {
    double arms[3][3], across[3];
    int positive = 0, negative = 0;
    for (int k = 0; k < 3; k++) nb_subtract(triangle->corner[k], from, arms[k]);
    for (int k = 0; k < 3; k++) {
        nb_cross(arms[k], arms[(k + 1) % 3], across);
        positive += nb_dot(across, direction) > 0;
        negative += nb_dot(across, direction) < 0;
    }
    double ahead = nb_dot(across, arms[1]);
    return (positive == 3 && ahead > 0) - (negative == 3 && ahead < 0);
}

static bool ray_meets_node(const NbTree *tree, size_t node, const double from[3], const double direction[3]) {
    if (!ray_meets_box(&tree->nodes[node].box, from, direction)) return false;
    double place[3], way[3];
    place_in(tree, node, from, place);
    in_axes(&tree->turned[node], direction, way);
    return ray_meets_box(&tree->turned[node].box, place, way);
}

void nb_tree_cast(const NbTree *tree, const double point[3],
                  void (*cross)(void *user, const NbTriangle *, int way), void *user) {
    /* Askew, so that rays from a lattice do not run into the edges of a regular mesh. */
    static const double direction[3] = {0.0917263541, 0.1436129847, 0.9853742319};
    for (size_t at = 0; at < tree->node_count;) {
        const NbTreeNode *node = &tree->nodes[at];
        bool meets = ray_meets_node(tree, at, point, direction);
        for (uint32_t k = 0; meets && node->count <= NB_LEAF_TRIANGLES && k < node->count; k++) {
            const NbTriangle *triangle = &tree->triangles.items[node->first + k];
            int way = triangle->sheet ? 0 : ray_meets_triangle(triangle, point, direction);
            if (way) cross(user, triangle, way);
        }
        at = meets ? at + 1 : node->after;
    }
}

bool nb_tree_outline_encloses(const NbTree *tree, const double point[3]) {
    bool inside = false;
    for (size_t at = 0; at < tree->node_count;) {
        const NbTreeNode *node = &tree->nodes[at];
        bool meets =
            node->box.min[1] <= point[1] && point[1] < node->box.max[1] && point[0] < node->box.max[0];
        for (uint32_t k = 0; meets && node->count <= NB_LEAF_TRIANGLES && k < node->count; k++) {
            const NbTriangle *edge = &tree->triangles.items[node->first + k];
            const double *a = edge->corner[0], *b = edge->corner[1];
            if ((a[1] > point[1]) != (b[1] > point[1]))
                inside ^= point[0] < a[0] + (point[1] - a[1]) / (b[1] - a[1]) * (b[0] - a[0]);
        }
        at = meets ? at + 1 : node->after;
    }
    return inside;
}

static bool boxes_meet(const NbBox *a, const NbBox *b, double margin) {
    for (int axis = 0; axis < 3; axis++) {
        if (a->min[axis] > b->max[axis] + margin || b->min[axis] > a->max[axis] + margin) return false;
    }
    return true;
}

/* Each of the two turned boxes is tried along its own axes. */
static bool may_meet(const NbTree *tree, size_t node, const NbTriangle *triangle, const TurnedBox *own,
                     double margin) {
    const TurnedBox *turned = &tree->turned[node];
    NbBox theirs = NB_EMPTY_BOX, mine;
    double place[3], middle[3], center[3];
    for (int k = 0; k < 3; k++) {
        place_in(tree, node, triangle->corner[k], place);
        nb_box_include(&theirs, place);
    }
    if (!boxes_meet(&theirs, &turned->box, margin)) return false;
    nb_box_center(&turned->box, middle);
    nb_subtract(tree->nodes[node].box.min, triangle->corner[0], center);
    for (int k = 0; k < 3; k++) nb_add_scaled(center, middle[k], turned->axes[k], center);
    in_axes(own, center, place);
    for (int axis = 0; axis < 3; axis++) {
        double reach = 0;
        for (int k = 0; k < 3; k++)
            reach += (turned->box.max[k] - middle[k]) * fabs(nb_dot(turned->axes[k], own->axes[axis]));
        mine.min[axis] = place[axis] - reach;
        mine.max[axis] = place[axis] + reach;
    }
    return boxes_meet(&mine, &own->box, margin);
}

void nb_tree_visit_near(const NbTree *tree, const NbTriangle *triangle, double margin, uint32_t skipped_part,
                        NbTriangleVisitor visit, void *user) {
    TurnedBox own = {.box = NB_EMPTY_BOX};
    NbBox bounds = NB_EMPTY_BOX;
    choose_axes(triangle, 1, own.axes);
    for (int k = 0; k < 3; k++) {
        double arm[3], place[3];
        nb_subtract(triangle->corner[k], triangle->corner[0], arm);
        in_axes(&own, arm, place);
        nb_box_include(&own.box, place);
        nb_box_include(&bounds, triangle->corner[k]);
    }
    for (size_t at = 0; at < tree->node_count;) {
        const NbTreeNode *node = &tree->nodes[at];
        bool meets = (skipped_part == NB_NO_PART || tree->turned[at].part != skipped_part) &&
                     boxes_meet(&node->box, &bounds, margin) && may_meet(tree, at, triangle, &own, margin);
        for (uint32_t k = 0; meets && node->count <= NB_LEAF_TRIANGLES && k < node->count; k++) {
            const NbTriangle *other = &tree->triangles.items[node->first + k];
            if (!other->sheet && other->part != skipped_part) visit(user, other);
        }
        at = meets ? at + 1 : node->after;
    }
}
