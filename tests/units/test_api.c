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

RUN_TESTS(cmocka_unit_test(a_stopped_run_goes_on), cmocka_unit_test(a_failure_is_returned_and_sets_no_handle))
