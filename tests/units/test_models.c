/* Models that ask more of the engine than the built-in ones do. */
#include "unit.h"

#include "run/sweep/batch.h"

static NbStatus plan_with(int params, int switches, NbPlan *plan, NbError *error) {
    static const NbFields none;
    *plan = (NbPlan){.fields = &none};
    for (int k = 0; k < params; k++) nb_plan_param(plan, "param", k);
    for (int k = 0; k < switches; k++) nb_plan_switch(plan, "SWITCH", k);
    return nb_plan_finish(plan, error);
}

TEST(too_many_params_or_switches_are_refused) {
    NbError error;
    NbPlan plan;
    assert_ok(plan_with(NB_MAX_PARAMS, NB_MAX_SWITCHES, &plan, &error));
    assert_int_equal(plan.switches[NB_MAX_SWITCHES - 1].value, NB_MAX_SWITCHES - 1);
    assert_int_equal(plan_with(1000, 0, &plan, &error), NB_BAD_INPUT);
    assert_non_null(strstr(error.message, "too many params"));
    assert_int_equal(plan_with(0, NB_MAX_SWITCHES + 1, &plan, &error), NB_BAD_INPUT);
    assert_non_null(strstr(error.message, "switches"));
}

TEST(a_model_of_two_passes_is_not_batched) {
    const char *json =
        "{\"domain\": {\"min\": [0, 0], \"max\": [5, 5]}, \"particles\": [{\"count\": 10}],"
        " \"model\": {\"type\": \"boids\", \"radius\": 1}, \"time\": {\"end\": 1, \"dt\": 0.1}}";
    NbError error;
    NbScenario *scenario = NULL;
    NbGpu *gpu = NULL;
    assert_ok(nbsim_scenario_load(&(NbScenarioSource){.json = json}, &scenario, &error));
    assert_ok(nb_gpu_open(&(NbRunOptions){0}, &gpu, &error));
    assert_true(nb_sweep_batch_suits(scenario, gpu, 100));
    nb_plan_stage(&scenario->setup.plan, scenario->setup.plan.stages[0]);
    assert_false(nb_sweep_batch_suits(scenario, gpu, 100));
    nb_gpu_close(gpu);
    nbsim_scenario_destroy(scenario);
}

RUN_TESTS(cmocka_unit_test(too_many_params_or_switches_are_refused),
          cmocka_unit_test(a_model_of_two_passes_is_not_batched))
