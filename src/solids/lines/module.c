/* Lines as a module. They are few, so they move on the host, in doubles, and alike on every rank. */
#include "solids/lines/module.h"

#include "scene/module.h"
#include "solids/lines/bed.h"
#include "solids/lines/keys.h"
#include "solids/lines/snapshots.h"
#include "solids/lines/solver.h"
#include "solids/walls.h"

#include <stdio.h>
#include <string.h>

/* In segments: how far an end may go in a substep. */
#define FARTHEST_MOVE 0.25

enum { MOST_SUBSTEPS = 1000 };

typedef struct {
    NbLines lines;
    NbLineSolver solver;
    NbMovingBed *bed; /* room for every solid */
    NbArena arena;
} Moving;

NbLines *nb_moving_lines(const NbStepper *stepper) {
    return &((Moving *)nb_stepper_part(stepper, &nb_lines_module))->lines;
}

/* ---- Stages ---- */

static void find_places(const NbLine *line, const NbBodies *bodies, double time, double places[2][3]) {
    for (int end = 0; end < 2; end++) {
        memcpy(places[end], line->ends[end].point, sizeof places[end]);
        if (line->ends[end].solid != NB_NO_SOLID) {
            NbTransform pose = nb_bodies_pose(bodies, line->ends[end].solid, time);
            nb_transform_apply(&pose, places[end], places[end]);
        }
        nb_subtract(places[end], line->origin, places[end]);
    }
}

static int count_substeps(const NbLine *line, double places[2][3], double dt) {
    double count = dt / nb_line_longest_substep(line->keys) - 1e-6;
    for (int end = 0; end < 2; end++)
        count = fmax(count, nb_distance(places[end], line->held[end].place) /
                                (FARTHEST_MOVE * nb_line_segment(line)));
    return (int)nb_clamp(ceil(count), 1, MOST_SUBSTEPS);
}

/* A solid is pulled by the mean force of the substeps, so that momentum is kept. That mean lags, which would
 * feed its swing, so it is carried on to the end of the step. */
static bool advance(const Moving *moving, NbLine *line, const NbWalls *walls, const NbStageTime *time) {
    NbLineStep step = {.axial_stiffness = line->axial_stiffness};
    nb_add_scaled(line->scene->scale.gravity, 1, walls->outside, step.gravity);
    find_places(line, &walls->bodies, time->start + time->dt, step.places);
    int count = count_substeps(line, step.places, time->dt);
    double lag = (count - 1) / (2.0 * count);
    step.dt = time->dt / count;
    for (NbLineEndState *held = line->held; held < line->held + 2; held++)
        nb_add_scaled((double[3]){0}, -lag, held->force, held->pull);
    for (int k = 0; k < count; k++) {
        if (count > 1) find_places(line, &walls->bodies, time->start + (k + 1) * step.dt, step.places);
        NbBed bed = nb_bed_at(line, &walls->bodies, time->start + k * step.dt, moving->bed);
        nb_bed_follow(&bed, line);
        if (nb_line_solve(&moving->solver, line, &step) == NB_LINE_UNSOLVED) return false;
        nb_line_take_step(&moving->solver, line, &step);
        for (NbLineEndState *held = line->held; held < line->held + 2; held++)
            nb_add_scaled(held->pull, 1.0 / count + (k + 1 == count ? lag : 0), held->force, held->pull);
    }
    return isfinite(nb_length(line->held[0].force));
}

/* To where the solids have drifted, while the device is busy with the last pass. */
static NbStatus move_lines(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    Moving *moving = nb_stepper_part(stepper, &nb_lines_module);
    for (NbLine *line = moving->lines.items; line < moving->lines.items + moving->lines.count; line++) {
        if (advance(moving, line, nb_walls_of(stepper), time)) continue;
        return nb_fail(error, NB_RUN_FAILED,
                       "%s has a tension that is out of all bounds. Check that its solids do not pull it far "
                       "beyond its length, or lower time.dt",
                       nb_line_label(line).text);
    }
    return NB_OK;
}

static NbStatus pull_bodies(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    (void)error;
    const NbLines *lines = nb_moving_lines(stepper);
    NbBodies *bodies = &nb_walls_of(stepper)->bodies;
    for (size_t k = 0; k < 2 * lines->count; k++) {
        const NbLine *line = &lines->items[k / 2];
        size_t solid = line->ends[k % 2].solid;
        if (!nb_bodies_is_loose(bodies, solid)) continue;
        double impulse[3] = {0}, arm[3], angular[3];
        nb_add_scaled(impulse, time->dt, line->held[k % 2].pull, impulse);
        nb_add_scaled(line->origin, 1, line->held[k % 2].place, arm);
        nb_subtract(arm, nb_bodies_pose(bodies, solid, bodies->time).to, arm);
        nb_cross(arm, impulse, angular);
        nb_bodies_push(bodies, solid, impulse, angular);
    }
    return NB_OK;
}

/* ---- The module ---- */

static bool is_used(const NbScene *scene) {
    return scene->lines.count > 0;
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    if (nb_solids_of(scene)->are_free)
        nb_plan_stage(&setup->plan, (NbStage){"pull bodies", NB_PHASE_COUPLE, .run = pull_bodies});
    nb_plan_stage(&setup->plan,
                  (NbStage){"move lines", NB_PHASE_FINISH, .run = move_lines, .is_early = true});
    return NB_OK;
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    (void)stepper;
    Moving *moving = part;
    const NbLines *first = nb_lines_of(scene);
    NbLine *lines = nb_arena_allocate(&moving->arena, first->count, sizeof *lines);
    moving->bed = nb_arena_allocate(&moving->arena, scene->solid_count, sizeof *moving->bed);
    if (!lines || !moving->bed) return nb_fail_memory(error);
    moving->lines = (NbLines){lines, first->count};
    size_t most = 0;
    for (size_t k = 0; k < first->count; k++) {
        size_t segments = first->items[k].segments;
        lines[k] = first->items[k];
        lines[k].nodes = nb_arena_allocate(&moving->arena, segments + 1, sizeof(NbLineNode));
        if (!lines[k].nodes) return nb_fail_memory(error);
        memcpy(lines[k].nodes, first->items[k].nodes, (segments + 1) * sizeof(NbLineNode));
        if (segments > most) most = segments;
    }
    return nb_line_solver_create(&moving->solver, most, &moving->arena, error);
}

static void stop(void *part) {
    nb_arena_free(&((Moving *)part)->arena);
}

static void visit_state(void *part, NbState *state) {
    const NbLines *lines = &((Moving *)part)->lines;
    for (size_t k = 0; k < lines->count; k++) {
        NbLine *line = &lines->items[k];
        NbShortText name;
        snprintf(name.text, sizeof name.text, "nodes_%zu", k);
        nb_state_values(
            state, "lines",
            &(NbArray){name.text, NB_F64, line->segments + 1, sizeof(NbLineNode) / sizeof(double)},
            line->nodes);
        snprintf(name.text, sizeof name.text, "last_dt_%zu", k);
        nb_state_values(state, "lines", &(NbArray){name.text, NB_F64, 1}, &line->last_dt);
        snprintf(name.text, sizeof name.text, "ends_%zu", k);
        nb_state_values(state, "lines",
                        &(NbArray){name.text, NB_F64, 2, sizeof(NbLineEndState) / sizeof(double)},
                        line->held);
    }
}

static NbStatus describe(const void *part, double time, NbSnapshotContext *context, NbArena *arena,
                         NbError *error) {
    (void)time;
    return nb_lines_describe(&((const Moving *)part)->lines, &context->lines, arena) ? NB_OK
                                                                                     : nb_fail_memory(error);
}

/* The model's module gives the lines their water, and has them hung in it. */
const NbModule nb_lines_module = {
    .size = sizeof(NbLines),
    .plan = {[NB_PLAN_EXTRAS] = nb_lines_plan},
    .fill = {[NB_FILL_MOTIONS] = nb_lines_tie},
    .is_used = is_used,
    .declare = declare,
    .run_size = sizeof(Moving),
    .start = start,
    .stop = stop,
    .state = visit_state,
    .describe = describe,
};
