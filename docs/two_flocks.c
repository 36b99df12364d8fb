/* Two flocks in one process. One is turned back halfway, and saved. */
#include <nbsim.h>

#include <stdio.h>
#include <stdlib.h>

enum { BOIDS = 200, VALUES = 2 * BOIDS };

static const char json[] =
    "{\"domain\": {\"min\": [0, 0], \"max\": [20, 20], \"boundary\": \"periodic\"},"
    " \"model\": {\"type\": \"boids\", \"radius\": 2, \"min_speed\": 0.5, \"max_speed\": 2},"
    " \"particles\": [{\"count\": 200, \"velocity\": [1, 0]}],"
    " \"time\": {\"steps\": 100, \"dt\": 0.05}}";

static NbError error;

static void check(NbStatus status) {
    if (status == NB_OK) return;
    fprintf(stderr, "%s\n", error.message);
    exit((int)status);
}

static void report(NbSimulation *flock) {
    double velocity[VALUES], sum = 0;
    NbPairs pairs;
    check(nbsim_read_array(flock, "velocity", velocity, VALUES, &error));
    check(nbsim_find_neighbors(flock, 0, &pairs, &error));
    for (size_t k = 0; k < VALUES; k += 2) sum += velocity[k];
    printf("at time %g it flies %s, with %.1f neighbors each\n", nbsim_progress(flock).time,
           sum > 0 ? "east" : "west", 2.0 * (double)pairs.count / BOIDS);
    nbsim_pairs_free(&pairs);
}

int main(void) {
    NbScenario *scenario = NULL;
    NbSimulation *plain = NULL, *turned = NULL;
    check(nbsim_scenario_load(&(NbScenarioSource){.json = json}, &scenario, &error));
    check(nbsim_create(scenario, NULL, &plain, &error));
    check(nbsim_create(scenario, &(NbRunOptions){.output_directory = "out/turned", .overwrite = true},
                       &turned, &error));

    double velocity[VALUES];
    check(nbsim_step(turned, 50, &error));
    check(nbsim_read_array(turned, "velocity", velocity, VALUES, &error));
    for (size_t k = 0; k < VALUES; k++) velocity[k] = -velocity[k];
    check(nbsim_write_array(turned, "velocity", velocity, VALUES, &error));
    check(nbsim_checkpoint(turned, &error));

    check(nbsim_run(plain, NULL, NULL, &error));
    check(nbsim_run(turned, NULL, NULL, &error));
    report(plain);
    report(turned);
    nbsim_destroy(plain);
    nbsim_destroy(turned);
    nbsim_scenario_destroy(scenario);
    return 0;
}
