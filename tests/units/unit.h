/* cmocka, with the headers that it needs first. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define RUN_TESTS(...)                                                                                       \
    int main(void) {                                                                                         \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                     \
        return cmocka_run_group_tests(tests, NULL, NULL);                                                    \
    }

/* Needs an NbError named `error`. */
#define assert_ok(call)                                                                                      \
    do {                                                                                                     \
        if ((call) != NB_OK) fail_msg("%s", error.message);                                                  \
    } while (0)

#define assert_near(value, expected, tolerance) assert_true(fabs((value) - (expected)) <= (tolerance))
