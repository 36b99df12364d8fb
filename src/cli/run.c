/* nbsim run, and nbsim check. */
#include "cli/cli.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_lines(FILE *stream, const char *heading, const char *lines) {
    for (; *lines; lines += strcspn(lines, "\n") + 1)
        fprintf(stream, "%-10s %.*s\n", heading, (int)strcspn(lines, "\n"), lines);
}

static void print_overview(FILE *stream, const NbScenarioInfo *info, const NbDeviceInfo *device,
                           NbRankInfo ranks) {
    if (device) {
        fprintf(stream, "device     %s (%s, %s)\n", device->name, device->is_gpu ? "GPU" : "CPU",
                bytes_label(device->memory_bytes).text);
    }
    if (ranks.count > 1)
        fprintf(stream, "ranks      %d, on %d node%s\n", ranks.count, ranks.node_count,
                ranks.node_count > 1 ? "s" : "");
    if (info->members)
        fprintf(stream, "sweep      %s members; the first is described here\n",
                count_label(info->members).text);
    fprintf(stream, "model      %s in %dD: %s\n", info->model, info->dimensions, info->constants);
    fprintf(stream, "particles  %s", count_label(info->particles).text);
    if (info->solid_particles) fprintf(stream, ", and %s in solids", count_label(info->solid_particles).text);
    fprintf(stream, "\nmemory     %s", bytes_label(info->device_bytes).text);
    if (info->list_bytes)
        fprintf(stream, ", and about %s for neighbor lists", bytes_label(info->list_bytes).text);
    if (ranks.count > 1) fprintf(stream, ", on each rank");
    fprintf(stream,
            info->adaptive ? "\ntime step  %.4g at first; about %s steps\n" : "\ntime step  %.4g; %s steps\n",
            info->time_step, count_label((uint64_t)info->steps).text);
    fprintf(stream, "output     %s snapshots; about %s on disk\n", count_label(info->snapshots).text,
            bytes_label(info->output_bytes).text);
    if (info->members && !info->snapshots)
        fprintf(stream, "note       members keep no files of their own, unless output.members is true\n");
    print_lines(stream, "note", info->notes);
    print_lines(stream, "warning", info->warnings);
}

static void print_outcome(const NbProgress *progress, const char *folder) {
    fprintf(stderr, "%s at time %g: %s steps in %s, %s rebuilds, %s of device memory\n",
            progress->finished ? "finished" : "stopped", progress->time,
            count_label((uint64_t)progress->steps).text, duration_label(progress->step_seconds).text,
            count_label(progress->rebuilds).text, bytes_label(progress->device_bytes).text);
    if (!progress->finished) fprintf(stderr, "to go on, give the same command with --resume\n");
    if (progress->imbalance > 0) {
        fprintf(stderr, "the busiest rank has %.2f times the mean load; the ranks sent %s\n",
                progress->imbalance, bytes_label(progress->sent_bytes).text);
    }
    if (progress->verified) {
        fprintf(stderr, "%s neighbor sets were checked, and all match brute force\n",
                count_label(progress->verified).text);
    }
    if (progress->snapshots) {
        fprintf(stderr, "%s snapshots are in %s; in ParaView, open particles.hdf.series\n",
                count_label(progress->snapshots).text, folder);
    }
}

typedef struct {
    const NbSimulation *simulation;
    bool talks;
    double deadline;
    int64_t first_step;
    ProgressBar bar;
    size_t warnings_shown;
} Watcher;

static void show_warning(const char *message, void *user) {
    Watcher *watcher = user;
    progress_erase(&watcher->bar);
    if (watcher->talks) fprintf(stderr, "nbsim: warning: %s\n", message);
}

/* However short the wall time, a step is taken, so that a job that resumes itself comes to an end. */
static bool keep_running(const NbProgress *progress, void *user) {
    Watcher *watcher = user;
    while (watcher->warnings_shown < progress->warnings)
        show_warning(nbsim_warning(watcher->simulation, watcher->warnings_shown++), watcher);
    if (watcher->talks) progress_show(&watcher->bar, progress);
    return !stop_signal() && (progress->steps == watcher->first_step || wall_seconds() < watcher->deadline);
}

static bool stop_at_once(const NbProgress *progress, void *user) {
    (void)progress, (void)user;
    return false;
}

/* Bad input is reported before a missing device, and the device's own failure is kept for the caller. */
typedef struct {
    NbRanks *ranks;
    NbScenario *scenario;
    NbDeviceInfo device;
    NbStatus device_status;
    NbError device_error;
    double deadline; /* in wall seconds */
} Loaded;

static int load(const Arguments *arguments, Loaded *loaded) {
    NbScenarioSource source = {.path = arguments->operands[0],
                               .settings = arguments->settings,
                               .setting_count = arguments->setting_count,
                               .fit_device = true,
                               .device = arguments->value[OPTION_DEVICE],
                               .ranks = loaded->ranks};
    NbError error;
    NbStatus status = nbsim_scenario_load(&source, &loaded->scenario, &error);
    if (status == NB_OK)
        loaded->device_status = nbsim_ranks_agree(
            loaded->ranks, nbsim_find_device(source.device, &loaded->device, &loaded->device_error),
            &loaded->device_error);
    return report_status(status, &error);
}

static NbRunOptions options_of(const Arguments *arguments, const NbScenarioInfo *info) {
    return (NbRunOptions){.device = arguments->value[OPTION_DEVICE],
                          .output_directory = arguments->value[OPTION_OUTPUT]
                                                  ? arguments->value[OPTION_OUTPUT]
                                                  : info->output_directory,
                          .overwrite = arguments->value[OPTION_OVERWRITE],
                          .resume = arguments->value[OPTION_RESUME],
                          .profile = arguments->value[OPTION_PROFILE],
                          .verify = arguments->value[OPTION_VERIFY]};
}

static int exit_code(NbStatus status, const NbProgress *progress, const NbError *error) {
    if (status == NB_OK && !progress->finished) return stop_signal() ? 128 + stop_signal() : EXIT_OUT_OF_TIME;
    if (status != NB_WRITE_FAILED && status != NB_NO_RESOURCES) return report_status(status, error);
    return report_error((int)status, "%s\nOnce that is mended, --resume goes on from the last checkpoint",
                        error->message);
}

static bool parse_shard(const char *text, NbSweepOptions *options) {
    size_t first = strspn(text, "0123456789"),
           second = text[first] == '/' ? strspn(text + first + 1, "0123456789") : 0;
    if (first == 0 || first > 9 || second == 0 || second > 9 || text[first + 1 + second]) return false;
    options->shard = strtoull(text, NULL, 10);
    options->shard_count = strtoull(text + first + 1, NULL, 10);
    return options->shard_count > 0 && options->shard <= options->shard_count;
}

static int sweep(const Arguments *arguments, const Loaded *loaded, const NbRunOptions *options) {
    NbProgress outcome = {0};
    if (!arguments->value[OPTION_QUIET] && !options->device && !loaded->device.is_gpu)
        warn_of_hidden_driver();
    Watcher watcher = {NULL, !arguments->value[OPTION_QUIET], loaded->deadline, -1, progress_start(&outcome)};
    NbSweepOptions sweep_options = {.progress = keep_running, .warn = show_warning, .user = &watcher};
    const char *shard = arguments->value[OPTION_SHARD];
    if (shard && !parse_shard(shard, &sweep_options))
        return report_error(NB_BAD_INPUT,
                            "--shard is '%s'; expected K/N, with K from 0 to N - 1, or from 1 to N", shard);
    NbError error;
    NbStatus status = nbsim_run_sweep(loaded->scenario, options, &sweep_options, &outcome, &error);
    progress_erase(&watcher.bar);
    if (watcher.talks && status == NB_OK) {
        fprintf(stderr, "%s with %s of %s members done, after %s of stepping\n",
                outcome.finished ? "finished" : "stopped", count_label(outcome.members_ended).text,
                count_label(outcome.members).text, duration_label(outcome.step_seconds).text);
        fprintf(stderr,
                !outcome.finished ? "to go on in %s, give the same command with --resume\n"
                : shard ? "once all shards are done, --resume without --shard joins them in %s/sweep.csv\n"
                        : "the results are in %s/sweep.csv\n",
                options->output_directory);
    }
    return exit_code(status, &outcome, &error);
}

static int simulate(const Arguments *arguments, const Loaded *loaded) {
    if (loaded->device_status != NB_OK) return report_status(loaded->device_status, &loaded->device_error);
    bool talks = !arguments->value[OPTION_QUIET];
    NbScenarioInfo info = nbsim_scenario_info(loaded->scenario);
    if (talks) print_overview(stderr, &info, &loaded->device, nbsim_ranks_info(loaded->ranks));

    NbRunOptions options = options_of(arguments, &info);
    defer_stop_signals();
    if (info.members || arguments->value[OPTION_SHARD]) return sweep(arguments, loaded, &options);
    NbSimulation *simulation = NULL;
    NbError error;
    NbStatus status = nbsim_create(loaded->scenario, &options, &simulation, &error);
    if (status != NB_OK) return report_status(status, &error);

    NbProgress progress = nbsim_progress(simulation);
    if (talks) print_lines(stderr, "note", nbsim_resume_notes(simulation));
    if (talks && progress.resumed_at_step >= 0 && progress.finished) {
        fprintf(stderr, "note       the run had already finished\n");
    } else if (talks && progress.resumed_at_step >= 0) {
        fprintf(stderr, "resumed    at step %s, time %g\n", count_label((uint64_t)progress.steps).text,
                progress.time);
    } else if (talks && options.resume) {
        fprintf(stderr, "note       there is no checkpoint to resume, so the run starts afresh, in place of "
                        "any that was there\n");
    }
    Watcher watcher = {simulation, talks, loaded->deadline, progress.steps, progress_start(&progress)};
    status = nbsim_run(simulation, keep_running, &watcher, &error);
    while (nbsim_warning(simulation, watcher.warnings_shown))
        show_warning(nbsim_warning(simulation, watcher.warnings_shown++), &watcher);
    progress_erase(&watcher.bar);
    progress = nbsim_progress(simulation);
    if (talks && status == NB_OK) print_outcome(&progress, options.output_directory);
    if (options.profile) print_kernel_times(simulation);
    nbsim_destroy(simulation);
    return exit_code(status, &progress, &error);
}

/* With no folder, it only shows that the scenario's rule compiles. */
static int preview(const Arguments *arguments, const Loaded *loaded, const char *folder) {
    NbScenarioInfo info = nbsim_scenario_info(loaded->scenario);
    NbRunOptions options = options_of(arguments, &info);
    options.output_directory = folder;
    options.preview = true;
    NbSimulation *simulation = NULL;
    NbError error;
    /* A sweep's member runs on one rank. */
    bool takes_part = !info.members || nbsim_ranks_info(loaded->ranks).rank == 0;
    NbStatus status = takes_part ? nbsim_create(loaded->scenario, &options, &simulation, &error) : NB_OK;
    if (status == NB_OK && takes_part) status = nbsim_run(simulation, stop_at_once, NULL, &error);
    for (size_t k = 0; simulation && nbsim_warning(simulation, k); k++)
        printf("%-10s %s\n", "warning", nbsim_warning(simulation, k));
    nbsim_destroy(simulation);
    if (status != NB_OK) return report_status(status, &error);
    if (arguments->value[OPTION_OUTPUT]) fprintf(stderr, "the first state is in %s\n", folder);
    return arguments->value[OPTION_PICTURE] ? draw_first_state(folder, arguments->value[OPTION_PICTURE]) : 0;
}

static int preview_in_scratch(const Arguments *arguments, const Loaded *loaded) {
    char folder[PATH_MAX];
    int code = make_scratch_folder(folder, sizeof folder);
    if (code != 0) return code;
    code = preview(arguments, loaded, folder);
    remove_scratch_folder(folder);
    return code;
}

static int inspect(const Arguments *arguments, const Loaded *loaded) {
    const char *folder = arguments->value[OPTION_OUTPUT], *picture = arguments->value[OPTION_PICTURE];
    bool has_device = loaded->device_status == NB_OK;
    if (!has_device && (arguments->value[OPTION_DEVICE] || folder || picture)) {
        return report_status(loaded->device_status, &loaded->device_error);
    }
    if (!has_device) fprintf(stderr, "nbsim: warning: %s\n", loaded->device_error.message);
    NbScenarioInfo info = nbsim_scenario_info(loaded->scenario);
    print_overview(stdout, &info, has_device ? &loaded->device : NULL, nbsim_ranks_info(loaded->ranks));
    print_lines(stdout, "extent", info.extents);
    if (picture && !folder) return preview_in_scratch(arguments, loaded);
    return folder || (info.has_own_rule && has_device) ? preview(arguments, loaded, folder) : 0;
}

static int with_scenario(const Arguments *arguments, double deadline,
                         int (*act)(const Arguments *, const Loaded *)) {
    Loaded loaded = {arguments->ranks, .deadline = deadline};
    int code = load(arguments, &loaded);
    if (code == 0) code = act(arguments, &loaded);
    nbsim_scenario_destroy(loaded.scenario);
    return code;
}

static int run(const Arguments *arguments) {
    const char *limit = arguments->value[OPTION_MAX_WALL_TIME];
    double seconds = INFINITY;
    if (limit && !parse_duration(limit, &seconds))
        return report_error(
            NB_BAD_INPUT,
            "--max-wall-time is '%s'; expected seconds, or a time such as 90m, 11h45m or 11:45:00", limit);
    return with_scenario(arguments, wall_seconds() + seconds, simulate);
}

static int check(const Arguments *arguments) {
    int code = check_picture_option(arguments);
    return code != 0 ? code : with_scenario(arguments, INFINITY, inspect);
}

const Command run_command = {
    .name = "run",
    .operands = "SCENARIO",
    .summary = "Run a scenario file",
    .details =
        "Snapshots, the resolved scenario and summary.json go to out/<the file's stem>, unless --output or\n"
        "the scenario names another folder. A checkpoint is written every five minutes, at the end, and on\n"
        "Ctrl-C, SIGTERM or SIGUSR1, which stop the run; --resume then goes on, to the same bits.\n"
        "Under mpirun, the ranks share the run or the sweep, and write the same files.\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = BIT(OPTION_OUTPUT) | BIT(OPTION_SET) | BIT(OPTION_DEVICE) | BIT(OPTION_OVERWRITE) |
               BIT(OPTION_RESUME) | BIT(OPTION_MAX_WALL_TIME) | BIT(OPTION_SHARD) | BIT(OPTION_QUIET) |
               BIT(OPTION_PROFILE) | BIT(OPTION_VERIFY),
    .run = run,
    .stops_on_signals = true,
    .shares_work = true,
};

const Command check_command = {
    .name = "check",
    .operands = "SCENARIO",
    .summary = "Validate a scenario, and print its counts, memory and time step",
    .details =
        "With --picture it also draws the scene, which needs the Python package. With --output it writes\n"
        "the first state. Only these two need a device.\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = BIT(OPTION_OUTPUT) | BIT(OPTION_PICTURE) | BIT(OPTION_SET) | BIT(OPTION_DEVICE) |
               BIT(OPTION_OVERWRITE),
    .run = check,
    .shares_work = true,
};
