#include "scene/bins.h"

#include <stdlib.h>
#include <string.h>

struct NbBinned {
    double position[3];
    int64_t bin[3];
    size_t next; /* like a head: an index plus one, or 0 at the end */
};

static int64_t wrap_bin(const NbBins *bins, int axis, int64_t bin) {
    int64_t period = bins->period[axis];
    return period ? (bin % period + period) % period : bin;
}

static void find_bin(const NbBins *bins, const double position[3], int64_t bin[3]) {
    for (int axis = 0; axis < 3; axis++) {
        double at = floor((position[axis] - bins->space->box.min[axis]) / bins->width[axis]);
        bin[axis] = wrap_bin(bins, axis, (int64_t)nb_clamp(at, -1e18, 1e18));
    }
}

static size_t bucket_of(const NbBins *bins, const int64_t bin[3]) {
    uint64_t row = (uint64_t)bin[1] * 0x9e3779b97f4a7c15U + (uint64_t)bin[2] * 0xc2b2ae3d27d4eb4fU;
    return ((row >> 24) + (uint64_t)bin[0]) & bins->bucket_mask;
}

void nb_bins_start(NbBins *bins, const NbSpace *space, double reach) {
    *bins = (NbBins){.space = space, .reach = reach, .width = {reach, reach, reach}};
    for (int axis = 0; axis < 3; axis++) {
        if (!nb_space_periodic(space, axis)) continue;
        bins->period[axis] = (int64_t)fmax(1, nb_space_side(space, axis) / reach);
        bins->width[axis] = nb_space_side(space, axis) / (double)bins->period[axis];
    }
}

NbStatus nb_bins_extend(NbBins *bins, const NbPoint *points, size_t count, NbError *error) {
    if (!bins->heads || bins->bucket_mask < count) {
        while (bins->bucket_mask < count) bins->bucket_mask = 2 * bins->bucket_mask + 1;
        free(bins->heads);
        free(bins->entries);
        bins->count = 0;
        bins->heads = calloc(bins->bucket_mask + 1, sizeof *bins->heads);
        bins->entries = calloc(bins->bucket_mask + 1, sizeof *bins->entries);
        if (!bins->heads || !bins->entries) return nb_fail_memory(error);
    }
    for (; bins->count < count; bins->count++) {
        struct NbBinned *entry = &bins->entries[bins->count];
        memcpy(entry->position, points[bins->count].position, sizeof entry->position);
        find_bin(bins, entry->position, entry->bin);
        size_t *head = &bins->heads[bucket_of(bins, entry->bin)];
        entry->next = *head;
        *head = bins->count + 1;
    }
    return NB_OK;
}

NbStatus nb_bins_create(NbBins *bins, const NbSpace *space, double reach, const NbPoint *points, size_t count,
                        NbError *error) {
    nb_bins_start(bins, space, reach);
    return nb_bins_extend(bins, points, count, error);
}

void nb_bins_free(NbBins *bins) {
    free(bins->heads);
    free(bins->entries);
    *bins = (NbBins){0};
}

/* The bin and its two neighbors, or fewer if a short period makes them the same. */
static int64_t bins_along(const NbBins *bins, int axis) {
    if (axis >= bins->space->dimensions) return 1;
    return bins->period[axis] && bins->period[axis] < 3 ? bins->period[axis] : 3;
}

static inline size_t visit_some(const NbBins *bins, const double center[3], size_t most,
                                void (*visit)(size_t index, void *user), void *user) {
    int64_t own[3], span[3] = {bins_along(bins, 0), bins_along(bins, 1), bins_along(bins, 2)};
    find_bin(bins, center, own);
    size_t found = 0;
    for (int64_t k = 0; k < span[0] * span[1] * span[2]; k++) {
        int64_t bin[3] = {k % span[0], k / span[0] % span[1], k / span[0] / span[1]};
        for (int axis = 0; axis < 3; axis++) {
            bin[axis] = wrap_bin(bins, axis, own[axis] + bin[axis] - span[axis] / 2);
        }
        for (size_t link = bins->heads[bucket_of(bins, bin)]; link; link = bins->entries[link - 1].next) {
            const struct NbBinned *entry = &bins->entries[link - 1];
            if (memcmp(entry->bin, bin, sizeof bin) != 0) continue;
            double offset[3];
            nb_space_offset(bins->space, center, entry->position, offset);
            if (nb_dot(offset, offset) >= bins->reach * bins->reach) continue;
            if (visit) visit(link - 1, user);
            if (++found == most) return found;
        }
    }
    return found;
}

size_t nb_bins_visit(const NbBins *bins, const double center[3], void (*visit)(size_t index, void *user),
                     void *user) {
    return visit_some(bins, center, SIZE_MAX, visit, user);
}

bool nb_bins_have_any(const NbBins *bins, const double center[3]) {
    return visit_some(bins, center, 1, NULL, NULL) > 0;
}
