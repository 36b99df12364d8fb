/* Binding kernel arguments by name. */
#include "unit.h"

#include "engine/device/gpu.h"

/* `step` is also a built-in function, which PoCL renames. */
static const char source[] = "kernel void digits(uint tens, global uint *out, uint2 range, uint step) {\n"
                             "    *out = 100 * range.y + 10 * tens + step;\n"
                             "}\n";

static NbGpu *gpu;
static NbProgram *program;
static NbBuffer *out;
static const uint32_t one = 1, two = 2, three = 3;

static int open_device(void **state __attribute__((unused))) {
    NbError error;
    NbText text = {0};
    nb_text_add(&text, "%s", source);
    assert_ok(nb_gpu_open(&(NbRunOptions){0}, &gpu, &error));
    assert_ok(nb_program_build(gpu, &text, &program, &error));
    assert_ok(nb_buffer_create(gpu, sizeof(uint32_t), &out, &error));
    return 0;
}

static int close_device(void **state __attribute__((unused))) {
    nb_gpu_close(gpu);
    return 0;
}

static NbStatus launch(const NbArguments *arguments, NbError *error) {
    return nb_launch(program, "digits", (NbRange){0, 7}, arguments, error);
}

static void assert_gives(const NbArguments *arguments, uint32_t expected) {
    NbError error;
    uint32_t result = 0;
    assert_ok(launch(arguments, &error));
    assert_ok(nb_buffer_read(out, 0, sizeof result, &result, &error));
    assert_int_equal(result, expected);
}

static void assert_refused(const NbArguments *arguments, const char *message) {
    NbError error;
    assert_int_not_equal(launch(arguments, &error), NB_OK);
    assert_string_equal(error.message, message);
}

TEST(order_is_free_from_launch_to_launch) {
    assert_gives(&(NbArguments){{NB_VALUE(tens, one), NB_BUFFER(out, out), NB_VALUE(step, two)}}, 712);
    assert_gives(&(NbArguments){{NB_VALUE(step, one), NB_BUFFER(out, out), NB_VALUE(tens, two)}}, 721);
    assert_gives(&(NbArguments){{NB_BUFFER(out, out), NB_VALUE(tens, three), NB_VALUE(step, one)}}, 731);
}

TEST(arguments_that_the_kernel_does_not_take_are_ignored) {
    NbArguments arguments = {
        {NB_VALUE(ten, three), NB_VALUE(tens, one), NB_BUFFER(output, out), NB_BUFFER(absent, NULL)}};
    nb_arguments_add(&arguments, NB_BUFFER(out, out));
    nb_arguments_add(&arguments, NB_VALUE(step, two));
    nb_arguments_add(&arguments, NB_VALUE(steps, three));
    assert_gives(&arguments, 712);
}

TEST(a_missing_argument_is_named_even_after_a_launch_that_had_it) {
    const char *message = "digits: no argument is offered for the parameter 'out'";
    assert_gives(&(NbArguments){{NB_VALUE(tens, one), NB_VALUE(step, two), NB_BUFFER(out, out)}}, 712);
    assert_refused(&(NbArguments){{NB_VALUE(tens, one), NB_VALUE(step, two)}}, message);
    assert_refused(&(NbArguments){{NB_VALUE(tens, one), NB_VALUE(step, two), NB_BUFFER(out, NULL)}}, message);
}

TEST(run_time_names_are_matched_by_their_text) {
    char names[2][5] = {"tens", "step"};
    NbArguments arguments = {
        {{names[0], NULL, &one, sizeof one}, {names[1], NULL, &two, sizeof two}, NB_BUFFER(out, out)}};
    assert_gives(&arguments, 712);
    memcpy(names[0], "step", sizeof names[0]);
    memcpy(names[1], "tens", sizeof names[1]);
    assert_gives(&arguments, 721);
}

TEST(buffers_and_values_are_not_taken_for_each_other) {
    const uint64_t wide = 1;
    assert_refused(&(NbArguments){{NB_VALUE(tens, one), NB_VALUE(out, wide), NB_VALUE(step, two)}},
                   "digits: the parameter 'out' takes a buffer, not a value");
    assert_refused(&(NbArguments){{NB_BUFFER(tens, out), NB_BUFFER(out, out), NB_VALUE(step, two)}},
                   "digits: the parameter 'tens' takes a value, not a buffer");
}

TEST(a_name_may_be_offered_twice_only_for_the_same_argument) {
    NbArguments arguments = {
        {NB_BUFFER(out, out), NB_VALUE(step, two), NB_VALUE(tens, one), NB_VALUE(tens, three)}};
    assert_refused(&arguments, "digits: two different arguments are named 'tens'");
    arguments.items[3] = arguments.items[2];
    assert_gives(&arguments, 712);
}

TEST(the_last_place_is_usable_and_one_more_is_refused) {
    NbArguments arguments = {{NB_VALUE(tens, one), NB_BUFFER(out, out)}};
    for (int k = 2; k < NB_MAX_ARGUMENTS - 1; k++) nb_arguments_add(&arguments, NB_VALUE(spare, one));
    nb_arguments_add(&arguments, NB_VALUE(step, three));
    assert_gives(&arguments, 713);
    nb_arguments_add(&arguments, NB_VALUE(spare, one));
    assert_refused(&arguments, "digits: more than 128 arguments are offered");
}

/* Each test has a kernel of its own, which remembers no places. */
#define WITH_DEVICE(test) cmocka_unit_test_setup_teardown(test, open_device, close_device)

RUN_TESTS(WITH_DEVICE(order_is_free_from_launch_to_launch),
          WITH_DEVICE(arguments_that_the_kernel_does_not_take_are_ignored),
          WITH_DEVICE(a_missing_argument_is_named_even_after_a_launch_that_had_it),
          WITH_DEVICE(run_time_names_are_matched_by_their_text),
          WITH_DEVICE(buffers_and_values_are_not_taken_for_each_other),
          WITH_DEVICE(a_name_may_be_offered_twice_only_for_the_same_argument),
          WITH_DEVICE(the_last_place_is_usable_and_one_more_is_refused))
