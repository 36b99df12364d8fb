/* A line is let down in the run's own steps, each from rest. They grow while they go well, and long ones are
 * those of Newton's method for the balance of forces. */
#include "solids/lines/hanging.h"

#include "solids/lines/bed.h"
#include "solids/lines/keys.h"

#include <string.h>

enum { PATIENCE = 100, MOST_STEPS = 2000 };

/* The share of the tension that the length of the segments may cost. */
#define TENSION_ERROR 0.007

/* In radians: segments that bend by more at a node tell nothing of the true curve. */
#define SHARP_BEND 0.7

/* Over gravity: the acceleration that a line at rest may have left, and one that draws a warning. */
#define AT_REST 1e-7
#define RESTLESS 1e-2

/* In the line's time scale. */
#define FIRST_STEP 0.02
#define LONGEST_STEP 3.0
#define SHORTEST_STEP 1e-5

/* Over the line's weight: the stiffness that it is first let down with, so that a poor guess does no harm. */
#define FIRST_STIFFNESS 100

/* In spacings: how far a node may move before its water is sampled again. */
#define STALE 0.01

/* ---- Guessing ---- */

/* Each node starts a little above the bed, and so above a hill between the ends too. One that only touches a
 * wall is not in it. */
static void raise_out_of_bed(NbLine *line) {
    double up[3] = {line->up[0], line->up[1], line->up[2]}, stride = nb_line_segment(line) / 8;
    if (nb_length(up) == 0) up[line->scene->space.dimensions - 1] = 1;
    double shallow = fmin(stride, line->scene->scale.spacing) / 2;
    for (size_t k = 1; k < line->segments; k++) {
        double place[3], risen = 0, depth = 0;
        do {
            risen += fmax(depth, stride);
            nb_line_node_place(line, k, place);
            nb_add_scaled(place, risen, up, place);
            depth = -nb_bed_nearest(&(NbBed){line}, place, 0).distance;
        } while (depth > shallow && risen < line->keys->length);
        if (depth <= shallow) nb_add_scaled(line->nodes[k].position, risen, up, line->nodes[k].position);
    }
}

/* Along the nodes of a coarser line. */
static NbStatus lay_out(NbLine *line, size_t segments, const NbLineNode *coarse, size_t coarse_segments,
                        NbArena *arena, NbError *error) {
    line->segments = segments;
    line->nodes = nb_arena_allocate(arena, segments + 1, sizeof *line->nodes);
    if (!line->nodes) return nb_fail_memory(error);
    for (size_t k = 0; k <= segments; k++) {
        size_t from = k < segments ? k * coarse_segments / segments : coarse_segments - 1;
        double share = (double)(k * coarse_segments) / (double)segments - (double)from, along[3];
        nb_subtract(coarse[from + 1].position, coarse[from].position, along);
        nb_add_scaled(coarse[from].position, share, along, line->nodes[k].position);
        line->nodes[k].length = nb_line_segment(line);
        line->nodes[k].tension = coarse[from].tension;
    }
    raise_out_of_bed(line);
    return NB_OK;
}

/* ---- Letting down ---- */

typedef struct {
    double farthest;
    bool turns_back; /* on the whole, against the step before */
} Moves;

static Moves review(const NbLine *line, const NbLineSolver *solver, double (*last)[3]) {
    double farthest = 0, agreement = 0;
    for (size_t k = 0; k <= line->segments; k++) {
        const double *move = nb_line_move(solver, k);
        if (!(nb_length(move) <= farthest)) farthest = nb_length(move);
        agreement += nb_dot(move, last[k]);
    }
    return (Moves){farthest, agreement < 0};
}

/* Drag turns with the line a step late, so in a current long steps may go round in circles. */
static double longest_step(int count) {
    return count < PATIENCE ? LONGEST_STEP : LONGEST_STEP * pow((double)PATIENCE / count, 1.5);
}

/* Gives the acceleration that is left, over gravity. */
static NbStatus let_down(NbLine *line, const NbSurroundings *around, const NbLineSolver *solver,
                         double (*last)[3], double *unrest, NbError *error) {
    double scale = nb_line_time_scale(line->keys), unsampled = INFINITY;
    NbLineStep step = {FIRST_STEP * scale, .is_settling = true,
                       .axial_stiffness =
                           fmin(line->axial_stiffness, FIRST_STIFFNESS * nb_line_weight(line->keys))};
    memcpy(step.gravity, around->gravity, sizeof step.gravity);
    for (int end = 0; end < 2; end++)
        memcpy(step.places[end], line->held[end].place, sizeof step.places[end]);
    memset(last, 0, (line->segments + 1) * sizeof *last);
    *unrest = INFINITY;
    for (int count = 0; count<MOST_STEPS && * unrest> AT_REST; count++) {
        if (unsampled > STALE * line->scene->scale.spacing) {
            NB_TRY(around->sample(around->water, line, error));
            unsampled = 0;
        }
        nb_bed_follow(&(NbBed){line}, line);
        NbLineOutcome outcome = nb_line_solve(solver, line, &step);
        Moves moves = review(line, solver, last);
        bool is_sound = outcome == NB_LINE_SOLVED && moves.farthest <= nb_bed_reach(line);
        if (!is_sound && step.dt > SHORTEST_STEP * scale) {
            step.dt /= 2;
            continue;
        }
        if (outcome == NB_LINE_UNSOLVED || isnan(moves.farthest)) break;
        nb_line_take_step(solver, line, &step);
        for (size_t k = 0; k <= line->segments; k++) memcpy(last[k], nb_line_move(solver, k), sizeof *last);
        unsampled += step.stride = moves.farthest;
        if (step.axial_stiffness == line->axial_stiffness)
            *unrest = moves.farthest / (NB_LINE_GRAVITY * step.dt * step.dt);
        step.axial_stiffness = fmin(1.5 * step.axial_stiffness, line->axial_stiffness);
        step.dt = fmin((moves.turns_back ? 0.7 : 1.3) * step.dt, longest_step(count) * scale);
    }
    return NB_OK;
}

/* ---- Choosing the segments ---- */

/* In radians. A line that goes slack there turns as much as one that drops straight onto the bed. */
static double bend_at(const NbLine *line, size_t index) {
    const NbLineNode *node = &line->nodes[index];
    double slack = 1e-3 * nb_line_weight(line->keys) / (double)line->segments, before[3], after[3];
    bool pulls_back = (index > 0 ? node[-1].tension : nb_length(line->held[0].force)) > slack;
    if (pulls_back != (node->tension > slack)) return M_PI / 2;
    if (!pulls_back || index == 0) return 0;
    nb_subtract(node->position, node[-1].position, before);
    nb_subtract(node[1].position, node->position, after);
    nb_normalize(before);
    nb_normalize(after);
    return acos(nb_clamp(nb_dot(before, after), -1, 1));
}

/* Where a line bends sharply, as at the bed, up to half a segment's load may be borne on the wrong side. That
 * share falls with the bend, once the segments are short enough to follow it. */
static double segments_needed(const NbLine *line, const NbSurroundings *around) {
    const NbLineKeys *keys = line->keys;
    double area = M_PI / 4 * keys->diameter * keys->diameter, load = 0, bend = 0;
    for (size_t k = 0; k < line->segments; k++) {
        const NbNodeWater *water = &line->nodes[k].water;
        double own = bend_at(line, k), lift = water->depth > 0 ? water->density * area : 0;
        double weight =
            fabs(keys->mass_per_length - lift) * nb_length(around->gravity) * nb_line_segment(line);
        if (own * weight > bend * load) bend = own, load = weight;
    }
    if (load == 0) return 0;
    double sharp = load / 2 / fmax(nb_length(line->held[0].force) - load / 2, load) / TENSION_ERROR;
    return ceil((double)line->segments * (bend > SHARP_BEND ? sharp : sqrt(sharp * bend)));
}

static void choose_segments(NbScene *scene, const NbLine *line, NbLineKeys *keys,
                            const NbSurroundings *around) {
    double needed = segments_needed(line, around);
    keys->segments = (int64_t)nb_clamp(needed, NB_USUAL_SEGMENTS, NB_MAX_SEGMENTS);
    if (needed * TENSION_ERROR > 0.01 * NB_MAX_SEGMENTS)
        nb_text_add(&scene->notes,
                    "%s is so slack that its tension may be over 1%% off, by up to half a segment's weight\n",
                    nb_line_label(line).text);
}

/* ---- The whole ---- */

static NbStatus check_shape(NbScene *scene, const NbLine *line, double unrest, NbError *error) {
    double along = 0, straight = nb_length(line->held[0].place), length = line->keys->length;
    for (size_t k = 0; k < line->segments; k++)
        along += nb_distance(line->nodes[k].position, line->nodes[k + 1].position);
    /* Its weight may stretch a soft line by any amount, but takes the tension nowhere near this. */
    bool is_forced = nb_length(line->held[0].force) > 100 * nb_line_weight(line->keys);
    if (is_forced && along > (1 + NB_MOST_PRESTRETCH) * length && along > 1.001 * straight) {
        return nb_fail(error, NB_BAD_INPUT,
                       "length is %g m, too short to reach round the solids between its ends, which takes "
                       "%.4g m; lengthen it",
                       length, along);
    }
    if (isinf(unrest))
        return nb_fail(error, NB_BAD_INPUT,
                       "length is %g m, and no shape was found in which that hangs between its ends; check "
                       "that no solid is in the way",
                       length);
    if (unrest > RESTLESS)
        nb_text_add(&scene->warnings,
                    "%s found no shape in which it is quite at rest, so it starts to move\n",
                    nb_line_label(line).text);
    return NB_OK;
}

NbStatus nb_line_hang(NbScene *scene, NbLine *line, NbLineKeys *keys, const NbSurroundings *around,
                      const NbLineSolver *solver, NbError *error) {
    double last[NB_MAX_SEGMENTS + 1][3], unrest = 0;
    NB_TRY(nb_line_check_reach(line, error));
    NbLineNode straight[2] = {0};
    memcpy(straight->position, line->held[0].place, sizeof straight->position);
    bool is_given = keys->segments != NB_UNSET;
    size_t first =
        is_given && keys->segments < NB_USUAL_SEGMENTS ? (size_t)keys->segments : NB_USUAL_SEGMENTS;
    NB_TRY(lay_out(line, first, straight, 1, &scene->arena, error));
    NB_TRY(let_down(line, around, solver, last, &unrest, error));
    if (!is_given) choose_segments(scene, line, keys, around);
    if ((size_t)keys->segments > first) {
        NB_TRY(lay_out(line, (size_t)keys->segments, line->nodes, first, &scene->arena, error));
        NB_TRY(let_down(line, around, solver, last, &unrest, error));
    }
    return check_shape(scene, line, unrest, error);
}
