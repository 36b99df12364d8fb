/* Running a sweep's members: a window of them at a time, in batches where they can share one, and else alone.
 */
#include "run/sweep/sweeper.h"

#include "base/wall_clock.h"
#include "engine/stages/births.h"
#include "run/simulation/run.h"
#include "run/sweep/batch.h"

#include <stdlib.h>
#include <string.h>

/* A window fills a GPU a few times over. A CPU's is small, so that its results come in as it goes. */
enum { WINDOW_MEMBERS = 4096, WINDOW_PARTICLES = 1 << 21, WINDOW_SERIES = 1 << 16, MEMBERS_PER_CORE = 16 };

typedef struct {
    uint64_t numbers[WINDOW_MEMBERS];
    NbScenario *scenarios[WINDOW_MEMBERS];
    size_t count;
} Members;

static void drop_all(Members *members) {
    for (size_t k = 0; k < members->count; k++) nbsim_scenario_destroy(members->scenarios[k]);
    members->count = 0;
}

/* ---- Alone ---- */

typedef struct {
    NbSweeper *sweeper;
    const NbSimulation *run;
    size_t member, warnings;
    NbProgress start;
} Watch;

static bool watch_member(const NbProgress *progress, void *user) {
    Watch *watch = user;
    while (watch->warnings < progress->warnings)
        nb_sweeper_warn(watch->sweeper, watch->member, nbsim_warning(watch->run, watch->warnings++));
    if (progress->steps > watch->start.steps)
        nb_sweeper_report(watch->sweeper, progress->fraction,
                          progress->step_seconds - watch->start.step_seconds);
    return !watch->sweeper->stopped;
}

/* It has a folder even if its files are not wanted, for its checkpoints. */
static NbStatus run_alone(NbSweeper *sweeper, size_t member, const NbScenario *scenario, NbError *error) {
    NbShortText name;
    NbPath folder;
    snprintf(name.text, sizeof name.text, NB_MEMBERS_FOLDER "/%06zu", member);
    NB_TRY(nb_path_join(sweeper->home.text, name.text, &folder, error));
    NbRunOptions options = {
        .output_directory = folder.text, .resume = true, .verify = sweeper->options->verify};
    NbSimulation *run = NULL;
    NB_TRY(nb_run_create(scenario, &options, sweeper->gpu, &run, error));
    Watch watch = {sweeper, run, member, .start = nbsim_progress(run)};
    NbError failure;
    NbStatus status = nbsim_run(run, watch_member, &watch, &failure);
    NbProgress reached = nbsim_progress(run);
    sweeper->progress.step_seconds += reached.step_seconds - watch.start.step_seconds;
    bool has_outgrown = status == NB_NO_RESOURCES && nb_births_are_due(&run->stepper);
    bool ended = status == NB_RUN_FAILED || has_outgrown || (status == NB_OK && reached.finished);
    if (ended) {
        NbOutcome outcome = {&reached, &run->recorder, &run->warnings,
                             .failure = status == NB_OK ? NULL : failure.message};
        status = nb_sweeper_note_end(sweeper, member, scenario, &outcome, error);
    } else if (status != NB_OK) {
        *error = failure;
    }
    nbsim_destroy(run);
    NB_TRY(status);
    NB_TRY(nb_rows_sync(&sweeper->results.journal, error));
    return ended && !scenario->config.output.members ? nb_folder_remove(folder.text, false, error) : NB_OK;
}

/* ---- In a batch ---- */

static void visit_roll(NbSweeper *sweeper, Members *members, NbState *state) {
    uint64_t inputs = sweeper->results.inputs;
    nb_state_values(state, "sweep", &(NbArray){"inputs", NB_U64, 1}, &inputs);
    NbArray shape = {"members", NB_U64, members->count};
    uint64_t *numbers = nb_state_array(state, "sweep", &shape);
    if (!numbers || shape.rows > WINDOW_MEMBERS || inputs != sweeper->results.inputs) return;
    members->count = shape.rows;
    memcpy(state->restoring ? members->numbers : numbers, state->restoring ? numbers : members->numbers,
           shape.rows * sizeof *numbers);
}

static NbStatus save_batch(NbSweeper *sweeper, Members *members, NbSweepBatch *batch, NbError *error) {
    if (!sweeper->scenario->config.output.checkpoints) return NB_OK;
    NbState state = {0};
    visit_roll(sweeper, members, &state);
    nb_sweep_batch_state(batch, &state);
    NbMoment moment = {batch->clock.now, batch->clock.step, members->scenarios[0]->scene.space.dimensions};
    NbStatus status = nb_state_status(&state, error);
    if (status == NB_OK) status = nb_checkpoint_write(sweeper->folder.path, moment, &state, NULL, error);
    nb_state_free(&state);
    return status;
}

static NbStatus step_batch(NbSweeper *sweeper, Members *members, NbSweepBatch *batch, NbError *error) {
    const NbOutputOptions *output = &sweeper->scenario->config.output;
    int64_t every = output->checkpoint_every == NB_UNSET ? INT64_MAX : output->checkpoint_every;
    double saved = nb_wall_seconds(), start = saved - nb_gpu_compile_seconds(sweeper->gpu), seconds = 0;
    do {
        NB_TRY(nb_sweep_batch_advance(batch, every - batch->clock.step % every, error));
        seconds = nb_wall_seconds() - nb_gpu_compile_seconds(sweeper->gpu) - start;
        nb_sweeper_report(sweeper, nb_clock_fraction(&batch->clock) * (double)members->count, seconds);
        if (nb_clock_finished(&batch->clock) ||
            !(sweeper->stopped || nb_checkpoint_due_by_step(output, batch->clock.step) ||
              nb_checkpoint_due_by_clock(output, saved)))
            continue;
        NB_TRY(save_batch(sweeper, members, batch, error));
        saved = nb_wall_seconds();
    } while (!sweeper->stopped && !nb_clock_finished(&batch->clock));
    sweeper->progress.step_seconds += seconds;
    return NB_OK;
}

static NbStatus note_batch(NbSweeper *sweeper, const Members *members, const NbSweepBatch *batch,
                           NbError *error) {
    for (size_t m = 0; m < members->count; m++) {
        const NbMember *member = &batch->runs.members[m];
        NbProgress reached = {.steps = batch->clock.step,
                              .time = batch->clock.now,
                              .particles = member->among.count - member->report.removed,
                              .removed = member->report.removed,
                              .captured = member->report.captured};
        if (member->failed) continue;
        NbWarnings warnings = {0};
        NbOutcome outcome = {&reached, &batch->recorder, &warnings, .member = m};
        nb_warn_of_lines(&warnings, nb_program_warnings(batch->stepper.program));
        nb_warnings_sum_up(&warnings, &(NbLosses){0}, members->scenarios[m], &reached,
                           nb_recorder_averages(&batch->recorder, m));
        NbStatus status =
            nb_sweeper_note_end(sweeper, members->numbers[m], members->scenarios[m], &outcome, error);
        nb_warnings_free(&warnings);
        NB_TRY(status);
    }
    NB_TRY(nb_rows_sync(&sweeper->results.journal, error));
    NB_TRY(nb_remove_file(sweeper->folder.path, NB_PREVIOUS_CHECKPOINT_FILE, error));
    return nb_remove_file(sweeper->folder.path, NB_CHECKPOINT_FILE, error);
}

/* A member that fails in it is left unfinished: alone it fails at the same step, and tells why. */
static NbStatus run_batch(NbSweeper *sweeper, Members *members, NbState *saved, NbError *error) {
    NbSweepBatch batch = {sweeper->gpu, (const NbScenario *const *)members->scenarios, members->count};
    NbStatus status = nb_sweep_batch_create(&batch, error);
    if (status == NB_OK && saved) {
        nb_sweep_batch_state(&batch, saved);
        status = nb_state_status(saved, error);
        if (status != NB_OK)
            nb_error_prefix(error, "cannot resume from the checkpoint in '%s'", sweeper->folder.path);
    }
    if (status == NB_OK) status = step_batch(sweeper, members, &batch, error);
    if (status == NB_OK && nb_clock_finished(&batch.clock))
        status = note_batch(sweeper, members, &batch, error);
    nb_sweep_batch_destroy(&batch);
    return status;
}

static NbStatus run_rest_alone(NbSweeper *sweeper, const Members *members, NbError *error) {
    for (size_t m = 0; m < members->count && !sweeper->stopped; m++) {
        if (!sweeper->results.rows[members->numbers[m]])
            NB_TRY(run_alone(sweeper, members->numbers[m], members->scenarios[m], error));
    }
    return NB_OK;
}

/* A checkpoint that is damaged, or of members that have since ended or gone to another rank, only costs their
 * time again. */
static NbStatus resume_batch(NbSweeper *sweeper, Members *members, NbError *error) {
    NbRestart restart = {0};
    NbProblems damage = {0};
    NbStatus status =
        nb_checkpoint_find(sweeper->folder.path, NULL, &restart.state, &restart.path, &damage, error);
    if (status == NB_OK && damage.count > 0)
        status = nb_remove_file(sweeper->folder.path, NB_CHECKPOINT_FILE, error);
    if (status == NB_OK && restart.state.restoring) visit_roll(sweeper, members, &restart.state);
    size_t wanted = members->count;
    for (members->count = 0; status == NB_OK && members->count < wanted; members->count++) {
        size_t member = members->numbers[members->count];
        if (member >= sweeper->sweep->members || sweeper->results.rows[member] ||
            (sweeper->scenario->ranks && member % sweeper->stride != sweeper->first))
            break;
        status = nb_sweep_load_member(sweeper->sweep, member, &members->scenarios[members->count], error);
        if (status != NB_OK) break;
    }
    if (wanted > 0 && members->count == wanted) {
        status = run_batch(sweeper, members, &restart.state, error);
        if (status == NB_OK) status = run_rest_alone(sweeper, members, error);
    }
    drop_all(members);
    nb_state_free(&restart.state);
    return status;
}

/* ---- Windows ---- */

static NbStatus check_columns(const NbColumnNames *own, const NbColumnNames *first, NbError *error) {
    bool same = own->count == first->count;
    for (size_t k = 0; same && k < own->count; k++) same = strcmp(own->names[k], first->names[k]) == 0;
    return same ? NB_OK
                : nb_fail(error, NB_BAD_INPUT, "its probes give other columns than the first member's");
}

static NbStatus load_window(NbSweeper *sweeper, size_t *next, Members *window, NbError *error) {
    const NbDeviceInfo *device = nb_gpu_info(sweeper->gpu);
    size_t most = device->is_gpu
                      ? WINDOW_MEMBERS
                      : (size_t)fmin(MEMBERS_PER_CORE * fmax(device->compute_units, 1), WINDOW_MEMBERS),
           particles = 0;
    /* The bins of an average, or of an observable's fluctuations, take 2 KiB. */
    size_t series = sweeper->scenario->columns.count + sweeper->results.observables.count;
    for (; *next < sweeper->sweep->members && window->count < most && particles < WINDOW_PARTICLES &&
           window->count * series < WINDOW_SERIES;
         *next += sweeper->stride) {
        if (sweeper->results.rows[*next]) continue;
        NbScenario *scenario = NULL;
        NbError failure;
        NbStatus status = nb_sweep_load_member(sweeper->sweep, *next, &scenario, &failure);
        if (status == NB_OK)
            status = check_columns(&scenario->columns, &sweeper->scenario->columns, &failure);
        if (status != NB_OK) {
            nbsim_scenario_destroy(scenario);
            NB_TRY(
                nb_sweeper_note_end(sweeper, *next, NULL, &(NbOutcome){.failure = failure.message}, error));
            continue;
        }
        const char *warnings = nb_text_string(&scenario->scene.warnings);
        if (*warnings && strcmp(warnings, nb_text_string(&sweeper->scenario->scene.warnings)) != 0)
            nb_sweeper_warn(sweeper, *next, warnings);
        window->numbers[window->count] = *next;
        window->scenarios[window->count++] = scenario;
        particles += nb_sweep_batch_suits(scenario, sweeper->gpu, WINDOW_MEMBERS)
                         ? scenario->scene.points[NB_MOBILE].count
                         : WINDOW_PARTICLES;
    }
    return NB_OK;
}

/* Moves the window's first member, and all that can share a batch with it. */
static void take_alike(NbGpu *gpu, Members *window, Members *alike) {
    NbText first = {0};
    size_t kept = 0, count = window->count;
    for (size_t k = 0; k < count; k++) {
        NbText key = {0};
        NbScenario *scenario = window->scenarios[k];
        if (nb_sweep_batch_suits(scenario, gpu, WINDOW_MEMBERS))
            nb_sweep_batch_key(k ? &key : &first, scenario, gpu);
        bool same = k == 0 || (key.data && !key.failed && !first.failed &&
                               strcmp(key.data, nb_text_string(&first)) == 0);
        nb_text_free(&key);
        size_t to = same ? alike->count++ : kept++;
        (same ? alike : window)->numbers[to] = window->numbers[k];
        (same ? alike : window)->scenarios[to] = scenario;
    }
    window->count = kept;
    nb_text_free(&first);
}

static NbStatus run_windows(NbSweeper *sweeper, Members *window, Members *alike, NbError *error) {
    NB_TRY(resume_batch(sweeper, alike, error));
    for (size_t next = sweeper->first;
         !sweeper->stopped && (window->count > 0 || next < sweeper->sweep->members);) {
        if (window->count == 0) NB_TRY(load_window(sweeper, &next, window, error));
        take_alike(sweeper->gpu, window, alike);
        if (alike->count > 0 && !sweeper->options->verify &&
            nb_sweep_batch_suits(alike->scenarios[0], sweeper->gpu, alike->count))
            NB_TRY(run_batch(sweeper, alike, NULL, error));
        NB_TRY(run_rest_alone(sweeper, alike, error));
        drop_all(alike);
    }
    return NB_OK;
}

NbStatus nb_sweeper_run_members(NbSweeper *sweeper, NbError *error) {
    Members *both = calloc(2, sizeof *both);
    if (!both) return nb_fail_memory(error);
    NbStatus status = run_windows(sweeper, &both[0], &both[1], error);
    drop_all(&both[0]);
    drop_all(&both[1]);
    free(both);
    return status;
}
