#include "unit.h"

#include "api/nbsim.h"

static bool stop_at_step_five(const NbProgress *progress, void *calls) {
    ++*(int *)calls;
    return progress->steps != 5;
}

TEST(a_stopped_run_goes_on) {
    NbError error;
    NbExample example;
    assert_ok(nbsim_find_example("flock_2d", &example, &error));
    const char *const settings[] = {"particles.0.count=100", "time.steps=12"};
    NbScenario *scenario = NULL;
    assert_ok(nbsim_scenario_load(&(NbScenarioSource){.json = example.json, settings, 2}, &scenario, &error));
    assert_int_equal(nbsim_scenario_info(scenario).particles, 100);

    NbSimulation *simulation = NULL;
    int calls = 0;
    assert_ok(nbsim_create(scenario, NULL, &simulation, &error));
    assert_ok(nbsim_run(simulation, stop_at_step_five, &calls, &error));
    assert_int_equal(calls, 6);
    assert_false(nbsim_progress(simulation).finished);
    assert_ok(nbsim_run(simulation, NULL, NULL, &error));
    assert_true(nbsim_progress(simulation).finished);
    assert_near(nbsim_progress(simulation).time, 0.24, 1e-15);
    nbsim_destroy(simulation);
    nbsim_scenario_destroy(scenario);
}

TEST(a_failure_is_returned_and_sets_no_handle) {
    NbError error;
    NbScenario *scenario = NULL;
    NbScenarioSource source = {.path = "mine",
                               .json = "{\"domian\": 1, \"model\": {\"type\": \"boids\", \"radius\": 1}, "
                                       "\"particles\": [], \"time\": {\"steps\": 1, \"dt\": 1}}"};
    assert_int_equal(nbsim_scenario_load(&source, &scenario, &error), NB_BAD_INPUT);
    assert_null(scenario);
    assert_string_equal(error.message, "mine: line 1: unknown key domian; did you mean \"domain\"?");
    nbsim_scenario_destroy(NULL);
    nbsim_destroy(NULL);
}

TEST(the_nearest_are_padded_if_there_are_too_few) {
    NbError error;
    NbFinder *finder = NULL;
    assert_ok(nbsim_finder_create(NULL, &finder, &error));
    int64_t rows[4];
    double distances[4];
    NbCloud cloud = {2, 2, (double[]){0, 0, 3, 4}};
    assert_ok(nbsim_find_nearest(finder, &(NbCloudSearch){&cloud}, 2, rows, distances, &error));
    assert_memory_equal(rows, ((int64_t[]){1, -1, 0, -1}), sizeof rows);
    assert_memory_equal(distances, ((double[]){5, INFINITY, 5, INFINITY}), sizeof distances);
    assert_int_equal(nbsim_find_nearest(finder, &(NbCloudSearch){&cloud}, 0, rows, distances, &error),
                     NB_BAD_INPUT);
    nbsim_finder_destroy(finder);
}

TEST(calls_between_steps_check_their_arguments) {
    NbError error;
    NbExample example;
    assert_ok(nbsim_find_example("flock_2d", &example, &error));
    const char *const settings[] = {"particles.0.count=100"};
    NbScenario *scenario = NULL;
    NbSimulation *run = NULL;
    assert_ok(nbsim_scenario_load(&(NbScenarioSource){.json = example.json, settings, 1}, &scenario, &error));
    assert_ok(nbsim_create(scenario, NULL, &run, &error));

    double values[2] = {1, 1};
    NbAgentArray arrays[] = {{"velocity", values}, {"position", values}, {"position", values}};
    assert_int_equal(nbsim_add_agents(run, 1, arrays, 1, NULL, &error), NB_BAD_INPUT);
    assert_int_equal(nbsim_add_agents(run, 1, arrays, 3, NULL, &error), NB_BAD_INPUT);
    assert_int_equal(nbsim_add_agents(run, SIZE_MAX, arrays, 2, NULL, &error), NB_NO_RESOURCES);
    assert_int_equal(nbsim_read_probes(run, values, 1000, &error), NB_BAD_INPUT);
    assert_int_equal(nbsim_read_grid(run, "food", values, 2, &error), NB_BAD_INPUT);
    assert_int_equal(nbsim_find_nearest_neighbors(run, 1, (int64_t[2]){0}, values, 2, &error), NB_BAD_INPUT);

    assert_ok(nbsim_add_agents(run, 1, arrays, 2, NULL, &error));
    assert_ok(nbsim_remove_agents(run, (int64_t[]){100, 3, 3}, 3, &error));
    assert_ok(nbsim_set_parameters(run, &(NbParameter){"model.cohesion", 3}, 1, &error));
    assert_ok(nbsim_set_parameters(run, &(NbParameter){"model.alignment", 2}, 1, &error));
    assert_ok(nbsim_step(run, 2, &error));
    assert_ok(nbsim_get_parameter(run, "model.cohesion", values, &error));
    assert_near(values[0], 3, 0);
    assert_int_equal(nbsim_progress(run).particles, 99);
    assert_int_equal(nbsim_progress(run).withdrawn, 2);
    nbsim_destroy(run);
    nbsim_scenario_destroy(scenario);
}

RUN_TESTS(cmocka_unit_test(the_nearest_are_padded_if_there_are_too_few),
          cmocka_unit_test(calls_between_steps_check_their_arguments),
          cmocka_unit_test(a_stopped_run_goes_on), cmocka_unit_test(a_failure_is_returned_and_sets_no_handle))
