#include "scene/shares.h"

#include "scene/module.h"

#include <stdlib.h>
#include <string.h>

void nb_refuse_to_share(NbProblems *problems, const char *what, const char *reason) {
    NbError error;
    nb_error_set(&error, "%s cannot be used on several ranks, since %s; remove it, or run without mpirun",
                 what, reason);
    nb_problems_note(problems, NB_BAD_INPUT, &error);
}

/* A file is read from its start. */
bool nb_scene_fills_in_shares(const NbScene *scene) {
    for (size_t k = 0; k < scene->groups.count; k++) {
        const NbGroup *group = (const NbGroup *)scene->groups.items + k;
        if (group->file || (scene->model->family->inspects_lists && nb_group_is_listed(group))) return false;
    }
    return true;
}

NbStatus nb_count_off(const NbScene *scene, size_t own, size_t *before, size_t *total, NbError *error) {
    NbGathered all = {0};
    NbStatus status = nb_ranks_gather(scene->makers, &own, 1, sizeof own, &all, error);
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

static NbStatus unpack(NbSubset *subset, Sent *all, size_t count, int rank, NbError *error) {
    qsort(all, count, sizeof *all, compare_sent);
    subset->own_index = calloc(count + 1, sizeof *subset->own_index);
    if (!subset->own_index) return nb_fail_memory(error);
    NB_TRY(nb_points_extend(&subset->gathered, count, error));
    for (size_t k = 0; k < count; k++) {
        subset->gathered.items[k] = all[k].point;
        subset->own_index[k] = all[k].rank == rank ? all[k].index : SIZE_MAX;
    }
    return NB_OK;
}

NbStatus nb_subset_gather(NbSubset *subset, NbScene *scene, NbPointTest wanted, const void *context,
                          NbError *error) {
    NbPoints *points = &scene->points[NB_MOBILE];
    subset->points = scene->makers ? &subset->gathered : points;
    if (!scene->makers) return NB_OK;
    size_t count = 0;
    for (size_t k = 0; k < points->count; k++) count += wanted(scene, k, context);
    Sent *own = calloc(count + 1, sizeof *own);
    if (!own) return nb_fail_memory(error);
    int rank = nb_rank(scene->makers);
    for (size_t k = 0, next = 0; k < points->count; k++) {
        if (wanted(scene, k, context)) own[next++] = (Sent){points->items[k], rank, k};
    }
    NbGathered all = {0};
    NbStatus status = nb_ranks_gather(scene->makers, own, count, sizeof *own, &all, error);
    if (status == NB_OK) status = unpack(subset, all.items, all.count, rank, error);
    free(own);
    free(all.items);
    return status;
}

void nb_subset_return(NbSubset *subset, NbScene *scene) {
    for (size_t k = 0; k < subset->gathered.count; k++) {
        if (subset->own_index[k] != SIZE_MAX)
            scene->points[NB_MOBILE].items[subset->own_index[k]] = subset->gathered.items[k];
    }
    nb_points_free(&subset->gathered);
    free(subset->own_index);
}

/* ---- Ids ---- */

static NbStatus keep_slice(NbScene *scene, NbError *error) {
    NbPoints *points = &scene->points[NB_MOBILE], kept = {0};
    NbSlice own = nb_slice_of(scene->ranks, points->count);
    scene->ids = nb_arena_allocate(&scene->arena, own.count, sizeof *scene->ids);
    if (!scene->ids) return nb_fail_memory(error);
    NB_TRY(nb_points_extend(&kept, own.count, error));
    for (size_t k = 0; k < own.count; k++) {
        kept.items[k] = points->items[own.first + k];
        scene->ids[k] = own.first + k;
    }
    nb_points_free(points);
    *points = kept;
    if (scene->state) scene->state += own.first * scene->fields.words[NB_STATE];
    return NB_OK;
}

/* Every rank has made the held points, and the first keeps them. */
static NbStatus number_shares(NbScene *scene, NbError *error) {
    NbPoints *points = &scene->points[NB_MOBILE];
    size_t in_groups = points->count - scene->held, k = 0;
    scene->ids = nb_arena_allocate(&scene->arena, points->count, sizeof *scene->ids);
    if (!scene->ids) return nb_fail_memory(error);
    scene->mobile_count = 0;
    for (size_t group = 0; group < scene->groups.count; group++) {
        size_t end = k, before = 0, total = 0;
        while (end < in_groups && (size_t)points->items[end].species == group) end++;
        NB_TRY(nb_count_off(scene, end - k, &before, &total, error));
        while (k < end) scene->ids[k++] = scene->mobile_count + before++;
        scene->mobile_count += total;
    }
    while (k < points->count) scene->ids[k++] = scene->mobile_count++;
    if (!nb_leads(scene->ranks)) points->count = in_groups;
    return NB_OK;
}

NbStatus nb_keep_share(NbScene *scene, NbError *error) {
    scene->mobile_count = scene->points[NB_MOBILE].count;
    return scene->makers ? number_shares(scene, error) : scene->ranks ? keep_slice(scene, error) : NB_OK;
}
