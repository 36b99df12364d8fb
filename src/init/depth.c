/* How deep each fluid particle starts, found column by column, so that any filling is in balance. */
#include "init/stages.h"

#include "base/parallel.h"
#include "base/scratch.h"

#include <stdlib.h>

/* In spacings. Columns are wider than a spacing, so that each holds a part of every lattice that it crosses.
 */
#define COLUMN_WIDTH 1.5
#define LARGEST_GAP 1.75

/* Columns run along the axis nearest to gravity. Gravity along a periodic axis builds no pressure. */
typedef struct {
    int axis;
    double up;    /* 1 or -1 */
    double slope; /* the share of gravity along the axis */
} Vertical;

typedef struct {
    int64_t column[2];
    double height;
    size_t point;
} Entry;

static Vertical find_vertical(const NbScene *scene) {
    const double *gravity = scene->scale.gravity;
    Vertical vertical = {0};
    for (int axis = 0; axis < scene->space.dimensions; axis++) {
        if (nb_space_periodic(&scene->space, axis) || gravity[axis] == 0) continue;
        double slope = fabs(gravity[axis]) / nb_length(gravity);
        if (slope >= vertical.slope) vertical = (Vertical){axis, gravity[axis] < 0 ? 1 : -1, slope};
    }
    return vertical;
}

static int compare_entries(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    for (int k = 0; k < 2; k++) {
        if (a->column[k] != b->column[k]) return a->column[k] < b->column[k] ? -1 : 1;
    }
    if (a->height != b->height) return a->height > b->height ? -1 : 1;
    return a->point < b->point ? -1 : 1;
}

static Entry make_entry(const NbScene *scene, Vertical vertical, size_t point) {
    const NbPoint *points = scene->points[NB_MOBILE].items;
    Entry entry = {.height = vertical.up * points[point].position[vertical.axis], .point = point};
    for (int across = 0; across < 2; across++) {
        int axis = (vertical.axis + 1 + across) % 3;
        /* The shift keeps the columns' edges off the rows of a lattice. */
        double at = (points[point].position[axis] - points[0].position[axis]) /
                        (COLUMN_WIDTH * scene->scale.spacing) +
                    0.1;
        entry.column[across] = (int64_t)floor(nb_clamp(at, -1e18, 1e18));
    }
    return entry;
}

/* Columns may come in any order, so they are dealt into buckets, which are small enough to sort in the cache.
 */
typedef struct {
    Entry *entries;
    size_t *ends;
    size_t count; /* a power of two */
} Buckets;

static size_t bucket_of(const Buckets *buckets, const Entry *entry) {
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t hash = ((uint64_t)entry->column[0] * golden + (uint64_t)entry->column[1]) * golden;
    return (size_t)(hash >> 32) & (buckets->count - 1);
}

static void deal_entries(const NbScene *scene, Vertical vertical, Buckets *buckets) {
    size_t count = scene->points[NB_MOBILE].count;
    for (size_t k = 0; k < count; k++) {
        Entry entry = make_entry(scene, vertical, k);
        buckets->ends[bucket_of(buckets, &entry)]++;
    }
    for (size_t bucket = 0, start = 0; bucket < buckets->count; bucket++) {
        size_t size = buckets->ends[bucket];
        buckets->ends[bucket] = start;
        start += size;
    }
    for (size_t k = 0; k < count; k++) {
        Entry entry = make_entry(scene, vertical, k);
        buckets->entries[buckets->ends[bucket_of(buckets, &entry)]++] = entry;
    }
}

static void sort_buckets(void *context, size_t first, size_t end) {
    const Buckets *buckets = context;
    for (size_t bucket = first; bucket < end; bucket++) {
        size_t start = bucket > 0 ? buckets->ends[bucket - 1] : 0;
        qsort(buckets->entries + start, buckets->ends[bucket] - start, sizeof(Entry), compare_entries);
    }
}

/* An entry for each point, with those of a column together and from the top down. NULL when memory runs out.
 */
static Entry *list_by_column(const NbScene *scene, Vertical vertical, NbScratch *memory) {
    enum { POINTS_PER_BUCKET = 256, BUCKETS_WORTH_A_THREAD = 128 };
    size_t count = scene->points[NB_MOBILE].count;
    Buckets buckets = {.count = 1};
    while (buckets.count < count / POINTS_PER_BUCKET) buckets.count *= 2;
    buckets.ends = calloc(buckets.count, sizeof *buckets.ends);
    buckets.entries = buckets.ends ? nb_scratch_reserve(memory, count, sizeof *buckets.entries) : NULL;
    if (buckets.entries) {
        deal_entries(scene, vertical, &buckets);
        nb_parallel_for(buckets.count, BUCKETS_WORTH_A_THREAD, sort_buckets, &buckets);
    }
    free(buckets.ends);
    return buckets.entries;
}

/* Water under a solid is as deep as the water beside it, so the column goes on up through the solid. */
static double climb_through_solids(const NbScene *scene, Vertical vertical, const NbPoint *from,
                                   double highest) {
    double spacing = scene->scale.spacing, height = vertical.up * from->position[vertical.axis];
    double point[3] = {from->position[0], from->position[1], from->position[2]};
    while (height + 0.5 * spacing < highest) {
        point[vertical.axis] = vertical.up * (height + spacing);
        if (nb_solids_distance(scene, point) > 0.49 * spacing) break;
        height += spacing;
    }
    return height;
}

static void descend_columns(NbScene *scene, Vertical vertical, const Entry *entries, double highest) {
    enum { POINTS_AHEAD = 16 };
    NbPoints *points = &scene->points[NB_MOBILE];
    double spacing = scene->scale.spacing, weight = 0, inertia_above = 0;
    for (size_t k = 0; k < points->count; k++) {
        const Entry *entry = &entries[k];
        if (k + POINTS_AHEAD < points->count)
            __builtin_prefetch(&points->items[entry[POINTS_AHEAD].point].depth);
        NbPoint *point = &points->items[entry->point];
        bool below_last =
            k > 0 && entry->column[0] == entry[-1].column[0] && entry->column[1] == entry[-1].column[1];
        double joins_at = below_last ? entry[-1].height - LARGEST_GAP * spacing : INFINITY;
        double inertia = scene->facts.fluids[point->material].density / scene->scale.fluid.density;
        double top =
            entry->height < joins_at ? climb_through_solids(scene, vertical, point, highest) : INFINITY;
        weight = top < joins_at ? inertia * (top + 0.5 * spacing - entry->height)
                                : weight + (inertia + inertia_above) / 2 * (entry[-1].height - entry->height);
        inertia_above = inertia;
        point->depth = (float)(weight * vertical.slope);
        scene->facts.depth =
            fmax(scene->facts.depth, point->depth + 0.5 * inertia * spacing * vertical.slope);
    }
}

static double bottom_of(const NbBox *box, Vertical vertical) {
    return vertical.up > 0 ? box->min[vertical.axis] : -box->max[vertical.axis];
}

/* Water is taken to fall to the floor of the deepest vessel, or else out of the domain. */
static double floor_height(const NbScene *scene, Vertical vertical) {
    double lowest = INFINITY, bottom = bottom_of(&scene->space.box, vertical);
    for (size_t k = 0; k < scene->solid_count; k++) {
        const NbBody *body = &scene->solids[k].body;
        if (body->kind->walls && body->cut_count == 0 && !scene->solids[k].motion.is_free)
            lowest = fmin(lowest, bottom_of(&body->bounds, vertical));
    }
    return isinf(lowest) ? bottom : fmax(lowest, bottom);
}

NbStatus nb_measure_depths(NbScene *scene, NbError *error) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    Vertical vertical = find_vertical(scene);
    if (vertical.slope == 0) return NB_OK;
    NbScratch memory = {0};
    const Entry *entries = list_by_column(scene, vertical, &memory);
    if (!entries) return nb_fail_memory(error);

    double spacing = scene->scale.spacing, highest = -INFINITY;
    for (size_t k = 0; k < points->count; k++) highest = fmax(highest, entries[k].height);
    descend_columns(scene, vertical, entries, highest);
    nb_scratch_free(&memory);
    double top = highest + 0.5 * spacing;
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        if (solid->motion.is_free) top = fmax(top, vertical.up * solid->motion.center[vertical.axis]);
    }
    for (const NbOpening *opening = scene->openings; opening < scene->openings + scene->opening_count;
         opening++) {
        if (opening->device.kind != NB_OPENING_FEEDS && opening->device.kind != NB_OPENING_LEVEL) continue;
        double highest_wet =
            vertical.up > 0 ? opening->wet.max[vertical.axis] : -opening->wet.min[vertical.axis];
        top = fmax(top, fmax(highest_wet, opening->keys->level));
        scene->facts.depth =
            fmax(scene->facts.depth, opening->keys->level - bottom_of(&opening->face, vertical));
    }
    scene->facts.fall_height = fmax(top - floor_height(scene, vertical), 0) * vertical.slope;
    return NB_OK;
}
