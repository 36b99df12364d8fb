#include "passes/stepper.h"

#include "passes/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static NbStatus launch(NbStepper *stepper, const NbPassKernels *kernels, bool listed, NbRange range,
                       NbError *error) {
    const NbModelSetup *setup = stepper->plan.setup;
    NbArguments arguments = {{NB_VALUE(range),
                              NB_VALUE(stepper->space),
                              NB_VALUE(stepper->step),
                              {.value = setup->params, .size = setup->param_count * sizeof(float)},
                              NB_BUFFER(stepper->barriers),
                              NB_BUFFER(stepper->reports),
                              NB_BUFFER(stepper->counts)}};
    NbDeviceSearch search;
    nb_search_add_arguments(stepper->search, &search, &arguments);
    nb_store_add_arguments(stepper->store, &arguments);
    return nb_kernel_launch_over(listed ? kernels->listed : kernels->walking,
                                 stepper->store->set[kernels->pass->over].count, &arguments, error);
}

static NbStatus update_search(NbStepper *stepper, bool starts_step, NbError *error) {
    double per_step =
        (double)stepper->step.peak[NB_PEAK_SPEED] * stepper->step.dt * stepper->space.radii_per_length;
    return nb_search_update(stepper->search, per_step / (double)stepper->moving_pass_count, starts_step,
                            error);
}

static NbStatus run_pass(NbStepper *stepper, const NbPassKernels *kernels, bool starts_step, NbError *error) {
    NB_TRY(update_search(stepper, starts_step, error));
    return launch(stepper, kernels, nb_search_has_lists(stepper->search),
                  stepper->store->set[kernels->pass->over], error);
}

/* ---- Creating ---- */

/* Launching over no particles makes a driver that compiles on first use do so now, not in a timed step. */
static NbStatus prepare_kernels(NbStepper *stepper, NbProgram *program, NbPassKernels *kernels,
                                NbError *error) {
    NB_TRY(nb_kernel_find(program, nb_pass_kernel_name(kernels->pass, false).text, &kernels->listed, error));
    NB_TRY(nb_kernel_find(program, nb_pass_kernel_name(kernels->pass, true).text, &kernels->walking, error));
    return launch(stepper, kernels, nb_search_has_lists(stepper->search), (NbRange){0}, error);
}

static NbStatus build_kernels(NbStepper *stepper, NbError *error) {
    const NbPass *passes[NB_MAX_PASSES + 2] = {0};
    for (size_t k = 0; k < stepper->pass_count; k++) passes[k] = stepper->passes[k].pass;
    passes[stepper->pass_count] = stepper->census.pass;

    const NbGrid *grid = &stepper->search->grid;
    NbText source = {0};
    nb_passes_source(&source, stepper->plan.model, stepper->plan.setup, passes, grid->space->dimensions,
                     nb_gpu_tuning(grid->gpu));
    NbProgram *program = NULL;
    NbStatus status = nb_program_build(grid->gpu, &source, &program, error);
    nb_text_free(&source);
    NB_TRY(status);
    for (size_t k = 0; k < stepper->pass_count; k++) {
        NB_TRY(prepare_kernels(stepper, program, &stepper->passes[k], error));
    }
    return stepper->census.pass ? prepare_kernels(stepper, program, &stepper->census, error) : NB_OK;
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
                           .census.pass = plan->counts_neighbors ? &nb_census_pass : NULL,
                           .step = {.dt = (float)dt, .barrier_count = (uint32_t)plan->solids.count}};
    memcpy(stepper->step.peak, plan->peak, sizeof plan->peak);
    for (const NbPass *pass = plan->model->passes; pass->name; pass++) {
        if (pass->over == NB_SOLID && stepper->store->set[NB_SOLID].count == 0) continue;
        stepper->passes[stepper->pass_count++].pass = pass;
        stepper->moving_pass_count += pass->writes == NB_WRITES_MOTION;
    }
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
        nb_error_append(error, " %s",
                        fault < NB_FIRST_MODEL_FAULT
                            ? problems[fault]
                            : stepper->plan.model->faults[fault - NB_FIRST_MODEL_FAULT].problem);
        return NB_RUN_FAILED;
    }
    return NB_OK;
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
    nb_search_note_motion(stepper->search, step->peak[NB_PEAK_DISPLACEMENT], report.removed);
    return NB_OK;
}

NbStatus nb_stepper_step(NbStepper *stepper, double dt, NbError *error) {
    stepper->step.dt = (float)dt;
    stepper->step.peak[NB_PEAK_ACCELERATION] = 0;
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
