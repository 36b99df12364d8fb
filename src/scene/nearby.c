#include "scene/nearby.h"

#include "base/parallel.h"
#include "base/reserve.h"

#include <stdlib.h>

/* ---- Outlines ---- */

static const double *position_at(const void *positions, size_t index, size_t stride) {
    return (const double *)((const char *)positions + index * stride);
}

/* Each box holds the points in one cell of a coarse grid. */
void nb_outline_round(NbOutline *outline, const void *positions, size_t count, size_t stride) {
    NbBox all = NB_EMPTY_BOX;
    for (size_t k = 0; k < count; k++) nb_box_include(&all, position_at(positions, k, stride));
    for (size_t cell = 0; cell < NB_COUNT(outline->boxes); cell++) outline->boxes[cell] = NB_EMPTY_BOX;
    for (size_t k = 0; k < count; k++) {
        const double *position = position_at(positions, k, stride);
        size_t cell = 0;
        for (int axis = 0; axis < 3; axis++) {
            double side = all.max[axis] - all.min[axis],
                   at = side > 0 ? (position[axis] - all.min[axis]) / side * NB_OUTLINE_CELLS : 0;
            cell = cell * NB_OUTLINE_CELLS + (size_t)nb_clamp(at, 0, NB_OUTLINE_CELLS - 1);
        }
        nb_box_include(&outline->boxes[cell], position);
    }
    outline->count = 0;
    for (const NbBox *box = outline->boxes; box < outline->boxes + NB_COUNT(outline->boxes); box++) {
        if (box->min[0] <= box->max[0]) outline->boxes[outline->count++] = *box;
    }
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The samples follow the golden ratio, so that they do not fall in with a lattice's rows. */
NbStatus nb_outline_slab(NbOutline *outline, const NbScene *scene, NbError *error) {
    enum { SAMPLES = 256 };
    const NbPoints *points = &scene->points[NB_MOBILE];
    int axis = nb_box_longest_axis(&scene->bounds);
    double own[SAMPLES];
    size_t count = points->count > 0 ? SAMPLES : 0;
    for (size_t k = 0; k < count; k++)
        own[k] =
            points->items[(size_t)(fmod(0.618034 * (double)k, 1) * (double)points->count)].position[axis];
    NbGathered all = {0};
    NbStatus status = nb_ranks_gather(scene->ranks, own, count, sizeof *own, &all, error);
    outline->count = status == NB_OK && all.count > 0;
    if (outline->count > 0) {
        double *samples = all.items;
        qsort(samples, all.count, sizeof *samples, compare_doubles);
        size_t rank = (size_t)nb_rank(scene->ranks), ranks = (size_t)nb_rank_count(scene->ranks);
        outline->boxes[0] = scene->bounds;
        if (rank > 0) outline->boxes[0].min[axis] = samples[all.count * rank / ranks];
        if (rank + 1 < ranks) outline->boxes[0].max[axis] = samples[all.count * (rank + 1) / ranks];
    }
    free(all.items);
    return status;
}

/* So that rounding loses no point that is just within reach. */
#define MARGIN 1.01

static double no_distance(const void *user, size_t item, const double point[3]) {
    (void)user, (void)item, (void)point;
    return 0;
}

bool nb_is_near_boxes(const NbBoxTree *tree, const double point[3], double reach) {
    return nb_box_tree_nearest(tree, point, MARGIN * reach, no_distance, NULL).item != SIZE_MAX;
}

/* ---- Choosing what to send ---- */

typedef struct {
    size_t point, rank;
} Parcel;

typedef struct {
    const NbPoints *offered;
    double reach;
    NbBoxTree tree; /* of the outlines of all ranks */
    size_t *owners; /* of each box */
    bool *is_wanted;
    size_t *last_sent; /* to each rank: a point's index plus one */
    Parcel *parcels;
    size_t count, capacity;
    NbArena arena;
} Choice;

static NbStatus gather_outlines(Choice *choice, const NbScene *scene, const NbOutline *outline,
                                NbError *error) {
    NbGathered boxes = {0}, counts = {0};
    NbStatus status =
        nb_ranks_gather(scene->ranks, outline->boxes, outline->count, sizeof(NbBox), &boxes, error);
    if (status == NB_OK)
        status = nb_ranks_gather(scene->ranks, &outline->count, 1, sizeof(size_t), &counts, error);
    if (status == NB_OK)
        status =
            nb_box_tree_build(&choice->tree, &scene->space, boxes.items, boxes.count, &choice->arena, error);
    choice->owners = nb_arena_allocate(&choice->arena, boxes.count, sizeof *choice->owners);
    if (status == NB_OK && !choice->owners) status = nb_fail_memory(error);
    for (size_t rank = 0, box = 0; status == NB_OK && rank < counts.count; rank++) {
        for (size_t k = 0; k < ((const size_t *)counts.items)[rank]; k++) choice->owners[box++] = rank;
    }
    free(boxes.items);
    free(counts.items);
    return status;
}

static void find_wanted(void *context, size_t first, size_t end) {
    const Choice *choice = context;
    for (size_t k = first; k < end; k++)
        choice->is_wanted[k] =
            nb_is_near_boxes(&choice->tree, choice->offered->items[k].position, choice->reach);
}

typedef struct {
    Choice *choice;
    size_t point;
} Offer;

/* It claims no distance, so that the search goes on to every box within reach. */
static double send_to_owner(const void *user, size_t box, const double position[3]) {
    (void)position;
    const Offer *offer = user;
    Choice *choice = offer->choice;
    size_t rank = choice->owners[box];
    if (choice->last_sent[rank] != offer->point + 1)
        choice->parcels[choice->count++] = (Parcel){offer->point, rank};
    choice->last_sent[rank] = offer->point + 1;
    return INFINITY;
}

static NbStatus list_parcels(Choice *choice, size_t ranks, NbError *error) {
    const NbPoints *offered = choice->offered;
    choice->is_wanted = nb_arena_allocate(&choice->arena, offered->count, sizeof *choice->is_wanted);
    choice->last_sent = nb_arena_allocate(&choice->arena, ranks, sizeof *choice->last_sent);
    if (!choice->is_wanted || !choice->last_sent) return nb_fail_memory(error);
    nb_parallel_for(offered->count, NB_POINTS_WORTH_A_THREAD, find_wanted, choice);
    for (size_t k = 0; k < offered->count; k++) {
        if (!choice->is_wanted[k]) continue;
        if (!NB_RESERVE(choice->parcels, choice->capacity, choice->count + ranks))
            return nb_fail_memory(error);
        if (ranks == 1) {
            choice->parcels[choice->count++] = (Parcel){k};
        } else {
            nb_box_tree_nearest(&choice->tree, offered->items[k].position, MARGIN * choice->reach,
                                send_to_owner, &(Offer){choice, k});
        }
    }
    return NB_OK;
}

static NbStatus plan_routes(NbNearby *nearby, Choice *choice, const NbScene *scene, const NbOutline *outline,
                            NbError *error) {
    size_t ranks = (size_t)nb_rank_count(scene->ranks);
    NB_TRY(gather_outlines(choice, scene, outline, error));
    NB_TRY(list_parcels(choice, ranks, error));
    NB_TRY(nb_routes_create(&nearby->routes, scene->ranks, error));
    size_t *next = nb_arena_allocate(&choice->arena, ranks, sizeof *next);
    nearby->sent = calloc(choice->count + 1, sizeof *nearby->sent);
    if (!next || !nearby->sent) return nb_fail_memory(error);
    for (size_t k = 0; k < choice->count; k++) nearby->routes.sent[choice->parcels[k].rank]++;
    for (size_t rank = 1; rank < ranks; rank++) next[rank] = next[rank - 1] + nearby->routes.sent[rank - 1];
    for (size_t k = 0; k < choice->count; k++)
        nearby->sent[next[choice->parcels[k].rank]++] = choice->parcels[k].point;
    return nb_routes_announce(&nearby->routes, scene->ranks, error);
}

/* ---- Copying ---- */

/* They arrive rank by rank, and ids go by species first. */
static NbStatus find_places(NbNearby *nearby, const NbPoint *arrived, NbError *error) {
    size_t count = nearby->routes.received_total, *next = calloc(NB_MAX_SPECIES + 1, sizeof *next);
    nearby->places = next ? calloc(count + 1, sizeof *nearby->places) : NULL;
    if (nearby->places) {
        for (size_t k = 0; k < count; k++) next[arrived[k].species + 1]++;
        for (size_t species = 1; species < NB_MAX_SPECIES; species++) next[species] += next[species - 1];
        for (size_t k = 0; k < count; k++) nearby->places[k] = next[arrived[k].species]++;
    }
    free(next);
    return nearby->places ? NB_OK : nb_fail_memory(error);
}

static void copy_sent(const NbNearby *nearby, const NbPoints *offered, NbPoint *copies) {
    for (size_t k = 0; k < nearby->routes.sent_total; k++) copies[k] = offered->items[nearby->sent[k]];
}

static NbStatus exchange(NbNearby *nearby, const NbScene *scene, const NbPoints *offered, NbPoint *arrived,
                         NbError *error) {
    NbPoint *leaving = malloc((nearby->routes.sent_total + 1) * sizeof *leaving);
    if (!leaving) return nb_fail_memory(error);
    copy_sent(nearby, offered, leaving);
    NbStatus status =
        nb_ranks_exchange(scene->ranks, &nearby->routes, sizeof *leaving, leaving, arrived, error);
    free(leaving);
    return status == NB_OK && !nearby->places ? find_places(nearby, arrived, error) : status;
}

NbStatus nb_nearby_refresh(NbNearby *nearby, const NbScene *scene, const NbPoints *offered, NbError *error) {
    if (!scene->ranks) {
        copy_sent(nearby, offered, nearby->points.items);
        return NB_OK;
    }
    NbPoint *arrived = calloc(nearby->routes.received_total + 1, sizeof *arrived);
    NbStatus status = arrived ? exchange(nearby, scene, offered, arrived, error) : nb_fail_memory(error);
    for (size_t k = 0; status == NB_OK && k < nearby->routes.received_total; k++)
        nearby->points.items[nearby->places[k]] = arrived[k];
    free(arrived);
    return status;
}

NbStatus nb_nearby_create(NbNearby *nearby, const NbScene *scene, const NbPoints *offered,
                          const NbOutline *outline, double reach, NbError *error) {
    Choice choice = {offered, reach};
    NbStatus status = plan_routes(nearby, &choice, scene, outline, error);
    free(choice.parcels);
    nb_arena_free(&choice.arena);
    NB_TRY(status);
    NB_TRY(nb_points_extend(&nearby->points, nearby->routes.received_total, error));
    return nb_nearby_refresh(nearby, scene, offered, error);
}

size_t nb_nearby_place_of(const NbNearby *nearby, const NbScene *scene, size_t offered) {
    const size_t *own = nearby->sent;
    size_t before = 0;
    for (int rank = 0; rank < nb_rank(scene->ranks); rank++) {
        own += nearby->routes.sent[rank];
        before += nearby->routes.received[rank];
    }
    size_t low = 0, high = nearby->routes.sent[nb_rank(scene->ranks)];
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (own[middle] < offered) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return nearby->places ? nearby->places[before + low] : low;
}

void nb_nearby_free(NbNearby *nearby) {
    nb_points_free(&nearby->points);
    nb_routes_free(&nearby->routes);
    free(nearby->sent);
    free(nearby->places);
    *nearby = (NbNearby){0};
}
