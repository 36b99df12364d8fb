/* nbsim bench strategies: the search's own choices against fixed ones. docs/performance.md has the results.
 */
#include "cli/bench.h"

#include <math.h>

#define BOX(low, high) "{\"shape\": {\"type\": \"box\", \"min\": " low ", \"max\": " high "}}"
#define TANK(high) "{\"shape\": {\"type\": \"tank\", \"min\": [0, 0, 0], \"max\": " high "}}"
#define WATER(particles, solids)                                                                             \
    "{\"domain\": {\"min\": [0, 0, 0], \"max\": [1.6, 0.67, 1.5]}, \"model\": {\"type\": \"sph\"},"          \
    " \"particles\": [" particles "], \"solids\": [" solids "], \"time\": {}}"

/* A cube of 52 radii holds a million boids with 30 neighbors each. */
#define FLOCK(rules, groups)                                                                                 \
    "{\"domain\": {\"min\": [0, 0, 0], \"max\": [52, 52, 52], \"boundary\": \"periodic\"},"                  \
    " \"model\": {\"type\": \"boids\", \"radius\": 1, \"cohesion\": 0, " rules "},"                          \
    " \"particles\": [" groups "], \"time\": {\"steps\": 300, \"dt\": 1}}"
#define SMALL_FLOCK "particles.0.count=30000", "domain.max=[16.1,16.1,16.1]"

/* Drops slide along a shelf, and fall into a pool one after another. */
#define DRIPPING                                                                                             \
    "{\"domain\": {\"min\": [0, 0, 0], \"max\": [6, 1.6, 0.4], \"boundary\": [\"periodic\", \"periodic\", "  \
    "\"remove\"]},"                                                                                          \
    " \"model\": {\"type\": \"sph\", \"spacing\": 0.01},"                                                    \
    " \"particles\": [" BOX(                                                                                 \
        "[0, 0, 0]", "[6, 1.6, 0.1]") ","                                                                    \
                                      "   {\"positions\": [[0.09, 0.04, 0.255], [0.055, 0.1, 0.255]], "      \
                                      "\"velocity\": [0.1, 0, 0]}],"                                         \
                                      " \"solids\": [" TANK("[6, 1.6, 0.4]") "," BOX(                        \
                                          "[0, 0, 0.23]", "[0.1, 0.14, 0.25]") "], \"time\": {\"end\": 1}}"

enum { MOST_SETTINGS = 6, ROUNDS = 2 };

typedef struct {
    const char *name, *json;
    const char *on_gpu[MOST_SETTINGS], *on_cpu[MOST_SETTINGS]; /* its size */
} Scene;

static const Scene scenes[] = {
    {"still water",
     WATER(BOX("[0, 0, 0]", "[0.6, 0.6, 0.36]"), TANK("[0.6, 0.6, 0.42]")),
     {"model.spacing=0.005", "time.steps=300"},
     {"model.spacing=0.02", "time.steps=150"}},
    {"dam break",
     WATER(BOX("[0, 0, 0]", "[0.4, 0.67, 0.3]"), TANK("[1.6, 0.67, 0.6]")),
     {"model.spacing=0.0067", "time.end=0.6"},
     {"model.spacing=0.0248", "time.end=0.6"}},
    {"slow aligned flock",
     FLOCK("\"alignment\": 0.2, \"separation\": 0.0002, \"min_speed\": 0.02, \"max_speed\": 0.03",
           "{\"count\": 1000000, \"velocity\": [0.015, 0.015, 0.01]}"),
     {0},
     {SMALL_FLOCK}},
    {"fast agents",
     FLOCK("\"alignment\": 0, \"separation\": 0.01, \"min_speed\": 0.3, \"max_speed\": 0.4",
           "{\"count\": 1000000, \"speed\": 0.35}"),
     {0},
     {SMALL_FLOCK}},
    {"settling flock",
     FLOCK("\"alignment\": 0.03, \"separation\": 0", "{\"count\": 1000000, \"speed\": 0.35}"),
     {0},
     {SMALL_FLOCK}},
    {"calm with bursts",
     DRIPPING,
     {0},
     {"domain.max=[0.3,0.2,0.4]", "particles.0.shape.max=[0.3,0.2,0.1]", "solids.0.shape.max=[0.3,0.2,0.4]"}},
};

typedef struct {
    const char *heading, *settings[2];
} Strategy;

enum { AUTO, EVERY_STEP, LAST_FIXED = 7, HASHED };

static const Strategy strategies[] = {
    [AUTO] = {"auto"},
    [EVERY_STEP] = {"skin 0", {"neighbors.skin=0", "neighbors.update=full"}},
    {"0, incr.", {"neighbors.skin=0", "neighbors.update=incremental"}},
    {"0.02", {"neighbors.skin=0.02"}},
    {"0.05", {"neighbors.skin=0.05"}},
    {"0.1", {"neighbors.skin=0.1"}},
    {"0.2", {"neighbors.skin=0.2"}},
    [LAST_FIXED] = {"0.4", {"neighbors.skin=0.4"}},
    [HASHED] = {"hash", {"neighbors.search=hash"}},
};

static NbStatus time_strategy(Bench *bench, const Scene *scene, const Strategy *strategy, double *seconds,
                              NbError *error) {
    Trial trial = {scene->name, strategy->heading, scene->json};
    add_settings(&trial, bench->device.is_gpu ? scene->on_gpu : scene->on_cpu, MOST_SETTINGS);
    add_settings(&trial, bench->arguments->settings, bench->arguments->setting_count);
    add_settings(&trial, strategy->settings, COUNT(strategy->settings));
    NbStatus status = measure_trial(bench, &trial, error);
    if (status == NB_OK) *seconds = fmin(*seconds, trial.progress.step_seconds);
    return status;
}

static NbStatus compare_on(Bench *bench, const Scene *scene, NbError *error) {
    double seconds[COUNT(strategies)], best_fixed = INFINITY;
    for (size_t k = 0; k < COUNT(strategies); k++) seconds[k] = INFINITY;
    /* A CPU shares its cores, so it takes the best of several rounds. */
    for (size_t turn = 0; turn < COUNT(strategies) * (bench->device.is_gpu ? 1 : ROUNDS); turn++) {
        size_t k = turn % COUNT(strategies);
        NbStatus status = time_strategy(bench, scene, &strategies[k], &seconds[k], error);
        if (status != NB_OK) return status;
    }
    print_in_table(bench, "%-18s", scene->name);
    for (size_t k = 0; k < COUNT(strategies); k++) print_in_table(bench, " %8.3f", seconds[k]);
    for (size_t k = EVERY_STEP; k <= LAST_FIXED; k++) best_fixed = fmin(best_fixed, seconds[k]);
    print_in_table(bench, " %9.2f %6.2f\n", seconds[AUTO] / best_fixed, seconds[EVERY_STEP] / seconds[AUTO]);
    return NB_OK;
}

NbStatus compare_strategies(Bench *bench, NbError *error) {
    print_in_table(
        bench,
        "\nSeconds with each strategy. The gain is auto's, over rebuilding every step (skin 0).\n%-18s",
        "scene");
    for (size_t k = 0; k < COUNT(strategies); k++) print_in_table(bench, " %8s", strategies[k].heading);
    print_in_table(bench, " %9s %6s\n", "auto/best", "gain");
    NbStatus status = NB_OK;
    for (size_t k = 0; k < COUNT(scenes) && status == NB_OK; k++)
        status = compare_on(bench, &scenes[k], error);
    return status;
}
