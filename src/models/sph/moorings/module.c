/* Gives mooring lines the water that they are in. The water does not feel them. */
#include "solids/lines/module.h"
#include "models/sph/moorings/first_water.h"
#include "models/sph/moorings/immersion.h"
#include "models/sph/water.h"
#include "solids/walls.h"

/* In so many steps the fastest water goes about a spacing. */
enum { STEPS_PER_SAMPLE = 8 };

enum { NODES_IN_A_STRETCH = 8 };

extern const NbModule nb_moorings_module;

typedef struct {
    NbLineBall *balls;
    size_t ball_count, node_count;
    int64_t *sums;
    double time; /* of the last sample */
    NbBuffer *device_balls, *device_sums;
    NbArena arena;
} Sampler;

static size_t sum_bytes(const Sampler *sampler) {
    return NB_NODE_SUMS * sampler->node_count * sizeof *sampler->sums;
}

/* Round the nodes from `first` to before `end`. */
static NbLineBall ball_round(const NbLine *line, size_t first, size_t end) {
    const NbSpace *space = &line->scene->space;
    double center[3], reach = 1 + 1.001 * nb_line_enclose(line, first, end, center) / space->radius;
    NbLineBall ball = {.reach_squared = (float)(reach * reach)};
    for (int axis = 0; axis < space->dimensions; axis++)
        ball.center[axis] = nb_space_to_fixed(space, axis, center[axis]);
    return ball;
}

static void list_balls(Sampler *sampler, const NbLines *lines) {
    NbLineBall *balls = sampler->balls;
    uint32_t count = 0, node = 0;
    for (const NbLine *line = lines->items; line < lines->items + lines->count; line++) {
        size_t nodes = line->segments + 1, whole = count++;
        balls[whole] = ball_round(line, 0, nodes);
        for (size_t first = 0; first < nodes; first += NODES_IN_A_STRETCH) {
            size_t end = first + NODES_IN_A_STRETCH < nodes ? first + NODES_IN_A_STRETCH : nodes,
                   stretch = count++;
            balls[stretch] = ball_round(line, first, end);
            for (size_t k = first; k < end; k++) {
                NbLineBall *ball = &balls[count++];
                *ball = ball_round(line, k, k + 1);
                ball->after = count;
                ball->node = node++;
                ball->is_node = true;
            }
            balls[stretch].after = count;
        }
        balls[whole].after = count;
    }
}

static NbStatus sum_at_nodes(Sampler *sampler, NbStepper *stepper, NbError *error) {
    uint32_t count = (uint32_t)sampler->ball_count;
    list_balls(sampler, nb_moving_lines(stepper));
    NB_TRY(nb_buffer_write(sampler->device_balls, 0, count * sizeof *sampler->balls, sampler->balls, error));
    NB_TRY(nb_buffer_clear(sampler->device_sums, sum_bytes(sampler), error));
    NbArguments arguments = {{NB_BUFFER(balls, sampler->device_balls), NB_VALUE(ball_count, count),
                              NB_BUFFER(sums, sampler->device_sums)}};
    NB_TRY(nb_stepper_launch(stepper, "sample_at_lines", stepper->store->set[NB_MOBILE], &arguments, error));
    NB_TRY(nb_buffer_read(sampler->device_sums, 0, sum_bytes(sampler), sampler->sums, error));
    return nb_ranks_sum(stepper->ranks, sampler->sums, NB_NODE_SUMS * sampler->node_count, error);
}

static NbStatus sample(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    Sampler *sampler = nb_stepper_part(stepper, &nb_moorings_module);
    const NbLines *lines = nb_moving_lines(stepper);
    NB_TRY(sum_at_nodes(sampler, stepper, error));
    const int64_t *sums = sampler->sums;
    for (NbLine *line = lines->items; line < lines->items + lines->count; line++) {
        nb_line_immerse(line, sums, time->start - sampler->time, &nb_walls_of(stepper)->bodies, time->start);
        sums += NB_NODE_SUMS * (line->segments + 1);
    }
    sampler->time = time->start;
    return NB_OK;
}

static bool is_used(const NbScene *scene) {
    return scene->lines.count > 0 && (scene->mobile_count > 0 || scene->openings.count > 0);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)scene, (void)error;
    NbPlan *plan = &setup->plan;
    nb_plan_stage(plan,
                  (NbStage){"sample at lines", NB_PHASE_PREPARE, .run = sample, .every = STEPS_PER_SAMPLE});
    nb_plan_file(plan, NB_TYPES, "models/sph/moorings/abi.h");
    nb_plan_file(plan, NB_RULES, "models/sph/moorings/sample.cl");
    return NB_OK;
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    Sampler *sampler = part;
    const NbLines *lines = nb_lines_of(scene);
    for (const NbLine *line = lines->items; line < lines->items + lines->count; line++) {
        size_t nodes = line->segments + 1;
        sampler->node_count += nodes;
        sampler->ball_count += 1 + (nodes + NODES_IN_A_STRETCH - 1) / NODES_IN_A_STRETCH + nodes;
    }
    sampler->balls = nb_arena_allocate(&sampler->arena, sampler->ball_count, sizeof *sampler->balls);
    sampler->sums = nb_arena_allocate(&sampler->arena, 1, sum_bytes(sampler));
    if (!sampler->balls || !sampler->sums) return nb_fail_memory(error);
    NB_TRY(nb_buffer_create(stepper->gpu, sampler->ball_count * sizeof *sampler->balls,
                            &sampler->device_balls, error));
    return nb_buffer_create(stepper->gpu, sum_bytes(sampler), &sampler->device_sums, error);
}

static void stop(void *part) {
    nb_arena_free(&((Sampler *)part)->arena);
}

static void visit_state(void *part, NbState *state) {
    nb_state_values(state, "lines", &(NbArray){"sample_time", NB_F64, 1}, &((Sampler *)part)->time);
}

const NbModule nb_moorings_module = {
    .family = &nb_fluid_family,
    .fill = {[NB_FILL_SETTLE] = nb_moorings_settle},
    .is_used = is_used,
    .declare = declare,
    .run_size = sizeof(Sampler),
    .start = start,
    .stop = stop,
    .state = visit_state,
};
