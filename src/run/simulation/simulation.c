/* The order of things in a run's loop. */
#include "run/simulation/run.h"

#include "base/wall_clock.h"
#include "engine/search/rebuild.h"
#include "engine/stages/births.h"
#include "engine/stages/diagnosis.h"
#include "run/output/captures.h"
#include "run/output/context.h"
#include "run/output/summary.h"
#include "run/simulation/live.h"
#include "solids/walls.h"

#include <inttypes.h>
#include <stdlib.h>

/* An automatic step this far below the first one means that the flow has blown up. */
#define COLLAPSED_STEP 1e-3

/* A clock that stands still while the device compiles. */
static double stepping_clock(const NbSimulation *run) {
    return nb_wall_seconds() - nb_gpu_compile_seconds(run->gpu);
}

void nbsim_destroy(NbSimulation *simulation) {
    if (!simulation) return;
    nb_writer_destroy(&simulation->writer);
    nb_live_destroy(&simulation->live);
    nb_recorder_close(&simulation->recorder);
    nb_rows_close(&simulation->captures);
    nb_modules_stop(&simulation->scenario->scene, &simulation->stepper);
    nb_stepper_destroy(&simulation->stepper);
    nb_parameters_destroy(simulation->parameters);
    nb_search_destroy(&simulation->search);
    nb_stats_close(&simulation->stats);
    (simulation->is_member ? nb_gpu_release_buffers : nb_gpu_close)(simulation->gpu);
    nb_warnings_free(&simulation->warnings);
    nb_identity_free(&simulation->identity);
    nb_folder_close(&simulation->folder);
    free(simulation);
}

/* ---- Running ---- */

NbStatus nb_run_derive(NbSimulation *run, NbError *error) {
    NB_TRY(nb_walls_place(nb_walls_of(&run->stepper), run->clock.now, error));
    NB_TRY(nb_stepper_follow_tracks(&run->stepper, run->clock.now, error));
    return nb_stepper_derive(&run->stepper, error);
}

/* Solids are placed again after their refresh, to be shown with their own velocities. */
static NbStatus copy_for_writer(NbSimulation *run, int set, NbError *error) {
    NbWalls *walls = nb_walls_of(&run->stepper);
    if (set == NB_SOLID) NB_TRY(nb_walls_refresh(walls, run->clock.now, error));
    NB_TRY(set == NB_MOBILE && run->writer.writes_particles ? nb_run_derive(run, error)
                                                            : nb_walls_place(walls, run->clock.now, error));
    return nb_mirror_read(&run->writer.job.particles[set], run->gpu, &run->store, set, error);
}

static NbStatus read_probes(NbSimulation *run, bool last, NbError *error) {
    return nb_recorder_read(&run->recorder, run->clock.now, run->stepper.step.dt, last, error);
}

static void sum_up(NbSimulation *run, const NbProgress *reached, const NbAverage *averages) {
    nb_modules_sum_up(&run->scenario->scene, &run->stepper, reached->time, &run->warnings);
    nb_warnings_sum_up(&run->warnings, &run->losses, run->scenario, reached, averages);
}

static NbStatus take_snapshot(NbSimulation *run, NbError *error) {
    if (!run->writes_snapshots || run->last_snapshot_step == run->clock.step) return NB_OK;
    NbWriter *writer = &run->writer;
    bool solids_move = run->scenario->scene.space.solid_travel > 0;
    NB_TRY(nb_writer_prepare_snapshot(writer, error));
    writer->job.has_solids = (writer->series[NB_SOLID].begun == 0 || solids_move) &&
                             writer->writes_particles && run->search.counts[NB_SOLID] > 0;
    if (writer->job.has_solids) NB_TRY(copy_for_writer(run, NB_SOLID, error));
    NB_TRY(copy_for_writer(run, NB_MOBILE, error));
    nb_arena_free(&writer->job.context_memory);
    NB_TRY(nb_context_gather(run->scenario, &run->stepper, run->clock.now, &writer->job.context,
                             &writer->job.context_memory, error));
    NB_TRY(nb_writer_start(writer, &run->clock, error));
    run->last_snapshot_step = run->clock.step;
    run->snapshots += run->writer.writes_particles;
    run->unsaved = true;
    return NB_OK;
}

/* Whether a step of the same length will follow the one that ends at `after`, with no reading in between. */
static bool goes_straight_on(const NbSimulation *run, NbClock after) {
    double dt = after.time.dt;
    if (isnan(dt) || nb_clock_finished(&after) || nb_stats_due(&run->stats, &after)) return false;
    if (run->recorder.scenarios && nb_sampler_due(&run->recorder.sampler, after.now, (float)dt)) return false;
    nb_clock_advance(&after, nb_clock_plan(&after, dt));
    return !nb_stats_due(&run->stats, &after);
}

static NbStatus step_particles(NbSimulation *run, double dt, const NbStepOrder *order, NbSearchReport *report,
                               NbError *error) {
    if (dt >= COLLAPSED_STEP * run->first_dt) return nb_stepper_step(&run->stepper, order, report, error);
    NB_TRY(nb_name_fastest(&run->stepper, run->store.set[NB_MOBILE], error));
    nb_error_append(error, " has the highest velocity, and the time step has collapsed from %.3g to %.3g. %s",
                    run->first_dt, dt, run->scenario->scene.model->stability_advice);
    return NB_RUN_FAILED;
}

static void note_traffic(NbSimulation *run, NbSent before) {
    NbSent now = nb_ranks_sent(run->ranks);
    run->sent.bytes += now.bytes - before.bytes;
    run->sent.messages += now.messages - before.messages;
    run->sent.collectives += now.collectives - before.collectives;
}

/* A run that had no room for its births resumes here. */
static NbStatus finish_step(NbSimulation *run, NbError *error) {
    NB_TRY(nb_run_deliver_births(run, error));
    NB_TRY(read_probes(run, false, error));
    NB_TRY(nb_captures_log(&run->captures, &run->stepper, run->clock.now, error));
    nb_modules_watch(&run->scenario->scene, &run->stepper, run->clock.now, &run->warnings);
    nb_losses_watch(&run->losses, &run->stepper, run->clock.now, &run->warnings);
    NB_TRY(nb_writer_check(&run->writer, error));
    return run->owes_snapshot ? take_snapshot(run, error) : NB_OK;
}

static NbStatus take_step(NbSimulation *run, NbError *error) {
    double dt = run->stepper.step_share * nb_scenario_time_step(run->scenario, run->stepper.step.peak);
    NbTick tick = nb_clock_plan(&run->clock, dt);
    NB_TRY(nb_recorder_set_marks(&run->recorder, run->clock.now, tick.dt, error));
    NbClock after = run->clock;
    bool snapshot_due = nb_clock_advance(&after, tick) && !nb_clock_finished(&after);
    NbSearchReport seen, *report = nb_stats_due(&run->stats, &after) ? &seen : NULL;

    NbStepOrder order = {run->clock.step, run->clock.now, tick.dt,
                         !snapshot_due && goes_straight_on(run, after) ? after.now : NAN};
    NbSent before = nb_ranks_sent(run->ranks);
    NbStatus status = step_particles(run, dt, &order, report, error);
    note_traffic(run, before);
    if (status == NB_RUN_FAILED) {
        nb_error_prefix(error, "the run failed at step %" PRId64 ", from time %g", after.step,
                        run->clock.now);
    }
    NB_TRY(status);
    run->clock = after;
    run->unsaved = true;
    NB_TRY(nb_stats_note_step(&run->stats, &run->clock, &run->search, report, error));
    run->owes_snapshot = snapshot_due;
    return finish_step(run, error);
}

/* The probes' closing row and the last warnings come after the checkpoint, so that a run that is extended
 * drops them. */
static NbStatus conclude(NbSimulation *run, NbError *error) {
    NB_TRY(take_snapshot(run, error));
    NB_TRY(nb_restart_save(run, error));
    NB_TRY(read_probes(run, true, error));
    NbProgress reached = nbsim_progress(run);
    sum_up(run, &reached, run->recorder.averages);
    return nb_rows_sync(&run->recorder.file, error);
}

enum { STOPS = 1, SAVES = 2 };

/* Clocks and signals differ between ranks, so what one requests, all do: a step later, which saves a
 * reduction. But a run that is out of time from the start takes only one step, as it would alone. */
static NbStatus settle_requests(NbSimulation *run, int64_t steps_taken, bool go_on, unsigned *requests,
                                NbError *error) {
    const NbOutputOptions *output = &run->scenario->config.output;
    bool by_step = steps_taken > 0 && nb_checkpoint_due_by_step(output, run->clock.step);
    bool by_clock = steps_taken > 0 && !by_step && nb_checkpoint_due_by_clock(output, run->last_checkpoint);
    *requests = (go_on ? 0 : STOPS) | (by_clock ? SAVES : 0);
    NbSent before = nb_ranks_sent(run->ranks);
    NB_TRY(nb_ranks_request(run->ranks, requests, steps_taken <= 1, error));
    note_traffic(run, before);
    if (by_step) *requests |= SAVES;
    return NB_OK;
}

static NbStatus loop(NbSimulation *run, int64_t last_step, NbProgressCallback callback, void *user,
                     NbError *error) {
    if (run->clock.step == 0) {
        NB_TRY(take_snapshot(run, error));
        NB_TRY(read_probes(run, false, error));
    }
    if (nb_births_are_due(&run->stepper)) NB_TRY(finish_step(run, error));
    double start = stepping_clock(run) - run->step_seconds;
    for (int64_t steps_taken = 0;; steps_taken++) {
        if (nb_clock_finished(&run->clock)) NB_TRY(conclude(run, error));
        NbProgress progress = nbsim_progress(run);
        bool go_on = !callback || callback(&progress, user);
        if (progress.finished) return NB_OK;
        unsigned requests = 0;
        NB_TRY(settle_requests(run, steps_taken, go_on, &requests, error));
        if (requests) NB_TRY(nb_restart_save(run, error));
        if (requests & STOPS || run->clock.step >= last_step) return NB_OK;
        nb_live_forget(&run->live);
        NbStatus status = take_step(run, error);
        run->step_seconds = stepping_clock(run) - start;
        NB_TRY(status);
    }
}

enum { DEVICE_BYTES, COLLECTIVES };
enum { SENT_BYTES, SENT_MESSAGES };

static NbStatus reduce_totals(NbSimulation *run, NbError *error) {
    run->reduced = (NbReduction){
        {[DEVICE_BYTES] = (double)nb_gpu_peak_bytes(run->gpu), [COLLECTIVES] = (double)run->sent.collectives},
        {[SENT_BYTES] = (int64_t)run->sent.bytes, [SENT_MESSAGES] = (int64_t)run->sent.messages}};
    return nb_ranks_reduce(run->ranks, &run->reduced, error);
}

/* Reports the first failure, but still does all that it can. */
static NbStatus complete_files(NbSimulation *run, NbStatus status, NbError *error) {
    if (!run->folder.path || !nb_leads(run->ranks)) return status;
    NbError later;
    NbStatus written = nb_writer_finish(&run->writer, status == NB_OK ? error : &later);
    if (status == NB_OK) status = written;
    run->snapshots = run->writer.series[NB_MOBILE].count;

    NbProgress progress = nbsim_progress(run);
    /* A run that has stopped may go on, so it sums up only for the file. */
    size_t lasting = run->warnings.count;
    if (!progress.finished) sum_up(run, &progress, NULL);
    NbOutcome outcome = {&progress, &run->recorder, &run->warnings, nb_gpu_info(run->gpu)->name,
                         status == NB_OK ? NULL : error->message};
    written = nb_summary_write(run->folder.path, run->scenario, &outcome, status == NB_OK ? error : &later);
    if (status == NB_OK) run->warnings.count = lasting;
    return status == NB_OK ? written : status;
}

/* A pause at `last_step` leaves the files as they are in the midst of a run. */
static NbStatus advance(NbSimulation *run, int64_t last_step, NbProgressCallback callback, void *user,
                        NbError *error) {
    if (run->failure == NB_OK && !run->concluded) {
        NbError *failure = &run->failure_message;
        NbStatus status = loop(run, last_step, callback, user, failure);
        status = nb_ranks_agree(run->ranks, status == NB_OK ? reduce_totals(run, failure) : status, failure);
        run->concluded = nb_clock_finished(&run->clock);
        bool pauses = status == NB_OK && !run->concluded && run->clock.step >= last_step;
        run->failure =
            pauses ? NB_OK : nb_ranks_agree(run->ranks, complete_files(run, status, failure), failure);
    }
    if (run->failure != NB_OK) *error = run->failure_message;
    return run->failure;
}

NbStatus nbsim_run(NbSimulation *simulation, NbProgressCallback callback, void *user, NbError *error) {
    return advance(simulation, INT64_MAX, callback, user, error);
}

NbStatus nbsim_step(NbSimulation *simulation, int64_t steps, NbError *error) {
    if (steps < 0) return nb_fail(error, NB_BAD_INPUT, "cannot take %" PRId64 " steps", steps);
    int64_t now = simulation->clock.step;
    return advance(simulation, steps < INT64_MAX - now ? now + steps : INT64_MAX, NULL, NULL, error);
}

NbStatus nbsim_checkpoint(NbSimulation *simulation, NbError *error) {
    if (!simulation->writes_checkpoints)
        return nb_fail(error, NB_BAD_INPUT,
                       "a checkpoint needs an output folder, and output.checkpoints left on");
    NB_TRY(nbsim_step(simulation, 0, error));
    NbStatus status = nb_restart_save(simulation, error);
    if (status == NB_OK) status = nb_writer_finish(&simulation->writer, error);
    return nb_ranks_agree(simulation->ranks, status, error);
}

NbProgress nbsim_progress(const NbSimulation *simulation) {
    const NbClock *clock = &simulation->clock;
    const NbReduction *reduced = &simulation->reduced;
    const NbPopulation *population = &simulation->stepper.population;
    return (NbProgress){.steps = clock->step,
                        .resumed_at_step = simulation->resumed_at_step,
                        .time = clock->now,
                        .fraction = nb_clock_fraction(clock),
                        .particles = simulation->first_particles + population->born + population->entered -
                                     population->exited - population->removed - simulation->withdrawn,
                        .born = population->born,
                        .entered = population->entered,
                        .exited = population->exited,
                        .removed = population->removed + simulation->withdrawn,
                        .withdrawn = simulation->withdrawn,
                        .captured = population->captured,
                        .rebuilds = simulation->search.schedule.rebuilds,
                        .verified = simulation->search.sampler.verified,
                        .snapshots = simulation->snapshots,
                        .device_bytes = (uint64_t)fmax((double)nb_gpu_peak_bytes(simulation->gpu),
                                                       reduced->most[DEVICE_BYTES]),
                        .step_seconds = simulation->step_seconds,
                        .warnings = simulation->warnings.count,
                        .finished = nb_clock_finished(clock) && !nb_births_are_due(&simulation->stepper),
                        .imbalance = simulation->search.domain.imbalance,
                        .worst_imbalance = simulation->search.worst_imbalance,
                        .sent_bytes = (uint64_t)reduced->sum[SENT_BYTES],
                        .sent_messages = (uint64_t)reduced->sum[SENT_MESSAGES],
                        .collectives = (uint64_t)reduced->most[COLLECTIVES]};
}

const char *nbsim_resume_notes(const NbSimulation *simulation) {
    return nb_text_string(&simulation->identity.notes);
}

const char *nbsim_warning(const NbSimulation *simulation, size_t index) {
    return index < simulation->warnings.count ? simulation->warnings.messages[index] : NULL;
}

/* ---- Measuring ---- */

bool nbsim_kernel_time(NbSimulation *simulation, size_t index, NbKernelTime *time) {
    return nb_gpu_kernel_time(simulation->gpu, index, time);
}

NbStatus nbsim_time_grid_build(NbSimulation *simulation, double *seconds, NbError *error) {
    NB_TRY(nb_require_alone(simulation, "timing the grid", error));
    NB_TRY(nb_gpu_finish(simulation->gpu, error));
    double start = stepping_clock(simulation);
    NB_TRY(nb_search_sort_only(&simulation->search, error));
    NB_TRY(nb_gpu_finish(simulation->gpu, error));
    *seconds = stepping_clock(simulation) - start;
    return NB_OK;
}
