/* nbsim bench: the standard cases, timed. docs/performance.md has the method and the results. */
#include "cli/cli.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DAM_BREAK(spacing, end)                                                                              \
    "{\"domain\": {\"min\": [0, 0, 0], \"max\": [1.6, 0.67, 1.5]},"                                          \
    " \"model\": {\"type\": \"sph\", \"spacing\": " #spacing ", \"sound_speed\": 34.31,"                     \
    "           \"artificial_viscosity\": 0.01},"                                                            \
    " \"particles\": [{\"shape\": {\"type\": \"box\", \"min\": [0, 0, 0], \"max\": [0.4, 0.67, 0.3]}}],"     \
    " \"solids\": [{\"shape\": {\"type\": \"tank\", \"min\": [0, 0, 0], \"max\": [1.6, 0.67, 0.6]}}],"       \
    " \"time\": {\"end\": " #end "}}"

/* The radius gives each boid about 30 neighbors. */
#define BOIDS(count, radius, separation_radius)                                                              \
    "{\"domain\": {\"min\": [0, 0, 0], \"max\": [1, 1, 1]},"                                                 \
    " \"model\": {\"type\": \"boids\", \"radius\": " #radius ", \"separation_radius\": " #separation_radius  \
    ",          \"separation\": 10, \"min_speed\": 0.5, \"max_speed\": 1},"                                  \
    " \"particles\": [{\"count\": " #count ", \"speed\": 0.75}],"                                            \
    " \"time\": {\"steps\": 200, \"dt\": 0.0005}}"

typedef struct {
    const char *name, *json;
    bool small; /* enough for a CPU */
} Case;

static const Case cases[] = {
    {"dam_break_80k", DAM_BREAK(0.01, 0.05), true},
    {"dam_break_1m", DAM_BREAK(0.0043, 1.0), false},
    {"dam_break_8m", DAM_BREAK(0.00215, 0.0056), false},
    {"boids_100k", BOIDS(100000, 0.04153, 0.008306), true},
    {"boids_1m", BOIDS(1000000, 0.019276, 0.003855), false},
    {"boids_16m", BOIDS(16000000, 0.00765, 0.00153), false},
};

#define STRATEGIES "strategies"

enum { GRID_BUILDS = 21 };

void add_settings(Settings *settings, const char *const *more, size_t count) {
    for (size_t k = 0; k < count && more[k]; k++) settings->items[settings->count++] = more[k];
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

NbStatus measure_case(const NbScenarioSource *source, const NbRunOptions *options, BenchResult *result,
                      NbError *error) {
    NbScenario *scenario = NULL;
    NbSimulation *simulation = NULL;
    NbStatus status = nbsim_scenario_load(source, &scenario, error);
    if (status == NB_OK) status = nbsim_create(scenario, options, &simulation, error);
    if (status == NB_OK) status = nbsim_run(simulation, NULL, NULL, error);
    if (status == NB_OK) {
        NbScenarioInfo info = nbsim_scenario_info(scenario);
        *result = (BenchResult){nbsim_progress(simulation), info.particles + info.solid_particles, 0};
        if (options->profile) print_kernel_times(simulation);
        status = median_grid_seconds(simulation, &result->grid_seconds, error);
    }
    nbsim_destroy(simulation);
    nbsim_scenario_destroy(scenario);
    return status;
}

static void print_result(const char *name, const BenchResult *result) {
    const NbProgress *run = &result->progress;
    printf("%-16s %10" PRIu64 " %6" PRId64 " %8" PRIu64 " %9.3f %9.3f %9.3f %9.0f\n", name, result->particles,
           run->steps, run->rebuilds, run->step_seconds, 1e3 * run->step_seconds / (double)run->steps,
           1e3 * result->grid_seconds, (double)run->device_bytes / (double)result->particles);
    fflush(stdout);
}

/* A CPU's speed varies too much to quote, so it is set against scalar loops that walk the grid. */
static NbStatus compare_with_baseline(const Arguments *arguments, NbScenarioSource source,
                                      NbRunOptions options, const BenchResult *tuned, NbError *error) {
    Settings settings = {0};
    add_settings(&settings, arguments->settings, arguments->setting_count);
    add_settings(&settings, (const char *const[]){"neighbors.skin=0", "neighbors.update=full"}, 2);
    source.settings = settings.items;
    source.setting_count = settings.count;
    options.loops = NB_LOOPS_SCALAR;
    BenchResult baseline;
    NbStatus status = measure_case(&source, &options, &baseline, error);
    if (status != NB_OK) return status;
    print_result("  scalar walk", &baseline);
    printf("  %s is %.2f times as fast as the scalar walk\n", source.path,
           baseline.progress.step_seconds / tuned->progress.step_seconds);
    return NB_OK;
}

static NbStatus run_case(const Case *chosen, const Arguments *arguments, const NbDeviceInfo *device,
                         NbError *error) {
    NbScenarioSource source = {chosen->name,
                               chosen->json,
                               arguments->settings,
                               arguments->setting_count,
                               true,
                               arguments->value[OPTION_DEVICE]};
    NbRunOptions options = {.device = arguments->value[OPTION_DEVICE],
                            .profile = arguments->value[OPTION_PROFILE]};
    BenchResult result;
    NbStatus status = measure_case(&source, &options, &result, error);
    if (status != NB_OK) return status;
    print_result(chosen->name, &result);
    return device->is_gpu ? NB_OK : compare_with_baseline(arguments, source, options, &result, error);
}

static const Case *find_case(const char *name) {
    for (size_t k = 0; k < COUNT(cases); k++) {
        if (strcmp(cases[k].name, name) == 0) return &cases[k];
    }
    return NULL;
}

static NbStatus run_cases(const Arguments *arguments, const NbDeviceInfo *device, NbError *error) {
    printf("%-16s %10s %6s %8s %9s %9s %9s %9s\n", "case", "particles", "steps", "rebuilds", "seconds",
           "ms/step", "ms/grid", "B/particle");
    fflush(stdout);
    NbStatus status = NB_OK;
    for (size_t k = 0; k < arguments->operand_count && status == NB_OK; k++) {
        const Case *named = find_case(arguments->operands[k]);
        if (named) status = run_case(named, arguments, device, error);
    }
    for (size_t k = 0; k < COUNT(cases) && arguments->operand_count == 0 && status == NB_OK; k++) {
        if (cases[k].small || device->is_gpu) status = run_case(&cases[k], arguments, device, error);
        if (status == NB_NO_RESOURCES && !cases[k].small) {
            fprintf(stderr, "skipped %s\n", error->message);
            status = NB_OK;
        }
    }
    return status;
}

static int bench(const Arguments *arguments) {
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
    NbDeviceInfo device;
    NbError error;
    NbStatus status = nbsim_find_device(arguments->value[OPTION_DEVICE], &device, &error);
    if (status != NB_OK) return report_status(status, &error);
    if (!arguments->value[OPTION_DEVICE] && !device.is_gpu) warn_of_hidden_driver();

    printf("nbsim %s on %s\n", nbsim_version(), device.name);
    if (wants_cases) status = run_cases(arguments, &device, &error);
    if (wants_strategies && status == NB_OK) status = compare_strategies(arguments, &device, &error);
    return report_status(status, &error);
}

const Command bench_command = {
    .name = "bench",
    .operands = "[CASE]...",
    .summary = "Time the standard cases on this device",
    .details =
        "The cases are dam_break_80k, dam_break_1m, dam_break_8m, boids_100k, boids_1m and boids_16m.\n"
        "A GPU runs all that fit. A CPU runs the two smallest, and each again as a scalar grid walk.\n"
        "The case " STRATEGIES " sets the search's own choices against fixed ones, in six scenes.\n",
    .most_operands = SIZE_MAX,
    .options = BIT(OPTION_SET) | BIT(OPTION_DEVICE) | BIT(OPTION_PROFILE),
    .run = bench,
};
