#include "models/sph/openings/crossing.h"

#include <stdlib.h>
#include <string.h>

/* In spacings. A change forces a rebuild, and lists last about this long in any case. */
#define LOOK_EVERY 0.2

static size_t tally_size(const NbScene *scene) {
    return NB_TALLY_OPENINGS + 2 * scene->opening_count;
}

static size_t tally_bytes(const NbScene *scene) {
    return tally_size(scene) * sizeof(uint32_t);
}

NbStatus nb_traffic_create(NbTraffic *traffic, const NbScene *scene, NbGpu *gpu, NbError *error) {
    size_t count = scene->opening_count, size = sizeof(NbDeviceOpening);
    if (count == 0) return NB_OK;
    *traffic = (NbTraffic){scene,
                           .host_tally = malloc(tally_bytes(scene)),
                           .whole_tally = calloc(tally_size(scene), sizeof *traffic->whole_tally),
                           .next_id = scene->mobile_count,
                           .buffered = scene->buffered,
                           .passed = calloc(count, sizeof *traffic->passed)};
    if (!traffic->host_tally || !traffic->whole_tally || !traffic->passed) return nb_fail_memory(error);
    NB_TRY(nb_buffer_create(gpu, count * size, &traffic->openings, error));
    for (size_t k = 0; k < count; k++)
        NB_TRY(nb_buffer_write(traffic->openings, k * size, size, &scene->openings[k].device, error));
    return nb_buffer_create(gpu, tally_bytes(scene), &traffic->tally, error);
}

void nb_traffic_destroy(NbTraffic *traffic) {
    free(traffic->host_tally);
    free(traffic->whole_tally);
    free(traffic->passed);
    nb_frame_free(&traffic->newborn);
}

void nb_traffic_state(NbTraffic *traffic, NbState *state) {
    static const NbStateField fields[] = {NB_SAVED("odometer", NbTraffic, odometer),
                                          NB_SAVED("next_id", NbTraffic, next_id),
                                          NB_SAVED("buffered", NbTraffic, buffered),
                                          {0}};
    if (!traffic->scene) return;
    nb_state_fields(state, "openings", fields, traffic);
    nb_state_values(state, "openings", &(NbArray){"passed", NB_U64, traffic->scene->opening_count, 2},
                    traffic->passed);
}

static int compare_births(const void *left, const void *right) {
    const NbBirth *a = left, *b = right;
    return (a->parent > b->parent) - (a->parent < b->parent);
}

/* Ids go by the parents', since the device logs births in no fixed order. Which rank adds a particle does not
 * matter, since a rebuild follows. */
static NbStatus add_newborn(NbTraffic *traffic, NbBirth *births, size_t count, NbSearch *search,
                            NbError *error) {
    const NbScene *scene = traffic->scene;
    NbSlice own = nb_slice_of(scene->ranks, count);
    NbFrame *frame = &traffic->newborn;
    frame->fields = search->grid.store->fields;
    NB_TRY(nb_frame_resize(frame, own.count, error));
    qsort(births, count, sizeof *births, compare_births);
    for (size_t k = 0; k < own.count; k++) {
        const NbBirth *birth = &births[own.first + k];
        const NbOpening *opening = &scene->openings[birth->opening];
        nb_frame_set(frame, &scene->space, k, &opening->sample, traffic->next_id + own.first + k);
        nb_frame_place(frame, k, birth->position);
        memcpy(frame->velocity[k], birth->velocity, sizeof birth->velocity);
        memcpy(nb_frame_extra(frame, k), opening->extra, nb_field_bytes(frame->fields, NB_FIELD_extra));
    }
    traffic->next_id += count;
    NbStatus status = nb_search_add(search, frame, count, scene->space.overhang / scene->space.radius, error);
    if (status == NB_NO_RESOURCES)
        nb_error_prefix(error, "there is no room for the water that the inlets bring");
    return status;
}

static NbStatus give_birth(NbTraffic *traffic, size_t logged, NbSearch *search, NbError *error) {
    NbBirth *births = calloc(logged + 1, sizeof *births);
    if (!births) return nb_fail_memory(error);
    NbGathered all = {0};
    NbStatus status = nb_buffer_read(traffic->births, 0, logged * sizeof *births, births, error);
    if (status == NB_OK)
        status = nb_ranks_gather(traffic->scene->ranks, births, logged, sizeof *births, &all, error);
    if (status == NB_OK) status = add_newborn(traffic, all.items, all.count, search, error);
    free(births);
    free(all.items);
    return status;
}

NbStatus nb_traffic_cross(NbTraffic *traffic, NbProgram *program, NbSearch *search, NbError *error) {
    const NbScene *scene = traffic->scene;
    if (!scene || traffic->odometer * scene->space.radius < LOOK_EVERY * scene->scale.spacing) return NB_OK;
    traffic->odometer = 0;
    NbStore *store = search->grid.store;
    NbDeviceSpace space = nb_space_for_device(&scene->space);
    uint32_t count = (uint32_t)scene->opening_count;
    NB_TRY(nb_buffer_reserve(search->grid.gpu, traffic->buffered * sizeof(NbBirth), &traffic->births, error));
    NB_TRY(nb_buffer_clear(traffic->tally, tally_bytes(scene), error));
    NbArguments arguments = {{NB_VALUE(space, space), NB_BUFFER(openings, traffic->openings),
                              NB_VALUE(count, count), NB_BUFFER(tally, traffic->tally),
                              NB_BUFFER(births, traffic->births)}};
    nb_store_add_arguments(store, &arguments);
    NB_TRY(nb_launch(program, "cross_openings", store->set[NB_MOBILE], &arguments, error));
    NB_TRY(nb_buffer_read(traffic->tally, 0, tally_bytes(scene), traffic->host_tally, error));
    int64_t *tally = traffic->whole_tally;
    for (size_t k = 0; k < tally_size(scene); k++) tally[k] = traffic->host_tally[k];
    NB_TRY(nb_ranks_sum(scene->ranks, tally, tally_size(scene), error));

    for (size_t k = 0; k < count; k++) {
        const int64_t *passed = tally + NB_TALLY_OPENINGS + 2 * k;
        traffic->passed[k][0] += (uint64_t)passed[0];
        traffic->passed[k][1] += (uint64_t)passed[1];
        traffic->buffered += (uint64_t)(passed[1] - passed[0]);
    }
    traffic->buffered += (uint64_t)(tally[NB_TALLY_BIRTHS] - tally[NB_TALLY_DROPPED]);
    search->removed += (uint32_t)tally[NB_TALLY_DROPPED];
    return tally[NB_TALLY_BIRTHS] ? give_birth(traffic, traffic->host_tally[NB_TALLY_BIRTHS], search, error)
                                  : NB_OK;
}

static uint64_t total(const NbTraffic *traffic, int way) {
    uint64_t sum = 0;
    for (size_t k = 0; traffic->scene && k < traffic->scene->opening_count; k++)
        sum += traffic->passed[k][way];
    return sum;
}

uint64_t nb_traffic_entered(const NbTraffic *traffic) {
    return total(traffic, 0);
}

uint64_t nb_traffic_exited(const NbTraffic *traffic) {
    return total(traffic, 1);
}
