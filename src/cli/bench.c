/* nbsim bench: the standard cases, timed. docs/performance.md has the method and the results. */
#include "cli/bench.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STRATEGIES "strategies"

enum { GRID_BUILDS = 21 };

void add_settings(Trial *trial, const char *const *more, size_t count) {
    for (size_t k = 0; k < count && more[k]; k++) trial->settings[trial->setting_count++] = more[k];
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static NbStatus median_grid_seconds(NbSimulation *simulation, double *median, NbError *error) {
    double seconds[GRID_BUILDS] = {0};
    NbStatus status = NB_OK;
    for (int k = 0; k < GRID_BUILDS && status == NB_OK; k++) {
        status = nbsim_time_grid_build(simulation, &seconds[k], error);
    }
    qsort(seconds, GRID_BUILDS, sizeof *seconds, compare_doubles);
    *median = seconds[GRID_BUILDS / 2];
    return status;
}

NbStatus measure_trial(Bench *bench, Trial *trial, NbError *error) {
    const char *const *given = bench->arguments->value;
    NbScenarioSource source = {trial->name,          trial->json, trial->settings,
                               trial->setting_count, true,        given[OPTION_DEVICE]};
    NbRunOptions options = {
        .device = given[OPTION_DEVICE], .profile = given[OPTION_PROFILE], .loops = trial->loops};
    NbScenario *scenario = NULL;
    NbSimulation *simulation = NULL;
    double start = wall_seconds();
    NbStatus status = nbsim_scenario_load(&source, &scenario, error);
    if (status == NB_OK) status = nbsim_create(scenario, &options, &simulation, error);
    if (status == NB_OK) status = nbsim_run(simulation, NULL, NULL, error);
    if (status == NB_OK) {
        NbScenarioInfo info = nbsim_scenario_info(scenario);
        trial->progress = nbsim_progress(simulation);
        trial->particles = info.particles + info.solid_particles;
        trial->start_seconds = wall_seconds() - start - trial->progress.step_seconds;
        if (options.profile && !given[OPTION_JSON]) print_kernel_times(simulation);
        size_t *count = &trial->kernel_count;
        for (*count = 0;
             *count < MOST_KERNELS && nbsim_kernel_time(simulation, *count, &trial->kernels[*count]);)
            ++*count;
        status = median_grid_seconds(simulation, &trial->grid_seconds, error);
    }
    if (status == NB_OK) print_in_json(bench, trial);
    nbsim_destroy(simulation);
    nbsim_scenario_destroy(scenario);
    return status;
}

static void print_row(const Bench *bench, const char *name, const Trial *trial) {
    const NbProgress *run = &trial->progress;
    print_in_table(bench, "%-16s %10" PRIu64 " %6" PRId64 " %8" PRIu64 " %9.3f %9.3f %9.3f %10.0f %8.2f\n",
                   name, trial->particles, run->steps, run->rebuilds, run->step_seconds,
                   1e3 * run->step_seconds / (double)run->steps, 1e3 * trial->grid_seconds,
                   (double)run->device_bytes / (double)trial->particles, trial->start_seconds);
}

/* A CPU's speed varies too much to quote, so it is set against scalar loops that walk the grid. */
static NbStatus compare_with_baseline(Bench *bench, const Trial *tuned, NbError *error) {
    Trial baseline = *tuned;
    baseline.variant = "scalar walk";
    baseline.loops = NB_LOOPS_SCALAR;
    add_settings(&baseline, (const char *const[]){"neighbors.skin=0", "neighbors.update=full"}, 2);
    NbStatus status = measure_trial(bench, &baseline, error);
    if (status != NB_OK) return status;
    print_row(bench, "  scalar walk", &baseline);
    print_in_table(bench, "  %s is %.2f times as fast as the scalar walk\n", tuned->name,
                   baseline.progress.step_seconds / tuned->progress.step_seconds);
    return NB_OK;
}

/* The baseline would overrule such a setting. */
static bool sets_search(const Arguments *arguments) {
    bool found = false;
    for (size_t k = 0; k < arguments->setting_count; k++)
        found |= strstr(arguments->settings[k], "neighbors.") == arguments->settings[k];
    return found;
}

static NbStatus run_case(Bench *bench, const Case *chosen, NbError *error) {
    Trial trial = {chosen->name, "auto", chosen->json};
    add_settings(&trial, bench->arguments->settings, bench->arguments->setting_count);
    NbStatus status = measure_trial(bench, &trial, error);
    if (status != NB_OK) return status;
    print_row(bench, chosen->name, &trial);
    bool compares = !bench->device.is_gpu && chosen->size == RUNS_ANYWHERE && !sets_search(bench->arguments);
    return compares ? compare_with_baseline(bench, &trial, error) : NB_OK;
}

static const Case *find_case(const char *name) {
    const Case *found = bench_cases;
    while (found->name && strcmp(found->name, name) != 0) found++;
    return found->name ? found : NULL;
}

static NbStatus run_cases(Bench *bench, NbError *error) {
    const Arguments *arguments = bench->arguments;
    print_in_table(bench, "%-16s %10s %6s %8s %9s %9s %9s %10s %8s\n", "case", "particles", "steps",
                   "rebuilds", "seconds", "ms/step", "ms/grid", "B/particle", "start, s");
    NbStatus status = NB_OK;
    for (size_t k = 0; k < arguments->operand_count && status == NB_OK; k++) {
        const Case *named = find_case(arguments->operands[k]);
        if (named) status = run_case(bench, named, error);
    }
    CaseSize largest = bench->device.is_gpu ? RUNS_ON_A_GPU : RUNS_ANYWHERE;
    for (const Case *next = bench_cases; next->name && !arguments->operand_count && status == NB_OK; next++) {
        if (next->size <= largest) status = run_case(bench, next, error);
        if (status == NB_NO_RESOURCES && next->size != RUNS_ANYWHERE) {
            fprintf(stderr, "skipped %s\n", error->message);
            status = NB_OK;
        }
    }
    return status;
}

static int run_bench(const Arguments *arguments) {
    if (arguments->setting_count > MOST_BENCH_SETTINGS) {
        return report_error(NB_BAD_INPUT, "bench takes --set up to %d times", MOST_BENCH_SETTINGS);
    }
    bool wants_cases = arguments->operand_count == 0, wants_strategies = wants_cases;
    for (size_t k = 0; k < arguments->operand_count; k++) {
        const char *name = arguments->operands[k];
        if (strcmp(name, STRATEGIES) == 0) {
            wants_strategies = true;
        } else if (find_case(name)) {
            wants_cases = true;
        } else {
            return report_error(NB_BAD_INPUT, "there is no case '%s'; 'nbsim bench --help' lists them", name);
        }
    }
    Bench bench = {arguments};
    NbError error;
    NbStatus status = nbsim_find_device(arguments->value[OPTION_DEVICE], &bench.device, &error);
    if (status != NB_OK) return report_status(status, &error);
    if (!arguments->value[OPTION_DEVICE] && !bench.device.is_gpu) warn_of_hidden_driver();

    begin_report(&bench);
    if (wants_cases) status = run_cases(&bench, &error);
    if (wants_strategies && status == NB_OK) status = compare_strategies(&bench, &error);
    end_report(&bench);
    return report_status(status, &error);
}

const Command bench_command = {
    .name = "bench",
    .operands = "[CASE]...",
    .summary = "Time the standard cases on this device",
    .details =
        "A CPU runs dam_break_80k and boids_100k, and unless --set names the search, each again as a scalar "
        "walk.\n"
        "A GPU runs those, and dam_break_1m, dam_break_8m, boids_10k, boids_1m and boids_16m if they fit;\n"
        "and everyday work: plain_tank, flume_2d, wave_basin, moored_basin, river_pier, sloshing_tank,\n"
        "debris, vicsek_1m, boids_clumped and starlings_1m.\n"
        "Any device then runs the case " STRATEGIES ", which sets the search's own choices against\n"
        "fixed ones in six scenes.\n"
        "spheric_2, dam_break_200m and boids_400m run only when named. So do barrier, barrier_rubber,\n"
        "barrier_steel, barrier_mud, barrier_syrup, barrier_tension and barrier_air.\n",
    .most_operands = SIZE_MAX,
    .options = BIT(OPTION_SET) | BIT(OPTION_DEVICE) | BIT(OPTION_JSON) | BIT(OPTION_PROFILE),
    .run = run_bench,
};
