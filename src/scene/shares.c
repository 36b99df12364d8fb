#include "scene/shares.h"

#include <stdlib.h>

NbStatus nb_count_off(const NbScene *scene, size_t own, size_t *before, size_t *total, NbError *error) {
    NbGathered all = {0};
    NbStatus status = nb_ranks_gather(scene->ranks, &own, 1, sizeof own, &all, error);
    *before = *total = 0;
    for (size_t rank = 0; status == NB_OK && rank < all.count; rank++) {
        if (rank == all.first_own) *before = *total;
        *total += ((const size_t *)all.items)[rank];
    }
    free(all.items);
    return status;
}

/* ---- Subsets ---- */

typedef struct {
    NbPoint point;
    int rank;
    size_t index;
} Sent;

static int compare_sent(const void *left, const void *right) {
    const Sent *a = left, *b = right;
    if (a->point.species != b->point.species) return a->point.species - b->point.species;
    return a->rank != b->rank ? a->rank - b->rank : (a->index > b->index) - (a->index < b->index);
}

static NbStatus unpack(NbSubset *subset, Sent *all, size_t count, NbError *error) {
    qsort(all, count, sizeof *all, compare_sent);
    NB_TRY(nb_points_extend(&subset->gathered, count, error));
    for (size_t k = 0; k < count; k++) subset->gathered.items[k] = all[k].point;
    return NB_OK;
}

NbStatus nb_subset_gather(NbSubset *subset, NbScene *scene, NbPointTest wanted, const void *context,
                          NbError *error) {
    NbPoints *points = &scene->points[NB_MOBILE];
    subset->points = scene->ranks ? &subset->gathered : points;
    if (!scene->ranks) return NB_OK;
    size_t count = 0;
    for (size_t k = 0; k < points->count; k++) count += wanted(scene, k, context);
    Sent *own = calloc(count + 1, sizeof *own);
    if (!own) return nb_fail_memory(error);
    int rank = nb_rank(scene->ranks);
    for (size_t k = 0, next = 0; k < points->count; k++) {
        if (wanted(scene, k, context)) own[next++] = (Sent){points->items[k], rank, k};
    }
    NbGathered all = {0};
    NbStatus status = nb_ranks_gather(scene->ranks, own, count, sizeof *own, &all, error);
    if (status == NB_OK) status = unpack(subset, all.items, all.count, error);
    free(own);
    free(all.items);
    return status;
}

void nb_subset_free(NbSubset *subset) {
    nb_points_free(&subset->gathered);
}

/* ---- Ids ---- */

/* Of the first `count` points, which are in the order of their species. Gives the total on all ranks. */
static NbStatus number_set(NbScene *scene, int set, size_t count, size_t species, size_t *total,
                           NbError *error) {
    const NbPoints points = {scene->points[set].items, count};
    uint64_t *ids = scene->ids[set] = nb_arena_allocate(&scene->arena, scene->points[set].count, sizeof *ids);
    size_t *own = nb_arena_allocate(&scene->arena, species, sizeof *own);
    if (!ids || !own) return nb_fail_memory(error);
    for (size_t k = 0; k < species; k++)
        own[k] = nb_species_end(&points, k) - (k ? nb_species_end(&points, k - 1) : 0);
    NbGathered all = {0};
    NbStatus status = nb_ranks_gather(scene->ranks, own, species, sizeof *own, &all, error);
    *total = 0;
    for (size_t k = 0; status == NB_OK && k < species; k++) {
        for (size_t first = 0; first < all.count; first += species) {
            for (size_t n = 0; first == all.first_own && n < own[k]; n++) *ids++ = *total + n;
            *total += ((const size_t *)all.items)[first + k];
        }
    }
    free(all.items);
    return status;
}

NbStatus nb_number_points(NbScene *scene, NbError *error) {
    NbPoints *mobile = &scene->points[NB_MOBILE];
    scene->wall_count = scene->points[NB_SOLID].count;
    scene->mobile_count = mobile->count;
    if (!scene->ranks) return NB_OK;
    size_t in_groups = mobile->count - scene->held;
    NB_TRY(number_set(scene, NB_SOLID, scene->wall_count, scene->solid_count, &scene->wall_count, error));
    NB_TRY(number_set(scene, NB_MOBILE, in_groups, scene->groups.count, &scene->mobile_count, error));
    /* Every rank has made the held points, and the first keeps them. */
    for (size_t k = in_groups; k < mobile->count; k++) scene->ids[NB_MOBILE][k] = scene->mobile_count++;
    if (!nb_leads(scene->ranks)) mobile->count = in_groups;
    return NB_OK;
}
