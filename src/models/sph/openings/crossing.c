#include "models/sph/openings/crossing.h"

#include "solids/tags.h"

/* In spacings. A change forces a rebuild, and lists last about this long in any case. */
#define LOOK_EVERY 0.2

static size_t count_of_counts(const NbScene *scene) {
    return NB_CROSSING_OPENINGS + 2 * nb_openings_of(scene)->count;
}

NbStatus nb_crossings_start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    NbCrossings *crossings = part;
    const NbOpenings *all = nb_openings_of(scene);
    NbArena *arena = &stepper->arena;
    size_t counts = count_of_counts(scene), size = sizeof(NbDeviceOpening);
    *crossings = (NbCrossings){scene,
                               &stepper->population,
                               .own_counts = nb_arena_allocate(arena, counts, sizeof(uint32_t)),
                               .all_counts = nb_arena_allocate(arena, counts, sizeof(int64_t)),
                               .newborn = nb_arena_allocate(arena, all->count, sizeof(NbParticle)),
                               .passed = nb_arena_allocate(arena, all->count, sizeof *crossings->passed)};
    if (!crossings->own_counts || !crossings->all_counts || !crossings->newborn || !crossings->passed)
        return nb_fail_memory(error);
    stepper->population.next_id = scene->mobile_count;
    stepper->population.held = scene->held;
    NB_TRY(nb_buffer_create(stepper->gpu, all->count * size, &crossings->openings, error));
    nb_stepper_bind(stepper, NB_BUFFER(openings, crossings->openings));
    for (size_t k = 0; k < all->count; k++) {
        crossings->newborn[k] = nb_point_particle(&all->items[k].sample);
        NB_TRY(nb_buffer_write(crossings->openings, k * size, size, &all->items[k].device, error));
    }
    return nb_buffer_create(stepper->gpu, counts * sizeof(uint32_t), &crossings->counts, error);
}

static void total_passed(NbCrossings *crossings) {
    NbPopulation *population = crossings->population;
    population->entered = population->exited = 0;
    for (size_t k = 0; k < nb_openings_of(crossings->scene)->count; k++) {
        population->entered += crossings->passed[k][0];
        population->exited += crossings->passed[k][1];
    }
}

void nb_crossings_state(void *part, NbState *state) {
    static const NbStateField fields[] = {NB_SAVED("odometer", NbPopulation, travel),
                                          NB_SAVED("next_id", NbPopulation, next_id),
                                          NB_SAVED("buffered", NbPopulation, held),
                                          {0}};
    NbCrossings *crossings = part;
    nb_state_fields(state, "openings", fields, crossings->population);
    nb_state_values(state, "openings",
                    &(NbArray){"passed", NB_U64, nb_openings_of(crossings->scene)->count, 2},
                    crossings->passed);
    total_passed(crossings);
}

static NbStatus find_crossings(NbCrossings *crossings, NbStepper *stepper, NbError *error) {
    size_t counts = count_of_counts(crossings->scene), bytes = counts * sizeof(uint32_t);
    uint32_t count = (uint32_t)nb_openings_of(crossings->scene)->count;
    NB_TRY(nb_buffer_reserve(stepper->gpu, stepper->population.held * sizeof(NbBirth), &crossings->births,
                             error));
    NB_TRY(nb_buffer_clear(crossings->counts, bytes, error));
    NbArguments arguments = {
        {NB_VALUE(count, count), NB_BUFFER(counts, crossings->counts), NB_BUFFER(births, crossings->births)}};
    NB_TRY(nb_stepper_launch(stepper, "cross_openings", stepper->store->set[NB_MOBILE], &arguments, error));
    NB_TRY(nb_buffer_read(crossings->counts, 0, bytes, crossings->own_counts, error));
    for (size_t k = 0; k < counts; k++) crossings->all_counts[k] = crossings->own_counts[k];
    return nb_ranks_sum(stepper->ranks, crossings->all_counts, counts, error);
}

NbStatus nb_crossings_stage(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    (void)time;
    NbCrossings *crossings = nb_stepper_part(stepper, &nb_openings_module);
    const NbScene *scene = crossings->scene;
    NbPopulation *population = &stepper->population;
    if (population->travel * scene->space.radius < LOOK_EVERY * scene->scale.spacing) return NB_OK;
    population->travel = 0;
    NB_TRY(find_crossings(crossings, stepper, error));
    const int64_t *counts = crossings->all_counts;
    for (size_t k = 0; k < nb_openings_of(scene)->count; k++) {
        const int64_t *passed = counts + NB_CROSSING_OPENINGS + 2 * k;
        crossings->passed[k][0] += (uint64_t)passed[0];
        crossings->passed[k][1] += (uint64_t)passed[1];
        population->held += (uint64_t)(passed[1] - passed[0]);
    }
    total_passed(crossings);
    population->held += (uint64_t)(counts[NB_CROSSING_BIRTHS] - counts[NB_CROSSING_DROPPED]);
    stepper->search->removed += (uint32_t)counts[NB_CROSSING_DROPPED];
    if (counts[NB_CROSSING_BIRTHS] == 0) return NB_OK;
    NbBirths births = {crossings->births, crossings->own_counts[NB_CROSSING_BIRTHS], crossings->newborn,
                       scene->space.overhang / scene->space.radius};
    NbStatus status = nb_population_give_birth(population, stepper->search, &births, error);
    if (status == NB_NO_RESOURCES)
        nb_error_prefix(error, "there is no room for the water that the inlets bring");
    return status;
}
