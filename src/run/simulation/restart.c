/* Checkpoints: what goes into one, when one is due, and which to go on from. */
#include "run/simulation/run.h"

#include "base/text_file.h"
#include "base/wall_clock.h"
#include "engine/fields/saving.h"
#include "engine/stages/births.h"
#include "run/output/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* All but the particles and the identity. The search starts afresh, since no result depends on it; and the
 * walls' particles follow from the scenario, the time and the fluid. */
static void visit_parts(NbSimulation *run, NbState *state) {
    static const NbStateField fields[] = {NB_SAVED("first_dt", NbSimulation, first_dt),
                                          NB_SAVED("step_seconds", NbSimulation, step_seconds),
                                          NB_SAVED("snapshots", NbSimulation, snapshots),
                                          NB_SAVED("last_snapshot_step", NbSimulation, last_snapshot_step),
                                          {0}};
    nb_state_fields(state, "run", fields, run);
    nb_clock_state(&run->clock, state);
    nb_search_state(&run->search, state);
    nb_stepper_state(&run->stepper, state);
    if (nb_births_are_due(&run->stepper))
        nb_state_values(state, "run", &(NbArray){"owes_snapshot", NB_I64, 1}, &run->owes_snapshot);
    if (state->restoring ? nb_state_holds(state, "run", "withdrawn") : run->withdrawn > 0)
        nb_state_values(state, "run", &(NbArray){"withdrawn", NB_U64, 1}, &run->withdrawn);
    nb_parameters_state(run, state);
    nb_modules_state(&run->scenario->scene, &run->stepper, state);
    nb_writer_state(&run->writer, state);
    nb_stats_state(&run->stats, state);
    nb_recorder_state(&run->recorder, state);
    if (run->scenario->setup.plan.captures) nb_rows_state(&run->captures, state, "captures");
    nb_losses_state(&run->losses, state);
    nb_warnings_state(&run->warnings, state);
}

/* ---- Saving ---- */

bool nb_checkpoint_due_by_step(const NbOutputOptions *output, int64_t step) {
    return output->checkpoint_every != NB_UNSET && step % output->checkpoint_every == 0;
}

bool nb_checkpoint_due_by_clock(const NbOutputOptions *output, double last_checkpoint) {
    return output->checkpoint_minutes > 0 &&
           nb_wall_seconds() - last_checkpoint >= 60 * output->checkpoint_minutes;
}

NbStatus nb_restart_save(NbSimulation *run, NbError *error) {
    if (!run->writes_checkpoints || !run->unsaved) return NB_OK;
    /* A checkpoint vouches for all output before it, so that must be on the disk first. */
    NB_TRY(nb_writer_prepare_checkpoint(&run->writer, error));
    NB_TRY(nb_rows_sync(&run->stats.file, error));
    NB_TRY(nb_rows_sync(&run->recorder.file, error));
    NB_TRY(nb_rows_sync(&run->captures, error));

    NbState *state = &run->writer.job.checkpoint;
    nb_identity_state(&run->identity, state, NULL);
    nb_state_text(state, "run", "device", nb_gpu_info(run->gpu)->name);
    nb_particles_save(&run->store, state);
    visit_parts(run, state);
    NB_TRY(nb_state_status(state, error));
    NB_TRY(nb_writer_start(&run->writer, &run->clock, error));
    run->unsaved = false;
    run->last_checkpoint = nb_wall_seconds();
    return NB_OK;
}

/* ---- Resuming ---- */

/* A run that ended before its first checkpoint is done again, but another run must not be lost to this one.
 */
static NbStatus check_fresh_start(const NbSimulation *run, NbError *error) {
    if (!nb_file_exists(run->folder.path, NB_SCENARIO_FILE)) return NB_OK;
    NbPath path;
    char *earlier = NULL;
    NB_TRY(nb_path_join(run->folder.path, NB_SCENARIO_FILE, &path, error));
    NB_TRY(nb_read_text_file(path.text, SIZE_MAX, &earlier, error));
    NbProblems changes = {0};
    for (const NbNamedFile *input = run->scenario->inputs; input; input = input->next) {
        if (!nb_is_newer(input->path, path.text)) continue;
        nb_error_set(error, "'%s' is newer than the run, and there is no checkpoint to check it against",
                     input->path);
        nb_problems_note(&changes, NB_BAD_INPUT, error);
    }
    nb_identity_compare(&run->identity, earlier, &changes);
    free(earlier);
    return nb_refuse_changes(run->folder.path, &changes, error);
}

static NbStatus check_identity(NbSimulation *run, NbRestart *restart, NbError *error) {
    NbProblems changes = {0};
    NB_TRY(nb_identity_restore_derived(&run->identity, &restart->state, &changes, error));
    run->scenario = run->identity.scenario;
    if (changes.count == 0) nb_identity_state(&run->identity, &restart->state, &changes);
    return nb_refuse_changes(run->folder.path, &changes, error);
}

static NbStatus refuse_overrun(const NbSimulation *run, const NbClock *clock, NbError *error) {
    if (!nb_clock_overran(clock)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "the run in '%s' is at step %" PRId64
                   " and time %.15g, already past time.%s; raise that, or "
                   "start again with --overwrite",
                   run->folder.path, clock->step, clock->now, isnan(clock->time.end) ? "steps" : "end");
}

static NbStatus leave_finished(NbSimulation *run, const NbClock *reached, NbError *error) {
    if (!nb_clock_finished(reached)) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "the run in '%s' finished at time %.15g with no checkpoint, so it cannot be extended; start "
            "from its last snapshot in another folder, or start again with --overwrite",
            run->folder.path, reached->now);
    }
    run->clock = *reached;
    run->resumed_at_step = reached->step;
    run->is_spent = run->concluded = true;
    run->writes_checkpoints = false;
    return NB_OK;
}

NbStatus nb_restart_find(NbSimulation *run, NbRestart *restart, NbError *error) {
    /* Output that is past both the checkpoint and the end would be removed, and never written again. */
    NbProgress earlier = {0};
    nb_summary_read(run->folder.path, &earlier);
    NbClock reached = run->clock;
    reached.step = earlier.steps;
    reached.now = earlier.time;
    NB_TRY(refuse_overrun(run, &reached, error));

    NbProblems damage = {0};
    NB_TRY(nb_checkpoint_find(run->folder.path, run->ranks, &restart->state, &restart->path, &damage, error));
    restart->newest_is_damaged = damage.count > 0;
    if (restart->state.restoring) {
        if (damage.count > 0)
            nb_warn(&run->warnings, "%s; going on from the checkpoint before it", damage.lines.message);
        return check_identity(run, restart, error);
    }
    if (damage.count == 0) NB_TRY(check_fresh_start(run, error));
    if (damage.count == 0)
        return earlier.finished && !run->is_member ? leave_finished(run, &reached, error) : NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "there is no sound checkpoint to go on from:\n  %s\nRestore one from a backup, or start again with "
        "--overwrite",
        damage.lines.message);
}

static NbStatus status_of(const NbRestart *restart, NbError *error) {
    NbStatus status = nb_state_status(&restart->state, error);
    if (status != NB_OK) nb_error_prefix(error, "cannot resume from '%s'", restart->path.text);
    return status;
}

NbStatus nb_restart_particles(NbRestart *restart, NbFrame *frame, NbError *error) {
    nb_particles_restore(frame, &restart->state);
    NB_TRY(status_of(restart, error));
    nb_frame_drop_removed(frame);
    return NB_OK;
}

NbStatus nb_restart_apply(NbSimulation *run, NbRestart *restart, NbError *error) {
    const char *device = nb_state_text(&restart->state, "run", "device", NULL);
    visit_parts(run, &restart->state);
    NB_TRY(status_of(restart, error));
    NB_TRY(refuse_overrun(run, &run->clock, error));
    if (strcmp(device, nb_gpu_info(run->gpu)->name) != 0) {
        nb_warn(&run->warnings,
                "the run so far was on %s, so it may now differ from an unbroken one by rounding",
                nb_excerpt(device).text);
    }
    /* The checkpoint's particles count, since a later nbsim may fill the scene with another number. */
    const NbPopulation *population = &run->stepper.population;
    run->first_particles = run->search.counts[NB_MOBILE] - population->held + population->removed +
                           run->withdrawn + population->exited - population->entered - population->born;
    run->resumed_at_step = run->clock.step;
    run->unsaved = false;
    return NB_OK;
}
