#include "geometry/cavities.h"

#include "geometry/splitting.h"

#include <stdlib.h>
#include <string.h>

/* A share of a volume that is more than rounding. */
#define SLIGHT 1e-3

/* ---- Holders ---- */

static bool is_crossed_by(const NbCuts *cuts, uint32_t part) {
    for (size_t k = 0; k < cuts->count; k++) {
        if (cuts->items[k].part == part) return true;
    }
    return false;
}

/* Keeps the holders that also hold this triangle. They are NULL before a part's first. */
static bool narrow_down(NbParts *parts, const NbTriangle *triangle, NbCuts *cuts, NbArena *arena) {
    NbPart *own = &parts->items[triangle->part];
    NbEnclosers sides[2];
    nb_parts_beside(parts, triangle, sides);
    if (!own->holders) {
        own->holders = nb_arena_allocate(arena, sides[0].count, sizeof *own->holders);
        if (!own->holders) return false;
        for (size_t k = 0; k < sides[0].count; k++) {
            if (sides[0].items[k].part != triangle->part)
                own->holders[own->holder_count++] = sides[0].items[k].part;
        }
    }
    if (own->holder_count > 0) nb_cuts_find(cuts, parts->tree, triangle, triangle->part, parts->flush);
    for (size_t k = own->holder_count; k-- > 0;) {
        uint32_t part = own->holders[k];
        if (!nb_enclosers_have(&sides[0], part) || !nb_enclosers_have(&sides[1], part) ||
            is_crossed_by(cuts, part))
            own->holders[k] = own->holders[--own->holder_count];
    }
    return !cuts->failed;
}

static bool find_holders(NbParts *parts, NbCuts *cuts, NbArena *arena) {
    const NbTriangles *triangles = &parts->tree->triangles;
    for (size_t k = 0; k < triangles->count; k++) {
        const NbTriangle *triangle = &triangles->items[k];
        const NbPart *own = &parts->items[triangle->part];
        if (triangle->sheet || (own->holders && own->holder_count == 0)) continue;
        if (!narrow_down(parts, triangle, cuts, arena)) return false;
    }
    return true;
}

/* ---- Overlaps between inner parts, of which neither holds the other ---- */

typedef struct Overlap {
    uint32_t larger;
    double volume, origin[3];
    struct Overlap *next;
} Overlap;

typedef struct {
    NbParts *parts;
    Overlap **overlaps; /* a list for each part, of those with larger ones */
    bool *faces_as_solid;
    NbArena arena;
    bool failed;
} Nesting;

static bool is_larger(const NbParts *parts, uint32_t a, uint32_t b) {
    double first = parts->items[a].volume, second = parts->items[b].volume;
    return first != second ? first > second : a < b;
}

static Overlap *overlap_of(Nesting *nesting, uint32_t a, uint32_t b, const double origin[3]) {
    uint32_t larger = is_larger(nesting->parts, a, b) ? a : b;
    Overlap **link = &nesting->overlaps[larger == a ? b : a];
    while (*link && (*link)->larger != larger) link = &(*link)->next;
    if (*link) return *link;
    *link = nb_arena_allocate(&nesting->arena, 1, sizeof **link);
    if (*link) **link = (Overlap){larger, 0, {origin[0], origin[1], origin[2]}};
    nesting->failed |= !*link;
    return *link;
}

/* By the divergence theorem. A face that both parts have comes twice. */
static void add_to_overlaps(void *user, const NbTriangle *piece) {
    Nesting *nesting = user;
    const NbPart *items = nesting->parts->items;
    NbEnclosers sides[2];
    nb_parts_beside(nesting->parts, piece, sides);
    bool inner = nb_enclosers_have(&sides[1], piece->part);
    if (inner == nb_enclosers_have(&sides[0], piece->part)) return;
    double normal[3], arm[3], area = nb_triangle_normal(piece, 3, normal);
    for (size_t k = 0; k < sides[inner].count; k++) {
        uint32_t other = sides[inner].items[k].part;
        if (other == piece->part || items[other].holder_count == 0 ||
            nb_part_is_held_by(&items[piece->part], other) || nb_part_is_held_by(&items[other], piece->part))
            continue;
        Overlap *overlap = overlap_of(nesting, piece->part, other, piece->corner[0]);
        if (!overlap) return;
        nb_subtract(piece->corner[0], overlap->origin, arm);
        double weight = nb_enclosers_have(&sides[!inner], other) ? 1 : 0.5;
        overlap->volume += (inner ? -weight : weight) * area * nb_dot(normal, arm) / 3;
    }
}

static bool measure_overlaps(Nesting *nesting, NbCuts *cuts) {
    const NbParts *parts = nesting->parts;
    size_t inner_parts = 0;
    for (size_t k = 0; k < parts->count; k++) inner_parts += parts->items[k].holder_count > 0;
    for (size_t k = 0; inner_parts > 1 && k < parts->tree->triangles.count; k++) {
        const NbTriangle *triangle = &parts->tree->triangles.items[k];
        if (triangle->sheet || parts->items[triangle->part].holder_count == 0) continue;
        nb_cuts_find(cuts, parts->tree, triangle, triangle->part, parts->flush);
        nb_cuts_split(cuts, triangle, add_to_overlaps, nesting);
    }
    return !nesting->failed && !cuts->failed;
}

/* ---- Deciding ---- */

static uint32_t smallest_holder(const NbParts *parts, const NbPart *part) {
    uint32_t smallest = part->holders[0];
    for (size_t k = 1; k < part->holder_count; k++) {
        if (is_larger(parts, smallest, part->holders[k])) smallest = part->holders[k];
    }
    return smallest;
}

/* It faces as the part that holds both does, and the other faces the opposite way. */
static bool faces_as_solid(const NbParts *parts, const NbPart *part, const NbPart *other) {
    uint32_t holder = smallest_holder(parts, part);
    return part->facing * other->facing < 0 && part->facing == parts->items[holder].facing &&
           nb_part_is_held_by(other, holder);
}

static void compare_facings(Nesting *nesting) {
    const NbParts *parts = nesting->parts;
    for (size_t k = 0; k < parts->count; k++) {
        for (const Overlap *overlap = nesting->overlaps[k]; overlap; overlap = overlap->next) {
            const NbPart *part = &parts->items[k], *larger = &parts->items[overlap->larger];
            if (overlap->volume < SLIGHT * part->volume) continue;
            nesting->faces_as_solid[k] |= faces_as_solid(parts, part, larger);
            nesting->faces_as_solid[overlap->larger] |= faces_as_solid(parts, larger, part);
        }
    }
}

/* The larger parts are known. Where the faces do not tell, a part that is mostly in cavities is a solid. */
static bool is_cavity(const Nesting *nesting, size_t index, NbCavityGuesses *guesses) {
    const NbParts *parts = nesting->parts;
    const NbPart *part = &parts->items[index];
    NbEnclosers around = {0};
    while (around.count < part->holder_count) {
        around.items[around.count].part = part->holders[around.count];
        around.count++;
    }
    if (part->holder_count == 0 || nesting->faces_as_solid[index] || !nb_enclosers_are_solid(parts, &around))
        return false;
    uint32_t holder = smallest_holder(parts, part);
    if (part->facing * parts->items[holder].facing < 0) return true;
    double share = 0;
    const Overlap *crossed = NULL;
    for (const Overlap *overlap = nesting->overlaps[index]; overlap; overlap = overlap->next) {
        const NbPart *larger = &parts->items[overlap->larger];
        if (!larger->is_cavity || !nb_part_is_held_by(larger, holder) ||
            overlap->volume < SLIGHT * part->volume)
            continue;
        if (larger->volume > (1 + SLIGHT) * part->volume) share += overlap->volume / part->volume;
        if (overlap->volume < (1 - SLIGHT) * part->volume) crossed = overlap;
    }
    if (crossed && guesses->count++ == 0) memcpy(guesses->at, crossed->origin, sizeof guesses->at);
    return share < 0.5 + SLIGHT;
}

typedef struct {
    double volume;
    size_t part;
} Entry;

static int largest_first(const void *first, const void *second) {
    const Entry *a = first, *b = second;
    return a->volume != b->volume ? (a->volume < b->volume) - (a->volume > b->volume)
                                  : (a->part > b->part) - (a->part < b->part);
}

NbStatus nb_parts_find_cavities(NbParts *parts, NbCavityGuesses *guesses, NbArena *arena, NbError *error) {
    NbCuts cuts = {0};
    Nesting nesting = {parts};
    nesting.overlaps = (Overlap **)nb_arena_allocate(&nesting.arena, parts->count, sizeof(Overlap *));
    nesting.faces_as_solid = nb_arena_allocate(&nesting.arena, parts->count, sizeof *nesting.faces_as_solid);
    Entry *order = nb_arena_allocate(&nesting.arena, parts->count, sizeof *order);
    bool done = nesting.overlaps && nesting.faces_as_solid && order && find_holders(parts, &cuts, arena) &&
                measure_overlaps(&nesting, &cuts);
    if (done) {
        compare_facings(&nesting);
        for (size_t k = 0; k < parts->count; k++) order[k] = (Entry){parts->items[k].volume, k};
        qsort(order, parts->count, sizeof *order, largest_first);
        for (size_t k = 0; k < parts->count; k++)
            parts->items[order[k].part].is_cavity = is_cavity(&nesting, order[k].part, guesses);
    }
    nb_cuts_free(&cuts);
    nb_arena_free(&nesting.arena);
    return done ? NB_OK : nb_fail_memory(error);
}
