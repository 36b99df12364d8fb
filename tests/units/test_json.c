#include "unit.h"

#include "io/json/json.h"
#include "run/scenario/config.h"

static const char minimal[] = "{\"domain\": {\"min\": [0, 0], \"max\": [1, 0.30000000000000004]},"
                              " \"model\": {\"type\": \"sph\", \"spacing\": 0.1},"
                              " \"particles\": [{\"name\": \"a\"}], \"time\": {\"end\": 1}}";

/* `settings` ends with NULL. */
static void read_config(const char *text, const char *const *settings, NbConfig *config, NbArena *arena) {
    NbError error;
    NbJson *json = NULL;
    assert_ok(nb_json_parse(text, &json, &error));
    for (; settings && *settings; settings++) assert_ok(nb_json_set(json, *settings, &error));
    NbProblems problems = {0};
    nb_json_read(json, &nb_config_table, config, &(NbJsonReading){".", arena, &problems});
    assert_ok(nb_problems_report(&problems, &error));
    nb_json_destroy(json);
}

TEST(what_is_written_reads_back) {
    NbArena arena = {0};
    NbConfig first, second;
    NbText text = {0};
    read_config(minimal, NULL, &first, &arena);
    nb_json_write(&text, &nb_config_table, &first, 2);
    read_config(nb_text_string(&text), NULL, &second, &arena);
    assert_true(second.domain.max.at[1] == 0.1 + 0.2);
    assert_true(isnan(second.time.dt) && second.time.steps == NB_UNSET && second.output.snapshots);
    nb_text_free(&text);
    nb_arena_free(&arena);
}

TEST(settings_add_replace_and_delete) {
    const char *const settings[] = {
        "neighbours.skin=0.25", "domain.max.0=7",      "description=two words", "time.end=null",
        "time.steps=3",         "particles.1.count=5", "solids.0.name=null",    NULL};
    NbArena arena = {0};
    NbConfig config;
    read_config(minimal, settings, &config, &arena);
    assert_true(config.neighbors.skin == 0.25 && config.domain.max.at[0] == 7 && isnan(config.time.end));
    assert_string_equal(config.description, "two words");
    assert_int_equal(config.particles.count, 2);
    assert_int_equal(config.solids.count, 0);
    nb_arena_free(&arena);
}

RUN_TESTS(cmocka_unit_test(what_is_written_reads_back), cmocka_unit_test(settings_add_replace_and_delete))
