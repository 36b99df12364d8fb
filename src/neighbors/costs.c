#include "neighbors/costs.h"

#include <math.h>

/* In nanoseconds for a particle, and for each of its neighbors; and the launches and reads that go with it.
 */
typedef struct {
    double particle, neighbor, commands;
} Operation;

typedef struct {
    Operation sort, build, listed_pass, walk, motion_test;
    double command;    /* in microseconds */
    double idle_lanes; /* a kernel takes as long as if it had this many more particles */
    double most_movers, movers_that_pay;
} Device;

/* Fitted on an H100 and on PoCL, as docs/search.md describes. */
static const Device gpu = {.sort = {0.07, 0, 6},
                           .build = {0.09, 0.0052, 4},
                           .listed_pass = {0.06, 0.0032, 3},
                           .walk = {0.12, 0.0087, 3},
                           .motion_test = {0.03, 0, 5},
                           .command = 4,
                           .idle_lanes = 4e4,
                           .most_movers = 0.25};

static const Device cpu = {.sort = {25, 0, 6},
                           .build = {60, 1.3, 3},
                           .listed_pass = {30, 1.3, 2},
                           .walk = {80, 2.6, 2},
                           .motion_test = {10, 0, 4},
                           .command = 10,
                           .most_movers = 0.25};

static const Device *device_of(bool vector_loops) {
    return vector_loops ? &cpu : &gpu;
}

static double cost(const NbWorkload *work, const Operation *operation, double skin) {
    const Device *device = device_of(work->vector_loops);
    double reach = 1 + skin, neighbors = work->crowding * reach * reach * (work->dimensions == 3 ? reach : 1);
    return operation->commands * device->command +
           1e-3 * (work->particles + device->idle_lanes) *
               (operation->particle + operation->neighbor * neighbors);
}

double nb_cost_of_walking(const NbWorkload *work) {
    const Device *device = device_of(work->vector_loops);
    return cost(work, &device->walk, 0) + cost(work, &device->sort, 0) / work->moves_per_step;
}

double nb_cost_of_listed_pass(const NbWorkload *work, double skin) {
    return cost(work, &device_of(work->vector_loops)->listed_pass, skin);
}

double nb_cost_of_rebuild(const NbWorkload *work, double skin) {
    const Device *device = device_of(work->vector_loops);
    return cost(work, &device->sort, 0) + cost(work, &device->build, skin);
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
