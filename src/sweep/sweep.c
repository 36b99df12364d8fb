/* A sweep from start to end: its folder, its shards, and how far it has got. */
#include "sweep/sweeper.h"

#include "base/text_file.h"
#include "sim/run.h"
#include "sim/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void nb_sweeper_report(NbSweeper *sweeper, double under_way, double seconds) {
    const NbSweepOptions *options = sweeper->sweep_options;
    NbProgress progress = sweeper->progress;
    progress.fraction = ((double)progress.members_ended + under_way) / (double)progress.members;
    progress.step_seconds += seconds;
    if (options->progress && !options->progress(&progress, options->user)) sweeper->stopped = true;
}

void nb_sweeper_warn(NbSweeper *sweeper, size_t member, const char *warning) {
    NbWarnings *told = &sweeper->told;
    for (size_t k = 0; k < told->count; k++) {
        if (strcmp(told->messages[k], warning) == 0) return;
    }
    if (told->count == NB_MAX_WARNINGS || !sweeper->sweep_options->warn) return;
    nb_warn(told, "%s", warning);
    NbError message;
    size_t length = strlen(warning);
    nb_error_set(&message, "member %zu: %.*s", member,
                 (int)(length - (length && warning[length - 1] == '\n')), warning);
    sweeper->sweep_options->warn(message.message, sweeper->sweep_options->user);
}

NbStatus nb_sweeper_note_end(NbSweeper *sweeper, size_t member, const NbProgress *reached,
                             const NbAverage *averages, const char *failure, NbError *error) {
    NbProgress *progress = &sweeper->progress;
    NB_TRY(nb_results_add(&sweeper->results, member, averages, failure, error));
    progress->members_ended++;
    progress->members_failed += failure != NULL;
    if (failure) nb_sweeper_warn(sweeper, member, failure);
    if (!reached) return NB_OK;
    progress->steps = reached->steps > progress->steps ? reached->steps : progress->steps;
    progress->time = fmax(progress->time, reached->time);
    progress->particles += reached->particles;
    progress->removed += reached->removed;
    progress->entered += reached->entered;
    progress->exited += reached->exited;
    progress->captured += reached->captured;
    progress->rebuilds += reached->rebuilds;
    return NB_OK;
}

/* ---- Starting ---- */

typedef struct {
    NbSweeper *sweeper;
    NbText printed;
} Start;

static NbStatus take_results(Start *start, const char *folder, bool own, NbError *error) {
    if (!nb_file_exists(folder, NB_SCENARIO_FILE))
        return own ? nb_remove_file(folder, NB_JOURNAL_FILE, error) : NB_OK;
    NbPath path;
    char *earlier = NULL;
    NB_TRY(nb_path_join(folder, NB_SCENARIO_FILE, &path, error));
    NB_TRY(nb_read_text_file(path.text, SIZE_MAX, &earlier, error));
    NbProblems changes = {0};
    nb_sweep_compare(earlier, start->printed.data, &changes);
    free(earlier);
    NB_TRY(nb_refuse_changes(folder, &changes, error));
    return nb_results_read(&start->sweeper->results, folder, own, error);
}

/* The lock shows that the shard is not still running. */
static NbStatus join_shard(const char *path, void *start, NbError *error) {
    NbLock lock = {0};
    NbStatus status = nb_lock_take(&lock, path, error);
    if (status == NB_OK) status = take_results(start, path, false, error);
    nb_lock_release(&lock);
    return status;
}

static NbStatus open_folder(NbSweeper *sweeper, NbError *error) {
    const NbSweepOptions *shards = sweeper->sweep_options;
    NbRunOptions options = *sweeper->options;
    if (!options.output_directory) return nb_fail(error, NB_BAD_INPUT, "a sweep needs an output folder");
    if (shards->shard > shards->shard_count) {
        return nb_fail(error, NB_BAD_INPUT, "there is no shard %" PRIu64 " of %" PRIu64, shards->shard,
                       shards->shard_count);
    }
    NbPath folder;
    if (shards->shard_count > 0) {
        NbShortText name;
        snprintf(name.text, sizeof name.text, NB_SHARDS_FOLDER "/%" PRIu64, shards->shard);
        NB_TRY(nb_path_join(options.output_directory, name.text, &folder, error));
        options.output_directory = folder.text;
        sweeper->stride = shards->shard_count;
        sweeper->first = shards->shard % shards->shard_count;
    }
    return nb_folder_open(&sweeper->folder, sweeper->scenario, &options, error);
}

/* So that an earlier sweep is not lost to a rule that does not compile. */
static NbStatus try_rule(const NbSweeper *sweeper, NbError *error) {
    if (!sweeper->scenario->setup.users_rule) return NB_OK;
    NbSimulation *trial = NULL;
    NB_TRY(nb_run_create(sweeper->scenario, &(NbRunOptions){0}, sweeper->gpu, &trial, error));
    nbsim_destroy(trial);
    return NB_OK;
}

/* The journal comes first, since it marks the folder as a sweep's. */
static NbStatus set_up(Start *start, NbError *error) {
    NbSweeper *sweeper = start->sweeper;
    NB_TRY(nb_sweep_print(sweeper->sweep, &start->printed, error));
    NB_TRY(nb_results_create(&sweeper->results, error));
    NB_TRY(open_folder(sweeper, error));
    const char *folder = sweeper->folder.path;
    if (sweeper->options->resume) {
        NB_TRY(take_results(start, folder, true, error));
        NB_TRY(nb_visit_numbered_folders(folder, NB_SHARDS_FOLDER, join_shard, start, error));
        nb_summary_read(folder, &sweeper->progress.steps, &sweeper->progress.time);
    }
    NB_TRY(nb_gpu_open(sweeper->options, &sweeper->gpu, error));
    NB_TRY(try_rule(sweeper, error));
    NB_TRY(nb_folder_clear(&sweeper->folder, sweeper->options->resume, error));
    NB_TRY(nb_results_open(&sweeper->results, folder, error));
    NB_TRY(nb_folder_write_scenario(&sweeper->folder, &start->printed, error));
    for (size_t member = sweeper->first; member < sweeper->sweep->members; member += sweeper->stride) {
        sweeper->progress.members++;
        sweeper->progress.members_ended += sweeper->results.rows[member] != NULL;
        sweeper->progress.members_failed += nb_results_failed(&sweeper->results, member);
    }
    return NB_OK;
}

/* ---- Ending. The first failure is reported, but all is still tried. ---- */

static NbStatus conclude(NbSweeper *sweeper, NbStatus status, NbError *error) {
    NbProgress *progress = &sweeper->progress;
    const char *folder = sweeper->folder.path;
    progress->finished = progress->members_ended == progress->members;
    progress->device_bytes = nb_gpu_peak_bytes(sweeper->gpu);
    NbError later;
    NbStatus written = nb_results_write(&sweeper->results, folder, sweeper->first, sweeper->stride,
                                        status == NB_OK ? error : &later);
    if (status == NB_OK) status = written;
    if (status == NB_OK && progress->finished && progress->members_failed > 0) {
        status = nb_fail(error, NB_RUN_FAILED,
                         "%" PRIu64 " of %" PRIu64 " members failed; '%s/" NB_FAILURES_FILE
                         "' tells why, and " NB_SWEEP_FILE " has the rest",
                         progress->members_failed, progress->members, folder);
    }
    written = nb_summary_write(folder, sweeper->scenario, progress, NULL, nb_gpu_info(sweeper->gpu)->name,
                               status == NB_OK ? NULL : error->message, status == NB_OK ? error : &later);
    return status == NB_OK ? written : status;
}

NbStatus nbsim_run_sweep(const NbScenario *scenario, const NbRunOptions *options,
                         const NbSweepOptions *sweep_options, NbProgress *outcome, NbError *error) {
    if (!scenario->sweep)
        return nb_fail(error, NB_BAD_INPUT, "the scenario has no sweep to run, or to split with --shard");
    NbSweeper sweeper = {scenario,
                         scenario->sweep,
                         options,
                         sweep_options ? sweep_options : &(NbSweepOptions){0},
                         .stride = 1,
                         .results = {scenario},
                         .progress = {.resumed_at_step = -1}};
    Start start = {&sweeper};
    NbStatus status = set_up(&start, error);
    nb_text_free(&start.printed);
    if (status == NB_OK) status = conclude(&sweeper, nb_sweeper_run_members(&sweeper, error), error);
    if (outcome) *outcome = sweeper.progress;
    nb_gpu_close(sweeper.gpu);
    nb_results_destroy(&sweeper.results);
    nb_warnings_free(&sweeper.told);
    nb_folder_close(&sweeper.folder);
    return status;
}
