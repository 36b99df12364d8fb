/* The ranks' boxes, and their devices. */
#include "unit.h"

#include "base/random.h"
#include "engine/device/gpu.h"
#include "engine/partition/bisection.h"

#include <stdlib.h>

enum { SAMPLES = 20000, MOST_RANKS = 67 };

static bool holds(const NbRankBox *box, const NbI64 *at) {
    bool inside = true;
    for (int axis = 0; axis < 3; axis++) inside &= at[axis] >= box->min[axis] && at[axis] < box->end[axis];
    return inside;
}

/* Crowded toward one corner, and heavier there too. */
static NbLoadSample draw_sample(const NbSpace *space, uint64_t number) {
    NbRandom random = nb_random_stream(1, number, NB_RANDOM_POSITION);
    NbLoadSample sample = {.load = 1};
    for (int axis = 0; axis < 3; axis++) {
        double share = pow(nb_random_uniform(&random), 3);
        sample.at[axis] = (int64_t)(share * (double)space->size[axis]);
        sample.load += (float)(1 - share);
    }
    return sample;
}

TEST(boxes_fill_space_once_and_share_the_load) {
    NbError error;
    NbSpace space = {3, {{0, 0, 0}, {40, 10, 20}}, {NB_PERIODIC, NB_REFLECT, NB_OPEN}, .radius = 1};
    assert_ok(nb_space_choose_units(&space, &error));
    static NbLoadSample samples[SAMPLES];
    for (int ranks = 1; ranks <= MOST_RANKS; ranks += 6) {
        NbRankBox boxes[MOST_RANKS];
        double loads[MOST_RANKS] = {0}, total = 0, most = 0;
        for (size_t k = 0; k < SAMPLES; k++) samples[k] = draw_sample(&space, k);
        double promised = nb_bisect(&space, samples, SAMPLES, boxes, ranks);
        for (size_t k = 0; k < (size_t)2 * SAMPLES; k++) {
            NbLoadSample sample = draw_sample(&space, k);
            int owners = 0;
            for (int rank = 0; rank < ranks; rank++) {
                owners += holds(&boxes[rank], sample.at);
                if (k < SAMPLES && holds(&boxes[rank], sample.at)) loads[rank] += sample.load;
            }
            assert_int_equal(owners, 1);
        }
        for (int rank = 0; rank < ranks; rank++) {
            total += loads[rank];
            most = fmax(most, loads[rank]);
        }
        assert_true(most < 1.02 * total / ranks);
        assert_true(fabs(promised - most) < 1e-9 * most);
    }
}

TEST(ranks_take_devices_in_turn) {
    NbError error;
    int taken[3];
    setenv("POCL_DEVICES", "basic basic", true);
    for (int turn = 0; turn < 3; turn++) {
        NbGpu *gpu = NULL;
        assert_ok(nb_gpu_open_in_turn(&(NbRunOptions){.device = "Portable"}, turn, &gpu, &error));
        taken[turn] = nb_gpu_info(gpu)->index;
        nb_gpu_close(gpu);
    }
    assert_int_not_equal(taken[0], taken[1]);
    assert_int_equal(taken[0], taken[2]);
}

RUN_TESTS(cmocka_unit_test(boxes_fill_space_once_and_share_the_load),
          cmocka_unit_test(ranks_take_devices_in_turn))
