#include "models/sph/setup/heads.h"

#include "models/sph/water.h"

#include <stdlib.h>
#include <string.h>

/* Columns step aside from a thin wall, which may leave one empty. */
enum { FARTHEST_COLUMN = 2 };

typedef struct {
    const NbScene *scene;
    int axis;
    double up;
    NbStretch **sorted;
    size_t count;
    size_t *queue, queued;
} Search;

static int compare_columns(const int64_t a[2], const int64_t b[2]) {
    int k = a[0] == b[0];
    return (a[k] > b[k]) - (a[k] < b[k]);
}

static int compare_stretches(const void *left, const void *right) {
    const NbStretch *a = *(NbStretch *const *)left, *b = *(NbStretch *const *)right;
    int order = compare_columns(a->column, b->column);
    return order ? order : (a > b) - (a < b);
}

static size_t first_in_column(const Search *search, const int64_t column[2]) {
    size_t low = 0, high = search->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_columns(search->sorted[middle]->column, column) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool are_joined(const Search *search, const NbStretch *known, const NbStretch *roofed) {
    double top = fmin(known->top, roofed->top), bottom = fmax(known->bottom, roofed->bottom), from[3], to[3];
    if (known->material != roofed->material || bottom - top > 0.5 * search->scene->scale.spacing)
        return false;
    memcpy(from, known->middle, sizeof from);
    memcpy(to, roofed->middle, sizeof to);
    from[search->axis] = search->up * nb_clamp((top + bottom) / 2, known->bottom, known->top);
    to[search->axis] = search->up * nb_clamp((top + bottom) / 2, roofed->bottom, roofed->top);
    return !nb_solid_between(search->scene, from, to);
}

/* Fluids that lie on each other gain alike. */
static void settle(Search *search, size_t at, double gain) {
    while (search->sorted[at]->joins_last) at--;
    do {
        search->sorted[at]->gain = gain;
        search->sorted[at]->is_roofed = false;
        search->queue[search->queued++] = at++;
    } while (at < search->count && search->sorted[at]->joins_last);
}

static void spread_to(Search *search, const NbStretch *known, const int64_t column[2]) {
    for (size_t at = first_in_column(search, column);
         at < search->count && compare_columns(search->sorted[at]->column, column) == 0; at++) {
        const NbStretch *other = search->sorted[at];
        if (other->is_roofed && are_joined(search, known, other))
            settle(search, at, known->head + known->gain - other->head);
    }
}

/* Breadth first, so that water between two levels follows the nearer. */
static void spread(Search *search) {
    for (size_t at = 0; at < search->count; at++) {
        if (!search->sorted[at]->is_roofed) search->queue[search->queued++] = at;
    }
    for (size_t next = 0; next < search->queued && search->queued < search->count; next++) {
        const NbStretch *known = search->sorted[search->queue[next]];
        for (int across = 0; across < 2; across++) {
            for (int step = -FARTHEST_COLUMN; step <= FARTHEST_COLUMN; step++) {
                int64_t column[2] = {known->column[0], known->column[1]};
                column[across] += step;
                if (step != 0) spread_to(search, known, column);
            }
        }
    }
}

NbStatus nb_heads_spread(const NbScene *scene, int axis, double up, NbStretch *own, size_t count,
                         NbError *error) {
    NbGathered all = {0};
    NbStatus status = nb_ranks_gather(scene->ranks, own, count, sizeof *own, &all, error);
    NbStretch *stretches = all.items;
    Search search = {scene,     axis,
                     up,        (NbStretch **)calloc(all.count + 1, sizeof(NbStretch *)),
                     all.count, calloc(all.count + 1, sizeof(size_t))};
    if (status == NB_OK && search.sorted && search.queue) {
        for (size_t k = 0; k < all.count; k++) search.sorted[k] = &stretches[k];
        qsort((void *)search.sorted, all.count, sizeof(NbStretch *), compare_stretches);
        spread(&search);
        for (size_t k = 0; k < count; k++) own[k].gain = stretches[all.first_own + k].gain;
    } else if (status == NB_OK) {
        status = nb_fail_memory(error);
    }
    free((void *)search.sorted);
    free(search.queue);
    free(all.items);
    return status;
}
