#include "passes/stepper.h"

#include "passes/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Creating ---- */

static NbPassKernels kernels_of(const NbPass *pass) {
    return (NbPassKernels){pass, nb_pass_kernel_name(pass, false), nb_pass_kernel_name(pass, true)};
}

static NbStatus build_kernels(NbStepper *stepper, NbError *error) {
    const NbPass *passes[NB_MAX_PASSES + 2] = {0};
    for (size_t k = 0; k < stepper->pass_count; k++) passes[k] = stepper->passes[k].pass;
    passes[stepper->pass_count] = stepper->census.pass;

    const NbGrid *grid = &stepper->search->grid;
    NbText source = {0};
    nb_passes_source(&source, stepper->plan.model, stepper->plan.setup, passes, grid);
    return nb_program_build(grid->gpu, &source, &stepper->program, error);
}

static NbStatus update_search(NbStepper *stepper, bool starts_step, NbError *error) {
    double per_step =
        (double)stepper->step.peak[NB_PEAK_SPEED] * stepper->step.dt * stepper->space.radii_per_length;
    return nb_search_update(stepper->search, per_step / stepper->search->schedule.work.moves_per_step,
                            starts_step, error);
}

static NbStatus create_buffers(NbStepper *stepper, NbError *error) {
    const NbGrid *grid = &stepper->search->grid;
    NbPieces solids = stepper->plan.solids;
    size_t counted = stepper->plan.counts_neighbors ? stepper->store->capacity : 0;
    NB_TRY(nb_buffer_create(grid->gpu, 2 * sizeof(NbReport), &stepper->reports, error));
    NB_TRY(nb_buffer_create(grid->gpu, counted * sizeof(int32_t), &stepper->counts, error));
    NB_TRY(nb_buffer_create(grid->gpu, solids.count * sizeof(NbBarrier), &stepper->barriers, error));
    for (size_t k = 0; k < solids.count; k++) {
        NbBarrier barrier = nb_piece_barrier(&solids.items[k], grid->space, stepper->plan.guard_margin);
        NB_TRY(nb_buffer_write(stepper->barriers, k * sizeof barrier, sizeof barrier, &barrier, error));
    }
    return NB_OK;
}

NbStatus nb_stepper_create(NbStepper *stepper, const NbStepperPlan *plan, NbSearch *search, double dt,
                           NbError *error) {
    *stepper = (NbStepper){.plan = *plan,
                           .search = search,
                           .store = search->grid.store,
                           .space = nb_space_for_device(search->grid.space),
                           .step = {.dt = (float)dt, .barrier_count = (uint32_t)plan->solids.count}};
    memcpy(stepper->step.peak, plan->peak, sizeof plan->peak);
    for (const NbPass *pass = plan->model->passes; pass->name; pass++) {
        if (pass->over == NB_SOLID && stepper->store->set[NB_SOLID].count == 0) continue;
        stepper->passes[stepper->pass_count++] = kernels_of(pass);
    }
    if (plan->counts_neighbors) stepper->census = kernels_of(&nb_census_pass);
    NB_TRY(create_buffers(stepper, error));
    NB_TRY(update_search(stepper, true, error));
    return build_kernels(stepper, error);
}

/* ---- Stepping ---- */

static NbStatus name_particle(const NbStepper *stepper, NbRange among, NbError *error) {
    NbFrame frame = {0};
    NbStatus status = nb_store_read(stepper->store, among, &frame, error);
    size_t fastest = 0;
    double top_speed = -1;
    for (size_t k = 0; status == NB_OK && k < frame.count; k++) {
        double speed =
            nb_length((double[]){frame.velocity[k][0], frame.velocity[k][1], frame.velocity[k][2]});
        if (speed <= top_speed) continue;
        top_speed = speed;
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

NbStatus nb_stepper_name_fastest(const NbStepper *stepper, NbError *error) {
    nb_error_set(error, "a particle");
    return name_particle(stepper, stepper->store->set[NB_MOBILE], error);
}

/* Called before the swap, so that the particle is named where it last was sound. */
static NbStatus check_faults(const NbStepper *stepper, const NbReport *report, NbError *error) {
    static const char *const problems[NB_FIRST_MODEL_FAULT] = {
        [NB_FAULT_VELOCITY] = "has a velocity that is not finite",
        [NB_FAULT_POSITION] = "has a position that is out of range"};
    for (int fault = 0; fault < NB_FAULT_COUNT; fault++) {
        if (!report->fault[fault]) continue;
        NB_TRY(name_particle(stepper, (NbRange){~report->fault[fault], 1}, error));
        nb_error_append(error, " %s. %s",
                        fault < NB_FIRST_MODEL_FAULT
                            ? problems[fault]
                            : stepper->plan.model->faults[fault - NB_FIRST_MODEL_FAULT].problem,
                        stepper->plan.model->stability_advice);
        return NB_RUN_FAILED;
    }
    return NB_OK;
}

static NbStatus verify(NbStepper *stepper, const NbCandidateSource *source, int set, NbError *error) {
    NbMismatch mismatch;
    NB_TRY(nb_verify(&stepper->search->surveyor, source, set, &mismatch, error));
    if (!mismatch.found) return NB_OK;
    NB_TRY(name_particle(stepper, (NbRange){mismatch.index, 1}, error));
    nb_error_append(error,
                    "%s has %" PRIu32 " neighbors, but the search gave a different set of %" PRIu32
                    ". This is a fault in nbsim or in the device; please report it",
                    set == NB_SOLID ? ", of a solid," : "", mismatch.true_neighbors, mismatch.live_neighbors);
    return NB_RUN_FAILED;
}

static NbStatus run_pass(NbStepper *stepper, const NbPassKernels *kernels, bool starts_step, NbError *error) {
    NB_TRY(update_search(stepper, starts_step, error));
    NbCandidateSource source = nb_search_source(stepper->search);
    if (stepper->plan.verifies) NB_TRY(verify(stepper, &source, kernels->pass->over, error));

    const NbModelSetup *setup = stepper->plan.setup;
    NbArguments arguments = {{NB_VALUE(stepper->space),
                              NB_VALUE(stepper->step),
                              {.value = setup->params, .size = setup->param_count * sizeof(float)},
                              NB_BUFFER(stepper->barriers),
                              NB_BUFFER(stepper->reports),
                              NB_BUFFER(stepper->counts)}};
    nb_search_add_arguments(stepper->search, &source, &arguments);
    nb_store_add_arguments(stepper->store, &arguments);
    return nb_launch(stepper->program, source.lists ? kernels->listed.text : kernels->walking.text,
                     stepper->store->set[kernels->pass->over], &arguments, error);
}

static NbStatus look_at_search(NbStepper *stepper, NbSearchSight *sight, NbError *error) {
    NB_TRY(update_search(stepper, true, error));
    NbSearch *search = stepper->search;
    *sight =
        (NbSearchSight){stepper->store->set[NB_MOBILE].count, search->grid.layout, search->schedule.skin};
    NbCandidateSource source = nb_search_source(search);
    return nb_survey(&search->surveyor, &source, &sight->survey, error);
}

static NbStatus take_motion(NbStepper *stepper, NbError *error) {
    NbDeviceStep *step = &stepper->step;
    NbReport report;
    NB_TRY(
        nb_buffer_read(stepper->reports, step->report_slot * sizeof report, sizeof report, &report, error));
    step->report_slot ^= 1;
    NB_TRY(check_faults(stepper, &report, error));
    nb_store_swap(stepper->store, NB_FIELD_low);
    nb_store_swap(stepper->store, NB_FIELD_high);
    nb_store_swap(stepper->store, NB_FIELD_velocity);

    float acceleration = step->peak[NB_PEAK_ACCELERATION];
    memcpy(step->peak, report.peak, sizeof step->peak);
    step->peak[NB_PEAK_ACCELERATION] = fmaxf(step->peak[NB_PEAK_ACCELERATION], acceleration);
    stepper->removed += report.removed;
    nb_search_note_pass(stepper->search, step->peak, report.removed);
    return NB_OK;
}

NbStatus nb_stepper_step(NbStepper *stepper, double dt, NbSearchSight *sight, NbError *error) {
    stepper->step.dt = (float)dt;
    stepper->step.peak[NB_PEAK_ACCELERATION] = 0;
    if (sight) NB_TRY(look_at_search(stepper, sight, error));
    for (size_t k = 0; k < stepper->pass_count && stepper->store->set[NB_MOBILE].count > 0; k++) {
        const NbPassKernels *kernels = &stepper->passes[k];
        NB_TRY(run_pass(stepper, kernels, k == 0, error));
        bool moved = kernels->pass->writes == NB_WRITES_MOTION && stepper->store->set[NB_MOBILE].count > 0;
        if (moved) NB_TRY(take_motion(stepper, error));
    }
    return NB_OK;
}

NbStatus nb_stepper_refresh_solids(NbStepper *stepper, NbError *error) {
    for (size_t k = 0; k < stepper->pass_count; k++) {
        if (stepper->passes[k].pass->over == NB_SOLID)
            NB_TRY(run_pass(stepper, &stepper->passes[k], true, error));
    }
    return NB_OK;
}

NbStatus nb_stepper_count_neighbors(NbStepper *stepper, int32_t *counts, NbError *error) {
    NB_TRY(run_pass(stepper, &stepper->census, true, error));
    NbRange range = stepper->store->set[NB_MOBILE];
    return nb_buffer_read(stepper->counts, range.first * sizeof *counts, range.count * sizeof *counts, counts,
                          error);
}
