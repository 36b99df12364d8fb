#include "engine/stages/births.h"

#include "engine/stages/pass.h"

#include <stdlib.h>

enum { PARENTS_IN_A_BUCKET = 4 };

static uint32_t bucket_bits(uint64_t parents) {
    uint32_t bits = 1;
    while ((uint64_t)PARENTS_IN_A_BUCKET << bits < parents) bits++;
    return bits;
}

static size_t head_bytes(size_t buckets) {
    return (NB_FIRST_BUCKET + buckets) * sizeof(uint32_t);
}

static NbStatus list_parents(NbStepper *stepper, NbError *error) {
    NbPopulation *population = &stepper->population;
    NbBirthTables *tables = &population->tables;
    size_t buckets = (size_t)1 << bucket_bits(population->due.parents);
    size_t start_bytes = nb_scan_bytes(&stepper->search->grid.scan, buckets);
    NB_TRY(
        nb_buffer_reserve(stepper->gpu, population->due.parents * sizeof(NbParent), &tables->parents, error));
    NB_TRY(nb_buffer_reserve(stepper->gpu, head_bytes(buckets), &tables->heads, error));
    NB_TRY(nb_buffer_reserve(stepper->gpu, start_bytes, &tables->starts, error));
    NB_TRY(nb_buffer_clear(tables->heads, head_bytes(buckets), error));
    NB_TRY(nb_buffer_clear(tables->starts, start_bytes, error));
    NbArguments arguments = {{NB_BUFFER(parents, tables->parents), NB_BUFFER(heads, tables->heads)}};
    return nb_stepper_launch(stepper, "list_parents", stepper->store->set[NB_MOBILE], &arguments, error);
}

/* A rank that has resumed does not know its own from the last report. */
static NbStatus count_own(NbStepper *stepper, NbError *error) {
    NbBirthTables *tables = &stepper->population.tables;
    const NbBrood *due = &stepper->population.due;
    uint32_t counts[NB_FIRST_BUCKET] = {(uint32_t)due->parents, (uint32_t)(due->children - due->dying)};
    if (stepper->ranks) NB_TRY(nb_buffer_read(tables->heads, 0, sizeof counts, counts, error));
    tables->own = (NbRange){0, counts[NB_LISTED_PARENTS]};
    tables->places = counts[NB_NEEDED_PLACES];
    return NB_OK;
}

NbStatus nb_births_make_room(NbStepper *stepper, NbError *error) {
    NbStatus status = list_parents(stepper, error);
    if (status == NB_OK) status = count_own(stepper, error);
    if (status == NB_OK)
        status = nb_search_make_room(stepper->search, stepper->population.tables.places, error);
    return nb_ranks_agree(stepper->ranks, status, error);
}

/* Every rank chains the parents of all, and delivers for its own. */
static NbStatus share_parents(NbStepper *stepper, NbError *error) {
    NbBirthTables *tables = &stepper->population.tables;
    NbParent *own = calloc(tables->own.count + 1, sizeof *own);
    if (!own) return nb_fail_memory(error);
    NbGathered all = {0};
    NbStatus status = nb_buffer_read(tables->parents, 0, tables->own.count * sizeof *own, own, error);
    if (status == NB_OK)
        status = nb_ranks_gather(stepper->ranks, own, tables->own.count, sizeof *own, &all, error);
    if (status == NB_OK)
        status = nb_buffer_write(tables->parents, 0, all.count * sizeof *own, all.items, error);
    tables->own.first = (uint32_t)all.first_own;
    free(own);
    free(all.items);
    return status;
}

NbStatus nb_births_deliver(NbStepper *stepper, int64_t number, double time, NbError *error) {
    NbPopulation *population = &stepper->population;
    const NbBirthTables *tables = &population->tables;
    NbBrood due = population->due;
    NbRange *mobile = &stepper->store->set[NB_MOBILE];
    uint32_t bits = bucket_bits(due.parents), bucket_shift = 64 - bits,
             first_place = mobile->first + mobile->count;
    if (stepper->ranks) NB_TRY(share_parents(stepper, error));
    NB_TRY(nb_stepper_follow_tracks(stepper, time, error));
    stepper->step.number = (uint64_t)number;
    stepper->step.time = (float)time;
    NbArguments arguments = {{NB_BUFFER(parents, tables->parents), NB_BUFFER(heads, tables->heads),
                              NB_BUFFER(starts, tables->starts), NB_VALUE(bucket_shift, bucket_shift),
                              NB_VALUE(first_place, first_place), NB_VALUE(first_id, population->next_id),
                              NB_BUFFER(reports, stepper->reports)}};
    NB_TRY(
        nb_launch(stepper->program, "chain_parents", (NbRange){0, (uint32_t)due.parents}, &arguments, error));
    NB_TRY(nb_scan(&stepper->search->grid.scan, tables->starts, (size_t)1 << bits, 0, error));
    NB_TRY(nb_stepper_launch(stepper, "deliver_children", tables->own, &arguments, error));
    mobile->count += tables->places;

    float peak[NB_PEAK_COUNT];
    NB_TRY(nb_pass_take_births(stepper, tables->own.count > 0, peak, error));
    nb_search_note_births(stepper->search, due.children - due.dying, peak[NB_PEAK_MOVE]);
    stepper->step.peak[NB_PEAK_SPEED] = fmaxf(stepper->step.peak[NB_PEAK_SPEED], peak[NB_PEAK_SPEED]);
    population->next_id += due.children;
    population->born += due.children;
    population->removed += due.dying;
    population->due = (NbBrood){0};
    return NB_OK;
}
