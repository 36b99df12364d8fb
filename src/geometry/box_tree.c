#include "geometry/box_tree.h"

#include <stdlib.h>

enum { DEEPEST = 64 };

/* In depth-first order, with an item in each leaf. */
typedef struct NbBoxNode {
    NbBox box;
    size_t item, count;
} Node;

typedef struct {
    double key;
    size_t item;
} Entry;

static int compare_entries(const void *first, const void *second) {
    const Entry *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->item > b->item) - (a->item < b->item);
}

static double middle_of(const NbBox *box, int axis) {
    double middle = (box->min[axis] + box->max[axis]) / 2;
    return isfinite(middle) ? middle : 0;
}

// NOLINTNEXTLINE(misc-no-recursion): it halves the count each time
static void fill_node(Node *node, const NbBox *boxes, Entry *entries, size_t count) {
    *node = (Node){boxes[entries->item], entries->item, count};
    if (count == 1) return;
    NbBox middles = NB_EMPTY_BOX;
    for (size_t k = 0; k < count; k++) {
        const NbBox *box = &boxes[entries[k].item];
        nb_box_include(&middles, (double[]){middle_of(box, 0), middle_of(box, 1), middle_of(box, 2)});
        nb_box_join(&node->box, box);
    }
    int axis = nb_box_longest_axis(&middles);
    for (size_t k = 0; k < count; k++) entries[k].key = middle_of(&boxes[entries[k].item], axis);
    qsort(entries, count, sizeof *entries, compare_entries);
    fill_node(node + 1, boxes, entries, count / 2);
    fill_node(node + count / 2 * 2, boxes, entries + count / 2, count - count / 2);
}

NbStatus nb_box_tree_build(NbBoxTree *tree, const NbSpace *space, const NbBox *boxes, size_t count,
                           NbArena *arena, NbError *error) {
    *tree = (NbBoxTree){space};
    if (count == 0) return NB_OK;
    Node *nodes = nb_arena_allocate(arena, 2 * count, sizeof *nodes);
    Entry *entries = nb_arena_allocate(arena, count, sizeof *entries);
    if (!nodes || !entries) return nb_fail_memory(error);
    for (size_t k = 0; k < count; k++) entries[k].item = k;
    fill_node(tree->nodes = nodes, boxes, entries, count);
    return NB_OK;
}

/* To the nearest periodic image. */
static double gap_squared(const NbSpace *space, const NbBox *box, const double point[3]) {
    double squares = 0;
    for (int axis = 0; axis < space->dimensions; axis++) {
        double at = point[axis];
        if (nb_space_periodic(space, axis))
            at -= nb_space_side(space, axis) * rint((at - middle_of(box, axis)) / nb_space_side(space, axis));
        double below = box->min[axis] - at, above = at - box->max[axis];
        squares += below > 0 ? below * below : above > 0 ? above * above : 0;
    }
    return squares;
}

NbNearestItem nb_box_tree_nearest(const NbBoxTree *tree, const double point[3], double within,
                                  NbItemDistance distance, const void *user) {
    NbNearestItem nearest = {within, SIZE_MAX};
    if (!tree->nodes) return nearest;
    struct Pending {
        const Node *node;
        double gap_squared;
    } stack[DEEPEST];
    stack[0] = (struct Pending){tree->nodes, gap_squared(tree->space, &tree->nodes->box, point)};
    for (size_t depth = 1; depth > 0;) {
        const Node *node = stack[--depth].node;
        double reach = nearest.distance > 0 ? nearest.distance : 0;
        if (stack[depth].gap_squared > reach * reach || isinf(stack[depth].gap_squared)) continue;
        if (node->count == 1) {
            double own = distance(user, node->item, point);
            bool wins_tie = own == nearest.distance && nearest.item != SIZE_MAX && node->item < nearest.item;
            if (own < nearest.distance || wins_tie) nearest = (NbNearestItem){own, node->item};
            continue;
        }
        struct Pending halves[] = {{node + 1}, {node + node->count / 2 * 2}};
        for (int k = 0; k < 2; k++)
            halves[k].gap_squared = gap_squared(tree->space, &halves[k].node->box, point);
        bool nearer = halves[1].gap_squared < halves[0].gap_squared;
        stack[depth++] = halves[!nearer];
        stack[depth++] = halves[nearer];
    }
    return nearest;
}
