/* Distributing the particles among the ranks. Only those that are sent pass through the host. */
#include "engine/partition/domain.h"

#include "base/embedded.h"
#include "engine/partition/bisection.h"

#include <stdlib.h>
#include <string.h>

/* So that rounding cannot leave out a ghost that a list would take. */
#define REACH_MARGIN (1 + 1e-3)

NbStatus nb_domain_create(NbSubdomain *domain, NbRanks *ranks, NbGpu *gpu, NbStore *store,
                          const NbSpace *space, NbError *error) {
    static const char *const files[] = {"engine/boxes.cl", "engine/domain.cl", "engine/queries.cl"};
    if (!ranks) return NB_OK;
    size_t count = (size_t)nb_rank_count(ranks) + 1;
    *domain = (NbSubdomain){ranks,
                            gpu,
                            store,
                            space,
                            .device_space = nb_space_for_device(space),
                            .rank = (uint32_t)nb_rank(ranks),
                            .rank_count = (uint32_t)nb_rank_count(ranks),
                            .boxes = calloc(count, sizeof *domain->boxes),
                            .next_boxes = calloc(count, sizeof *domain->next_boxes),
                            .host_cursors = calloc(count, sizeof *domain->host_cursors),
                            .partners = calloc(count, sizeof *domain->partners)};
    if (!domain->boxes || !domain->next_boxes || !domain->host_cursors || !domain->partners)
        return nb_fail_memory(error);
    NB_TRY(nb_routes_create(&domain->leavers, ranks, error));
    for (int set = 0; set < NB_SET_COUNT; set++) {
        NB_TRY(nb_routes_create(&domain->halos[set].routes, ranks, error));
        NB_TRY(nb_buffer_create(gpu, 0, &domain->halos[set].indices, error));
    }
    NB_TRY(nb_buffer_create(gpu, count * sizeof *domain->boxes, &domain->device_boxes, error));
    NB_TRY(nb_buffer_create(gpu, count * sizeof *domain->host_cursors, &domain->cursors, error));
    NB_TRY(nb_buffer_create(gpu, 0, &domain->vacancies, error));
    NbText source = {0};
    nb_store_begin_source(&source, store->fields, space->dimensions);
    for (size_t k = 0; k < NB_COUNT(files); k++) nb_add_kernel_file(&source, files[k]);
    return nb_program_build(gpu, &source, &domain->program, error);
}

void nb_domain_destroy(NbSubdomain *domain) {
    NbError ignored;
    nb_staging_release(&domain->outgoing, domain->gpu, &ignored);
    nb_staging_release(&domain->incoming, domain->gpu, &ignored);
    nb_routes_free(&domain->leavers);
    for (int set = 0; set < NB_SET_COUNT; set++) nb_routes_free(&domain->halos[set].routes);
    free(domain->boxes);
    free(domain->next_boxes);
    free(domain->host_cursors);
    free(domain->partners);
    nb_scratch_free(&domain->host_samples);
}

NbStatus nb_domain_take_boxes(NbSubdomain *domain, NbError *error) {
    size_t bytes = (size_t)nb_rank_count(domain->ranks) * sizeof *domain->boxes;
    memcpy(domain->boxes, domain->next_boxes, bytes);
    domain->has_next_boxes = false;
    return nb_buffer_write(domain->device_boxes, 0, bytes, domain->boxes, error);
}

void nb_domain_add_arguments(const NbSubdomain *domain, NbArguments *arguments) {
    const NbArgument own[] = {NB_VALUE(space, domain->device_space), NB_BUFFER(boxes, domain->device_boxes),
                              NB_VALUE(ranks, domain->rank_count), NB_VALUE(me, domain->rank),
                              NB_BUFFER(cursors, domain->cursors)};
    for (size_t k = 0; k < NB_COUNT(own); k++) nb_arguments_add(arguments, own[k]);
    nb_store_add_arguments(domain->store, arguments);
}

NbStatus nb_wanted_clear(NbWanted *wanted, const NbSubdomain *domain, NbError *error) {
    size_t bytes = domain->store->capacity * ((domain->rank_count + 31) / 32) * sizeof(uint32_t);
    NB_TRY(nb_buffer_reserve(domain->gpu, bytes, &wanted->bits, error));
    return nb_buffer_clear(wanted->bits, bytes, error);
}

/* ---- Listing the particles for each rank ---- */

typedef struct {
    NbSubdomain *domain;
    int set;
    float reach;
    NbRankBox core;       /* which is out of the others' reach */
    const bool *partners; /* or NULL for all ranks */
    const NbWanted *wanted;
} Distribution;

/* The ranks whose boxes are within a distance of this one's. Two ranks get the same gap, so they agree. */
static const bool *find_partners(NbSubdomain *domain, double distance) {
    const double rounding = 0.01;
    if (!isfinite(distance)) return NULL;
    const NbRankBox *own = &domain->boxes[nb_rank(domain->ranks)];
    for (int rank = 0; rank < nb_rank_count(domain->ranks); rank++)
        domain->partners[rank] =
            nb_box_gap(domain->space, own, &domain->boxes[rank]) <= distance * REACH_MARGIN + rounding;
    return domain->partners;
}

static NbStatus launch_finder(const Distribution *distribution, const char *kernel, uint32_t fills,
                              NbBuffer *list, NbError *error) {
    const NbSubdomain *domain = distribution->domain;
    uint32_t any_wanted = distribution->wanted != NULL;
    NbArguments arguments = {
        {NB_VALUE(reach, distribution->reach), NB_VALUE(core, distribution->core), NB_VALUE(fills, fills),
         NB_BUFFER(list, list), NB_VALUE(any_wanted, any_wanted),
         NB_BUFFER(wanted, any_wanted ? distribution->wanted->bits : domain->vacancies)}}; /* any will do */
    nb_domain_add_arguments(domain, &arguments);
    return nb_launch(domain->program, kernel, domain->store->set[distribution->set], &arguments, error);
}

/* Lists the particles to send, and leaves room after them for those to be received. `listed` is the length of
 * the list. */
static NbStatus list_outgoing(const Distribution *distribution, const char *kernel, NbRoutes *routes,
                              NbBuffer **list, uint32_t *listed, NbError *error) {
    NbSubdomain *domain = distribution->domain;
    size_t ranks = (size_t)nb_rank_count(domain->ranks), bytes = (ranks + 1) * sizeof(uint32_t);
    uint32_t *cursors = domain->host_cursors;
    NB_TRY(nb_buffer_clear(domain->cursors, bytes, error));
    NB_TRY(launch_finder(distribution, kernel, false, *list, error));
    NB_TRY(nb_buffer_read(domain->cursors, 0, bytes, cursors, error));
    uint64_t total = 0;
    for (size_t rank = 0; rank <= ranks; rank++) {
        uint32_t count = cursors[rank];
        if (rank < ranks) routes->sent[rank] = count;
        cursors[rank] = (uint32_t)total;
        total += count;
    }
    NB_TRY(nb_routes_announce_among(routes, domain->ranks, distribution->partners, error));
    if ((double)(total + routes->received_total) > NB_MAX_PARTICLES)
        return nb_fail(error, NB_NO_RESOURCES, "a device can exchange at most %g particles",
                       NB_MAX_PARTICLES);
    *listed = (uint32_t)total;
    NB_TRY(nb_buffer_reserve(domain->gpu, (total + routes->received_total) * sizeof(uint32_t), list, error));
    NB_TRY(nb_buffer_write(domain->cursors, 0, bytes, cursors, error));
    return launch_finder(distribution, kernel, true, *list, error);
}

/* ---- Sending them ---- */

static NbStatus send_listed(const Distribution *distribution, const NbRoutes *routes, NbBuffer *list,
                            uint32_t leave, NbError *error) {
    NbSubdomain *domain = distribution->domain;
    size_t bytes = nb_frame_bytes_per_particle(nb_kept_fields(domain->store->fields));
    NB_TRY(nb_domain_stage(domain, routes, bytes, error));
    const NbStaging *outgoing = &domain->outgoing;
    NbArguments arguments = {
        {NB_BUFFER(list, list), NB_VALUE(leave, leave), NB_BUFFER(records, outgoing->on_device)}};
    nb_store_add_arguments(domain->store, &arguments);
    NB_TRY(nb_launch(domain->program, "pack_particles", (NbRange){0, (uint32_t)routes->sent_total},
                     &arguments, error));
    NB_TRY(nb_buffer_read(outgoing->on_device, 0, routes->sent_total * bytes, outgoing->on_host, error));
    return nb_domain_ship(domain, routes, bytes, error);
}

/* Vacancies are filled first, so that the store need not hold both the arrivals and the particles that left.
 */
static NbStatus place_arrivals(const Distribution *distribution, const NbRoutes *routes, uint32_t are_ghosts,
                               NbError *error) {
    NbSubdomain *domain = distribution->domain;
    NbStore *store = domain->store;
    NbRange arrivals = {0, (uint32_t)routes->received_total}, vacant = domain->vacant;
    uint32_t reused = arrivals.count < vacant.count ? arrivals.count : vacant.count;
    uint32_t end = store->set[distribution->set].first + store->set[distribution->set].count;
    uint32_t first_ghost = (uint32_t)routes->sent_total;
    NB_TRY(nb_store_extend(store, domain->gpu, distribution->set, arrivals.count - reused, error));
    NbArguments arguments = {
        {NB_BUFFER(vacancies, domain->vacancies), NB_VALUE(vacant, vacant), NB_VALUE(end, end),
         NB_VALUE(are_ghosts, are_ghosts), NB_BUFFER(halo, domain->halos[distribution->set].indices),
         NB_VALUE(first_ghost, first_ghost), NB_BUFFER(records, domain->incoming.on_device)}};
    nb_store_add_arguments(store, &arguments);
    domain->vacant = (NbRange){vacant.first + reused, vacant.count - reused};
    return nb_launch(domain->program, "unpack_particles", arrivals, &arguments, error);
}

NbStatus nb_domain_migrate(NbSubdomain *domain, int set, double drift, NbError *error) {
    Distribution distribution = {domain, set, .partners = find_partners(domain, drift)};
    NbRoutes *routes = &domain->leavers;
    domain->vacant = (NbRange){0};
    NB_TRY(list_outgoing(&distribution, "find_leavers", routes, &domain->vacancies, &domain->vacant.count,
                         error));
    NB_TRY(send_listed(&distribution, routes, domain->vacancies, true, error));
    NB_TRY(place_arrivals(&distribution, routes, false, error));
    /* After a new partition a staging buffer may have held most of the rank's particles, and the lists need
     * that memory. */
    if (routes->sent_total + routes->received_total > domain->store->capacity / 2) {
        NB_TRY(nb_staging_release(&domain->outgoing, domain->gpu, error));
        NB_TRY(nb_staging_release(&domain->incoming, domain->gpu, error));
    }
    return NB_OK;
}

NbStatus nb_domain_send_ghosts(NbSubdomain *domain, int set, double reach, const NbWanted *wanted,
                               uint32_t *vacant, NbError *error) {
    Distribution distribution = {domain, set, (float)(reach * REACH_MARGIN), .wanted = wanted};
    distribution.partners = find_partners(domain, distribution.reach);
    for (uint32_t rank = 0; wanted && rank < domain->rank_count; rank++)
        domain->partners[rank] |= wanted->queries->sent[rank] > 0 || wanted->queries->received[rank] > 0;
    NbHalo *halo = &domain->halos[set];
    halo->reach = reach;
    halo->is_for_one_pass = wanted != NULL;
    halo->is_spent = false;
    distribution.core =
        nb_box_core(domain->space, &domain->boxes[nb_rank(domain->ranks)], distribution.reach);
    uint32_t listed = 0;
    NB_TRY(list_outgoing(&distribution, "find_border", &halo->routes, &halo->indices, &listed, error));
    NB_TRY(send_listed(&distribution, &halo->routes, halo->indices, false, error));
    NB_TRY(place_arrivals(&distribution, &halo->routes, true, error));
    *vacant = domain->vacant.count;
    return NB_OK;
}

NbStatus nb_domain_follow_sort(NbSubdomain *domain, int set, NbBuffer *slots, NbError *error) {
    if (!domain->ranks) return NB_OK;
    const NbHalo *halo = &domain->halos[set];
    NbRange all = {0, (uint32_t)(halo->routes.sent_total + halo->routes.received_total)};
    return nb_launch(domain->program, "follow_sort", all,
                     &(NbArguments){{NB_BUFFER(slots, slots), NB_BUFFER(halo, halo->indices)}}, error);
}
