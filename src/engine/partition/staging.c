/* The way of records from one device to another. */
#include "engine/partition/domain.h"

NbStatus nb_staging_release(NbStaging *stage, NbGpu *gpu, NbError *error) {
    NbStatus status = stage->on_device ? nb_gpu_finish(gpu, error) : NB_OK; /* a transfer may be under way */
    nb_buffer_destroy(stage->on_device);
    nb_pinned_destroy(stage->pinned);
    nb_scratch_free(&stage->unpinned);
    *stage = (NbStaging){0};
    return status;
}

NbStatus nb_staging_reserve(NbStaging *stage, NbGpu *gpu, size_t bytes, NbError *error) {
    if (stage->on_host && bytes <= stage->bytes) return NB_OK;
    NB_TRY(nb_staging_release(stage, gpu, error));
    /* Pinning is slow, and a halo that has grown is likely to grow again. */
    stage->bytes = bytes + bytes / 4 + 4096;
    NB_TRY(nb_buffer_create(gpu, stage->bytes, &stage->on_device, error));
    stage->pinned = nb_pinned_create(gpu, stage->bytes);
    stage->on_host =
        stage->pinned ? nb_pinned_data(stage->pinned) : nb_scratch_reserve(&stage->unpinned, stage->bytes, 1);
    return stage->on_host ? NB_OK : nb_fail_memory(error);
}

NbStatus nb_domain_stage(NbSubdomain *domain, const NbRoutes *routes, size_t record_bytes, NbError *error) {
    NB_TRY(nb_staging_reserve(&domain->outgoing, domain->gpu, routes->sent_total * record_bytes, error));
    return nb_staging_reserve(&domain->incoming, domain->gpu, routes->received_total * record_bytes, error);
}

NbStatus nb_domain_ship(NbSubdomain *domain, const NbRoutes *routes, size_t record_bytes, NbError *error) {
    NbStaging *incoming = &domain->incoming;
    /* Having read the outgoing stage shows that the last write has left the incoming one. */
    if (routes->sent_total == 0 && routes->received_total > 0) NB_TRY(nb_gpu_finish(domain->gpu, error));
    NB_TRY(nb_ranks_exchange(domain->ranks, routes, record_bytes, domain->outgoing.on_host, incoming->on_host,
                             error));
    return nb_buffer_start_write(incoming->on_device, routes->received_total * record_bytes,
                                 incoming->on_host, error);
}
