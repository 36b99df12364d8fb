/* Newton's method, with the tensions as unknowns of their own. Taken from the stretch, they would be wild
 * until the last iteration. */
#include "solids/lines/solver.h"

#include "solids/lines/bed.h"
#include "solids/lines/loads.h"

#include <string.h>

/* The share of the line's weight, or of a node's, by which a force may be off. */
#define TENSION_TOLERANCE 1e-4
#define BEARING_TOLERANCE 1e-2

/* Over the length of a segment: the most that a stretch may be off, and what rounding leaves of it. */
#define LOOSEST_STRETCH 1e-5
#define FINEST_STRETCH 1e-11

/* The bed's force grows with the cube of the depth beyond so many sinkages, so a taut line cannot cut in. */
#define HARD_DEPTH 4

/* Over the speed of a fall through the line's length: below this, friction is in proportion to the speed. */
#define CREEP 1e-4

enum { MOST_ITERATIONS = 40 };

typedef struct NbTrialNode {
    double move[3];
    NbNodeLoad load;
    double bearings[NB_BED_FACES], bearing_slopes[NB_BED_FACES];

    /* Of the segment to the next node. Its tension is the stiffness times the stretch, unless it is slack. */
    double direction[3], distance, free_length, stretch, tension;
    bool is_taut;
} Trial;

typedef struct {
    const NbLine *line;
    const NbLineStep *step;
    Trial *nodes;
    NbChainRow *rows;
    size_t first, end;         /* of the nodes whose moves are unknown */
    double stiffness, damping; /* of a segment; the first takes in the second, which is over the step */
    double sinkage, node_weight, bed_damping;
    double stretch_tolerance, tension_tolerance;
} Problem;

NbStatus nb_line_solver_create(NbLineSolver *solver, size_t segments, NbArena *arena, NbError *error) {
    solver->nodes = nb_arena_allocate(arena, segments + 1, sizeof *solver->nodes);
    solver->rows = nb_arena_allocate(arena, segments + 1, sizeof *solver->rows);
    return solver->nodes && solver->rows ? NB_OK : nb_fail_memory(error);
}

static bool is_linked(const NbLine *line, const NbLineStep *step, int end) {
    return line->ends[end].stiffness > 0 && !step->is_settling;
}

/* ---- Forces ---- */

/* Gives whether the bed's force is what the last iteration took it to be, after this change of the move. */
static bool press_bed(const Problem *problem, size_t index, const double change[3]) {
    const NbLineNode *node = &problem->line->nodes[index];
    Trial *trial = &problem->nodes[index];
    bool holds = true;
    for (size_t k = 0; k < (size_t)node->face_count; k++) {
        const NbBedFace *face = &node->faces[k];
        double before = -nb_face_gap(face, node->position);
        double depth = before + problem->step->dt * nb_dot(face->normal, face->velocity) -
                       nb_dot(face->normal, trial->move);
        double force = 0, slope = 0;
        if (depth > 0) {
            double soft = problem->node_weight / problem->sinkage,
                   deep = depth / (HARD_DEPTH * problem->sinkage);
            force = soft * depth * (1 + deep * deep) + problem->bed_damping * (depth - fmax(before, 0));
            slope = force > 0 ? soft * (1 + 3 * deep * deep) + problem->bed_damping : 0;
            force = force > 0 ? force : 0;
        }
        double expected = trial->bearings[k] - trial->bearing_slopes[k] * nb_dot(face->normal, change);
        holds &= fabs(force - expected) <= BEARING_TOLERANCE * (problem->node_weight + force);
        trial->bearings[k] = force;
        trial->bearing_slopes[k] = slope;
    }
    return holds;
}

/* Coulomb's, as a damper that gives that force at the present speed. */
static void add_friction(const Problem *problem, const NbLineNode *node, NbNodeLoad *load) {
    const NbLineKeys *keys = problem->line->keys;
    const NbBedFace *face = node->faces;
    double slide[3], carried[3];
    nb_add_scaled(face->velocity, -nb_dot(face->velocity, face->normal), face->normal, carried);
    nb_add_scaled(node->velocity, -nb_dot(node->velocity, face->normal), face->normal, slide);
    double speed = fmax(nb_distance(slide, carried), CREEP * NB_LINE_GRAVITY * nb_line_time_scale(keys));
    double damping = keys->friction * node->bearing / speed;
    nb_add_scaled(load->force, damping, carried, load->force);
    nb_stiffen(&load->stiffness, face->normal, 0, damping / problem->step->dt);
}

/* A whole line rolls onto the bed, but its nodes would strike it one by one, and make it ring. So each is
 * braked from when its two segments begin to land, which changes nothing at rest. */
static void add_cushion(const Problem *problem, const NbLineNode *node, NbNodeLoad *load) {
    const NbBedFace *face = node->faces;
    double gap = nb_face_gap(face, node->position), rise = nb_dot(face->normal, face->velocity);
    double height = fabs(nb_dot(face->normal, node[1].position) - nb_dot(face->normal, node[-1].position));
    double approach = rise - nb_dot(face->normal, node->velocity);
    if (gap < 0 || gap >= height || approach <= 0) return;
    double mass = problem->node_weight / NB_LINE_GRAVITY;
    double damping = 2 * mass * approach / (gap + problem->sinkage) * (1 - gap / height);
    nb_add_scaled(load->force, damping * rise, face->normal, load->force);
    nb_stiffen(&load->stiffness, face->normal, damping / problem->step->dt, 0);
}

/* On the solid, if the end's node makes this move. */
static void link_force(const NbLine *line, const NbLineStep *step, int end, const double move[3],
                       double force[3]) {
    const NbLineEnd *link = &line->ends[end];
    const double *position = nb_line_end_node(line, end)->position, *place = step->places[end];
    for (int axis = 0; axis < 3; axis++)
        force[axis] = link->preload[axis] + link->stiffness * (position[axis] + move[axis] - place[axis]) +
                      link->damping * (move[axis] - (place[axis] - line->held[end].place[axis])) / step->dt;
}

static void hold_end(const Problem *problem, int end) {
    const NbLine *line = problem->line;
    const NbLineStep *step = problem->step;
    Trial *trial = &problem->nodes[end ? line->segments : 0];
    if (!is_linked(line, step, end)) {
        nb_subtract(step->places[end], nb_line_end_node(line, end)->position, trial->move);
        return;
    }
    double force[3];
    link_force(line, step, end, (double[3]){0}, force);
    nb_subtract(trial->load.force, force, trial->load.force);
    for (int axis = 0; axis < 3; axis++)
        trial->load.stiffness.at[axis][axis] +=
            line->ends[end].stiffness + line->ends[end].damping / step->dt;
}

/* ---- Iterating ---- */

static void measure_segment(const Problem *problem, size_t index) {
    const NbLineNode *node = &problem->line->nodes[index];
    Trial *trial = &problem->nodes[index];
    for (int axis = 0; axis < 3; axis++)
        trial->direction[axis] =
            node[1].position[axis] - node->position[axis] + (trial[1].move[axis] - trial->move[axis]);
    trial->distance = nb_length(trial->direction);
    double inverse = trial->distance > 0 ? 1 / trial->distance : 0;
    for (int axis = 0; axis < 3; axis++) trial->direction[axis] *= inverse;
    trial->stretch = trial->distance - trial->free_length;
}

/* The first guess is that the nodes keep their velocities, and the segments their tensions. */
static void begin(const Problem *problem) {
    const NbLine *line = problem->line;
    const NbLineStep *step = problem->step;
    NbDifference rule = nb_difference(step->dt, line->last_dt);
    for (size_t k = 0; k <= line->segments; k++) {
        const NbLineNode *node = &line->nodes[k];
        Trial *trial = &problem->nodes[k];
        for (int axis = 0; axis < 3; axis++) trial->move[axis] = step->dt * node->velocity[axis];
        trial->load = nb_node_load(line, k, step->gravity, rule, step->stride + nb_length(trial->move));
        if (node->bearing > 0 && line->keys->friction > 0 && !step->is_settling)
            add_friction(problem, node, &trial->load);
        if (node->face_count > 0) add_cushion(problem, node, &trial->load);
        press_bed(problem, k, (double[3]){0});
    }
    for (int end = 0; end < 2; end++) hold_end(problem, end);
    for (size_t k = 0; k < line->segments; k++) {
        const NbLineNode *node = &line->nodes[k];
        Trial *trial = &problem->nodes[k];
        double stretch = nb_distance(node[1].position, node->position) - node->length;
        trial->free_length =
            node->length + (stretch > 0 ? stretch * problem->damping / problem->stiffness : 0);
        measure_segment(problem, k);
        trial->tension = node->tension;
        trial->is_taut = node->tension > 0 || trial->stretch > problem->stretch_tolerance;
    }
}

static void assemble(const Problem *problem) {
    const NbLine *line = problem->line;
    for (size_t k = 0; k <= line->segments; k++) {
        const Trial *trial = &problem->nodes[k];
        NbChainRow *row = &problem->rows[k];
        row->own = trial->load.stiffness;
        nb_matrix_times(&row->own, trial->move, row->value);
        nb_subtract(trial->load.force, row->value, row->value);
        for (size_t n = 0; n < (size_t)line->nodes[k].face_count; n++) {
            if (trial->bearing_slopes[n] == 0) continue;
            const double *normal = line->nodes[k].faces[n].normal;
            nb_add_scaled(row->value, trial->bearings[n], normal, row->value);
            nb_stiffen(&row->own, normal, trial->bearing_slopes[n], 0);
        }
    }
    for (size_t k = 0; k < line->segments; k++) {
        const Trial *trial = &problem->nodes[k];
        NbChainRow *row = &problem->rows[k];
        row->coupling = (NbMatrix){0};
        if (!trial->is_taut) continue;
        nb_stiffen(&row->coupling, trial->direction, problem->stiffness,
                   trial->tension / (trial->stretch > 0 ? trial->distance : trial->free_length));
        for (int side = 0; side < 2; side++) {
            nb_add_scaled(row[side].value, (1 - 2 * side) * problem->stiffness * trial->stretch,
                          trial->direction, row[side].value);
            for (int n = 0; n < 3; n++)
                nb_add_scaled(row[side].own.at[n], 1, row->coupling.at[n], row[side].own.at[n]);
        }
    }
}

/* Gives whether the segment is as the iteration took it to be. */
static bool update_segment(const Problem *problem, size_t index) {
    Trial *trial = &problem->nodes[index];
    const NbChainRow *row = &problem->rows[index];
    double expected =
        trial->stretch + nb_dot(trial->direction, row[1].value) - nb_dot(trial->direction, row->value);
    measure_segment(problem, index);
    if (!trial->is_taut) {
        trial->is_taut = trial->stretch > problem->stretch_tolerance;
        return !trial->is_taut;
    }
    double tension = problem->stiffness * expected, error = fabs(trial->stretch - expected);
    trial->tension = tension > 0 ? tension : 0;
    trial->is_taut = tension > -problem->tension_tolerance;
    return trial->is_taut &&
           (error <= problem->stretch_tolerance || error * problem->stiffness <= problem->tension_tolerance);
}

static bool update(const Problem *problem) {
    bool holds = true;
    for (size_t k = 0; k <= problem->line->segments; k++) {
        double *change = problem->rows[k].value;
        if (k < problem->first || k >= problem->end) memset(change, 0, sizeof(double[3]));
        nb_add_scaled(problem->nodes[k].move, 1, change, problem->nodes[k].move);
        holds &= press_bed(problem, k, change);
    }
    for (size_t k = 0; k < problem->line->segments; k++) holds &= update_segment(problem, k);
    return holds;
}

static Problem pose(const NbLineSolver *solver, const NbLine *line, const NbLineStep *step) {
    const NbLineKeys *keys = line->keys;
    double segment = nb_line_segment(line), count = (double)line->segments, dt = step->dt;
    Problem problem = {line,
                       step,
                       solver->nodes,
                       solver->rows,
                       .first = !is_linked(line, step, 0),
                       .end = line->segments + is_linked(line, step, 1),
                       .sinkage = nb_bed_sinkage(line),
                       .node_weight = nb_line_weight(keys) / count};
    if (!step->is_settling) {
        double critical = segment * sqrt(step->axial_stiffness * keys->mass_per_length);
        problem.damping = (isnan(keys->axial_damping) ? critical : keys->axial_damping) / (segment * dt);
        problem.bed_damping = 2 * problem.node_weight / sqrt(NB_LINE_GRAVITY * problem.sinkage) / dt;
    }
    problem.stiffness = step->axial_stiffness / segment + problem.damping;
    problem.tension_tolerance = TENSION_TOLERANCE * problem.node_weight;
    /* The next step takes back what is left of a stretch, and may have to move the whole line for it. */
    problem.stretch_tolerance = nb_clamp(TENSION_TOLERANCE * NB_LINE_GRAVITY * dt * dt / count,
                                         FINEST_STRETCH * segment, LOOSEST_STRETCH * segment);
    return problem;
}

NbLineOutcome nb_line_solve(const NbLineSolver *solver, const NbLine *line, const NbLineStep *step) {
    Problem problem = pose(solver, line, step);
    begin(&problem);
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        assemble(&problem);
        if (!nb_chain_solve(problem.rows + problem.first, problem.end - problem.first))
            return NB_LINE_UNSOLVED;
        if (update(&problem)) return NB_LINE_SOLVED;
    }
    return NB_LINE_ROUGHLY_SOLVED;
}

const double *nb_line_move(const NbLineSolver *solver, size_t index) {
    return solver->nodes[index].move;
}

/* ---- Taking the step ---- */

/* With the half segment that the end's node stands for, unless that lies on the bed. */
static void find_end_force(const NbLineSolver *solver, const NbLine *line, const NbLineStep *step, int end,
                           double force[3]) {
    const Trial *own = &solver->nodes[end ? line->segments : 0], *segment = own - end;
    if (is_linked(line, step, end)) {
        link_force(line, step, end, own->move, force);
        return;
    }
    nb_matrix_times(&own->load.stiffness, own->move, force);
    nb_subtract(own->load.force, force, force);
    const NbLineNode *node = nb_line_end_node(line, end), *next = end ? node - 1 : node + 1;
    const NbBedFace *face = next->faces;
    if (next->bearing > 0 && nb_face_gap(face, node->position) < nb_bed_sinkage(line))
        nb_add_scaled(force, fmax(-nb_dot(force, face->normal), 0), face->normal, force);
    nb_add_scaled(force, end ? -segment->tension : segment->tension, segment->direction, force);
}

void nb_line_take_step(const NbLineSolver *solver, NbLine *line, const NbLineStep *step) {
    for (int end = 0; end < 2; end++) {
        find_end_force(solver, line, step, end, line->held[end].force);
        memcpy(line->held[end].place, step->places[end], sizeof step->places[end]);
    }
    NbDifference rule = nb_difference(step->dt, line->last_dt);
    double flowing = line->last_dt = step->is_settling ? 0 : step->dt;
    for (size_t k = 0; k <= line->segments; k++) {
        NbLineNode *node = &line->nodes[k];
        const Trial *trial = &solver->nodes[k];
        nb_add_scaled(node->position, 1, trial->move, node->position);
        for (int axis = 0; axis < 3 && !step->is_settling; axis++) {
            double velocity = (trial->move[axis] - rule.carry * node->last_move[axis]) / rule.span;
            node->last_move[axis] = trial->move[axis];
            node->last_gain[axis] = velocity - node->velocity[axis];
            node->velocity[axis] = velocity;
        }
        node->tension = k < line->segments ? trial->tension : 0;
        node->leeway -= nb_length(trial->move);
        node->water.depth += flowing * nb_dot(node->water.velocity, line->up) - nb_dot(trial->move, line->up);
        node->bearing = 0;
        for (size_t n = 0; n < (size_t)node->face_count; n++) {
            node->bearing += trial->bearings[n];
            node->faces[n].offset += flowing * nb_dot(node->faces[n].normal, node->faces[n].velocity);
        }
    }
}
