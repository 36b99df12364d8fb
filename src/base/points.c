#include "base/points.h"

#include "base/parallel.h"
#include "base/reserve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

NbStatus nb_points_extend(NbPoints *points, size_t count, NbError *error) {
    if (!NB_RESERVE(points->items, points->capacity, points->count + count)) return nb_fail_memory(error);
    points->count += count;
    return NB_OK;
}

NbStatus nb_points_add(NbPoints *points, const double position[3], const double velocity[3], NbError *error) {
    NB_TRY(nb_points_extend(points, 1, error));
    NbPoint *point = &points->items[points->count - 1];
    *point = (NbPoint){.scalar = NAN};
    for (int axis = 0; axis < 3; axis++) {
        point->position[axis] = position[axis];
        point->velocity[axis] = velocity ? (float)velocity[axis] : 0;
    }
    return NB_OK;
}

NbStatus nb_points_append(NbPoints *points, const NbPoint *more, size_t count, NbError *error) {
    NB_TRY(nb_points_extend(points, count, error));
    if (count > 0) memcpy(points->items + points->count - count, more, count * sizeof *more);
    return NB_OK;
}

void nb_points_free(NbPoints *points) {
    free(points->items);
    *points = (NbPoints){0};
}

size_t nb_species_end(const NbPoints *points, size_t species) {
    size_t low = 0, high = points->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((size_t)points->items[middle].species <= species) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* ---- Jobs. They are done in rounds, each into a slot, since their counts are not known ahead. ---- */

enum { SLOTS_FOR_A_THREAD = 8 };

typedef struct {
    NbPoints made;
    size_t place; /* among all the points */
    NbStatus status;
    NbError error;
} Slot;

typedef struct {
    NbPoints *points;
    NbPointJob make;
    const void *context;
    Slot *slots;
    size_t first_job;
} Round;

static void fill_slots(void *context, size_t first, size_t end) {
    const Round *round = context;
    for (size_t k = first; k < end; k++) {
        Slot *slot = &round->slots[k];
        slot->made.count = 0;
        slot->status = round->make(round->context, round->first_job + k, &slot->made, &slot->error);
    }
}

static void empty_slots(void *context, size_t first, size_t end) {
    const Round *round = context;
    for (const Slot *slot = round->slots + first; slot < round->slots + end; slot++) {
        if (slot->made.count > 0)
            memcpy(round->points->items + slot->place, slot->made.items, slot->made.count * sizeof(NbPoint));
    }
}

static NbStatus do_round(Round *round, size_t jobs, NbError *error) {
    nb_parallel_for(jobs, 1, fill_slots, round);
    for (Slot *slot = round->slots; slot < round->slots + jobs; slot++) {
        if (slot->status != NB_OK) *error = slot->error;
        NB_TRY(slot->status);
        slot->place = round->points->count;
        NB_TRY(nb_points_extend(round->points, slot->made.count, error));
    }
    nb_parallel_for(jobs, SLOTS_FOR_A_THREAD, empty_slots, round);
    return NB_OK;
}

NbStatus nb_points_make(NbPoints *points, size_t jobs, NbPointJob make, const void *context, NbError *error) {
    if (jobs <= 1) return jobs ? make(context, 0, points, error) : NB_OK;
    size_t slots = SLOTS_FOR_A_THREAD * nb_parallel_threads();
    Round round = {points, make, context, calloc(slots, sizeof(Slot))};
    if (!round.slots) return nb_fail_memory(error);
    NbStatus status = NB_OK;
    for (; round.first_job < jobs && status == NB_OK; round.first_job += slots)
        status = do_round(&round, jobs - round.first_job < slots ? jobs - round.first_job : slots, error);
    for (size_t k = 0; k < slots; k++) nb_points_free(&round.slots[k].made);
    free(round.slots);
    return status;
}
