#include "run/output/by_id.h"

#include <stdlib.h>
#include <string.h>

/* For each rank. */
enum { ID_SAMPLES = 256 };

static int compare_ids(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Inlets leave the ids far from even, so the ranges follow a sample of them, which this sorts. */
static NbStatus sample_ids(NbById *by_id, NbRanks *ranks, const NbFrame *frame, NbGathered *all,
                           NbError *error) {
    int64_t total = (int64_t)frame->count;
    NB_TRY(nb_ranks_sum(ranks, &total, 1, error));
    size_t stride = (size_t)total / ID_SAMPLES / (size_t)nb_rank_count(ranks) + 1, count = 0;
    uint64_t *ids = nb_scratch_reserve(&by_id->outgoing, frame->count / stride + 1, sizeof *ids);
    if (!ids) return nb_fail_memory(error);
    for (size_t k = 0; k < frame->count; k += stride) ids[count++] = frame->id[k][0];
    NB_TRY(nb_ranks_gather(ranks, ids, count, sizeof *ids, all, error));
    qsort(all->items, all->count, sizeof *ids, compare_ids);
    return NB_OK;
}

static size_t rank_for(uint64_t id, const NbGathered *samples, size_t ranks) {
    size_t low = 0, end = ranks;
    while (end - low > 1) {
        size_t middle = (low + end) / 2;
        *(id < ((const uint64_t *)samples->items)[samples->count * middle / ranks] ? &end : &low) = middle;
    }
    return low;
}

/* Lists the particles in the order of the ranks that they go to. */
static NbStatus plan_routes(NbById *by_id, NbRanks *ranks, const NbFrame *frame, const NbGathered *samples,
                            NbRoutes *routes, NbError *error) {
    size_t count = (size_t)nb_rank_count(ranks);
    uint32_t *order = nb_scratch_reserve(&by_id->order, frame->count, sizeof *order);
    if (!order) return nb_fail_memory(error);
    for (size_t k = 0; k < frame->count; k++)
        routes->sent[rank_for(frame->id[k][0], samples, count)] += nb_frame_is_shown(frame, k);
    uint64_t *next = routes->received; /* free until they are announced */
    for (size_t rank = 1; rank < count; rank++) next[rank] = next[rank - 1] + routes->sent[rank - 1];
    for (size_t k = 0; k < frame->count; k++) {
        if (nb_frame_is_shown(frame, k))
            order[next[rank_for(frame->id[k][0], samples, count)]++] = (uint32_t)k;
    }
    return nb_routes_announce(routes, ranks, error);
}

static NbStatus send_values(NbById *by_id, NbRanks *ranks, const NbRoutes *routes, size_t size,
                            const void *values, void *received, NbError *error) {
    if (size == 0) return NB_OK;
    const uint32_t *order = by_id->order.data;
    char *outgoing = nb_scratch_reserve(&by_id->outgoing, routes->sent_total, size);
    if (!outgoing) return nb_fail_memory(error);
    for (size_t k = 0; k < routes->sent_total; k++)
        memcpy(outgoing + k * size, (const char *)values + order[k] * size, size);
    return nb_ranks_exchange(ranks, routes, size, outgoing, received, error);
}

static NbStatus send_all(NbById *by_id, NbRanks *ranks, const NbRoutes *routes, const NbFrame *frame,
                         NbError *error) {
    by_id->frame.fields = frame->fields;
    NB_TRY(nb_frame_resize(&by_id->frame, routes->received_total, error));
    for (int pack = 0; pack < NB_PACK_COUNT; pack++)
        NB_TRY(send_values(by_id, ranks, routes, nb_pack_bytes(frame->fields, pack), frame->pack[pack],
                           by_id->frame.pack[pack], error));
    return NB_OK;
}

NbStatus nb_distribute_by_id(NbById *by_id, NbRanks *ranks, const NbFrame **frame, NbError *error) {
    if (!ranks) return NB_OK;
    NbRoutes routes;
    NB_TRY(nb_routes_create(&routes, ranks, error));
    NbGathered samples = {0};
    NbStatus status = sample_ids(by_id, ranks, *frame, &samples, error);
    if (status == NB_OK) status = plan_routes(by_id, ranks, *frame, &samples, &routes, error);
    if (status == NB_OK) status = send_all(by_id, ranks, &routes, *frame, error);
    *frame = &by_id->frame;
    free(samples.items);
    nb_routes_free(&routes);
    return status;
}

void nb_by_id_free(NbById *by_id) {
    nb_frame_free(&by_id->frame);
    nb_scratch_free(&by_id->order);
    nb_scratch_free(&by_id->outgoing);
}
