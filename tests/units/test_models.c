/* Models that ask more of the engine than the built-in ones do. */
#include "unit.h"

#include "run/sweep/batch.h"

typedef struct {
    int params, switches;
} Needs;

static NbStatus derive(void *values, int dimensions, const NbSceneFacts *facts, NbModelSetup *setup,
                       NbError *error) {
    (void)dimensions, (void)facts, (void)error;
    const Needs *needs = values;
    for (int k = 0; k < needs->params; k++) nb_setup_param(setup, "param", k);
    for (int k = 0; k < needs->switches; k++) nb_setup_switch(setup, "SWITCH", k);
    return NB_OK;
}

TEST(too_many_params_or_switches_are_refused) {
    const NbModel model = {.table = {"greedy"}, .passes = (NbPass[]){{"only"}, {0}}, .derive = derive};
    NbError error;
    NbModelSetup setup;
    assert_ok(
        nb_model_derive(&model, &(Needs){NB_MAX_PARAMS, NB_MAX_SWITCHES}, 2, NULL, NULL, &setup, &error));
    assert_int_equal(setup.switches[NB_MAX_SWITCHES - 1], NB_MAX_SWITCHES - 1);
    assert_int_equal(nb_model_derive(&model, &(Needs){1000, 0}, 2, NULL, NULL, &setup, &error), NB_BAD_INPUT);
    assert_non_null(strstr(error.message, "greedy needs 1000 params"));
    assert_int_equal(nb_model_derive(&model, &(Needs){0, NB_MAX_SWITCHES + 1}, 2, NULL, NULL, &setup, &error),
                     NB_BAD_INPUT);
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
    assert_true(nb_batch_suits(scenario, gpu, 100));
    const NbPass twice[] = {scenario->setup.passes[0], scenario->setup.passes[0], {0}};
    scenario->setup.passes = twice;
    assert_false(nb_batch_suits(scenario, gpu, 100));
    nb_gpu_close(gpu);
    nbsim_scenario_destroy(scenario);
}

RUN_TESTS(cmocka_unit_test(too_many_params_or_switches_are_refused),
          cmocka_unit_test(a_model_of_two_passes_is_not_batched))
