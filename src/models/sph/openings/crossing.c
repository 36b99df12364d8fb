#include "models/sph/openings/crossing.h"

#include "models/sph/openings/section.h"
#include "solids/tags.h"

#include <string.h>

/* In spacings that the water at the openings goes. Each change forces a rebuild. */
#define LOOK_EVERY 0.2

/* The most steps between two gaugings is within these. A look after half as many is a gauging too, so that a
 * brisk flow needs no look for that alone. */
enum { SHORTEST_PERIOD = 4, LONGEST_PERIOD = 24 };

/* An opening that misses more of its flow draws a warning. */
#define MOST_MISSED 0.01

static size_t first_sum_of(size_t opening) {
    return NB_CROSSING_OPENINGS + NB_OPENING_SUMS * opening;
}

static size_t count_of_sums(const NbScene *scene, bool gauges) {
    const NbOpenings *all = nb_openings_of(scene);
    return first_sum_of(all->count) + (gauges ? NB_LINE_SUMS * all->line_count : 0);
}

static size_t most_seeds(const NbOpenings *all) {
    size_t count = 0;
    for (const NbOpening *opening = all->items; opening < all->items + all->count; opening++)
        count += (opening->is_upright ? opening->device.lines : nb_section_columns(opening)) *
                 (size_t)opening->rows[opening->axis];
    return count;
}

NbStatus nb_crossings_start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    NbCrossings *crossings = part;
    const NbOpenings *all = nb_openings_of(scene);
    NbArena *arena = &stepper->arena;
    size_t sums = count_of_sums(scene, true);
    *crossings = (NbCrossings){scene,
                               &stepper->population,
                               .sums = nb_arena_allocate(arena, sums, sizeof(int64_t)),
                               .newborn = nb_arena_allocate(arena, all->count, sizeof(NbParticle)),
                               .seeds = nb_arena_allocate(arena, most_seeds(all), sizeof(NbBirth)),
                               .passed = nb_arena_allocate(arena, all->count, sizeof *crossings->passed),
                               .steering = nb_arena_allocate(arena, all->count, sizeof(NbSteering)),
                               .devices = nb_arena_allocate(arena, all->count, sizeof(NbDeviceOpening)),
                               .settings = nb_arena_allocate(arena, all->count, sizeof(NbDeviceOpening)),
                               .pace = 1,
                               .gauged_at = NAN,
                               .period = SHORTEST_PERIOD};
    if (!crossings->sums || !crossings->newborn || !crossings->seeds || !crossings->passed ||
        !crossings->steering || !crossings->devices || !crossings->settings)
        return nb_fail_memory(error);
    stepper->population.held = scene->held;
    for (size_t k = 0; k < all->count; k++) {
        const NbOpening *opening = &all->items[k];
        crossings->newborn[k] = nb_point_particle(&opening->sample);
        crossings->devices[k] = opening->device;
        crossings->keeps_time |=
            opening->keys->table || opening->follows_stage || opening->device.kind == NB_OPENING_LEVEL;
    }
    NB_TRY(nb_buffer_create_from(stepper->gpu, crossings->devices, all->count * sizeof(NbDeviceOpening),
                                 &crossings->openings, error));
    nb_stepper_bind(stepper, NB_BUFFER(openings, crossings->openings));
    return nb_buffer_create(stepper->gpu, sums * sizeof(int64_t), &crossings->device_sums, error);
}

static void total_passed(NbCrossings *crossings) {
    NbPopulation *population = crossings->population;
    population->entered = 0;
    population->exited = crossings->escaped;
    for (size_t k = 0; k < nb_openings_of(crossings->scene)->count; k++) {
        population->entered += crossings->passed[k][0];
        population->exited += crossings->passed[k][1];
    }
}

/* ---- Saved state ---- */

/* Only the part of a device's struct that a gauging sets, so that no index comes from a file. */
static void visit_settings(NbCrossings *crossings, NbState *state) {
    size_t first = offsetof(NbDeviceOpening, kind),
           bytes = offsetof(NbDeviceOpening, resistance) + sizeof(float) - first;
    size_t count = nb_openings_of(crossings->scene)->count;
    for (size_t k = 0; k < count; k++)
        memcpy(crossings->settings + k * bytes, (char *)&crossings->devices[k] + first, bytes);
    nb_state_values(state, "openings", &(NbArray){"settings", NB_I32, count, bytes / sizeof(uint32_t)},
                    crossings->settings);
    for (size_t k = 0; k < count; k++)
        memcpy((char *)&crossings->devices[k] + first, crossings->settings + k * bytes, bytes);
}

void nb_crossings_state(void *part, NbState *state) {
    static const NbStateField fields[] = {NB_SAVED("odometer", NbPopulation, travel),
                                          NB_SAVED("next_id", NbPopulation, next_id),
                                          NB_SAVED("buffered", NbPopulation, held),
                                          {0}};
    static const NbStateField gaugings[] = {NB_SAVED("gauged_at", NbCrossings, gauged_at),
                                            NB_SAVED("pace", NbCrossings, pace),
                                            NB_SAVED("waited", NbCrossings, waited),
                                            NB_SAVED("period", NbCrossings, period),
                                            {0}};
    NbCrossings *crossings = part;
    size_t count = nb_openings_of(crossings->scene)->count;
    nb_state_fields(state, "openings", fields, crossings->population);
    nb_state_values(state, "openings", &(NbArray){"passed", NB_U64, count, 2}, crossings->passed);
    if (state->restoring ? nb_state_holds(state, "openings", "escaped") : crossings->escaped > 0)
        nb_state_values(state, "openings", &(NbArray){"escaped", NB_U64, 1}, &crossings->escaped);
    total_passed(crossings);
    if (state->restoring && !nb_state_holds(state, "openings", "gauged_at")) return;
    nb_state_fields(state, "openings", gaugings, crossings);
    nb_state_values(state, "openings",
                    &(NbArray){"steering", NB_F64, count, sizeof(NbSteering) / sizeof(double)},
                    crossings->steering);
    visit_settings(crossings, state);
    crossings->devices_are_sent &= !state->restoring;
}

void nb_crossings_sum_up(const void *part, double time, NbWarnings *warnings) {
    (void)time;
    const NbCrossings *crossings = part;
    const NbOpenings *all = nb_openings_of(crossings->scene);
    for (size_t k = 0; k < all->count; k++) {
        const NbDischarge *discharge = &crossings->steering[k].discharge;
        if (discharge->missed <= MOST_MISSED * discharge->asked) continue;
        nb_warn(warnings,
                "%s missed %.2g%% of its flow, since too little water came to it; lower it or its flow",
                nb_opening_label(crossings->scene, &all->items[k]).text,
                100 * fmin(discharge->missed / discharge->asked, 1));
    }
}

/* ---- A gauging ---- */

static NbGauging read_gauging(const NbCrossings *crossings, size_t index, const NbStageTime *time) {
    const NbScene *scene = crossings->scene;
    const NbOpening *opening = &nb_openings_of(scene)->items[index];
    const int64_t *sums = crossings->sums + first_sum_of(index);
    const uint64_t *passed = crossings->passed[index];
    double center[3], head = (double)sums[NB_OPENING_HEADS] / NB_GAUGING_UNIT / (double)sums[NB_OPENING_NEAR];
    nb_box_center(&opening->face, center);
    return (NbGauging){time->start,
                       fmax(time->start - crossings->gauged_at, 0),
                       (double)crossings->period * time->dt,
                       nb_water_of(scene)->volume * ((double)passed[0] - (double)passed[1]),
                       center[scene->space.dimensions - 1] + head * scene->space.radius,
                       crossings->sums + count_of_sums(scene, false) +
                           (size_t)NB_LINE_SUMS * opening->device.first_line};
}

static NbBirth *seed_column(const NbCrossings *crossings, size_t index, size_t column, NbBirth *seed) {
    const NbScene *scene = crossings->scene;
    const NbOpening *opening = &nb_openings_of(scene)->items[index];
    double point[3];
    nb_section_front(scene, opening, column, point);
    for (int64_t layer = 0; layer < opening->rows[opening->axis]; layer++, seed++) {
        point[opening->axis] = nb_opening_layer(opening, layer);
        *seed = (NbBirth){UINT64_MAX - (uint64_t)(seed - crossings->seeds), .kind = (uint32_t)index};
        for (int axis = 0; axis < scene->space.dimensions; axis++)
            seed->position[axis] = nb_space_to_fixed(&scene->space, axis, point[axis]);
    }
    return seed;
}

/* A buffer grows upward by itself, but a line that has run dry needs its first row. Gives the next seed. */
static NbBirth *seed_lines(const NbCrossings *crossings, size_t index, const NbGauging *gauging,
                           NbBirth *seed) {
    const NbScene *scene = crossings->scene;
    const NbOpening *opening = &nb_openings_of(scene)->items[index];
    const NbDeviceOpening *device = &crossings->devices[index];
    if (device->kind != NB_OPENING_FEEDS && device->kind != NB_OPENING_LEVEL) return seed;
    for (size_t k = 0; k < device->lines; k++) {
        size_t root = opening->lines[k].root;
        if (root == SIZE_MAX || gauging->lines[k * NB_LINE_SUMS + NB_LINE_HELD] > 0) continue;
        double front[3];
        nb_section_front(scene, opening, root, front);
        float height = nb_opening_height(scene, opening, front[scene->space.dimensions - 1]);
        if (device->levels[k * device->strips / device->lines] - height < NB_FLOODS_AT * device->spacing)
            continue;
        size_t end = opening->is_upright ? root + 1 : nb_section_columns(opening);
        for (size_t column = root; column < end; column++) {
            if (opening->is_open[column]) seed = seed_column(crossings, index, column, seed);
        }
    }
    return seed;
}

/* Gives the number of seeds. */
static size_t steer(NbCrossings *crossings, const NbStageTime *time) {
    const NbScene *scene = crossings->scene;
    const NbOpenings *all = nb_openings_of(scene);
    NbBirth *seed = crossings->seeds;
    double wait = INFINITY;
    for (size_t k = 0; k < all->count; k++) {
        const NbOpening *opening = &all->items[k];
        NbSteering *steering = &crossings->steering[k];
        NbDeviceOpening *device = &crossings->devices[k];
        NbGauging gauging = read_gauging(crossings, k, time);
        device->since = (float)time->start;
        if (nb_prescribes_flow(&opening->given))
            nb_discharge_steer(&steering->discharge, scene, opening, &gauging, device);
        else if (nb_prescribes_level(&opening->given))
            wait = fmin(wait, nb_radiation_steer(steering->strips, scene, opening, &gauging, device));
        seed = seed_lines(crossings, k, &gauging, seed);
    }
    crossings->gauged_at = time->start;
    crossings->waited = 0;
    crossings->period = (int64_t)nb_clamp(wait / time->dt, SHORTEST_PERIOD, LONGEST_PERIOD);
    crossings->devices_are_sent = false;
    return (size_t)(seed - crossings->seeds);
}

/* ---- A look ---- */

static NbStatus send_devices(NbCrossings *crossings, NbError *error) {
    if (crossings->devices_are_sent) return NB_OK;
    crossings->devices_are_sent = true;
    return nb_buffer_write(crossings->openings, 0,
                           nb_openings_of(crossings->scene)->count * sizeof(NbDeviceOpening),
                           crossings->devices, error);
}

static NbStatus find_crossings(NbCrossings *crossings, NbStepper *stepper, uint32_t gauges,
                               size_t *own_births, NbError *error) {
    size_t sums = count_of_sums(crossings->scene, gauges), bytes = sums * sizeof(int64_t);
    uint32_t count = (uint32_t)nb_openings_of(crossings->scene)->count;
    NB_TRY(nb_buffer_reserve(stepper->gpu, stepper->population.held * sizeof(NbBirth), &crossings->births,
                             error));
    NB_TRY(nb_buffer_clear(crossings->device_sums, bytes, error));
    NbArguments arguments = {{NB_VALUE(count, count), NB_VALUE(gauges, gauges),
                              NB_BUFFER(sums, crossings->device_sums), NB_BUFFER(births, crossings->births)}};
    NB_TRY(nb_stepper_launch(stepper, "cross_openings", stepper->store->set[NB_MOBILE], &arguments, error));
    NB_TRY(nb_buffer_read(crossings->device_sums, 0, bytes, crossings->sums, error));
    *own_births = (size_t)crossings->sums[NB_CROSSING_BIRTHS];
    return nb_ranks_sum(stepper->ranks, crossings->sums, sums, error);
}

static void count_crossings(NbCrossings *crossings, NbStepper *stepper) {
    NbPopulation *population = crossings->population;
    for (size_t k = 0; k < nb_openings_of(crossings->scene)->count; k++) {
        const int64_t *sums = crossings->sums + first_sum_of(k);
        crossings->passed[k][0] += (uint64_t)sums[NB_OPENING_ENTERED];
        crossings->passed[k][1] += (uint64_t)sums[NB_OPENING_LEFT];
        population->held += (uint64_t)(sums[NB_OPENING_LEFT] - sums[NB_OPENING_ENTERED]);
    }
    crossings->escaped += (uint64_t)crossings->sums[NB_CROSSING_ESCAPED];
    total_passed(crossings);
    crossings->pace = crossings->sums[NB_CROSSING_FAST]    ? 1
                      : crossings->sums[NB_CROSSING_BRISK] ? NB_FAST_SHARE
                                                           : NB_BRISK_SHARE;
    population->held -= (uint64_t)crossings->sums[NB_CROSSING_DROPPED];
    stepper->search->removed +=
        (uint32_t)(crossings->sums[NB_CROSSING_DROPPED] + crossings->sums[NB_CROSSING_ESCAPED]);
}

static NbStatus look(NbCrossings *crossings, NbStepper *stepper, const NbStageTime *time, bool gauges,
                     NbError *error) {
    const NbSpace *space = &crossings->scene->space;
    NbBirths births = {
        .kinds = crossings->newborn, .distance = space->overhang / space->radius, .seeds = crossings->seeds};
    NB_TRY(find_crossings(crossings, stepper, gauges, &births.count, error));
    count_crossings(crossings, stepper);
    if (gauges) births.seed_count = steer(crossings, time);
    NB_TRY(send_devices(crossings, error));

    uint64_t born = (uint64_t)crossings->sums[NB_CROSSING_BIRTHS] + births.seed_count;
    if (born == 0) return NB_OK;
    crossings->population->held += born;
    births.log = crossings->births;
    NbStatus status = nb_population_give_birth(crossings->population, stepper->search, &births, error);
    if (status == NB_NO_RESOURCES)
        nb_error_prefix(error, "there is no room for the water that the inlets bring");
    return status;
}

NbStatus nb_crossings_stage(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    NbCrossings *crossings = nb_stepper_part(stepper, &nb_openings_module);
    const NbScene *scene = crossings->scene;
    NB_TRY(send_devices(crossings, error));
    crossings->waited++;
    bool must_gauge =
        isnan(crossings->gauged_at) || (crossings->keeps_time && crossings->waited >= crossings->period);
    double gone = crossings->pace * stepper->population.travel * scene->space.radius / scene->scale.spacing;
    if (!must_gauge && gone < LOOK_EVERY) return NB_OK;
    stepper->population.travel = 0;
    return look(crossings, stepper, time, must_gauge || 2 * crossings->waited >= crossings->period, error);
}
