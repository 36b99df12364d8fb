/* The sort on the device, against cells worked out on the host. */
#include "unit.h"

#include "base/embedded.h"
#include "base/random.h"
#include "neighbors/search.h"

#include <stdlib.h>

enum { COUNT = 30011 };

static uint32_t cell_of(const NbDeviceGrid *grid, const NbSpace *space, const double position[3]) {
    uint32_t cell = 0;
    for (int axis = 2; axis >= 0; axis--) {
        int64_t from_origin = nb_space_to_fixed(space, axis, position[axis]) - grid->origin[axis];
        cell = cell * (uint32_t)grid->cells[axis] +
               (uint32_t)(from_origin * grid->cells[axis] / (int64_t)grid->extent[axis]);
    }
    return cell;
}

static void check_order(const NbGrid *grid, const NbPoints *points) {
    NbError error;
    NbFrame frame = {0};
    size_t entries = grid->layout.cell_count + 1;
    uint32_t *starts = test_calloc(entries, sizeof *starts);
    assert_ok(nb_store_read(grid->store, grid->store->set[NB_MOBILE], &frame, &error));
    assert_ok(nb_buffer_read(grid->cells[NB_MOBILE], 0, entries * sizeof *starts, starts, &error));
    assert_int_equal(starts[entries - 1], COUNT);

    uint64_t last_key = 0;
    for (size_t k = 0; k < COUNT; k++) {
        const double *original = points->items[frame.id[k][0]].position;
        double position[3];
        nb_frame_position(&frame, grid->space, k, position);
        for (int axis = 0; axis < 3; axis++) assert_near(position[axis], original[axis], 1e-7);
        uint32_t cell = cell_of(&grid->layout, grid->space, original);
        assert_in_range(k, starts[cell], starts[cell + 1] - 1);
        uint64_t key = (uint64_t)cell * COUNT + frame.id[k][0] + 1;
        assert_true(key > last_key);
        last_key = key;
    }
    test_free(starts);
    nb_frame_free(&frame);
}

static void check_sort(int dimensions, NbLoops loops) {
    NbError error;
    double side = dimensions == 2 ? 150 : 25;
    NbSpace space = {dimensions,
                     {{0}, {side, side, dimensions == 2 ? 0 : side}},
                     {NB_PERIODIC, NB_REFLECT, NB_REMOVE},
                     .radius = 1};
    assert_ok(nb_space_choose_units(&space, &error));
    NbPoints points[NB_SET_COUNT] = {0};
    NbRandom random = nb_random_stream(7, 0, NB_RANDOM_POSITION);
    for (size_t k = 0; k < COUNT; k++) {
        /* Cubing crowds one corner, and leaves many cells empty. */
        double position[3] = {0};
        for (int axis = 0; axis < dimensions; axis++)
            position[axis] = side * pow(nb_random_uniform(&random), 3);
        assert_ok(nb_points_add(&points[NB_MOBILE], position, NULL, &error));
    }

    NbGpu *gpu = NULL;
    NbStore store;
    NbSearch search;
    assert_ok(nb_gpu_open(&(NbRunOptions){.loops = loops}, &gpu, &error));
    assert_ok(nb_store_create(&store, gpu, &space, points, &error));
    assert_ok(nb_search_create(&search, &(NbSearchPlan){&space, {.search = NB_SEARCH_GRID}, 30}, gpu, &store,
                               &error));
    assert_ok(nb_search_update(&search, 0, true, &error));
    check_order(&search.grid, &points[NB_MOBILE]);
    nb_gpu_close(gpu);
    nb_points_free(&points[NB_MOBILE]);
}

TEST(particles_are_ordered_by_cell_then_id) {
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        check_sort(dimensions, NB_LOOPS_SCALAR);
        check_sort(dimensions, NB_LOOPS_VECTOR);
    }
}

static void check_prefix_sum(NbLoops loops, size_t entries) {
    NbError error;
    NbText source = {0};
    nb_store_begin_source(&source, 2);
    nb_add_kernel_file(&source, "engine/prefix_sum.cl");
    NbGpu *gpu = NULL;
    NbProgram *program = NULL;
    NbBuffer *buffer = NULL;
    NbScan scan;
    assert_ok(nb_gpu_open(&(NbRunOptions){.loops = loops}, &gpu, &error));
    assert_ok(nb_program_build(gpu, &source, &program, &error));
    assert_ok(nb_scan_create(&scan, gpu, program, &error));
    assert_ok(nb_buffer_create(gpu, nb_scan_bytes(&scan, entries), &buffer, &error));

    uint32_t *values = test_malloc(entries * sizeof *values), sum = 5;
    for (size_t k = 0; k < entries; k++) values[k] = (uint32_t)(k * k % 11);
    assert_ok(nb_buffer_write(buffer, 0, entries * sizeof *values, values, &error));
    assert_ok(nb_scan(&scan, buffer, entries, sum, &error));
    assert_ok(nb_buffer_read(buffer, 0, entries * sizeof *values, values, &error));
    size_t right = 0;
    for (; right < entries && values[right] == sum; right++) sum += (uint32_t)(right * right % 11);
    assert_int_equal(right, entries);
    test_free(values);
    nb_text_free(&source);
    nb_gpu_close(gpu);
}

TEST(prefix_sums_of_one_two_and_three_levels) {
    const size_t sizes[] = {3, 100003, 9000001};
    for (size_t k = 0; k < NB_COUNT(sizes); k++) {
        check_prefix_sum(NB_LOOPS_SCALAR, sizes[k]);
        check_prefix_sum(NB_LOOPS_VECTOR, sizes[k]);
    }
}

TEST(a_huge_domain_keeps_to_its_budget_of_cells) {
    NbError error;
    NbSpace space = {3, {{0}, {1e9, 3, 1e5}}, {NB_REFLECT, NB_PERIODIC, NB_REMOVE}, .radius = 1};
    assert_ok(nb_space_choose_units(&space, &error));
    NbDeviceGrid grid = nb_grid_layout(&space, &(NbGridRequest){1, {4, 2, 2}, 1e5});
    assert_in_range(grid.cell_count, 50000, 100000);
    assert_true(grid.coarse);
}

RUN_TESTS(cmocka_unit_test(prefix_sums_of_one_two_and_three_levels),
          cmocka_unit_test(particles_are_ordered_by_cell_then_id),
          cmocka_unit_test(a_huge_domain_keeps_to_its_budget_of_cells))
