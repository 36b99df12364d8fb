#include "run/output/captures.h"

#include <inttypes.h>
#include <stdlib.h>

#define HEADER "time,prey,prey_species,predator,predator_species,x,y"

const char *nb_captures_header(int dimensions) {
    return dimensions == 3 ? HEADER ",z" : HEADER;
}

static int compare_prey(const void *first, const void *second) {
    const NbCapture *a = first, *b = second;
    return (a->id > b->id) - (a->id < b->id);
}

NbStatus nb_captures_log(NbRowFile *file, const NbStepper *stepper, double time, NbError *error) {
    NbRanks *ranks = stepper->ranks;
    if ((!file->open && !ranks) || stepper->population.fresh_captures == 0) return NB_OK;
    NbGathered all = {0};
    const NbCapture *own = stepper->population.captures ? stepper->population.captures : &(NbCapture){0};
    NbStatus status = nb_ranks_gather(ranks, own, stepper->population.own_captures, sizeof *own, &all, error);
    NbCapture *captures = all.items;
    size_t count = file->open ? all.count : 0;
    if (status == NB_OK) qsort(captures, count, sizeof *captures, compare_prey);
    const NbSpace *space = stepper->plan->space;
    for (const NbCapture *capture = captures; status == NB_OK && capture < captures + count; capture++) {
        NbText row = {0};
        nb_text_add(&row, "%s,%" PRIu64 ",%" PRIu32 ",%" PRIu64 ",%" PRIu32, nb_number(time).text,
                    capture->id, capture->species, capture->captor, capture->captor_species);
        for (int axis = 0; axis < space->dimensions; axis++)
            nb_text_add(&row, ",%s", nb_number(nb_space_to_world(space, axis, capture->position[axis])).text);
        status = nb_rows_add(file, &row, error);
    }
    free(captures);
    return status;
}
