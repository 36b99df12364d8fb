#include "probes/assembly.h"

static NbStatus collect(const NbObserver *own, NbRoutes *routes, NbFrame *mine, NbFrame *all,
                        NbError *error) {
    NB_TRY(nb_store_read(own->store, own->store->set[NB_MOBILE], mine, error));
    nb_frame_drop_removed(mine);
    NB_TRY(nb_routes_create(routes, own->ranks, error));
    routes->sent[0] = mine->count;
    NB_TRY(nb_routes_announce(routes, own->ranks, error));
    NB_TRY(nb_frame_resize(all, routes->received_total, error));
    for (int field = 0; field < NB_FIELD_COUNT; field++)
        NB_TRY(nb_ranks_exchange(own->ranks, routes, nb_field_bytes(all->fields, field), mine->field[field],
                                 all->field[field], error));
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

static NbStatus seat(NbAssembly *assembly, const NbObserver *own, const NbFrame *all, NbError *error) {
    NbStore *store = &assembly->store;
    if (!assembly->observer.gpu) {
        assembly->observed = *own->members;
        assembly->observer = (NbObserver){own->gpu, store, &assembly->observed, 1};
        NB_TRY(nb_store_create(store, own->gpu, 0, all->count, all->fields, error));
        NB_TRY(nb_observer_create(&assembly->observer, error));
    }
    store->set[NB_MOBILE].count = 0;
    NB_TRY(nb_store_append(store, own->gpu, all, error));
    assembly->observed.among = store->set[NB_MOBILE];
    assembly->window = window_round(all);
    return NB_OK;
}

NbStatus nb_assembly_call(NbAssembly *assembly, const NbObserver *own, NbError *error) {
    NbRoutes routes = {0};
    NbFrame mine = {0}, all = {NB_USUAL_FIELDS};
    NbStatus status = collect(own, &routes, &mine, &all, error);
    if (status == NB_OK && nb_leads(own->ranks)) status = seat(assembly, own, &all, error);
    if (status == NB_NO_RESOURCES)
        nb_error_prefix(error, "a probe that searches needs all the particles on the first rank's device");
    nb_routes_free(&routes);
    nb_frame_free(&mine);
    nb_frame_free(&all);
    return status;
}

NbStatus nb_assembly_read(NbAssembly *assembly, size_t probe, double *values, NbError *error) {
    if (!assembly->observer.gpu) return NB_OK;
    return nb_observer_read(&assembly->observer, probe, &assembly->window, values, 0, error);
}

void nb_assembly_destroy(NbAssembly *assembly) {
    nb_observer_destroy(&assembly->observer);
}
