#include "unit.h"

#include "engine/fields/store.h"

/* So many that they go up in several batches, through pinned memory. Some batches have one species. */
enum { COUNT = 4300000, IN_A_SPECIES = 1500001 };

static NbParticle particle_at(const void *unused, size_t index) {
    (void)unused;
    return (NbParticle){.velocity = {(float)index}, .tag = (uint32_t)(index / IN_A_SPECIES)};
}

TEST(each_particle_starts_with_the_state_of_its_species) {
    const float starts[] = {7, -1, 0.5F};
    NbError error;
    NbSpace space = {2, {{0, 0}, {1, 1}}, {NB_REFLECT, NB_REFLECT}, .radius = 0.1};
    NbFields fields = {0};
    NbGpu *gpu = NULL;
    NbStore store;
    NbFrame frame = {0};
    assert_ok(nb_space_choose_units(&space, &error));
    assert_ok(nb_fields_add(&fields, (NbField){"dye", NB_STATE, NB_F32, 1}, &error));
    assert_ok(nb_gpu_open(&(NbRunOptions){0}, &gpu, &error));
    assert_ok(nb_store_create(&store, gpu, 5, COUNT, nb_field_set(&fields, false), &error));
    assert_ok(nb_store_fill(&store, NB_MOBILE, &space, &(NbPointSource){particle_at, .species_state = starts},
                            &error));
    assert_ok(nb_store_read(&store, store.set[NB_MOBILE], &frame, &error));
    size_t right = 0;
    for (size_t k = 0; k < COUNT; k++)
        right += frame.id[k][0] == k && frame.velocity[k][0] == (float)k &&
                 *nb_frame_state(&frame, k) == starts[k / IN_A_SPECIES];
    assert_int_equal(right, COUNT);
    nb_frame_free(&frame);
    nb_gpu_close(gpu);
}

RUN_TESTS(cmocka_unit_test(each_particle_starts_with_the_state_of_its_species))
