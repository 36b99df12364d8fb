/* A sweep from start to end: its folder, its shards, and how far it has got. */
#include "run/sweep/sweeper.h"

#include "base/text_file.h"
#include "engine/search/self_check.h"
#include "run/output/summary.h"
#include "run/simulation/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void nb_sweeper_report(NbSweeper *sweeper, double under_way, double seconds) {
    const NbSweepOptions *options = sweeper->sweep_options;
    NbProgress progress = sweeper->progress;
    progress.fraction = ((double)progress.members_ended + under_way) / (double)progress.members;
    progress.step_seconds += seconds;
    if (options->progress && !options->progress(&progress, options->user)) sweeper->stopped = true;
    sweeper->stopped |= nb_ranks_alarmed(sweeper->scenario->ranks);
}

void nb_sweeper_warn(NbSweeper *sweeper, size_t member, const char *warning) {
    enum { MOST_TOLD = 32 };
    NbWarnings *told = &sweeper->told;
    size_t before = told->count;
    if (before > MOST_TOLD || !sweeper->sweep_options->warn) return;
    nb_warn(told, "%s", warning);
    if (told->count == before) return;
    NbError message;
    size_t length = strlen(warning);
    nb_error_set(&message, "member %zu: %.*s", member,
                 (int)(length - (length && warning[length - 1] == '\n')), warning);
    if (before == MOST_TOLD)
        nb_error_set(&message, "there are more warnings, which are all in " NB_SWEEP_FILE);
    if (nb_leads(sweeper->scenario->ranks)) {
        sweeper->sweep_options->warn(message.message, sweeper->sweep_options->user);
    } else {
        nb_text_add(&sweeper->withheld, "%s\f", message.message);
    }
}

void nb_sweeper_count(NbSweeper *sweeper) {
    NbProgress *progress = &sweeper->progress;
    progress->members = progress->members_ended = progress->members_failed = 0;
    for (size_t member = sweeper->first; member < sweeper->sweep->members; member += sweeper->stride) {
        progress->members++;
        progress->members_ended += sweeper->results.rows[member] != NULL;
        progress->members_failed += nb_results_failed(&sweeper->results, member);
    }
}

NbStatus nb_sweeper_note_end(NbSweeper *sweeper, size_t member, const NbScenario *scenario,
                             const NbOutcome *outcome, NbError *error) {
    NbProgress *progress = &sweeper->progress;
    const NbProgress *reached = outcome->progress;
    const char *failure = outcome->failure;
    NbWarnings all = {0};
    if (scenario) nb_warnings_gather(&all, scenario, outcome->warnings);
    NbStatus status = nb_results_add(&sweeper->results, member, outcome, &all, error);
    nb_warnings_free(&all);
    NB_TRY(status);
    for (size_t k = 0; scenario && k < outcome->warnings->count; k++)
        nb_sweeper_warn(sweeper, member, outcome->warnings->messages[k]);
    progress->members_ended++;
    progress->members_failed += failure != NULL;
    if (failure) nb_sweeper_warn(sweeper, member, failure);
    if (!reached) return NB_OK;
    progress->steps = reached->steps > progress->steps ? reached->steps : progress->steps;
    progress->time = fmax(progress->time, reached->time);
    progress->particles += reached->particles;
    progress->removed += reached->removed;
    progress->born += reached->born;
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
    if (!nb_file_exists(folder, NB_SCENARIO_FILE)) {
        if (!own) return NB_OK;
        if (!nb_file_exists(folder, NB_SWEEP_FILE)) return nb_remove_file(folder, NB_JOURNAL_FILE, error);
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' has results, but no " NB_SCENARIO_FILE
                       " to check this sweep against; put that back, "
                       "or start again with --overwrite",
                       folder);
    }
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

static NbStatus read_shard(const char *path, void *start, NbError *error) {
    return take_results(start, path, false, error);
}

/* The first rank's journal takes in those of the others. */
static NbStatus join_ranks(Start *start, NbError *error) {
    NbSweeper *sweeper = start->sweeper;
    NB_TRY(nb_visit_numbered_folders(sweeper->home.text, NB_RANKS_FOLDER, join_shard, start, error));
    return nb_rows_sync(&sweeper->results.journal, error);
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
    NB_TRY(nb_path_join("", options.output_directory, &sweeper->home, error));
    if (!nb_leads(sweeper->scenario->ranks)) {
        NbShortText name;
        snprintf(name.text, sizeof name.text, NB_RANKS_FOLDER "/%d", nb_rank(sweeper->scenario->ranks));
        NB_TRY(nb_path_join(sweeper->home.text, name.text, &folder, error));
        options = (NbRunOptions){.output_directory = folder.text, .resume = true};
    }
    return nb_folder_open(&sweeper->folder, sweeper->scenario, &options, error);
}

/* So that an earlier sweep is not lost to a rule that does not compile. */
static NbStatus try_rule(const NbSweeper *sweeper, NbError *error) {
    if (!sweeper->scenario->setup.plan.users_rule) return NB_OK;
    NbSimulation *trial = NULL;
    NB_TRY(nb_run_create(sweeper->scenario, &(NbRunOptions){0}, sweeper->gpu, &trial, error));
    nbsim_destroy(trial);
    return NB_OK;
}

/* The journal comes first, since it marks the folder as a sweep's. A later rank's folder is new, or was left
 * by a sweep that the first has found to be this one. */
static NbStatus set_up(Start *start, NbError *error) {
    NbSweeper *sweeper = start->sweeper;
    NB_TRY(nb_sweep_print(sweeper->sweep, &start->printed, error));
    NB_TRY(nb_results_create(&sweeper->results, error));
    NB_TRY(open_folder(sweeper, error));
    const char *folder = sweeper->folder.path;
    const NbRanks *ranks = sweeper->scenario->ranks;
    bool leads = nb_leads(ranks), resumes = sweeper->options->resume || !leads;
    if (!leads && !nb_file_exists(sweeper->home.text, NB_JOURNAL_FILE))
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' is not the folder that the first rank sees; choose one on a shared file system "
                       "with --output",
                       sweeper->home.text);
    if (resumes) {
        NB_TRY(take_results(start, folder, true, error));
        if (!leads) NB_TRY(take_results(start, sweeper->home.text, false, error));
        NB_TRY(nb_visit_numbered_folders(sweeper->home.text, NB_SHARDS_FOLDER,
                                         leads ? join_shard : read_shard, start, error));
        nb_summary_read(folder, &sweeper->progress);
        sweeper->progress.finished = false;
    }
    NB_TRY(nb_gpu_open_in_turn(sweeper->options, nbsim_ranks_info(ranks).rank_on_node, &sweeper->gpu, error));
    NB_TRY(nb_self_check(sweeper->gpu, error));
    NB_TRY(try_rule(sweeper, error));
    NB_TRY(nb_folder_clear(&sweeper->folder, resumes, error));
    NB_TRY(nb_results_open(&sweeper->results, folder, error));
    NB_TRY(nb_folder_write_scenario(&sweeper->folder, &start->printed, error));
    return leads ? join_ranks(start, error) : NB_OK;
}

/* ---- Ending. The first failure is reported, but all is still tried. ---- */

static NbStatus conclude(Start *start, NbStatus status, NbError *error) {
    NbSweeper *sweeper = start->sweeper;
    NbError later;
    NbStatus joined = join_ranks(start, status == NB_OK ? error : &later);
    if (status == NB_OK) status = joined;
    nb_sweeper_count(sweeper);
    NbPath members; /* goes if it is empty; but only now, when no rank is about to use it */
    if (nb_path_join(sweeper->home.text, NB_MEMBERS_FOLDER, &members, &(NbError){0}) == NB_OK)
        rmdir(members.text);
    NbProgress *progress = &sweeper->progress;
    const char *folder = sweeper->folder.path;
    progress->finished = progress->members_ended == progress->members;
    progress->device_bytes = nb_gpu_peak_bytes(sweeper->gpu);
    if (status == NB_OK && progress->finished) status = nb_folder_remove_ranks(&sweeper->folder, error);
    NbStatus written = nb_results_write(&sweeper->results, folder, sweeper->first, sweeper->stride,
                                        status == NB_OK ? error : &later);
    if (status == NB_OK) status = written;
    if (status == NB_OK && progress->finished && progress->members_failed > 0) {
        status = nb_fail(error, NB_RUN_FAILED,
                         "%" PRIu64 " of %" PRIu64 " members failed; '%s/" NB_FAILURES_FILE
                         "' tells why, and " NB_SWEEP_FILE " has the rest",
                         progress->members_failed, progress->members, folder);
    }
    NbWarnings warnings = {0};
    nb_results_warn(&sweeper->results, sweeper->first, sweeper->stride, &warnings);
    NbOutcome outcome = {progress, NULL, &warnings, nb_gpu_info(sweeper->gpu)->name,
                         status == NB_OK ? NULL : error->message};
    written = nb_summary_write(folder, sweeper->scenario, &outcome, status == NB_OK ? error : &later);
    nb_warnings_free(&warnings);
    return status == NB_OK ? written : status;
}

static NbStatus run_on_ranks(Start *start, NbError *error) {
    NbRanks *ranks = start->sweeper->scenario->ranks;
    NbProgress *progress = &start->sweeper->progress;
    bool leads = nb_leads(ranks);
    NB_TRY(nb_ranks_agree(ranks, leads ? set_up(start, error) : NB_OK, error));
    NB_TRY(nb_ranks_agree(ranks, leads ? NB_OK : set_up(start, error), error));
    NbStatus status = nb_sweeper_run_part(start->sweeper, error);
    status = nb_ranks_agree(ranks, leads ? conclude(start, status, error) : status, error);

    NbReduction counts = {.sum = {(int64_t)progress->members, (int64_t)progress->members_ended,
                                  (int64_t)progress->members_failed}};
    if (!leads) counts = (NbReduction){0};
    NB_TRY(nb_ranks_reduce(ranks, &counts, error));
    progress->members = (uint64_t)counts.sum[0];
    progress->members_ended = (uint64_t)counts.sum[1];
    progress->members_failed = (uint64_t)counts.sum[2];
    progress->finished = progress->members_ended == progress->members;
    return status;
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
    NbStatus status = run_on_ranks(&start, error);
    nb_text_free(&start.printed);
    nb_text_free(&sweeper.withheld);
    if (outcome) *outcome = sweeper.progress;
    nb_gpu_close(sweeper.gpu);
    nb_results_destroy(&sweeper.results);
    nb_warnings_free(&sweeper.told);
    nb_folder_close(&sweeper.folder);
    return status;
}
