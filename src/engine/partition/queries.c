#include "engine/partition/queries.h"

_Static_assert(sizeof(NbPairQuery) == sizeof(NbQuery), "both are sent alike");

NbStatus nb_queries_begin(NbQueries *queries, NbSubdomain *domain, NbError *error) {
    queries->domain = domain;
    if (!queries->all.sent) NB_TRY(nb_routes_create(&queries->all, domain->ranks, error));
    if (!queries->round.sent) NB_TRY(nb_routes_create(&queries->round, domain->ranks, error));
    NB_TRY(nb_staging_reserve(&domain->outgoing, domain->gpu, 0, error)); /* counting takes it too */
    return nb_buffer_reserve(domain->gpu, domain->store->capacity * sizeof(float), &queries->bounds, error);
}

void nb_queries_destroy(NbQueries *queries) {
    nb_routes_free(&queries->all);
    nb_routes_free(&queries->round);
}

static size_t cursor_bytes(const NbSubdomain *domain) {
    return (size_t)nb_rank_count(domain->ranks) * sizeof *domain->host_cursors;
}

static NbStatus list_queries(const NbQueries *queries, NbRange asked, uint32_t fills, NbError *error) {
    const NbSubdomain *domain = queries->domain;
    uint32_t for_pairs = queries->are_for_pairs;
    NbArguments arguments = {{NB_VALUE(asked, asked), NB_VALUE(drift, queries->drift), NB_VALUE(fills, fills),
                              NB_VALUE(for_pairs, for_pairs), NB_BUFFER(bounds, queries->bounds),
                              NB_BUFFER(queries, domain->outgoing.on_device)}};
    nb_domain_add_arguments(domain, &arguments);
    return nb_launch(domain->program, "list_queries", domain->store->set[NB_MOBILE], &arguments, error);
}

NbStatus nb_queries_count(NbQueries *queries, double drift, NbError *error) {
    NbSubdomain *domain = queries->domain;
    uint32_t ranks = (uint32_t)nb_rank_count(domain->ranks);
    queries->drift = (float)drift;
    NB_TRY(nb_buffer_clear(domain->cursors, cursor_bytes(domain), error));
    NB_TRY(list_queries(queries, (NbRange){0, ranks}, false, error));
    NB_TRY(nb_buffer_read(domain->cursors, 0, cursor_bytes(domain), domain->host_cursors, error));
    for (uint32_t rank = 0; rank < ranks; rank++) queries->all.sent[rank] = domain->host_cursors[rank];
    return nb_routes_announce(&queries->all, domain->ranks, error);
}

/* Also puts each rank's cursor at its part of the records. Gives the ranks that are asked. */
static NbRange plan_round(NbQueries *queries, int shift) {
    NbSubdomain *domain = queries->domain;
    NbRoutes *round = &queries->round;
    int ranks = nb_rank_count(domain->ranks), me = nb_rank(domain->ranks);
    int to = (me + shift) % ranks, from = (me + ranks - shift) % ranks;
    bool takes_all = shift == NB_TO_ALL_RANKS;
    round->sent_total = round->received_total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        domain->host_cursors[rank] = (uint32_t)round->sent_total;
        round->sent[rank] = takes_all || rank == to ? queries->all.sent[rank] : 0;
        round->received[rank] = takes_all || rank == from ? queries->all.received[rank] : 0;
        round->sent_total += round->sent[rank];
        round->received_total += round->received[rank];
    }
    return takes_all ? (NbRange){0, (uint32_t)ranks} : (NbRange){(uint32_t)to, 1};
}

NbStatus nb_queries_send(NbQueries *queries, int shift, NbRange *received, NbError *error) {
    NbSubdomain *domain = queries->domain;
    const NbRoutes *round = &queries->round;
    NbRange asked = plan_round(queries, shift);
    size_t most = round->sent_total > round->received_total ? round->sent_total : round->received_total;
    if ((double)most > NB_MAX_PARTICLES)
        return nb_fail(error, NB_NO_RESOURCES, "a device can exchange at most %g queries", NB_MAX_PARTICLES);
    /* With room for the way back. */
    NB_TRY(nb_domain_stage(domain, &(NbRoutes){.sent_total = most, .received_total = most}, sizeof(NbQuery),
                           error));
    if (round->sent_total > 0) {
        NB_TRY(nb_buffer_write(domain->cursors, 0, cursor_bytes(domain), domain->host_cursors, error));
        NB_TRY(list_queries(queries, asked, true, error));
        NB_TRY(nb_buffer_read(domain->outgoing.on_device, 0, round->sent_total * sizeof(NbQuery),
                              domain->outgoing.on_host, error));
    }
    *received = (NbRange){0, (uint32_t)round->received_total};
    return nb_domain_ship(domain, round, sizeof(NbQuery), error);
}

NbStatus nb_queries_return(NbQueries *queries, NbRange *answered, NbError *error) {
    NbSubdomain *domain = queries->domain;
    NbRoutes back = nb_routes_back(&queries->round);
    NB_TRY(nb_buffer_read(domain->incoming.on_device, 0, back.sent_total * sizeof(NbQuery),
                          domain->outgoing.on_host, error));
    *answered = (NbRange){0, (uint32_t)back.received_total};
    return nb_domain_ship(domain, &back, sizeof(NbQuery), error);
}
