#include "probes/cluster_links.h"

#include "base/reserve.h"

#include <stdlib.h>

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static uint64_t join_words(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

static int compare_roots(const void *left, const void *right) {
    const NbRootLink *a = left, *b = right;
    return compare(join_words(a->root, a->other_root), join_words(b->root, b->other_root));
}

NbStatus nb_cluster_links_add(NbClusterLinks *links, int rank, int other_rank, NbRootLink *found,
                              size_t count, NbError *error) {
    qsort(found, count, sizeof *found, compare_roots);
    for (size_t k = 0; k < count; k++) {
        if (found[k].other_root == NB_NO_ANSWER || (k > 0 && compare_roots(&found[k - 1], &found[k]) == 0))
            continue;
        if (!NB_RESERVE(links->items, links->capacity, links->count + 1)) return nb_fail_memory(error);
        links->items[links->count++] =
            (NbClusterLink){join_words((uint32_t)rank, found[k].root),
                            join_words((uint32_t)other_rank, found[k].other_root), found[k].size};
    }
    return NB_OK;
}

/* ---- Union-find, in which a part stands at the place of its first link ---- */

static int compare_labels(const void *left, const void *right) {
    return compare(((const NbClusterLink *)left)->label, ((const NbClusterLink *)right)->label);
}

static size_t place_of(const NbClusterLink *links, size_t count, uint64_t label) {
    size_t first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = (first + end) / 2;
        if (links[middle].label < label)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static size_t root_of(size_t *parents, size_t place) {
    for (; parents[place] != place; place = parents[place]) parents[place] = parents[parents[place]];
    return place;
}

static NbStatus merge_sorted(NbClusterLink *links, size_t count, size_t *parents, NbMergedClusters *merged,
                             NbError *error) {
    for (size_t k = 0; k < count; k++) parents[k] = k;
    for (size_t k = 0; k < count; k++) {
        size_t other = place_of(links, count, links[k].other);
        if (other == count || links[other].label != links[k].other)
            return nb_fail(error, NB_RUN_FAILED, "a cluster is linked from one rank only. " NB_OWN_FAULT);
        size_t kept = root_of(parents, place_of(links, count, links[k].label));
        size_t joined = root_of(parents, other);
        if (kept == joined) continue;
        parents[joined] = kept;
        links[kept].size += links[joined].size;
        merged->merges++;
        if (links[kept].size > merged->largest) merged->largest = links[kept].size;
    }
    return NB_OK;
}

NbStatus nb_cluster_links_merge(NbClusterLink *links, size_t count, NbMergedClusters *merged,
                                NbError *error) {
    *merged = (NbMergedClusters){0};
    size_t *parents = calloc(count + 1, sizeof *parents);
    if (!parents) return nb_fail_memory(error);
    qsort(links, count, sizeof *links, compare_labels);
    NbStatus status = merge_sorted(links, count, parents, merged, error);
    free(parents);
    return status;
}
