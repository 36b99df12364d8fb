/* The paddles that absorb, as a module: it reads their gauges, and steers them. */
#include "models/sph/absorption/abi.h"
#include "models/sph/water.h"
#include "solids/walls.h"

#include <stdio.h>
#include <string.h>

extern const NbModule nb_absorption_module;

/* With a zero after them, for a particle at the very end. */
enum { DEVICE_WEIGHTS = NB_GAUGE_WEIGHTS + 1 };

typedef struct {
    size_t solid;
    NbAbsorberMemory memory;
} Paddle;

typedef struct {
    const NbScene *scene;
    NbMotion *motions; /* the run's own */
    Paddle *paddles;
    size_t count;
    double interval, next_time; /* all are read together */
    int64_t *sums;
    NbBuffer *weights, *device_sums;
} Absorption;

static size_t count_paddles(const NbScene *scene) {
    size_t count = 0;
    for (size_t k = 0; k < scene->solid_count; k++) count += scene->solids[k].motion.absorber != NULL;
    return count;
}

static bool is_used(const NbScene *scene) {
    return count_paddles(scene) > 0;
}

/* ---- Reading ---- */

static bool spans_period(const NbSpace *space, const NbPaddleFace *face) {
    int axis = fabs(face->across[1]) > fabs(face->across[0]);
    return nb_space_periodic(space, axis) && face->width > 0.95 * nb_space_side(space, axis);
}

static NbPaddleGauge gauge_of(const Absorption *all, size_t index, double stroke) {
    const NbSpace *space = &all->scene->space;
    const NbSolid *solid = &all->scene->solids[all->paddles[index].solid];
    const NbPaddleFace *face = &solid->face;
    double reach = solid->motion.absorber->reach / space->radius, origin[3];
    bool is_even = space->dimensions == 2 || spans_period(space, face);
    NbPaddleGauge gauge = {.lean = (float)tan(stroke / face->lever),
                           .half_width = is_even ? INFINITY : (float)(face->width / 2 / space->radius),
                           .spacing = (float)(all->scene->scale.spacing / space->radius),
                           .reach = (float)reach,
                           .weights_per_radius = (float)((NB_GAUGE_WEIGHTS - 1) / reach),
                           .is_on_step = face->draft < solid->motion.absorber->depth,
                           .first_weight = (uint32_t)(index * DEVICE_WEIGHTS),
                           .sum = (uint32_t)index};
    int up = space->dimensions - 1;
    memcpy(origin, face->foot, sizeof origin);
    origin[up] = face->level - face->draft;
    gauge.shift =
        (float)((isinf(face->lever) ? stroke : gauge.lean * (face->lever - face->draft)) / space->radius);
    for (int axis = 0; axis < 3; axis++) {
        gauge.origin[axis] = nb_space_to_fixed(space, axis, origin[axis]);
        gauge.direction[axis] = (float)face->direction[axis];
        gauge.across[axis] = (float)face->across[axis];
    }
    return gauge;
}

static NbStatus read_gauges(Absorption *all, const NbStepper *stepper, double time, NbError *error) {
    size_t bytes = all->count * sizeof *all->sums;
    NB_TRY(nb_buffer_clear(all->device_sums, bytes, error));
    for (size_t k = 0; k < all->count; k++) {
        NbPaddleGauge gauge = gauge_of(all, k, nb_motion_stroke(&all->motions[all->paddles[k].solid], time));
        NbArguments arguments = {
            {NB_VALUE(gauge, gauge), NB_BUFFER(weights, all->weights), NB_BUFFER(sums, all->device_sums)}};
        nb_stepper_offer(stepper, &arguments);
        NB_TRY(nb_launch_stretches(stepper->program, "weigh_water", stepper->store->set[NB_MOBILE],
                                   &arguments, error));
    }
    NB_TRY(nb_buffer_read(all->device_sums, 0, bytes, all->sums, error));
    return nb_ranks_sum(stepper->ranks, all->sums, all->count, error);
}

static NbStatus steer(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    Absorption *all = nb_stepper_part(stepper, &nb_absorption_module);
    const NbScene *scene = all->scene;
    if (time->now < all->next_time) return NB_OK;
    all->next_time = time->now + all->interval;
    NB_TRY(read_gauges(all, stepper, time->now, error));
    for (size_t k = 0; k < all->count; k++) {
        Paddle *paddle = &all->paddles[k];
        NbMotion *motion = &all->motions[paddle->solid];
        double width = scene->space.dimensions == 3 ? scene->solids[paddle->solid].face.width : 1,
               area = (double)all->sums[k] / NB_PADDLE_GAUGE_UNIT * nb_water_of(scene)->volume / width;
        nb_absorber_steer(motion->absorber, &paddle->memory, time->now, nb_motion_stroke(motion, time->now),
                          area * motion->absorber->weights[0], &motion->correction);
    }
    return NB_OK;
}

/* ---- The module ---- */

/* After the free solids' kick, so that a resumed run finds the contacts again that were foreseen for it. That
 * is in time, since steering changes only a paddle's acceleration. */
static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)scene, (void)error;
    nb_plan_stage(&setup->plan, (NbStage){"steer paddles", NB_PHASE_COUPLE, .run = steer});
    nb_plan_file(&setup->plan, NB_TYPES, "models/sph/absorption/abi.h");
    nb_plan_file(&setup->plan, NB_RULES, "models/sph/absorption/gauge.cl");
    return NB_OK;
}

static NbStatus add_paddle(Absorption *all, size_t solid, NbError *error) {
    const NbMotion *motion = &all->motions[solid];
    const NbAbsorber *absorber = motion->absorber;
    const NbSolidState *carried = all->scene->solids[solid].carried;
    size_t index = all->count++;
    Paddle *paddle = &all->paddles[index];
    paddle->solid = solid;
    paddle->memory.still = carried ? carried->wave_gauge * absorber->gain : NAN;
    for (int k = 0; k < NB_ABSORBER_MEMORY; k++) {
        paddle->memory.times[k] = -(k + 1) * absorber->interval;
        paddle->memory.places[k] = nb_motion_stroke(motion, paddle->memory.times[k]);
    }
    all->interval = fmin(all->interval, absorber->interval);
    float weights[DEVICE_WEIGHTS] = {0};
    for (int k = 0; k < NB_GAUGE_WEIGHTS; k++)
        weights[k] = (float)(absorber->weights[k] / absorber->weights[0]);
    return nb_buffer_write(all->weights, index * sizeof weights, sizeof weights, weights, error);
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    Absorption *all = part;
    size_t count = count_paddles(scene);
    *all = (Absorption){scene, nb_walls_of(stepper)->bodies.motions,
                        nb_arena_allocate(&stepper->arena, count, sizeof *all->paddles), .interval = INFINITY,
                        .sums = nb_arena_allocate(&stepper->arena, count, sizeof *all->sums)};
    if (!all->paddles || !all->sums) return nb_fail_memory(error);
    NB_TRY(nb_buffer_create(stepper->gpu, count * sizeof(float[DEVICE_WEIGHTS]), &all->weights, error));
    NB_TRY(nb_buffer_create(stepper->gpu, count * sizeof *all->sums, &all->device_sums, error));
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (all->motions[k].absorber) NB_TRY(add_paddle(all, k, error));
    }
    return NB_OK;
}

static void visit_row(NbState *state, const char *what, size_t solid, void *values, size_t bytes) {
    NbShortText name;
    snprintf(name.text, sizeof name.text, "%s_%zu", what, solid);
    nb_state_values(state, "paddles", &(NbArray){name.text, NB_F64, bytes / sizeof(double)}, values);
}

static void visit_state(void *part, NbState *state) {
    Absorption *all = part;
    nb_state_values(state, "paddles", &(NbArray){"next_reading", NB_F64, 1}, &all->next_time);
    for (Paddle *paddle = all->paddles; paddle < all->paddles + all->count; paddle++) {
        visit_row(state, "memory", paddle->solid, &paddle->memory, sizeof paddle->memory);
        visit_row(state, "correction", paddle->solid, &all->motions[paddle->solid].correction,
                  sizeof(NbCorrection));
    }
}

static NbStatus describe(const void *part, double time, NbSnapshotContext *context, NbArena *arena,
                         NbError *error) {
    (void)time, (void)arena, (void)error;
    const Absorption *all = part;
    for (const Paddle *paddle = all->paddles; paddle < all->paddles + all->count; paddle++) {
        for (NbSolidState *state = context->solids; state < context->solids + context->solid_count; state++) {
            if (state->index == (double)paddle->solid)
                state->wave_gauge = paddle->memory.still / all->motions[paddle->solid].absorber->gain;
        }
    }
    return NB_OK;
}

const NbModule nb_absorption_module = {.family = &nb_fluid_family,
                                       .is_used = is_used,
                                       .declare = declare,
                                       .run_size = sizeof(Absorption),
                                       .start = start,
                                       .state = visit_state,
                                       .describe = describe};
