/* The susceptibility and Binder's cumulant of series whose true values are known. */
#include "unit.h"

#include "base/moments.h"
#include "base/random.h"

#include <stdbool.h>

enum { SERIES = 400, PARTICLES = 10 };

static double normal(NbRandom *random) {
    double radius = sqrt(-2 * log(1 - nb_random_uniform(random)));
    return radius * cos(2 * M_PI * nb_random_uniform(random));
}

/* Gaussian noise round a level that jumps between two values. Both have the correlation time `tau`. */
typedef struct {
    double low, high, share_high, noise, tau;
    int samples;
} Process;

static NbFluctuations simulate(Process process, uint64_t seed) {
    NbRandom random = nb_random_stream(seed, 0, NB_RANDOM_POSITION);
    NbFluctuations series = {0};
    double kept = exp(-1 / process.tau), noise = normal(&random);
    bool is_high = nb_random_uniform(&random) < process.share_high;
    for (int k = 0; k < process.samples; k++) {
        noise = kept * noise + sqrt(1 - kept * kept) * normal(&random);
        if (nb_random_uniform(&random) > kept) is_high = nb_random_uniform(&random) < process.share_high;
        nb_fluctuations_add(&series, (is_high ? process.high : process.low) + process.noise * noise,
                            PARTICLES);
    }
    return series;
}

/* Of a normal distribution, 68% lies within one error and 95% within two. */
static void check_coverage(Process process, NbEstimate (*estimate)(const NbFluctuations *), double truth) {
    double within_one = 0, within_two = 0;
    for (uint64_t seed = 0; seed < SERIES; seed++) {
        NbFluctuations series = simulate(process, seed);
        NbEstimate found = estimate(&series);
        within_one += fabs(found.value - truth) < found.error;
        within_two += fabs(found.value - truth) < 2 * found.error;
    }
    print_message("%.3f within one error, and %.3f within two\n", within_one / SERIES, within_two / SERIES);
    assert_near(within_one / SERIES, 0.68, 0.08);
    assert_near(within_two / SERIES, 0.95, 0.05);
}

static void check_process(Process process) {
    double p = process.share_high, a = process.low, b = process.high, v = process.noise * process.noise;
    double level2 = (1 - p) * a * a + p * b * b, level4 = (1 - p) * pow(a, 4) + p * pow(b, 4);
    double m2 = level2 + v, m4 = level4 + 6 * level2 * v + 3 * v * v;
    check_coverage(process, nb_susceptibility, PARTICLES * (v + p * (1 - p) * (b - a) * (b - a)));
    check_coverage(process, nb_binder_cumulant, 1 - m4 / (3 * m2 * m2));
}

TEST(errors_cover_the_truth_in_one_phase) {
    check_process((Process){0.7, 0.7, 0, 0.1, .tau = 20, .samples = 6000});
}

TEST(errors_cover_the_truth_where_two_phases_alternate) {
    check_process((Process){0.1, 0.7, 0.2, 0.05, .tau = 20, .samples = 6000});
}

/* The mean of the squares has no digit of this variance. */
TEST(a_large_mean_does_not_cancel_the_variance) {
    NbFluctuations near = simulate((Process){0, 0, 0, 1, .tau = 5, .samples = 1000}, 1),
                   far = simulate((Process){1e9, 1e9, 0, 1, .tau = 5, .samples = 1000}, 1);
    assert_near(nb_susceptibility(&far).value / nb_susceptibility(&near).value, 1, 1e-6);
    assert_near(nb_susceptibility(&far).error / nb_susceptibility(&near).error, 1, 1e-6);
}

TEST(a_constant_has_no_variance_and_too_few_samples_no_error) {
    NbFluctuations series = {0};
    for (int k = 0; k < 200; k++) {
        assert_int_equal(isnan(nb_binder_cumulant(&series).error) != 0, k < 8);
        nb_fluctuations_add(&series, 0.3, PARTICLES);
        nb_fluctuations_add(&series, NAN, 0);
    }
    assert_true(nb_susceptibility(&series).value == 0 && nb_susceptibility(&series).error == 0);
    assert_near(nb_binder_cumulant(&series).value, 2.0 / 3, 1e-15);
}

RUN_TESTS(cmocka_unit_test(errors_cover_the_truth_in_one_phase),
          cmocka_unit_test(errors_cover_the_truth_where_two_phases_alternate),
          cmocka_unit_test(a_large_mean_does_not_cancel_the_variance),
          cmocka_unit_test(a_constant_has_no_variance_and_too_few_samples_no_error))
