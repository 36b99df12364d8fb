#include "geometry/tree.h"

#include <stdlib.h>

enum { DEEPEST = 64 };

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
        double sides[3];
        nb_subtract(node->box.max, node->box.min, sides);
        int longest = sides[1] > sides[0];
        split_at_median(own.items, count, sides[2] > sides[longest] ? 2 : longest);
        add_node(tree, first, count / 2);
        add_node(tree, first + count / 2, count - count / 2);
    }
    node->after = (uint32_t)tree->node_count;
}

NbStatus nb_tree_build(NbTree *tree, NbError *error) {
    if (tree->triangles.failed) return nb_fail_memory(error);
    if (tree->triangles.count == 0) return NB_OK;
    tree->nodes = malloc(tree->triangles.count * sizeof *tree->nodes);
    if (!tree->nodes) return nb_fail_memory(error);
    add_node(tree, 0, (uint32_t)tree->triangles.count);
    return NB_OK;
}

void nb_tree_free(NbTree *tree) {
    nb_triangles_free(&tree->triangles);
    free(tree->nodes);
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

NbNearest nb_tree_nearest(const NbTree *tree, const double point[3], bool sheets, double exact_to) {
    NbNearest nearest = {NULL, INFINITY, 0};
    if (tree->node_count == 0) return nearest;
    double tie = 1e-9 * nb_box_diagonal(&tree->nodes[0].box);
    const NbTreeNode *stack[DEEPEST] = {tree->nodes};
    for (size_t depth = 1; depth > 0;) {
        const NbTreeNode *node = stack[--depth];
        double reach = discounted(nearest.distance, exact_to) + tie;
        if (nb_box_gap_squared(&node->box, point) > reach * reach) continue;
        if (node->count > NB_LEAF_TRIANGLES) {
            const NbTreeNode *first = node + 1, *second = &tree->nodes[first->after];
            bool in_order = nb_box_gap_squared(&first->box, point) <= nb_box_gap_squared(&second->box, point);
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

/* The ray's line passes through if it lies on the same side of all three edges. */
static bool ray_meets_triangle(const NbTriangle *triangle, const double from[3], const double direction[3]) {
    double arms[3][3], across[3];
    int positive = 0, negative = 0;
    for (int k = 0; k < 3; k++) nb_subtract(triangle->corner[k], from, arms[k]);
    for (int k = 0; k < 3; k++) {
        nb_cross(arms[k], arms[(k + 1) % 3], across);
        positive += nb_dot(across, direction) > 0;
        negative += nb_dot(across, direction) < 0;
    }
    double ahead = nb_dot(across, arms[1]);
    return (positive == 3 && ahead > 0) || (negative == 3 && ahead < 0);
}

bool nb_tree_encloses(const NbTree *tree, const double point[3]) {
    /* Askew, so that rays from a lattice do not run into the edges of a regular mesh. */
    static const double direction[3] = {0.0917263541, 0.1436129847, 0.9853742319};
    bool inside = false;
    for (size_t at = 0; at < tree->node_count;) {
        const NbTreeNode *node = &tree->nodes[at];
        bool meets = ray_meets_box(&node->box, point, direction);
        for (uint32_t k = 0; meets && node->count <= NB_LEAF_TRIANGLES && k < node->count; k++) {
            const NbTriangle *triangle = &tree->triangles.items[node->first + k];
            inside ^= !triangle->sheet && ray_meets_triangle(triangle, point, direction);
        }
        at = meets ? at + 1 : node->after;
    }
    return inside;
}
