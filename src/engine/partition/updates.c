/* Keeping the ghosts current between rebuilds, with the packs that a pass has written. */
#include "engine/partition/domain.h"

static size_t update_bytes(const NbSubdomain *domain, unsigned packs) {
    size_t bytes = 0;
    for (int pack = 0; pack < NB_PACK_COUNT; pack++)
        bytes += packs >> pack & 1 ? nb_pack_bytes(domain->store->fields, pack) : 0;
    return bytes;
}

static NbUpdateShape shape_of(int set, unsigned packs) {
    return (NbUpdateShape){(packs & NB_PACK_BIT(velocity)) != 0, (packs & NB_PACK_BIT(state)) != 0,
                           (packs & NB_PACK_BIT(low)) != 0, set == NB_SOLID};
}

/* Within one machine a CPU's messages are copied by the very cores that would do the interior. */
bool nb_domain_overlap_pays(const NbSubdomain *domain) {
    return !nb_gpu_tuning(domain->gpu)->vector_loops || nbsim_ranks_info(domain->ranks).node_count > 1;
}

NbStatus nb_domain_start_update(NbSubdomain *domain, int set, unsigned packs, NbError *error) {
    const NbHalo *halo = &domain->halos[set];
    size_t bytes = update_bytes(domain, packs);
    NB_TRY(nb_domain_stage(domain, &halo->routes, bytes, error));
    NbStaging *outgoing = &domain->outgoing;
    NbUpdateShape shape = shape_of(set, packs);
    NbRange border = {0, (uint32_t)halo->routes.sent_total};
    if (border.count == 0) return NB_OK;
    NbArguments arguments = {
        {NB_BUFFER(halo, halo->indices), NB_VALUE(shape, shape), NB_BUFFER(records, outgoing->on_device)}};
    nb_store_add_arguments(domain->store, &arguments);
    NB_TRY(nb_launch(domain->program, "pack_updates", border, &arguments, error));
    return nb_buffer_start_read(outgoing->on_device, 0, border.count * bytes, outgoing->on_host, error);
}

NbStatus nb_domain_finish_update(NbSubdomain *domain, int set, unsigned packs, NbError *error) {
    const NbHalo *halo = &domain->halos[set];
    NbRange ghosts = {(uint32_t)halo->routes.sent_total, nb_domain_ghosts(domain, set)};
    NB_TRY(nb_gpu_await_read(domain->gpu, error));
    NB_TRY(nb_domain_ship(domain, &halo->routes, update_bytes(domain, packs), error));
    NbUpdateShape shape = shape_of(set, packs);
    NbDeviceSpace space = nb_space_for_device(domain->space);
    NbArguments arguments = {{NB_BUFFER(halo, halo->indices), NB_VALUE(shape, shape),
                              NB_BUFFER(records, domain->incoming.on_device), NB_VALUE(space, space)}};
    nb_store_add_arguments(domain->store, &arguments);
    return nb_launch(domain->program, "unpack_updates", ghosts, &arguments, error);
}
