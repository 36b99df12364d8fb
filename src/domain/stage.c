/* The way of records from one device to another. */
#include "domain/domain.h"

void nb_stage_free(NbStage *stage) {
    nb_buffer_destroy(stage->on_device);
    nb_pinned_destroy(stage->pinned);
    nb_scratch_free(&stage->unpinned);
    *stage = (NbStage){0};
}

NbStatus nb_stage_reserve(NbStage *stage, NbGpu *gpu, size_t bytes, NbError *error) {
    if (stage->on_host && bytes <= stage->bytes) return NB_OK;
    nb_stage_free(stage);
    /* Pinning is slow, and a halo that has grown is likely to grow again. */
    stage->bytes = bytes + bytes / 4 + 4096;
    NB_TRY(nb_buffer_create(gpu, stage->bytes, &stage->on_device, error));
    stage->pinned = nb_pinned_create(gpu, stage->bytes);
    stage->on_host =
        stage->pinned ? nb_pinned_data(stage->pinned) : nb_scratch_reserve(&stage->unpinned, stage->bytes, 1);
    return stage->on_host ? NB_OK : nb_fail_memory(error);
}

NbStatus nb_domain_stage(NbSubdomain *domain, const NbRoutes *routes, size_t record_bytes, NbError *error) {
    NB_TRY(nb_stage_reserve(&domain->outgoing, domain->gpu, routes->sent_total * record_bytes, error));
    return nb_stage_reserve(&domain->incoming, domain->gpu, routes->received_total * record_bytes, error);
}

NbStatus nb_domain_ship(NbSubdomain *domain, const NbRoutes *routes, size_t record_bytes, NbError *error) {
    NbStage *incoming = &domain->incoming;
    NB_TRY(nb_ranks_exchange(domain->ranks, routes, record_bytes, domain->outgoing.on_host, incoming->on_host,
                             error));
    return nb_buffer_write(incoming->on_device, 0, routes->received_total * record_bytes, incoming->on_host,
                           error);
}
