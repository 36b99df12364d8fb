#include "engine/population/population.h"

#include "base/reserve.h"

#include <stdlib.h>
#include <string.h>

void nb_population_destroy(NbPopulation *population) {
    free(population->captures);
    nb_frame_free(&population->newborn);
}

NbStatus nb_population_collect_captures(NbPopulation *population, uint32_t count, NbError *error) {
    if (count == 0) return NB_OK;
    size_t before = population->own_captures;
    if (!NB_RESERVE(population->captures, population->capture_room, before + count))
        return nb_fail_memory(error);
    population->own_captures += count;
    return nb_buffer_read(population->capture_log, 0, count * sizeof(NbCapture),
                          population->captures + before, error);
}

static int compare_births(const void *left, const void *right) {
    const NbBirth *a = left, *b = right;
    return (a->parent > b->parent) - (a->parent < b->parent);
}

/* Which rank adds a particle does not matter, since a rebuild follows. */
static NbStatus add_newborn(NbPopulation *population, NbSearch *search, const NbBirths *births,
                            NbGathered *all, NbError *error) {
    NbSlice own = nb_slice_of(search->domain.ranks, all->count);
    NbFrame *frame = &population->newborn;
    frame->fields = search->grid.store->fields;
    NB_TRY(nb_frame_resize(frame, own.count, error));
    qsort(all->items, all->count, sizeof(NbBirth), compare_births);
    for (size_t k = 0; k < own.count; k++) {
        const NbBirth *birth = (const NbBirth *)all->items + own.first + k;
        const NbParticle *kind = &births->kinds[birth->kind];
        nb_frame_set(frame, search->grid.space, k, kind, population->next_id + own.first + k);
        nb_frame_place(frame, k, birth->position);
        memcpy(frame->velocity[k], birth->velocity, sizeof birth->velocity);
        nb_fields_start(frame->fields.table, (size_t)nb_frame_species(frame, k), nb_frame_state(frame, k));
    }
    population->next_id += all->count;
    return nb_search_add(search, frame, all->count, births->seed_count ? INFINITY : births->distance, error);
}

NbStatus nb_population_give_birth(NbPopulation *population, NbSearch *search, const NbBirths *births,
                                  NbError *error) {
    size_t seeds = nb_leads(search->domain.ranks) ? births->seed_count : 0;
    NbBirth *own = calloc(births->count + seeds + 1, sizeof *own);
    if (!own) return nb_fail_memory(error);
    if (seeds > 0) memcpy(own + births->count, births->seeds, seeds * sizeof *own);
    NbGathered all = {0};
    NbStatus status = nb_buffer_read(births->log, 0, births->count * sizeof *own, own, error);
    if (status == NB_OK)
        status = nb_ranks_gather(search->domain.ranks, own, births->count + seeds, sizeof *own, &all, error);
    if (status == NB_OK) status = add_newborn(population, search, births, &all, error);
    free(own);
    free(all.items);
    return status;
}
