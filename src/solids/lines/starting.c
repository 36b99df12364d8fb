#include "solids/lines/starting.h"

#include "scene/module.h"
#include "solids/lines/snapshots.h"

#include <string.h>

/* Of all the links on a solid together: the square of the radians that they may swing it by in a step, and
 * the share of its velocity that they may take. It would be unstable from 4 and 2 on. */
#define LINK_SWING 0.5
#define LINK_DAMPING 0.25

/* However much its links give, a line keeps this share of its own stretch. */
#define LEAST_OWN_STRETCH 0.1

/* ---- Links to free solids ---- */

static double longest_step(const NbScene *scene) {
    if (!isnan(scene->fixed_step)) return scene->fixed_step;
    return fmin(scene->model->stable_step(scene, (const float[NB_PEAK_COUNT]){0}), scene->longest_step);
}

/* The square of the fastest rate at which links of a stiffness of 1 could swing a solid, or a little more.
 * For its turning, a sum along a row stands for the largest eigenvalue. */
static double total_mobility(const NbScene *scene, size_t index) {
    if (index == NB_NO_SOLID || !scene->solids[index].motion.is_free) return 0;
    const NbSolid *solid = &scene->solids[index];
    const NbLines *lines = nb_lines_of(scene);
    NbMatrix leverage = {0}, inverse = nb_matrix_inverse(solid->rigid.inertia, solid->rigid.fixed_about);
    double shifting = 0, turning = 0, arm[3], row[3];
    for (size_t k = 0; k < 2 * lines->count; k++) {
        const NbLineEnd *end = &lines->items[k / 2].ends[k % 2];
        if (end->solid != index) continue;
        nb_subtract(end->point, solid->motion.center, arm);
        nb_inertia_add(&leverage, 1, arm);
        shifting += 1 / solid->rigid.mass;
    }
    for (int axis = 0; axis < 3; axis++) {
        nb_matrix_times(&leverage, inverse.at[axis], row);
        turning = fmax(turning, fabs(row[0]) + fabs(row[1]) + fabs(row[2]));
    }
    return shifting + turning;
}

/* Gives its compliance. It starts with the force that the line has there. */
static double make_link(NbLine *line, int end, double dt) {
    NbLineEnd *link = &line->ends[end];
    NbLineEndState *held = &line->held[end];
    double mobility = total_mobility(line->scene, link->solid), offset[3];
    if (mobility == 0) return 0;
    link->stiffness = LINK_SWING / (mobility * dt * dt);
    link->damping = LINK_DAMPING / (mobility * dt);
    memcpy(held->pull, held->force, sizeof held->pull);
    nb_subtract(nb_line_end_node(line, end)->position, held->place, offset);
    nb_add_scaled(held->force, -link->stiffness, offset, link->preload);
    return 1 / link->stiffness;
}

/* The segments are made stiffer by what the links give, so that the whole stretches as it should. Their
 * lengths change to keep the tensions, unless an earlier run has done that. */
static void link_ends(NbScene *scene, NbLine *line, bool is_carried) {
    double dt = longest_step(scene), give = make_link(line, 0, dt) + make_link(line, 1, dt);
    if (give == 0) return;
    double length = line->keys->length, wanted = length / line->axial_stiffness;
    double own = fmax(wanted - give, LEAST_OWN_STRETCH * wanted);
    line->axial_stiffness = length / own;
    for (size_t k = 0; k < line->segments && !is_carried; k++)
        line->nodes[k].length += line->nodes[k].tension * (wanted - own) / (double)line->segments;
    if (own + give > 1.01 * wanted)
        nb_text_add(&scene->notes,
                    "%s is stiffer than its solid can follow in a time step, so a snap load finds an "
                    "axial_stiffness of %.3g N; a time.dt of %.2g s would give it all\n",
                    nb_line_label(line).text, length / (own + give),
                    dt * sqrt((1 - LEAST_OWN_STRETCH) * wanted / give));
}

/* ---- Telling the user ---- */

static void warn_if_outside(NbScene *scene, const NbLine *line) {
    const NbSpace *space = &scene->space;
    for (size_t k = 0; k <= line->segments; k++) {
        double place[3];
        nb_line_node_place(line, k, place);
        for (int axis = 0; axis < 3 && axis < space->dimensions; axis++) {
            double beyond = fmax(space->box.min[axis] - place[axis], place[axis] - space->box.max[axis]);
            if (space->boundary[axis] != NB_REMOVE || beyond <= space->radius) continue;
            nb_text_add(&scene->warnings,
                        "%s leaves the domain near %s, and hangs there as in air. If that is not meant, "
                        "enlarge the domain, or give the line a solid to lie on\n",
                        nb_line_label(line).text,
                        nb_rounded_point(place, space->dimensions, scene->scale.spacing / 10).text);
            return;
        }
    }
}

static double without_noise(double part, const double whole[3]) {
    return part > 1e-4 * nb_length(whole) ? part : 0;
}

static void report(NbScene *scene, const NbLine *line, bool is_carried) {
    const double *force = line->held[0].force;
    double down = -nb_dot(force, line->up), across[3], lying = 0;
    nb_add_scaled(force, down, line->up, across);
    for (size_t k = 1; k < line->segments; k++)
        lying += line->nodes[k].bearing > 0 ? nb_line_segment(line) : 0;
    nb_text_add(&scene->notes,
                "%s %s a tension of %.5g N%s at its solid, %.4g across and %.4g %s, in %zu segments",
                nb_line_label(line).text, is_carried ? "goes on from the snapshot with" : "starts with",
                nb_length(force), scene->space.dimensions == 2 ? " a meter" : "",
                without_noise(nb_length(across), force), without_noise(fabs(down), force),
                down < 0 ? "up" : "down", line->segments);
    if (lying > 0) nb_text_add(&scene->notes, "; %.3g m of it lie on the bed", lying);
    nb_text_add(&scene->notes, "\n");
    warn_if_outside(scene, line);
}

/* ---- The whole ---- */

static NbStatus start(NbScene *scene, size_t index, const NbSurroundings *around, const NbLineSolver *solver,
                      NbError *error) {
    NbLine *line = &nb_lines_of(scene)->items[index];
    NbLineKeys *keys = (NbLineKeys *)scene->lines.items + index;
    bool is_carried = false;
    NB_TRY(nb_line_carry_on(scene, line, keys, &is_carried, error));
    NB_TRY(is_carried ? around->sample(around->water, line, error)
                      : nb_line_hang(scene, line, keys, around, solver, error));
    for (size_t k = 0; k <= line->segments; k++) line->nodes[k].leeway = 0;
    report(scene, line, is_carried);
    link_ends(scene, line, is_carried);
    return NB_OK;
}

NbStatus nb_lines_start(NbScene *scene, const NbSurroundings *around, NbError *error) {
    NbArena arena = {0};
    NbLineSolver solver;
    NbStatus status = nb_line_solver_create(&solver, NB_MAX_SEGMENTS, &arena, error);
    for (size_t k = 0; status == NB_OK && k < scene->lines.count; k++) {
        status = start(scene, k, around, &solver, error);
        if (status == NB_BAD_INPUT) nb_error_extend_path(error, "lines.%zu", k);
    }
    nb_arena_free(&arena);
    return status;
}
