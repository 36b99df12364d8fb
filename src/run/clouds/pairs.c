/* Listing a cloud's pairs. The device finds them, and the host orders them and works out distances in double
 * precision. */
#include "run/clouds/finder.h"

#include "base/arena.h"
#include "base/machine.h"

#include <inttypes.h>
#include <stdlib.h>

#define BYTES_PER_PAIR (2 * sizeof(int64_t) + sizeof(double))

enum { SHORT_ROW = 48 };

/* The partners of all rows in one array, and where each row's start. */
typedef struct {
    uint32_t *starts, *partners;
    size_t rows;
    NbArena arena;
} Partners;

void nbsim_pairs_free(NbPairs *pairs) {
    free(pairs->i);
    free(pairs->j);
    free(pairs->distance);
    *pairs = (NbPairs){0};
}

static NbStatus check_room(const NbFinder *finder, uint64_t pairs, NbError *error) {
    const NbDeviceInfo *device = nb_gpu_info(finder->gpu);
    double bytes = (double)pairs * BYTES_PER_PAIR,
           working = (double)pairs * sizeof(uint32_t) * (device->is_cpu ? 2 : 1);
    double listable = fmin(0.99 * UINT32_MAX, (double)nb_gpu_room(finder->gpu) / sizeof(uint32_t));
    NbError limit;
    if (bytes + working > nb_machine_memory()) {
        nb_error_set(&limit, "this machine has %s for this job", nb_bytes(nb_machine_memory()).text);
    } else if ((double)pairs > listable) {
        nb_error_set(&limit, "%s can list at most %.0f", device->name, listable);
    } else {
        return NB_OK;
    }
    return nb_fail(error, NB_NO_RESOURCES,
                   "storing %" PRIu64 " pairs needs %s; %s. Lower the radius, or only count them", pairs,
                   nb_bytes(bytes).text, limit.message);
}

static NbStatus find_partners(NbFinder *finder, const NbCloudSearch *search, Partners *found,
                              NbError *error) {
    size_t entries = found->rows + 1;
    found->starts = nb_arena_allocate(&found->arena, entries, sizeof *found->starts);
    if (!found->starts) return nb_fail_memory(error);
    uint64_t pairs = 0;
    NB_TRY(nb_finder_count(finder, search, (int32_t *)found->starts, &pairs, error));
    NB_TRY(check_room(finder, pairs, error));

    NbBuffer *starts = NULL, *partners = NULL;
    uint32_t fills = false;
    NB_TRY(nb_buffer_create(finder->gpu, nb_scan_bytes(&finder->grid.scan, entries), &starts, error));
    NbArguments counting = {
        {NB_VALUE(fills, fills), NB_BUFFER(starts, starts), NB_BUFFER(partners, finder->grid.measured)}};
    NB_TRY(nb_finder_launch(finder, search, "list_partners", &counting, error));
    NB_TRY(nb_scan(&finder->grid.scan, starts, entries, 0, error));
    NB_TRY(nb_buffer_read(starts, 0, entries * sizeof *found->starts, found->starts, error));

    size_t total = found->starts[found->rows];
    found->partners = nb_arena_allocate(&found->arena, total, sizeof *found->partners);
    if (!found->partners) return nb_fail_memory(error);
    NB_TRY(nb_buffer_create(finder->gpu, total * sizeof *found->partners, &partners, error));
    fills = true;
    NbArguments filling = {
        {NB_VALUE(fills, fills), NB_BUFFER(starts, starts), NB_BUFFER(partners, partners)}};
    NB_TRY(nb_finder_launch(finder, search, "list_partners", &filling, error));
    return nb_buffer_read(partners, 0, total * sizeof *found->partners, found->partners, error);
}

static int compare_rows(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Most rows are so short that counting the smaller values beats any sort. */
static void put_in_order(uint32_t *partners, size_t count, int64_t *ordered) {
    if (count > SHORT_ROW) qsort(partners, count, sizeof *partners, compare_rows);
    for (size_t k = 0; k < count; k++) {
        uint32_t smaller = 0;
        for (size_t other = 0; other < count && count <= SHORT_ROW; other++)
            smaller += partners[other] < partners[k];
        ordered[count > SHORT_ROW ? k : smaller] = partners[k];
    }
}

static NbStatus spell_out(const Partners *found, const NbSpace *space, const NbCloudSearch *search,
                          NbPairs *pairs, NbError *error) {
    size_t total = found->starts[found->rows], width = (size_t)space->dimensions;
    NbPairs made = {total, malloc((total + 1) * sizeof *made.i), calloc(total + 1, sizeof *made.j),
                    malloc((total + 1) * sizeof *made.distance)};
    if (!made.i || !made.j || !made.distance) {
        nbsim_pairs_free(&made);
        return nb_fail_memory(error);
    }
    for (size_t row = 0; row < found->rows; row++) {
        size_t first = found->starts[row], end = found->starts[row + 1];
        put_in_order(found->partners + first, end - first, made.j + first);
        for (size_t k = first; k < end; k++) {
            made.i[k] = (int64_t)row;
            made.distance[k] = nb_cloud_distance(space, nb_cloud_seekers(search)->coordinates + row * width,
                                                 search->points->coordinates + (size_t)made.j[k] * width);
        }
    }
    *pairs = made;
    return NB_OK;
}

static NbStatus list_pairs(NbFinder *finder, const NbCloudSearch *search, void *pairs, NbError *error) {
    Partners found = {.rows = nb_cloud_seekers(search)->count};
    NbStatus status = find_partners(finder, search, &found, error);
    if (status == NB_OK) status = spell_out(&found, &finder->space, search, pairs, error);
    nb_arena_free(&found.arena);
    return status;
}

NbStatus nbsim_find_pairs(NbFinder *finder, const NbCloudSearch *search, NbPairs *pairs, NbError *error) {
    return nb_finder_perform(finder, search, list_pairs, pairs, error);
}
