/* Keeping the ghosts current between rebuilds, with the words that a pass has written and some rule reads. */
#include "engine/partition/domain.h"

static NbUpdateShape shape_of(int set, NbPackWords sent) {
    NbUpdateShape shape = {sent.state_words, .position = (sent.packs & NB_PACK_BIT(low)) != 0,
                           .state = (sent.packs & NB_PACK_BIT(state)) != 0, .in_place = set == NB_SOLID};
    if (sent.packs & NB_PACK_BIT(velocity)) shape.velocity_words = sent.is_scalar_only ? 1 : 4;
    shape.words = shape.velocity_words + 4 * shape.position;
    for (size_t word = 0; word < NB_MAX_FIELD_WORDS; word++)
        shape.words += NB_HAS_WORD(sent.state_words, word);
    return shape;
}

/* Within one machine a CPU's messages are copied by the very cores that would do the interior. */
bool nb_domain_overlap_pays(const NbSubdomain *domain) {
    if (domain->halos[NB_MOBILE].is_for_one_pass) return false;
    return !nb_gpu_tuning(domain->gpu)->vector_loops || nbsim_ranks_info(domain->ranks).node_count > 1;
}

NbStatus nb_domain_start_update(NbSubdomain *domain, int set, NbPackWords sent, NbError *error) {
    NbHalo *halo = &domain->halos[set];
    NbUpdateShape shape = shape_of(set, sent);
    size_t bytes = shape.words * sizeof(uint32_t);
    if (bytes == 0 || halo->is_for_one_pass) return NB_OK;
    halo->has_sent_velocities |= shape.velocity_words == 4;
    NB_TRY(nb_domain_stage(domain, &halo->routes, bytes, error));
    NbStaging *outgoing = &domain->outgoing;
    NbRange border = {0, (uint32_t)halo->routes.sent_total};
    if (border.count == 0) return NB_OK;
    NbArguments arguments = {
        {NB_BUFFER(halo, halo->indices), NB_VALUE(shape, shape), NB_BUFFER(records, outgoing->on_device)}};
    nb_store_add_arguments(domain->store, &arguments);
    NB_TRY(nb_launch(domain->program, "pack_updates", border, &arguments, error));
    return nb_buffer_start_read(outgoing->on_device, 0, border.count * bytes, outgoing->on_host, error);
}

NbStatus nb_domain_finish_update(NbSubdomain *domain, int set, NbPackWords sent, NbError *error) {
    NbHalo *halo = &domain->halos[set];
    NbUpdateShape shape = shape_of(set, sent);
    halo->is_spent = halo->is_for_one_pass;
    if (shape.words > 0 && !halo->is_spent) {
        NB_TRY(nb_gpu_await_read(domain->gpu, error));
        NB_TRY(nb_domain_ship(domain, &halo->routes, shape.words * sizeof(uint32_t), error));
    } else {
        NB_TRY(nb_staging_reserve(&domain->incoming, domain->gpu, 0, error)); /* the kernel takes a buffer */
    }
    NbArguments arguments = {{NB_BUFFER(halo, halo->indices), NB_VALUE(shape, shape),
                              NB_BUFFER(records, domain->incoming.on_device)}};
    nb_domain_add_arguments(domain, &arguments);
    NbRange ghosts = {(uint32_t)halo->routes.sent_total, nb_domain_ghosts(domain, set)};
    return nb_launch(domain->program, halo->is_spent ? "keep_ghosts" : "unpack_updates", ghosts, &arguments,
                     error);
}
