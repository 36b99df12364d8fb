/* Models that ask more of the engine than the built-in ones do. */
#include "unit.h"

#include "models/agents/agents.h"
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

static NbScenario *load_with(const char *model, const char *ramps) {
    NbText json = {0};
    nb_text_add(&json,
                "{\"domain\": {\"min\": [0, 0], \"max\": [9, 9]}, \"time\": {\"end\": 1, \"dt\": 0.1},"
                " \"particles\": [{\"count\": 5}, {\"count\": 5}], \"model\": {%s}, \"ramps\": [%s]}",
                model, ramps);
    NbError error;
    NbScenario *scenario = NULL;
    assert_ok(nbsim_scenario_load(&(NbScenarioSource){.json = nb_text_string(&json)}, &scenario, &error));
    nb_text_free(&json);
    return scenario;
}

static NbStatus change(const NbScenario *scenario, NbKeyChange key, NbArena *arena, NbConstants *constants,
                       NbError *error) {
    return nb_constants_with_keys(&scenario->scene, &scenario->setup.plan, 0, (NbList){&key, 1}, arena,
                                  constants, error);
}

#define HUNT(radius)                                                                                         \
    "\"type\": \"boids\", \"radius\": " #radius ", \"species\": [{\"name\": 1, \"view\": 90}], "             \
    "\"interactions\": [{\"who\": 1, \"does\": \"chase\", \"whom\": 0, \"range\": 3, \"capture\": 0.1}]"

TEST(changed_keys_give_the_constants_of_a_run_that_began_with_them) {
    NbScenario *running = load_with(HUNT(1), ""), *fresh = load_with(HUNT(2.3), "");
    const NbPlan *expected = &fresh->setup.plan;
    NbError error;
    NbArena arena = {0};
    NbConstants constants;
    assert_ok(change(running, (NbKeyChange){"model.radius", 2.3}, &arena, &constants, &error));
    assert_memory_equal(constants.values, expected->values, expected->value_count * sizeof(float));
    assert_memory_equal(constants.table, expected->table, expected->table_count * sizeof(float));
    assert_memory_equal(&constants.excess, &expected->excess, sizeof constants.excess);

    const struct {
        NbKeyChange key;
        const char *message;
    } wrong[] = {{{"model.radius", 3.1}, "searches within 3"},
                 {{"model.view", 400}, "expected 0 to 360"},
                 {{"model.cohesion", NAN}, "expected 0 to"},
                 {{"model.noise", 1}, "expected the path of a number"},
                 {{"model.wind.0", 1}, "built without"},
                 {{"model.interactions.0.handling_time", 1}, "built without"}};
    for (size_t k = 0; k < NB_COUNT(wrong); k++) {
        assert_int_equal(change(running, wrong[k].key, &arena, &constants, &error), NB_BAD_INPUT);
        assert_non_null(strstr(error.message, wrong[k].message));
    }
    nb_arena_free(&arena);
    nbsim_scenario_destroy(running);
    nbsim_scenario_destroy(fresh);
}

TEST(a_feature_stays_on_when_its_key_goes_to_zero) {
    NbScenario *scenario = load_with(
        "\"type\": \"active_brownian\", \"speed\": 1, \"rotational_diffusion\": 1, \"stiffness\": 1",
        "{\"key\": \"model.speed\", \"times\": [0, 1], \"values\": [1, 2]}");
    NbError error;
    NbArena arena = {0};
    NbConstants constants;
    assert_ok(change(scenario, (NbKeyChange){"model.stiffness", 0}, &arena, &constants, &error));
    assert_true(constants.excess.fixed == 0);
    assert_int_equal(change(scenario, (NbKeyChange){"model.speed", 3}, &arena, &constants, &error),
                     NB_BAD_INPUT);
    assert_non_null(strstr(error.message, "a ramp gives its values"));
    nb_arena_free(&arena);
    nbsim_scenario_destroy(scenario);
}

TEST(each_model_tells_who_sees_whom_now) {
    const struct {
        const char *model, *key;
        double ranges[2][2], view; /* while the ramp is at 2; the view is the second group's */
    } cases[] = {{HUNT(1), "radius", {{2, 0}, {3, 2}}, 90},
                 {"\"type\": \"vicsek\", \"speed\": 1, \"noise\": 1, \"species\": [{\"name\": 1}]",
                  "species.0.radius",
                  {{1, 1}, {2, 2}},
                  360},
                 {"\"type\": \"couzin\", \"orientation_width\": 1, \"attraction_width\": 1, \"species\": "
                  "[{\"name\": 1}]",
                  "species.0.attraction_width",
                  {{3, 3}, {4, 4}},
                  270},
                 {"\"type\": \"active_brownian\", \"speed\": 1, \"rotational_diffusion\": 1, \"species\": "
                  "[{\"name\": 1}]",
                  "species.0.radius",
                  {{1, 1.5}, {1.5, 2}},
                  360}};
    for (size_t k = 0; k < NB_COUNT(cases); k++) {
        NbText ramp = {0};
        nb_text_add(&ramp, "{\"key\": \"model.%s\", \"times\": [0, 1], \"values\": [1, 3]}", cases[k].key);
        NbScenario *scenario = load_with(cases[k].model, nb_text_string(&ramp));
        NbError error;
        NbArena arena = {0};
        NbScene now;
        NbSight sights[2];
        assert_ok(nb_scene_with_keys(&scenario->scene, 0.5, (NbList){0}, &arena, &now, &error));
        for (size_t who = 0; who < 2; who++) {
            nb_agent_sights(&now, who, sights);
            assert_true(sights[0].range == cases[k].ranges[who][0] &&
                        sights[1].range == cases[k].ranges[who][1]);
        }
        assert_true(sights[0].view == cases[k].view);
        nb_arena_free(&arena);
        nb_text_free(&ramp);
        nbsim_scenario_destroy(scenario);
    }
}

RUN_TESTS(cmocka_unit_test(changed_keys_give_the_constants_of_a_run_that_began_with_them),
          cmocka_unit_test(a_feature_stays_on_when_its_key_goes_to_zero),
          cmocka_unit_test(each_model_tells_who_sees_whom_now),
          cmocka_unit_test(too_many_params_or_switches_are_refused),
          cmocka_unit_test(a_model_of_two_passes_is_not_batched))
