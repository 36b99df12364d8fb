#include "engine/stages/diagnosis.h"

#include <inttypes.h>

static NbStatus name_own_fastest(const NbStepper *stepper, NbRange among, double *top_speed, NbError *error) {
    NbFrame frame = {0};
    NbStatus status = nb_store_read(stepper->store, among, &frame, error);
    size_t fastest = 0;
    *top_speed = -1;
    for (size_t k = 0; status == NB_OK && k < frame.count; k++) {
        double speed =
            nb_length((double[]){frame.velocity[k][0], frame.velocity[k][1], frame.velocity[k][2]});
        if (speed <= *top_speed || frame.high[k][3] & NB_GHOST) continue;
        *top_speed = fmax(speed, 0);
        fastest = k;
    }
    if (status == NB_OK && frame.count > 0) {
        const NbSpace *space = stepper->search->grid.space;
        double position[3];
        nb_frame_position(&frame, space, fastest, position);
        nb_error_set(error, "particle %" PRIu64 " at %s", frame.id[fastest][0],
                     nb_point(position, space->dimensions).text);
    }
    nb_frame_free(&frame);
    return status;
}

static NbStatus name_particle(const NbStepper *stepper, uint32_t index, NbError *error) {
    return name_own_fastest(stepper, (NbRange){index, 1}, &(double){0}, error);
}

NbStatus nb_name_fastest(const NbStepper *stepper, NbRange among, NbError *error) {
    double top_speed = 0;
    nb_error_set(error, "a particle");
    NB_TRY(name_own_fastest(stepper, among, &top_speed, error));
    return nb_ranks_elect(stepper->ranks, top_speed, error, error);
}

NbStatus nb_check_faults(const NbStepper *stepper, const NbReport *report, NbError *error) {
    static const char *const problems[NB_FIRST_MODEL_FAULT] = {
        [NB_FAULT_VELOCITY] = "has a velocity that is not finite",
        [NB_FAULT_POSITION] = "has a position that is out of range"};
    for (int fault = 0; fault < NB_FAULT_COUNT; fault++) {
        if (!report->fault[fault]) continue;
        NB_TRY(name_particle(stepper, ~report->fault[fault], error));
        nb_error_append(error, " %s. %s",
                        fault < NB_FIRST_MODEL_FAULT
                            ? problems[fault]
                            : stepper->plan->faults[fault - NB_FIRST_MODEL_FAULT].problem,
                        stepper->plan->advice);
        return NB_RUN_FAILED;
    }
    return NB_OK;
}

NbStatus nb_check_neighbors(NbStepper *stepper, int set, NbError *error) {
    NbCandidateSource source = nb_search_source(stepper->search);
    NbMismatch mismatch;
    NB_TRY(nb_verify(&stepper->search->sampler, &source, set, &mismatch, error));
    if (!mismatch.found) return NB_OK;
    NB_TRY(name_particle(stepper, mismatch.index, error));
    nb_error_append(error,
                    "%s has %" PRIu32 " neighbors, but the search gave a different set of %" PRIu32
                    ". This is a fault in nbsim or in the device; please report it",
                    set == NB_SOLID ? ", of a solid," : "", mismatch.true_neighbors, mismatch.live_neighbors);
    return NB_RUN_FAILED;
}
