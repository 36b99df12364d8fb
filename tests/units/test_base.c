#include "unit.h"

#include "base/points.h"
#include "base/random.h"
#include "base/space.h"
#include "base/text.h"

#include <stdlib.h>

TEST(numbers_read_back_exactly) {
    NbRandom random = nb_random_stream(1, 0, NB_RANDOM_POSITION);
    for (int exponent = -300; exponent <= 300; exponent++) {
        double value = ldexp(nb_random_uniform(&random), exponent);
        assert_true(strtod(nb_number(value).text, NULL) == value);
    }
    assert_string_equal(nb_number(0.3).text, "0.3");
    assert_string_equal(nb_number(0.1 + 0.2).text, "0.30000000000000004");
}

static const char *nearest(const char *word) {
    static const char *const candidates[] = {"radius", "separation", "separation_radius", "sound_speed"};
    NbSuggestion suggestion = {.word = word};
    for (size_t k = 0; k < NB_COUNT(candidates); k++) nb_suggest(&suggestion, candidates[k]);
    return suggestion.best;
}

TEST(suggestions_are_near_or_absent) {
    assert_string_equal(nearest("Raduis"), "radius");
    assert_string_equal(nearest("seperation"), "separation");
    assert_string_equal(nearest("sound"), "sound_speed");
    assert_null(nearest("color"));
}

TEST(fixed_point_keeps_a_millionth_of_a_radius_far_away) {
    NbError error;
    NbSpace space = {2, {{0, -5}, {5e6, 5}}, {NB_REFLECT, NB_REFLECT}, .radius = 0.1};
    assert_ok(nb_space_choose_units(&space, &error));
    double x = 4000000.0123456;
    assert_near(nb_space_to_world(&space, 0, nb_space_to_fixed(&space, 0, x)), x, 1e-8);
}

TEST(a_periodic_side_is_a_whole_turn_of_the_low_words) {
    NbError error;
    NbSpace space = {2, {{1, 0}, {8.3, 1e4}}, {NB_PERIODIC, NB_PERIODIC}, .radius = 1};
    assert_ok(nb_space_choose_units(&space, &error));
    for (int axis = 0; axis < 2; axis++) {
        assert_int_equal((uint32_t)space.size[axis], 0);
        assert_true(nb_space_to_world(&space, axis, space.size[axis] - 1) < space.box.max[axis]);
    }
    assert_near(nb_space_to_world(&space, 0, nb_space_to_fixed(&space, 0, 0.5)), 7.8, 1e-8);
}

/* Makes from none to four points, and fails in each job from `first_to_fail` on. */
static NbStatus make_few(const void *first_to_fail, size_t job, NbPoints *points, NbError *error) {
    if (job >= *(const size_t *)first_to_fail) return nb_fail(error, NB_BAD_INPUT, "job %zu", job);
    for (size_t k = 0; k < job % 5; k++)
        NB_TRY(nb_points_add(points, (double[]){(double)job, (double)k, 0}, NULL, error));
    return NB_OK;
}

TEST(jobs_give_their_points_and_their_failure_in_order) {
    const size_t jobs = 2003, first_to_fail = 1234;
    NbError error;
    NbPoints points = {0};
    assert_ok(nb_points_make(&points, jobs, make_few, &jobs, &error));
    assert_int_equal(points.count, 4003);
    const NbPoint *point = points.items;
    for (size_t job = 0; job < jobs; job++) {
        for (size_t k = 0; k < job % 5; k++, point++)
            assert_true(point->position[0] == (double)job && point->position[1] == (double)k);
    }
    assert_int_equal(nb_points_make(&points, jobs, make_few, &first_to_fail, &error), NB_BAD_INPUT);
    assert_string_equal(error.message, "job 1234");
    nb_points_free(&points);
}

RUN_TESTS(cmocka_unit_test(jobs_give_their_points_and_their_failure_in_order),
          cmocka_unit_test(numbers_read_back_exactly), cmocka_unit_test(suggestions_are_near_or_absent),
          cmocka_unit_test(fixed_point_keeps_a_millionth_of_a_radius_far_away),
          cmocka_unit_test(a_periodic_side_is_a_whole_turn_of_the_low_words))
