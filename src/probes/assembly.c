#include "probes/assembly.h"

static NbStatus collect(const NbStore *own, NbRanks *ranks, NbRoutes *routes, NbFrame *mine, NbFrame *all,
                        NbError *error) {
    NB_TRY(nb_store_read(own, own->set[NB_MOBILE], mine, error));
    nb_frame_drop_removed(mine);
    NB_TRY(nb_routes_create(routes, ranks, error));
    routes->sent[0] = mine->count;
    NB_TRY(nb_routes_announce(routes, ranks, error));
    NB_TRY(nb_frame_resize(all, routes->received_total, error));
    for (int pack = 0; pack < NB_PACK_COUNT; pack++)
        NB_TRY(nb_ranks_exchange(ranks, routes, nb_pack_bytes(all->fields, pack), mine->pack[pack],
                                 all->pack[pack], error));
    return NB_OK;
}

static NbWindow window_round(const NbFrame *frame) {
    NbWindow window = {0};
    for (int axis = 0; axis < 3 && frame->count > 0; axis++) {
        int64_t least = INT64_MAX, most = INT64_MIN;
        for (size_t k = 0; k < frame->count; k++) {
            int64_t at = nb_frame_fixed(frame, k, axis);
            least = at < least ? at : least;
            most = at > most ? at : most;
        }
        window.min[axis] = least;
        window.extent[axis] = (uint64_t)(most - least) + 1;
    }
    return window;
}

static NbStatus upload(NbAssembly *assembly, NbGpu *gpu, const NbFrame *all, NbError *error) {
    NbStore *store = &assembly->store;
    if (store->capacity == 0) NB_TRY(nb_store_create(store, gpu, 0, all->count, all->fields, error));
    store->set[NB_MOBILE].count = 0;
    assembly->window = window_round(all);
    return nb_store_append(store, gpu, all, error);
}

NbStatus nb_assembly_gather(NbAssembly *assembly, NbGpu *gpu, const NbStore *own, NbRanks *ranks,
                            NbError *error) {
    NbRoutes routes = {0};
    NbFrame mine = {0}, all = {NB_USUAL_FIELDS};
    NbStatus status = collect(own, ranks, &routes, &mine, &all, error);
    if (status == NB_OK && nb_leads(ranks)) status = upload(assembly, gpu, &all, error);
    if (status == NB_NO_RESOURCES)
        nb_error_prefix(error, "a probe that searches needs all the particles on the first rank's device");
    nb_routes_free(&routes);
    nb_frame_free(&mine);
    nb_frame_free(&all);
    return status;
}
