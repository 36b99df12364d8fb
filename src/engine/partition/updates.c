/* Keeping the ghosts current between rebuilds. Passes move only the mobile set, so only that sends positions.
 */
#include "engine/partition/domain.h"

static size_t update_bytes(const NbSubdomain *domain, int set) {
    NbFieldSet fields = domain->store->fields;
    return nb_field_bytes(fields, NB_FIELD_velocity) + nb_field_bytes(fields, NB_FIELD_extra) +
           (set == NB_MOBILE ? nb_field_bytes(fields, NB_FIELD_low) : 0);
}

/* Within one machine a CPU's messages are copied by the very cores that would do the interior. */
bool nb_domain_overlap_pays(const NbSubdomain *domain) {
    return !nb_gpu_tuning(domain->gpu)->vector_loops || nbsim_ranks_info(domain->ranks).node_count > 1;
}

NbStatus nb_domain_start_update(NbSubdomain *domain, int set, NbError *error) {
    const NbHalo *halo = &domain->halos[set];
    size_t bytes = update_bytes(domain, set);
    NB_TRY(nb_domain_stage(domain, &halo->routes, bytes, error));
    NbStage *outgoing = &domain->outgoing;
    uint32_t moves = set == NB_MOBILE;
    NbRange border = {0, (uint32_t)halo->routes.sent_total};
    if (border.count == 0) return NB_OK;
    NbArguments arguments = {
        {NB_BUFFER(halo, halo->indices), NB_VALUE(moves, moves), NB_BUFFER(records, outgoing->on_device)}};
    nb_store_add_arguments(domain->store, &arguments);
    NB_TRY(nb_launch(domain->program, "pack_updates", border, &arguments, error));
    return nb_buffer_start_read(outgoing->on_device, 0, border.count * bytes, outgoing->on_host, error);
}

NbStatus nb_domain_finish_update(NbSubdomain *domain, int set, NbError *error) {
    const NbHalo *halo = &domain->halos[set];
    NbRange ghosts = {(uint32_t)halo->routes.sent_total, nb_domain_ghosts(domain, set)};
    NB_TRY(nb_gpu_await_read(domain->gpu, error));
    NB_TRY(nb_domain_ship(domain, &halo->routes, update_bytes(domain, set), error));
    uint32_t moves = set == NB_MOBILE;
    NbDeviceSpace space = nb_space_for_device(domain->space);
    NbArguments arguments = {{NB_BUFFER(halo, halo->indices), NB_VALUE(moves, moves),
                              NB_BUFFER(records, domain->incoming.on_device), NB_VALUE(space, space)}};
    nb_store_add_arguments(domain->store, &arguments);
    return nb_launch(domain->program, "unpack_updates", ghosts, &arguments, error);
}
