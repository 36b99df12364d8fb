#include "models/sph/setup/columns.h"

#include "base/parallel.h"
#include "models/sph/setup/thin_walls.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* In spacings. Columns are wider than a spacing, so that each holds a part of every lattice that it crosses.
 */
#define COLUMN_WIDTH 1.5

enum { POINTS_PER_BUCKET = 2048, MOST_BUCKETS = 1 << 15, BUCKETS_WORTH_A_THREAD = 16, MOST_DEALERS = 64 };

static inline NbColumnEntry make_entry(const NbScene *scene, const NbVertical *vertical, const NbPoint *point,
                                       size_t index) {
    /* No column may straddle a thin wall. */
    double width = COLUMN_WIDTH * scene->scale.spacing, way[3] = {0};
    if (point->is_by_thin_wall) nb_way_from_thin_wall(point, way);
    int64_t column[2];
    for (int across = 0; across < 2; across++) {
        int axis = (vertical->axis + 1 + across) % 3;
        /* The shift keeps the columns' edges off the rows of a lattice. */
        double at = nb_clamp(
            (point->position[axis] + width * way[axis] - vertical->origin[axis]) / width + 0.1, -1e18, 1e18);
        column[across] = (int64_t)at - ((double)(int64_t)at > at);
    }
    return (NbColumnEntry){{column[0], column[1]},
                           vertical->up * point->position[vertical->axis],
                           (uint16_t)point->species,
                           .point = (uint32_t)index};
}

/* Patches of four by four columns stay together, since their points are near each other in memory. */
static size_t patch_hash(const NbColumnEntry *entry) {
    const uint64_t golden = 0x9e3779b97f4a7c15;
    return ((uint64_t)entry->column[0] / 4 * golden + (uint64_t)entry->column[1] / 4) * golden >> 32;
}

size_t nb_column_hash(const NbScene *scene, const NbVertical *vertical, const NbPoint *point) {
    NbColumnEntry entry = make_entry(scene, vertical, point, 0);
    return patch_hash(&entry);
}

/* ---- Sorting a bucket ---- */

static bool comes_before(const NbColumnEntry *a, const NbColumnEntry *b) {
    for (int k = 0; k < 2; k++) {
        if (a->column[k] != b->column[k]) return a->column[k] < b->column[k];
    }
    if (a->height != b->height) return a->height > b->height;
    return a->group != b->group ? a->group < b->group : a->point < b->point;
}

static void sort_few(NbColumnEntry *entries, size_t count) {
    for (size_t k = 1; k < count; k++) {
        NbColumnEntry entry = entries[k];
        size_t place = k;
        for (; place > 0 && comes_before(&entry, &entries[place - 1]); place--)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
}

/* A lattice's column is nearly in order already, so only the part where the halves overlap is merged. */
// NOLINTNEXTLINE(misc-no-recursion): it halves the count each time
static void sort_entries(NbColumnEntry *entries, size_t count, NbColumnEntry *spare) {
    enum { FEW = 32 };
    if (count <= FEW) {
        sort_few(entries, count);
        return;
    }
    size_t half = count / 2, place = half;
    sort_entries(entries, half, spare);
    sort_entries(entries + half, count - half, spare);
    while (place > 0 && comes_before(&entries[half], &entries[place - 1])) place--;
    size_t overlap = half - place;
    memcpy(spare, entries + place, overlap * sizeof *entries);
    for (size_t left = 0, right = half; left < overlap; place++)
        entries[place] =
            right < count && comes_before(&entries[right], &spare[left]) ? entries[right++] : spare[left++];
}

enum { PILES_ACROSS = 16, PILES = PILES_ACROSS * PILES_ACROSS };

static size_t pile_of(const NbColumnEntry *entry) {
    return (uint64_t)entry->column[0] % PILES_ACROSS * PILES_ACROSS +
           (uint64_t)entry->column[1] % PILES_ACROSS;
}

/* Most piles get a single column. Lattices rise along each axis, so the last point is usually the top. */
static void sort_bucket(NbColumnEntry *entries, size_t count, bool last_is_top, NbColumnEntry *spare) {
    size_t ends[PILES + 1] = {0};
    memcpy(spare, entries, count * sizeof *entries);
    for (size_t k = 0; k < count; k++) ends[pile_of(&spare[k]) + 1]++;
    for (size_t pile = 1; pile < PILES; pile++) ends[pile] += ends[pile - 1];
    for (size_t k = 0; k < count; k++) {
        const NbColumnEntry *entry = &spare[last_is_top ? count - 1 - k : k];
        entries[ends[pile_of(entry)]++] = *entry;
    }
    for (size_t pile = 0, start = 0; pile < PILES; start = ends[pile++])
        sort_entries(entries + start, ends[pile] - start, spare);
}

/* ---- Columns may come in any order, so they are dealt into buckets, which fit in the cache. ---- */

typedef struct {
    const NbScene *scene;
    NbVertical vertical;
    const NbPoints *points;
    NbColumnsVisitor visit;
    void *context;
    size_t count;   /* a power of two */
    size_t dealers; /* each has a range of the points */
    size_t *places; /* for each dealer and bucket: at first a count, and then where the next entry goes */
    NbColumnEntry *entries;
    atomic_bool lacks_memory;
} Buckets;

/* Only counts, until there are entries. */
static void deal_some(void *context, size_t first, size_t end) {
    const Buckets *buckets = context;
    const NbPoints points = *buckets->points;
    const NbVertical vertical = buckets->vertical;
    for (size_t dealer = first; dealer < end; dealer++) {
        size_t *places = buckets->places + dealer * buckets->count, mask = buckets->count - 1,
               last = points.count * (dealer + 1) / buckets->dealers;
        for (size_t k = points.count * dealer / buckets->dealers; k < last; k++) {
            NbColumnEntry entry = make_entry(buckets->scene, &vertical, &points.items[k], k);
            size_t place = places[patch_hash(&entry) & mask]++;
            if (buckets->entries) buckets->entries[place] = entry;
        }
    }
}

static void share_out_places(const Buckets *buckets) {
    for (size_t bucket = 0, start = 0; bucket < buckets->count; bucket++) {
        for (size_t dealer = 0; dealer < buckets->dealers; dealer++) {
            size_t *place = &buckets->places[dealer * buckets->count + bucket], size = *place;
            *place = start;
            start += size;
        }
    }
}

static void visit_some(void *context, size_t first, size_t end) {
    Buckets *buckets = context;
    const size_t *ends = buckets->places + (buckets->dealers - 1) * buckets->count;
    NbScratch spare = {0};
    for (size_t bucket = first; bucket < end && !buckets->lacks_memory; bucket++) {
        size_t start = bucket > 0 ? ends[bucket - 1] : 0, count = ends[bucket] - start;
        if (nb_scratch_reserve(&spare, count, sizeof(NbColumnEntry))) {
            sort_bucket(buckets->entries + start, count, buckets->vertical.up > 0, spare.data);
            buckets->visit(buckets->context, buckets->entries + start, count);
        } else {
            buckets->lacks_memory = true;
        }
    }
    nb_scratch_free(&spare);
}

NbStatus nb_columns_visit(const NbScene *scene, const NbVertical *vertical, const NbPoints *points,
                          NbColumnsVisitor visit, void *context, NbScratch *entries, NbError *error) {
    Buckets buckets = {scene, *vertical, points, visit, context, .count = 1};
    while (buckets.count < points->count / POINTS_PER_BUCKET && buckets.count < MOST_BUCKETS)
        buckets.count *= 2;
    buckets.dealers = 1 + points->count / NB_POINTS_WORTH_A_THREAD;
    if (buckets.dealers > MOST_DEALERS) buckets.dealers = MOST_DEALERS;
    if (!nb_scratch_reserve(entries, points->count, sizeof(NbColumnEntry))) return nb_fail_memory(error);
    buckets.places = calloc(buckets.dealers * buckets.count, sizeof *buckets.places);
    if (!buckets.places) return nb_fail_memory(error);
    nb_parallel_for(buckets.dealers, 1, deal_some, &buckets);
    share_out_places(&buckets);
    buckets.entries = entries->data;
    nb_scratch_fault_in(entries);
    nb_parallel_for(buckets.dealers, 1, deal_some, &buckets);
    nb_parallel_for(buckets.count, BUCKETS_WORTH_A_THREAD, visit_some, &buckets);
    free(buckets.places);
    return buckets.lacks_memory ? nb_fail_memory(error) : NB_OK;
}
