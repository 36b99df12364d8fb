#include "unit.h"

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

RUN_TESTS(cmocka_unit_test(numbers_read_back_exactly), cmocka_unit_test(suggestions_are_near_or_absent),
          cmocka_unit_test(fixed_point_keeps_a_millionth_of_a_radius_far_away),
          cmocka_unit_test(a_periodic_side_is_a_whole_turn_of_the_low_words))
