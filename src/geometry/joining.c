#include "geometry/joining.h"

#include <stdlib.h>
#include <string.h>

/* In radians: faces that part by more than this never lie on each other, however narrow they are. */
#define WIDEST_FLUSH 0.01

/* These bound the work on an edge that very many triangles share, and on a long chain of deductions. */
enum { MOST_COMPARED = 64, MOST_ROUNDS = 8 };

/* A triangle at an edge that more than two share. */
typedef struct {
    uint32_t side;
    uint32_t stack; /* the same for those that lie on each other */
    double angle;   /* about the edge */
    double slack;   /* of that angle */
    int64_t level;  /* its rank within its stack, and later among the pairs */
} Fin;

/* Those of one edge that have no mate yet, in order round it. */
typedef struct {
    Fin *fins;
    size_t count;
} Fan;

typedef struct {
    const NbWelded *mesh;
    NbJoined *joined;
    double flush;
    uint32_t *runs;          /* for each triangle: how often the file had closed up before it */
    uint32_t *next_in_part;  /* rings of triangles */
    uint32_t *next_in_stack; /* rings of sides */
} Joiner;

/* Triangles that face the same way run along their edge in opposite directions. */
static void join(const Joiner *joiner, uint32_t side, uint32_t other) {
    uint32_t *facings = joiner->joined->facings;
    bool *is_twisted = joiner->joined->is_twisted;
    bool opposed = joiner->mesh->corners[other / 3][other % 3] == joiner->mesh->corners[side / 3][side % 3];
    uint32_t mine = nb_root_of(facings, side / 3 * 2 + opposed), theirs = nb_root_of(facings, other / 3 * 2);
    is_twisted[theirs / 2] |= mine == (theirs ^ 1) || is_twisted[mine / 2];
    if (mine / 2 == theirs / 2) return;
    facings[mine] = theirs;
    facings[mine ^ 1] = theirs ^ 1;
    uint32_t *next = joiner->next_in_part, held = next[side / 3];
    next[side / 3] = next[other / 3];
    next[other / 3] = held;
}

static uint32_t part_of(const Joiner *joiner, const Fin *fin) {
    return nb_joined_part(joiner->joined, fin->side / 3);
}

/* ---- The order round an edge ---- */

static int by_angle(const void *first, const void *second) {
    const Fin *a = first, *b = second;
    return (a->angle > b->angle) - (a->angle < b->angle);
}

static int by_stack(const void *first, const void *second) {
    const Fin *a = first, *b = second;
    if (a->stack != b->stack) return a->stack > b->stack ? 1 : -1;
    return a->level != b->level ? (a->level > b->level) - (a->level < b->level)
                                : (a->side > b->side) - (a->side < b->side);
}

/* Faces that lie on each other are ordered as if each part were lifted off their plane by its number, so that
 * all the edges of a face agree on which is on top. */
static void sort_fan(const Joiner *joiner, Fan *fan) {
    static const double askew[3] = {0.5377913, 0.3182461, 0.7807077};
    const NbTriangle *triangles = joiner->mesh->triangles->items;
    const double *from = triangles[fan->fins->side / 3].corner[fan->fins->side % 3],
                 *to = triangles[fan->fins->side / 3].corner[(fan->fins->side + 1) % 3];
    double along[3], x[3], y[3];
    nb_subtract(nb_comes_before(from, to) ? to : from, nb_comes_before(from, to) ? from : to, along);
    nb_normalize(along);
    nb_cross(along, askew, x);
    nb_normalize(x);
    nb_cross(along, x, y);
    for (Fin *fin = fan->fins; fin < fan->fins + fan->count; fin++) {
        double arm[3], normal[3];
        nb_subtract(triangles[fin->side / 3].corner[(fin->side + 2) % 3], from, arm);
        nb_cross(along, arm, normal);
        fin->angle = atan2(nb_dot(arm, y), nb_dot(arm, x));
        fin->slack = fmin(joiner->flush / nb_length(normal), WIDEST_FLUSH);
        fin->level = (nb_dot(normal, askew) > 0 ? 1 : -1) * (int64_t)part_of(joiner, fin);
    }
    qsort(fan->fins, fan->count, sizeof *fan->fins, by_angle);
    for (Fin *fin = fan->fins + 1; fin < fan->fins + fan->count; fin++)
        fin->stack = fin[-1].stack + (fin->angle - fin[-1].angle > fmax(fin->slack, fin[-1].slack));
    qsort(fan->fins, fan->count, sizeof *fan->fins, by_stack);
    for (const Fin *fin = fan->fins + 1; fin < fan->fins + fan->count; fin++) {
        if (fin->stack != fin[-1].stack) continue;
        joiner->next_in_stack[fin->side] = joiner->next_in_stack[fin[-1].side];
        joiner->next_in_stack[fin[-1].side] = fin->side;
    }
}

/* ---- Pairing ---- */

static void pair(const Joiner *joiner, Fan *fan, size_t first, size_t second) {
    join(joiner, fan->fins[second].side, fan->fins[first].side);
    memmove(fan->fins + second, fan->fins + second + 1, (--fan->count - second) * sizeof *fan->fins);
    memmove(fan->fins + first, fan->fins + first + 1, (--fan->count - first) * sizeof *fan->fins);
}

/* A file that has one body after another says which two go together. A face and its copy close up too, but
 * are no body. */
static void pair_by_runs(const Joiner *joiner, Fan *fan) {
    for (size_t k = 0; k < fan->count && fan->count <= MOST_COMPARED;) {
        size_t mates = 0, mate = 0;
        for (size_t n = 0; n < fan->count; n++) {
            if (n == k || joiner->runs[fan->fins[n].side / 3] != joiner->runs[fan->fins[k].side / 3])
                continue;
            mates++;
            mate = n;
        }
        if (mates == 1 && mate > k && fan->fins[mate].stack != fan->fins[k].stack) {
            pair(joiner, fan, k, mate);
        } else {
            k++;
        }
    }
}

/* Two that are already of one part go together, and so do the last two. Gives whether there were any. */
static bool pair_known(const Joiner *joiner, Fan *fan) {
    size_t before = fan->count;
    for (size_t k = 1; k < fan->count && fan->count <= MOST_COMPARED; k++) {
        size_t mate = 0;
        while (mate < k && (part_of(joiner, &fan->fins[mate]) != part_of(joiner, &fan->fins[k]) ||
                            fan->fins[mate].stack == fan->fins[k].stack))
            mate++;
        if (mate == k) continue;
        pair(joiner, fan, mate, k);
        k -= 2;
    }
    if (fan->count == 2) pair(joiner, fan, 0, 1);
    return fan->count < before;
}

/* Whether pairing neighbors, from this one on, would fold a face back on one that it lies on. */
static bool folds(const Fan *fan, size_t start) {
    for (size_t k = start; k + 1 < start + fan->count; k += 2) {
        if (fan->fins[k].stack == fan->fins[(k + 1) % fan->count].stack) return true;
    }
    return false;
}

/* Whether a face of one's part lies on a face of the other's. They would cancel if the parts were one. */
static bool lies_on(const Joiner *joiner, const Fin *fin, const Fin *other) {
    uint32_t triangle = fin->side / 3, part = part_of(joiner, other);
    for (int k = 0; k < MOST_COMPARED; k++) {
        for (uint32_t side = 3 * triangle; side < 3 * triangle + 3; side++) {
            uint32_t at = joiner->next_in_stack[side];
            for (int n = 0; at != side && n < MOST_COMPARED; n++, at = joiner->next_in_stack[at]) {
                if (nb_joined_part(joiner->joined, at / 3) == part) return true;
            }
        }
        triangle = joiner->next_in_part[triangle];
        if (triangle == fin->side / 3) break;
    }
    return false;
}

static bool clash(const Joiner *joiner, const Fin *a, const Fin *b) {
    return lies_on(joiner, a, b) || lies_on(joiner, b, a);
}

/* Of fins that are listed in pairs, gives the one at `first` a mate that it does not clash with, if there is
 * one. A trade within a stack comes first, since it keeps the shape. */
static void avoid_clash(const Joiner *joiner, Fin *fins, size_t first, size_t count) {
    if (count > MOST_COMPARED || !clash(joiner, &fins[first], &fins[first + 1])) return;
    for (int anywhere = 0; anywhere < 2; anywhere++) {
        for (size_t k = first + 2; k < count; k++) {
            if (!anywhere && fins[k].stack != fins[first + 1].stack && fins[k].stack != fins[first].stack)
                continue;
            size_t traded = !anywhere && fins[k].stack == fins[first].stack ? first : first + 1;
            if (clash(joiner, &fins[k], &fins[2 * first + 1 - traded])) continue;
            Fin held = fins[traded];
            fins[traded] = fins[k];
            fins[k] = held;
            return;
        }
    }
}

static int by_level(const void *first, const void *second) {
    const Fin *a = first, *b = second;
    return (a->level > b->level) - (a->level < b->level);
}

/* Neighbors bound bodies that touch. Where those would fold, bodies overlap, and opposite ones go together.
 */
static void pair_rest(const Joiner *joiner, Fan *fan) {
    size_t count = fan->count, half = (count + 1) / 2, start = folds(fan, 0);
    bool by_neighbors = !folds(fan, start);
    for (size_t k = 0; k < count; k++)
        fan->fins[k].level = (int64_t)(by_neighbors ? (k + count - start) % count
                                       : k < half   ? 2 * k
                                                    : 2 * (k - half) + 1);
    qsort(fan->fins, count, sizeof *fan->fins, by_level);
    for (size_t k = 0; k + 1 < count; k += 2) {
        avoid_clash(joiner, fan->fins, k, count);
        join(joiner, fan->fins[k + 1].side, fan->fins[k].side);
    }
    if (count % 2) joiner->joined->rim_sides[joiner->joined->rim_side_count++] = fan->fins[count - 1].side;
    fan->count = 0;
}

/* Each step leaves more known for the next, so the least certain come last. */
static void pair_fans(const Joiner *joiner, Fan *fans, size_t count) {
    for (size_t k = 0; k < count; k++) sort_fan(joiner, &fans[k]);
    for (size_t k = 0; k < count; k++) pair_by_runs(joiner, &fans[k]);
    for (int last = 0; last < 2; last++) {
        bool learned = true;
        for (int round = 0; learned && round < MOST_ROUNDS; round++) {
            learned = false;
            for (size_t k = 0; k < count; k++) learned |= pair_known(joiner, &fans[k]);
        }
        for (size_t k = 0; k < count; k++) {
            pair_known(joiner, &fans[k]);
            if (last || folds(&fans[k], 0) != folds(&fans[k], 1)) pair_rest(joiner, &fans[k]);
        }
    }
}

static bool start_joiner(Joiner *joiner, NbNumbering *edges, NbArena *arena) {
    size_t count = joiner->mesh->triangles->count, open_edges = 0;
    bool *is_open = nb_arena_allocate(arena, edges->count, sizeof *is_open);
    joiner->runs = nb_arena_allocate(arena, count, sizeof *joiner->runs);
    joiner->next_in_part = nb_arena_allocate(arena, count, sizeof *joiner->next_in_part);
    joiner->next_in_stack = nb_arena_allocate(arena, 3 * count, sizeof *joiner->next_in_stack);
    if (!is_open || !joiner->runs || !joiner->next_in_part || !joiner->next_in_stack) return false;
    for (uint32_t k = 0, run = 0; k < count; k++) {
        joiner->runs[k] = run;
        joiner->next_in_part[k] = k;
        for (uint32_t side = 3 * k; side < 3 * k + 3; side++) {
            bool *edge = &is_open[nb_edge_of(joiner->mesh, edges, side, 0)];
            *edge = !*edge;
            open_edges = *edge ? open_edges + 1 : open_edges - 1;
            joiner->next_in_stack[side] = side;
        }
        run += open_edges == 0;
    }
    return true;
}

bool nb_join_triangles(NbWelded *mesh, double flush, NbJoined *joined) {
    size_t count = mesh->triangles->count, fan_count = 0, fin_count = 0;
    NbNumbering edges;
    uint32_t *ends = nb_arena_allocate(&mesh->arena, 3 * count + 1, sizeof *ends),
             *sides = nb_arena_allocate(&mesh->arena, 3 * count, sizeof *sides);
    *joined = (NbJoined){nb_arena_allocate(&mesh->arena, 2 * count, sizeof *joined->facings),
                         nb_arena_allocate(&mesh->arena, count, sizeof *joined->is_twisted),
                         nb_arena_allocate(&mesh->arena, 3 * count, sizeof *joined->rim_sides)};
    if (!nb_numbering_start(&edges, 3 * count, &mesh->arena) || !ends || !sides || !joined->facings ||
        !joined->is_twisted || !joined->rim_sides)
        return false;
    for (uint32_t k = 0; k < 2 * count; k++) joined->facings[k] = k;
    for (uint32_t side = 0; side < 3 * count; side++) ends[nb_edge_of(mesh, &edges, side, 0) + 1]++;
    for (size_t edge = 0; edge < edges.count; edge++) {
        if (ends[edge + 1] > 2) fin_count += ends[edge + 1];
        ends[edge + 1] += ends[edge];
    }
    for (uint32_t side = 0; side < 3 * count; side++) sides[ends[nb_edge_of(mesh, &edges, side, 0)]++] = side;
    Fin *fins = nb_arena_allocate(&mesh->arena, fin_count, sizeof *fins);
    Fan *fans = nb_arena_allocate(&mesh->arena, fin_count / 3, sizeof *fans);
    Joiner joiner = {mesh, joined, flush};
    if (!fins || !fans || !start_joiner(&joiner, &edges, &mesh->arena)) return false;
    for (size_t edge = 0, first = 0; edge < edges.count; first = ends[edge++]) {
        size_t uses = ends[edge] - first;
        if (uses == 1) joined->rim_sides[joined->rim_side_count++] = sides[first];
        if (uses == 2) join(&joiner, sides[first + 1], sides[first]);
        if (uses <= 2) continue;
        fans[fan_count++] = (Fan){fins, uses};
        for (size_t k = 0; k < uses; k++) *fins++ = (Fin){sides[first + k]};
    }
    pair_fans(&joiner, fans, fan_count);
    return true;
}
