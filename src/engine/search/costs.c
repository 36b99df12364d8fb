#include "engine/search/costs.h"

#include "engine/abi.h"

#include <math.h>

typedef struct {
    double particle, row,
        neighbor;    /* nanoseconds for a particle, and for each row of cells and neighbor that it has */
    double solids;   /* a solid particle's share of that, less the neighbors: most are idle */
    double commands; /* launches and reads */
} Operation;

typedef struct {
    Operation sort, build, listed_pass, walk, motion_test, migration;
    double command;    /* in microseconds */
    double idle_lanes; /* a kernel takes as long as if it had this many more particles */
    double most_movers, movers_that_pay;
} Device;

/* Fitted to `--profile` on an H100, and on PoCL with four threads, for runs with 8 to 110 neighbors, with and
 * without solids. A GPU's cost of migration is not measured, but estimated from its commands and bytes. */
static const Device gpu = {.sort = {0.07, 0, 0, 0, 6},
                           .build = {0, 0.011, 0.005, 2, 4},
                           .listed_pass = {0.06, 0, 0.0027, 0.5, 3},
                           .walk = {0.01, 0.013, 0.0067, 0.5, 3},
                           .motion_test = {0.04, 0, 0, 0, 5},
                           .migration = {0.1, 0, 0, 0, 60},
                           .command = 4.5,
                           .idle_lanes = 6e4,
                           .most_movers = 0.1};

static const Device cpu = {.sort = {14, 0, 0, 0, 6},
                           .build = {25, 3, 0.85, 0.7, 3},
                           .listed_pass = {31, 0, 0.7, 0.2, 2},
                           .walk = {42, 2.5, 1.5, 0.3, 2},
                           .motion_test = {11, 0, 0, 1, 6},
                           .migration = {25, 0, 0, 0, 40},
                           .command = 15,
                           .most_movers = 0.25,
                           .movers_that_pay = 0.05};

static const Device *device_of(bool vector_loops) {
    return vector_loops ? &cpu : &gpu;
}

bool nb_too_few_to_fill(const NbWorkload *work) {
    return work->particles < device_of(work->vector_loops)->idle_lanes;
}

static double cost(const NbWorkload *work, const Operation *operation, double skin) {
    const Device *device = device_of(work->vector_loops);
    double reach = 1 + skin, neighbors = work->crowding * reach * reach * (work->dimensions == 3 ? reach : 1);
    double alone = operation->particle + operation->row * (work->dimensions == 3 ? 9 : 3);
    bool skips = work->skips_idle && (operation == &device->build || operation == &device->listed_pass);
    double solids = skips ? fmin(work->solids / 2, 2 * work->particles) : work->solids;
    bool in_teams = operation == &device->listed_pass && nb_too_few_to_fill(work);
    double idle = device->idle_lanes / (in_teams ? NB_TEAM_SIZE : 1);
    double nanoseconds = (work->particles + idle) * (alone + operation->neighbor * neighbors) +
                         solids * operation->solids * alone;
    return operation->commands * device->command + 1e-3 * nanoseconds;
}

static double cost_of_sorting(const NbWorkload *work) {
    const Device *device = device_of(work->vector_loops);
    return cost(work, &device->sort, 0) + (work->is_shared ? cost(work, &device->migration, 0) : 0);
}

double nb_cost_of_walking(const NbWorkload *work) {
    const Device *device = device_of(work->vector_loops);
    return cost(work, &device->walk, 0) + cost_of_sorting(work) / work->moves_per_step;
}

double nb_cost_of_listed_pass(const NbWorkload *work, double skin) {
    return cost(work, &device_of(work->vector_loops)->listed_pass, skin);
}

double nb_cost_of_rebuild(const NbWorkload *work, double skin) {
    const Device *device = device_of(work->vector_loops);
    return cost_of_sorting(work) + cost(work, &device->build, skin);
}

double nb_cost_of_motion_test(const NbWorkload *work) {
    return cost(work, &device_of(work->vector_loops)->motion_test, 0);
}

double nb_most_movers(bool vector_loops) {
    return device_of(vector_loops)->most_movers;
}

double nb_movers_that_pay(bool vector_loops) {
    return device_of(vector_loops)->movers_that_pay;
}
