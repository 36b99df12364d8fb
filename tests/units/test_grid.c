/* The sort on the device, against cells worked out on the host. */
#include "unit.h"

#include "base/embedded.h"
#include "base/points.h"
#include "base/random.h"
#include "engine/search/rebuild.h"

#include <stdlib.h>

enum { COUNT = 30011 };

static NbParticle particle_at(const void *points, size_t index) {
    NbParticle particle = {0};
    memcpy(particle.position, ((const NbPoints *)points)->items[index].position, sizeof particle.position);
    return particle;
}

typedef struct {
    NbSpace space;
    NbPoints points;
    NbGpu *gpu;
    NbStore store;
    NbSearch search;
} Scene;

static void open_scene(Scene *scene, NbLoops loops, NbSearchOptions options) {
    NbError error;
    assert_ok(nb_space_choose_units(&scene->space, &error));
    assert_ok(nb_gpu_open(&(NbRunOptions){.loops = loops}, &scene->gpu, &error));
    assert_ok(nb_store_create(&scene->store, scene->gpu, 0, scene->points.count, NB_USUAL_FIELDS, &error));
    assert_ok(nb_store_fill(&scene->store, NB_MOBILE, &scene->space,
                            &(NbPointSource){particle_at, &scene->points}, &error));
    assert_ok(nb_search_create(&scene->search, &(NbSearchPlan){&scene->space, options, 30, 1}, scene->gpu,
                               &scene->store, &error));
}

static void close_scene(Scene *scene) {
    nb_gpu_close(scene->gpu);
    nb_points_free(&scene->points);
}

static void fill_unevenly(Scene *scene, int dimensions) {
    NbError error;
    double side = dimensions == 2 ? 150 : 25;
    *scene = (Scene){{dimensions,
                      {{0}, {side, side, dimensions == 2 ? 0 : side}},
                      {NB_PERIODIC, NB_REFLECT, NB_OPEN},
                      .radius = 1}};
    NbRandom random = nb_random_stream(7, 0, NB_RANDOM_POSITION);
    for (size_t k = 0; k < COUNT; k++) {
        /* Cubing crowds one corner, and leaves many cells empty. */
        double position[3] = {0};
        for (int axis = 0; axis < dimensions; axis++)
            position[axis] = side * pow(nb_random_uniform(&random), 3);
        assert_ok(nb_points_add(&scene->points, position, NULL, &error));
    }
}

static uint32_t cell_of(const NbDeviceGrid *grid, const NbSpace *space, const double position[3]) {
    uint32_t cell = 0;
    for (int axis = 2; axis >= 0; axis--) {
        int64_t from_origin = nb_space_to_fixed(space, axis, position[axis]) - grid->origin[axis];
        cell = cell * (uint32_t)grid->cells[axis] +
               (uint32_t)(from_origin * grid->cells[axis] / (int64_t)grid->extent[axis]);
    }
    return cell;
}

static void check_order(const Scene *scene) {
    NbError error;
    const NbGrid *grid = &scene->search.grid;
    NbFrame frame = {0};
    size_t entries = grid->layout.hashed ? 1 : nb_cell_count(&grid->layout) + 1;
    uint32_t *starts = test_calloc(entries, sizeof *starts);
    assert_ok(nb_store_read(grid->store, grid->store->set[NB_MOBILE], &frame, &error));
    assert_ok(nb_buffer_read(grid->cells[NB_MOBILE], 0, entries * sizeof *starts, starts, &error));
    assert_true(grid->layout.hashed || starts[entries - 1] == COUNT);

    uint64_t last_key = 0;
    for (size_t k = 0; k < COUNT; k++) {
        const double *original = scene->points.items[frame.id[k][0]].position;
        double position[3];
        nb_frame_position(&frame, grid->space, k, position);
        for (int axis = 0; axis < 3; axis++) assert_near(position[axis], original[axis], 1e-7);
        uint32_t cell = cell_of(&grid->layout, grid->space, original);
        if (!grid->layout.hashed) assert_in_range(k, starts[cell], starts[cell + 1] - 1);
        uint64_t key = (uint64_t)cell * COUNT + frame.id[k][0] + 1;
        assert_true(key > last_key);
        last_key = key;
    }
    test_free(starts);
    nb_frame_free(&frame);
}

TEST(both_grids_order_particles_by_cell_then_id) {
    NbError error;
    for (int k = 0; k < 8; k++) {
        Scene scene;
        fill_unevenly(&scene, 2 + k % 2);
        NbSearchOptions options = {.search = k & 2 ? NB_SEARCH_HASH : NB_SEARCH_GRID};
        open_scene(&scene, k & 4 ? NB_LOOPS_VECTOR : NB_LOOPS_SCALAR, options);
        assert_ok(nb_search_update(&scene.search, 0, true, &error));
        check_order(&scene);
        close_scene(&scene);
    }
}

/* Sends one in `every` to where another is, behind the search's back. */
static void displace(Scene *scene, size_t every) {
    NbError error;
    NbFrame frame = {0};
    assert_ok(nb_store_read(&scene->store, scene->store.set[NB_MOBILE], &frame, &error));
    for (size_t k = 0; k < frame.count; k += every) {
        uint64_t id = frame.id[k][0];
        scene->points.items[id] = scene->points.items[(id * 31 + 17) % frame.count];
        NbParticle particle = particle_at(&scene->points, id);
        nb_frame_set(&frame, &scene->space, k, &particle, id);
    }
    assert_ok(nb_store_write(&scene->store, 0, &frame, &error));
    nb_frame_free(&frame);
}

TEST(an_incremental_update_gives_the_order_of_a_full_sort) {
    NbError error;
    for (int k = 0; k < 4; k++) {
        Scene scene;
        fill_unevenly(&scene, 2 + k % 2);
        open_scene(&scene, k & 2 ? NB_LOOPS_VECTOR : NB_LOOPS_SCALAR,
                   (NbSearchOptions){.search = NB_SEARCH_GRID});
        assert_ok(nb_search_update(&scene.search, 0, true, &error));
        for (size_t every = 1000; every > 0; every /= 10) {
            double movers = 0;
            displace(&scene, every);
            assert_ok(nb_merge_movers(&scene.search.merge, &scene.search.grid, 1, &movers, &error));
            assert_near(movers * (double)every, 1, 0.1);
            check_order(&scene);
        }
        close_scene(&scene);
    }
}

static NbMismatch verify(Scene *scene) {
    NbError error;
    NbMismatch mismatch;
    NbCandidateSource source = nb_search_source(&scene->search);
    assert_ok(nb_verify(&scene->search.sampler, &source, NB_MOBILE, &mismatch, &error));
    return mismatch;
}

TEST(verifying_catches_a_stale_search) {
    NbError error;
    for (int k = 0; k < 4; k++) {
        Scene scene;
        fill_unevenly(&scene, 3);
        open_scene(&scene, k & 2 ? NB_LOOPS_VECTOR : NB_LOOPS_SCALAR, (NbSearchOptions){.skin = k % 2 * 0.1});
        scene.store.set[NB_MOBILE].count = 3000; /* few enough to list */
        assert_ok(nb_search_update(&scene.search, 0, true, &error));
        assert_int_equal(scene.search.schedule.skin > 0, k % 2);
        assert_false(verify(&scene).found);
        displace(&scene, 100);
        assert_true(verify(&scene).found);
        close_scene(&scene);
    }
}

static void force_smallest_table(Scene *scene) {
    NbError error;
    assert_ok(nb_segments_create(&scene->search.grid.segments[NB_MOBILE], scene->gpu, 0, &error));
    assert_ok(nb_search_update(&scene->search, 0, true, &error));
}

TEST(the_smallest_hash_table_gives_neither_repeats_nor_misses) {
    NbError error;
    const double positions[][3] = {{5.2, 5.2, 0}, {5.7, 5.2, 0}, {-5.2, -5.2, 0}, {-5.7, -5.2, 0}};
    for (NbLoops loops = NB_LOOPS_SCALAR; loops <= NB_LOOPS_VECTOR; loops++) {
        Scene scene = {{3, {{0}, {1, 1, 1}}, {NB_OPEN, NB_OPEN, NB_OPEN}, .radius = 1}};
        for (size_t k = 0; k < NB_COUNT(positions); k++)
            assert_ok(nb_points_add(&scene.points, positions[k], NULL, &error));
        open_scene(&scene, loops, (NbSearchOptions){.search = NB_SEARCH_HASH});
        force_smallest_table(&scene);
        NbSearchStatistics statistics;
        NbCandidateSource source = nb_search_source(&scene.search);
        assert_ok(nb_search_statistics(&scene.search.sampler, &source, &statistics, &error));
        assert_true(statistics.neighbors == 1 && scene.search.grid.segments[NB_MOBILE].slot_bits <= 3);
        close_scene(&scene);

        fill_unevenly(&scene, 3);
        open_scene(&scene, loops, (NbSearchOptions){.search = NB_SEARCH_HASH});
        force_smallest_table(&scene);
        check_order(&scene);
        assert_false(verify(&scene).found);
        close_scene(&scene);
    }
}

static int compare_keys(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

TEST(the_radix_sort_agrees_with_qsort) {
    NbError error;
    static uint64_t keys[COUNT], sorted[COUNT];
    for (NbLoops loops = NB_LOOPS_SCALAR; loops <= NB_LOOPS_VECTOR; loops++) {
        for (size_t k = 0; k < COUNT; k++) keys[k] = (k % 20000) * 0xd1342543de82ef95U >> (1 + k % 50);
        Scene scene = {{3, {{0}, {1, 1, 1}}, {NB_OPEN, NB_OPEN, NB_OPEN}, .radius = 1}};
        open_scene(&scene, loops, (NbSearchOptions){0});
        NbBuffer *buffer = NULL;
        assert_ok(nb_buffer_create(scene.gpu, sizeof keys, &buffer, &error));
        assert_ok(nb_buffer_write(buffer, 0, sizeof keys, keys, &error));
        assert_ok(nb_radix_sort(&(NbRadixSort){0}, &scene.search.grid.scan, &buffer, COUNT, 63, &error));
        assert_ok(nb_buffer_read(buffer, 0, sizeof sorted, sorted, &error));
        qsort(keys, COUNT, sizeof *keys, compare_keys);
        assert_memory_equal(keys, sorted, sizeof keys);
        close_scene(&scene);
    }
}

static void check_prefix_sum(NbLoops loops, size_t entries) {
    NbError error;
    NbText source = {0};
    nb_store_begin_source(&source, NB_USUAL_FIELDS, 2);
    nb_add_kernel_file(&source, "engine/prefix_sum.cl");
    NbGpu *gpu = NULL;
    NbProgram *program = NULL;
    NbBuffer *buffer = NULL;
    assert_ok(nb_gpu_open(&(NbRunOptions){.loops = loops}, &gpu, &error));
    assert_ok(nb_program_build(gpu, &source, &program, &error));
    NbScan scan = {gpu, program};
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
    NbDeviceGrid grid = nb_grid_layout(&space, &(NbGridRequest){nb_window_whole(&space), 1, {4, 2, 2}, 1e5});
    assert_in_range(nb_cell_count(&grid), 50000, 100000);
    assert_true(grid.coarse);
}

RUN_TESTS(cmocka_unit_test(prefix_sums_of_one_two_and_three_levels),
          cmocka_unit_test(the_radix_sort_agrees_with_qsort),
          cmocka_unit_test(both_grids_order_particles_by_cell_then_id),
          cmocka_unit_test(an_incremental_update_gives_the_order_of_a_full_sort),
          cmocka_unit_test(verifying_catches_a_stale_search),
          cmocka_unit_test(the_smallest_hash_table_gives_neither_repeats_nor_misses),
          cmocka_unit_test(a_huge_domain_keeps_to_its_budget_of_cells))
