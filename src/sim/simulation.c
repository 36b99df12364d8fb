/* A run: setting it up, and the order of things in its loop. */
#include "base/wall_clock.h"
#include "passes/stepper.h"
#include "scenario/budget.h"
#include "sim/clock.h"
#include "sim/folder.h"
#include "sim/gauges.h"
#include "sim/stats.h"
#include "sim/warnings.h"
#include "sim/writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An automatic step this far below the first one means that the flow has blown up. */
#define COLLAPSED_STEP 1e-3

struct NbSimulation {
    const NbScenario *scenario;
    char *folder;          /* NULL: write nothing */
    bool writes_snapshots; /* of the particles, or only heat maps */

    NbGpu *gpu;
    NbStore store;
    NbSearch search;
    NbStepper stepper;
    NbClock clock;
    NbWriter writer;
    NbStats stats;
    NbGauges gauges;
    NbWarnings warnings;

    double first_dt, step_seconds;
    uint64_t snapshots;
    int64_t last_snapshot_step;
    NbStatus failure; /* once set, the run cannot go on */
    NbError failure_message;
};

/* A clock that stands still while the device compiles. */
static double stepping_clock(const NbSimulation *run) {
    return nb_wall_seconds() - nb_gpu_compile_seconds(run->gpu);
}

/* ---- Setting up ---- */

static NbStatus fill_device(NbSimulation *run, const NbRunOptions *options, NbError *error) {
    const NbScenario *scenario = run->scenario;
    const NbScene *scene = &scenario->scene;
    double counts[NB_SET_COUNT] = {(double)scene->points[NB_SOLID].count,
                                   (double)scene->points[NB_MOBILE].count};
    NB_TRY(nb_budget_check(scenario, counts, nb_gpu_info(run->gpu), error));
    NB_TRY(nb_store_create(&run->store, run->gpu, scene->points[NB_SOLID].count,
                           scene->points[NB_MOBILE].count, 0, error));
    for (int set = 0; set < NB_SET_COUNT; set++) {
        NB_TRY(nb_store_fill(&run->store, set, &scene->space, nb_points_at, &scene->points[set], error));
    }
    NbSearchPlan search = nb_scenario_search_plan(scenario);
    NB_TRY(nb_search_create(&run->search, &search, run->gpu, &run->store, error));

    NbStepperPlan stepper = {.model = scenario->model,
                             .setup = &scenario->setup,
                             .scene = scene,
                             .mean_scalar = scenario->mean_scalar,
                             .forces = &scenario->forces,
                             .finds_loads = scenario->config.probes.count > 0,
                             .counts_neighbors = run->writer.job.neighbors != NULL,
                             .verifies = options->verify};
    memcpy(stepper.peak, scenario->peak, sizeof stepper.peak);
    NB_TRY(nb_stepper_create(&run->stepper, &stepper, &run->search, run->first_dt, error));
    NB_TRY(nb_gpu_finish(run->gpu, error));
    nb_gpu_reset_timings(run->gpu);
    return NB_OK;
}

/* The folder is checked first, so that a refusal is quick, and changed last, so that an earlier run is not
 * lost to one that cannot start. */
static NbStatus set_up(NbSimulation *run, const NbRunOptions *options, NbError *error) {
    const NbScenario *scenario = run->scenario;
    run->clock = nb_clock_start(&scenario->config.time, &scenario->config.output);
    run->first_dt = nb_scenario_time_step(scenario, scenario->peak);
    run->last_snapshot_step = -1;
    if (options->output_directory) {
        NB_TRY(nb_folder_check(options->output_directory, scenario, options->overwrite, error));
        run->folder = strdup(options->output_directory);
        if (!run->folder) return nb_fail_memory(error);
        bool particles = scenario->config.output.snapshots || options->force_snapshots;
        run->writes_snapshots = particles || scenario->config.output.heat_map;
        if (run->writes_snapshots)
            NB_TRY(nb_writer_create(&run->writer, scenario, run->folder, particles, error));
    }
    NB_TRY(nb_gpu_open(options, &run->gpu, error));
    NB_TRY(fill_device(run, options, error));
    if (!run->folder) return NB_OK;
    NB_TRY(nb_folder_start(run->folder, scenario, error));
    NB_TRY(nb_gauges_open(&run->gauges, scenario, run->gpu, run->folder, error));
    return nb_stats_open(&run->stats, run->folder, error);
}

NbStatus nbsim_create(const NbScenario *scenario, const NbRunOptions *options, NbSimulation **simulation,
                      NbError *error) {
    NbSimulation *run = calloc(1, sizeof *run);
    if (!run) return nb_fail_memory(error);
    run->scenario = scenario;
    NbStatus status = set_up(run, options ? options : &(NbRunOptions){0}, error);
    if (status == NB_OK) {
        *simulation = run;
    } else {
        nbsim_destroy(run);
    }
    return status;
}

void nbsim_destroy(NbSimulation *simulation) {
    if (!simulation) return;
    nb_writer_destroy(&simulation->writer);
    nb_gauges_close(&simulation->gauges);
    nb_stepper_destroy(&simulation->stepper);
    nb_stats_close(&simulation->stats);
    nb_gpu_close(simulation->gpu);
    free(simulation->folder);
    free(simulation);
}

/* ---- Running ---- */

static NbStatus hand_to_writer(NbSimulation *run, int set, NbError *error) {
    NB_TRY(nb_writer_wait(&run->writer, error));
    NbWriterJob *job = &run->writer.job;
    if (set == NB_SOLID) NB_TRY(nb_stepper_refresh_solids(&run->stepper, run->clock.now, error));
    NB_TRY(nb_stepper_place_solids(&run->stepper, run->clock.now, error));
    if (set == NB_MOBILE && job->neighbors)
        NB_TRY(nb_stepper_count_neighbors(&run->stepper, job->neighbors, error));
    NB_TRY(nb_store_read(&run->store, run->store.set[set], &job->frame, error));
    job->set = set;
    job->time = run->clock.now;
    job->step = run->clock.step;
    nb_writer_start(&run->writer);
    return NB_OK;
}

static NbStatus take_snapshot(NbSimulation *run, NbError *error) {
    if (!run->writes_snapshots || run->last_snapshot_step == run->clock.step) return NB_OK;
    bool solids_move = run->scenario->scene.space.solid_travel > 0;
    if ((run->snapshots == 0 || solids_move) && run->store.set[NB_SOLID].count > 0)
        NB_TRY(hand_to_writer(run, NB_SOLID, error));
    NB_TRY(hand_to_writer(run, NB_MOBILE, error));
    run->last_snapshot_step = run->clock.step;
    run->snapshots++;
    return NB_OK;
}

static NbStatus step_particles(NbSimulation *run, double dt, NbTick tick, NbSearchSight *sight,
                               NbError *error) {
    if (dt >= COLLAPSED_STEP * run->first_dt)
        return nb_stepper_step(&run->stepper, run->clock.now, tick.dt, sight, error);
    NB_TRY(nb_stepper_name_fastest(&run->stepper, error));
    nb_error_append(error, " has the highest velocity, and the time step has collapsed from %.3g to %.3g. %s",
                    run->first_dt, dt, run->scenario->model->stability_advice);
    return NB_RUN_FAILED;
}

static NbStatus take_step(NbSimulation *run, NbError *error) {
    double dt = nb_scenario_time_step(run->scenario, run->stepper.step.peak);
    NbTick tick = nb_clock_plan(&run->clock, dt);
    NbClock after = run->clock;
    bool snapshot_due = nb_clock_advance(&after, tick) && !nb_clock_finished(&after);
    NbSearchSight seen, *sight = nb_stats_due(&run->stats, &after) ? &seen : NULL;

    NbStatus status = step_particles(run, dt, tick, sight, error);
    if (status == NB_RUN_FAILED) {
        nb_error_prefix(error, "the run failed at step %" PRId64 ", from time %g", after.step,
                        run->clock.now);
    }
    NB_TRY(status);
    run->clock = after;
    NB_TRY(nb_stats_note_step(&run->stats, &run->clock, &run->search, sight, error));
    NB_TRY(
        nb_gauges_read(&run->gauges, &run->stepper, run->clock.now, nb_clock_finished(&run->clock), error));
    nb_warnings_note_step(&run->warnings, run->scenario, &run->stepper, run->clock.now);
    if (nb_clock_finished(&run->clock)) nb_warnings_sum_up(&run->warnings, run->scenario, run->clock.now);
    if (atomic_load(&run->writer.failed)) return nb_writer_wait(&run->writer, error);
    return snapshot_due ? take_snapshot(run, error) : NB_OK;
}

static NbStatus loop(NbSimulation *run, NbProgressCallback callback, void *user, NbError *error) {
    if (run->clock.step == 0) {
        NB_TRY(take_snapshot(run, error));
        NB_TRY(nb_gauges_read(&run->gauges, &run->stepper, 0, false, error));
    }
    double start = stepping_clock(run) - run->step_seconds;
    for (;;) {
        NbProgress progress = nbsim_progress(run);
        bool go_on = !callback || callback(&progress, user);
        if (progress.finished) return take_snapshot(run, error);
        if (!go_on) return NB_OK;
        NbStatus status = take_step(run, error);
        run->step_seconds = stepping_clock(run) - start;
        NB_TRY(status);
    }
}

/* Reports the first failure, but still does all that it can. */
static NbStatus complete_files(NbSimulation *run, NbStatus status, NbError *error) {
    NbError later;
    NbStatus written = nb_writer_wait(&run->writer, status == NB_OK ? error : &later);
    if (status == NB_OK) status = written;
    run->snapshots = run->writer.series[NB_MOBILE].count;
    if (!run->folder) return status;

    NbProgress progress = nbsim_progress(run);
    written =
        nb_folder_write_summary(run->folder, run->scenario, &progress, nb_gpu_info(run->gpu)->name,
                                status == NB_OK ? NULL : error->message, status == NB_OK ? error : &later);
    return status == NB_OK ? written : status;
}

NbStatus nbsim_run(NbSimulation *simulation, NbProgressCallback callback, void *user, NbError *error) {
    if (simulation->failure == NB_OK) {
        NbError *message = &simulation->failure_message;
        simulation->failure = complete_files(simulation, loop(simulation, callback, user, message), message);
    }
    if (simulation->failure != NB_OK) *error = simulation->failure_message;
    return simulation->failure;
}

NbProgress nbsim_progress(const NbSimulation *simulation) {
    const NbClock *clock = &simulation->clock;
    const uint64_t *verified = simulation->search.surveyor.verified;
    return (NbProgress){.steps = clock->step,
                        .time = clock->now,
                        .fraction = nb_clock_fraction(clock),
                        .particles =
                            simulation->scenario->scene.points[NB_MOBILE].count - simulation->stepper.removed,
                        .removed = simulation->stepper.removed,
                        .rebuilds = simulation->search.schedule.rebuilds,
                        .verified = verified[NB_SOLID] + verified[NB_MOBILE],
                        .snapshots = simulation->snapshots,
                        .device_bytes = nb_gpu_peak_bytes(simulation->gpu),
                        .step_seconds = simulation->step_seconds,
                        .warnings = simulation->warnings.count,
                        .finished = nb_clock_finished(clock)};
}

const char *nbsim_warning(const NbSimulation *simulation, size_t index) {
    return index < simulation->warnings.count ? simulation->warnings.messages[index].message : NULL;
}

/* ---- Measuring ---- */

bool nbsim_kernel_time(NbSimulation *simulation, size_t index, NbKernelTime *time) {
    return nb_gpu_kernel_time(simulation->gpu, index, time);
}

NbStatus nbsim_time_grid_build(NbSimulation *simulation, double *seconds, NbError *error) {
    NB_TRY(nb_gpu_finish(simulation->gpu, error));
    double start = stepping_clock(simulation);
    NB_TRY(nb_search_sort_only(&simulation->search, error));
    NB_TRY(nb_gpu_finish(simulation->gpu, error));
    *seconds = stepping_clock(simulation) - start;
    return NB_OK;
}
