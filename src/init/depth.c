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
    const NbScene *scene;
    Vertical vertical;
    double highest;
    Entry *entries;
    size_t *ends;
    size_t count; /* a power of two */
} Buckets;

/* Patches of four by four columns stay together, since their points are near each other in memory. */
static size_t bucket_of(const Buckets *buckets, const Entry *entry) {
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t hash = ((uint64_t)entry->column[0] / 4 * golden + (uint64_t)entry->column[1] / 4) * golden;
    return (size_t)(hash >> 32) & (buckets->count - 1);
}

static void deal_entries(Buckets *buckets) {
    const NbScene *scene = buckets->scene;
    Vertical vertical = buckets->vertical;
    size_t count = scene->points[NB_MOBILE].count;
    for (size_t k = 0; k < count; k++) {
        Entry entry = make_entry(scene, vertical, k);
        buckets->ends[bucket_of(buckets, &entry)]++;
        buckets->highest = fmax(buckets->highest, entry.height);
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

static double inertia_of(const NbScene *scene, const NbPoint *point) {
    return scene->facts.fluids[point->material].density / scene->scale.fluid.density;
}

/* The entries of a column come together, and from the top down. */
static void descend_columns(const Buckets *buckets, const Entry *entries, size_t count) {
    enum { POINTS_AHEAD = 16 };
    const NbScene *scene = buckets->scene;
    NbPoint *points = scene->points[NB_MOBILE].items;
    double spacing = scene->scale.spacing, weight = 0, inertia_above = 0;
    for (size_t k = 0; k < count; k++) {
        const Entry *entry = &entries[k];
        if (k + POINTS_AHEAD < count) __builtin_prefetch(&points[entry[POINTS_AHEAD].point].depth);
        NbPoint *point = &points[entry->point];
        bool below_last =
            k > 0 && entry->column[0] == entry[-1].column[0] && entry->column[1] == entry[-1].column[1];
        double joins_at = below_last ? entry[-1].height - LARGEST_GAP * spacing : INFINITY;
        double inertia = inertia_of(scene, point);
        double top = entry->height < joins_at
                         ? climb_through_solids(scene, buckets->vertical, point, buckets->highest)
                         : INFINITY;
        weight = top < joins_at ? inertia * (top + 0.5 * spacing - entry->height)
                                : weight + (inertia + inertia_above) / 2 * (entry[-1].height - entry->height);
        inertia_above = inertia;
        point->depth = (float)(weight * buckets->vertical.slope);
    }
}

static void sound_buckets(void *context, size_t first, size_t end) {
    const Buckets *buckets = context;
    for (size_t bucket = first; bucket < end; bucket++) {
        size_t start = bucket > 0 ? buckets->ends[bucket - 1] : 0, count = buckets->ends[bucket] - start;
        qsort(buckets->entries + start, count, sizeof(Entry), compare_entries);
        descend_columns(buckets, buckets->entries + start, count);
    }
}

/* Gives each point its depth, and the height of the highest. */
static NbStatus sound_columns(NbScene *scene, Vertical vertical, double *highest, NbError *error) {
    enum { POINTS_PER_BUCKET = 2048, BUCKETS_WORTH_A_THREAD = 16 };
    const NbPoints *points = &scene->points[NB_MOBILE];
    Buckets buckets = {scene, vertical, .highest = -INFINITY, .count = 1};
    while (buckets.count < points->count / POINTS_PER_BUCKET) buckets.count *= 2;
    NbScratch memory = {0};
    buckets.ends = calloc(buckets.count, sizeof *buckets.ends);
    buckets.entries =
        buckets.ends ? nb_scratch_reserve(&memory, points->count, sizeof *buckets.entries) : NULL;
    if (buckets.entries) {
        deal_entries(&buckets);
        nb_parallel_for(buckets.count, BUCKETS_WORTH_A_THREAD, sound_buckets, &buckets);
    }
    free(buckets.ends);
    nb_scratch_free(&memory);
    if (!buckets.entries) return nb_fail_memory(error);
    for (size_t k = 0; k < points->count; k++) {
        const NbPoint *point = &points->items[k];
        double bottom = point->depth + 0.5 * inertia_of(scene, point) * scene->scale.spacing * vertical.slope;
        scene->facts.depth = fmax(scene->facts.depth, bottom);
    }
    *highest = buckets.highest;
    return NB_OK;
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
    Vertical vertical = find_vertical(scene);
    if (vertical.slope == 0) return NB_OK;
    double highest = 0;
    NB_TRY(sound_columns(scene, vertical, &highest, error));
    double top = highest + 0.5 * scene->scale.spacing;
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
