/* When to step, write and rebuild. */
#include "unit.h"

#include "engine/search/schedule.h"
#include "run/scenario/clock.h"

static NbClock clock_for(double dt, double end, double interval) {
    return nb_clock_start(&(NbTimeOptions){NB_UNSET, end, dt},
                          &(NbOutputOptions){.every = NB_UNSET, .interval = interval});
}

TEST(automatic_steps_land_without_slivers) {
    NbClock clock = clock_for(NAN, 0.9, 0.3);
    int snapshots = 0;
    while (!nb_clock_finished(&clock)) {
        NbTick tick = nb_clock_plan(&clock, 0.0149);
        assert_true(tick.dt <= 0.0149 && tick.dt > 0.85 * 0.0149);
        if (nb_clock_advance(&clock, tick)) assert_near(clock.now, 0.3 * ++snapshots, 1e-15);
    }
    assert_true(clock.now == 0.9);
    assert_int_equal(snapshots, 3);
}

TEST(a_fixed_step_is_shortened_only_by_the_end) {
    NbClock clock = clock_for(0.4, 1.0, 0.5);
    const double steps[] = {0.4, 0.4, 0.2};
    for (int k = 0; k < 3; k++) {
        NbTick tick = nb_clock_plan(&clock, 0.4);
        assert_near(tick.dt, steps[k], 1e-15);
        assert_int_equal(nb_clock_advance(&clock, tick), k > 0);
    }
    assert_true(nb_clock_finished(&clock));
}

TEST(rounding_adds_no_step) {
    NbClock clock = clock_for(0.3, 0.9, NAN);
    while (!nb_clock_finished(&clock)) nb_clock_advance(&clock, nb_clock_plan(&clock, 0.3));
    assert_int_equal(clock.step, 3);
}

static NbSchedule schedule_for(bool vector_loops) {
    return nb_schedule_start(&(NbSearchOptions){.skin = NAN}, &(NbWorkload){vector_loops, 3, 1e6, 0, 30, 1});
}

TEST(a_skin_outlasts_a_move_or_is_zero) {
    for (int vector = 0; vector < 2; vector++) {
        NbSchedule schedule = schedule_for(vector);
        for (int k = 0; k < 100; k++) {
            double stride = 0.005 * k, skin = nb_schedule_next_skin(&schedule, stride);
            assert_true(skin == 0 || skin > 2 * stride);
        }
        assert_true(nb_schedule_next_skin(&schedule, 0) > 0);
        assert_true(nb_schedule_next_skin(&schedule, 0.4) == 0);
    }
}

TEST(slack_that_a_motion_test_found_is_spent_move_by_move) {
    NbSchedule schedule = schedule_for(false);
    nb_schedule_note_rebuild(&schedule, 0.2, true);
    nb_schedule_note_pass(&schedule, 0.3, 0.3);
    assert_true(nb_schedule_expired(&schedule, true));
    nb_schedule_note_relative_motion(&schedule,
                                     &(NbRelativeMotion){.near = 0.05, .far = 0.1, .far_room = 1.4});
    for (int moves = 1; moves <= 4; moves++) {
        nb_schedule_note_pass(&schedule, 0.3 + 0.02 * moves, 0.02);
        assert_int_equal(nb_schedule_expired(&schedule, true), 2 * 0.02 * moves > 0.2 - 0.05);
    }
}

RUN_TESTS(cmocka_unit_test(automatic_steps_land_without_slivers),
          cmocka_unit_test(a_fixed_step_is_shortened_only_by_the_end),
          cmocka_unit_test(rounding_adds_no_step),
          cmocka_unit_test(slack_that_a_motion_test_found_is_spent_move_by_move),
          cmocka_unit_test(a_skin_outlasts_a_move_or_is_zero))
