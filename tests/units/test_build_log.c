#include "unit.h"

#include "engine/device/build_log.h"

static const char source[] = "#define LANES 1\n"
                             "#line 1 \"engine/common.cl\"\n"
                             "int third;\n"
                             "int fourth; // #line 90 \"comment.cl\"\n"
                             "#line 7 \"my rule.cl\"\n"
                             "int sixth;\n"
                             "\n"
                             "int eighth;\n"
                             "#line 40\n"
                             "int tenth;";

static void assert_located(const char *log, const char *expected) {
    NbText located = {0};
    nb_build_log_locate(&located, log, source);
    assert_string_equal(nb_text_string(&located), expected);
    nb_text_free(&located);
}

TEST(positions_follow_the_last_directive) {
    assert_located("<kernel>:3:5: error", "engine/common.cl:1:5: error");
    assert_located("<kernel>:6:1: error", "my rule.cl:7:1: error");
    assert_located("<kernel>:8:56: error", "my rule.cl:9:56: error");
    assert_located("<kernel>:10:2: error", "my rule.cl:40:2: error");
}

TEST(every_position_in_a_log_is_rewritten) {
    assert_located(
        "<kernel>:8:5: error: redefinition\n  100% ^\n<kernel>:4:5: note: it was here\n",
        "my rule.cl:9:5: error: redefinition\n  100% ^\nengine/common.cl:2:5: note: it was here\n");
}

TEST(what_cannot_be_placed_is_left_alone) {
    static const char *const logs[] = {"", "my rule.cl:11:3: error: from a compiler that obeys #line",
                                       "<kernel>:1:9: error: before any directive",
                                       "<kernel>:0:1: <kernel>:11:1: <kernel>:99999999999999999999999:1:",
                                       "<kernel>:-6:1: <kernel>:6 <kernel>:"};
    for (size_t k = 0; k < NB_COUNT(logs); k++) assert_located(logs[k], logs[k]);
}

RUN_TESTS(cmocka_unit_test(positions_follow_the_last_directive),
          cmocka_unit_test(every_position_in_a_log_is_rewritten),
          cmocka_unit_test(what_cannot_be_placed_is_left_alone))
