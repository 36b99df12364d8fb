#include "solids/joints/rows.h"

#include <string.h>

/* A step that is this share longer or shorter than the last bends the solids' paths by more or less than
 * their force would. */
#define EVEN_STEP 0.02

/* ---- Choosing rows ---- */

static void add_row(NbLink *link, NbRowRole role, int axis) {
    link->rows[link->count++] = (NbJointRow){role, axis};
}

void nb_link_create(NbLink *link, int dimensions) {
    const NbJoint *joint = link->joint;
    int kind = link->kind = joint ? nb_joint_kind(joint, dimensions) : NB_FIXED;
    for (int axis = 0; axis < 3; axis++) {
        bool is_across = joint ? fabs(joint->frames[1].axes[axis][2]) > 0.5 : axis == 2;
        if ((dimensions == 3 || !is_across) && !(kind == NB_SLIDER && axis == 0))
            add_row(link, NB_SHIFT, axis);
        if ((dimensions == 3 || is_across) && kind != NB_BALL && !(kind == NB_HINGE && axis == 0))
            add_row(link, NB_TURN, axis);
    }
    if (!joint) return;
    for (int axis = 0; axis < (kind == NB_BALL ? 3 : 1) && joint->stiffness + joint->damping > 0; axis++)
        add_row(link, NB_SPRING, axis);
    if (!isnan(joint->min) || !isnan(joint->max)) add_row(link, NB_STOP, 0);
}

/* ---- Laying them out ---- */

static bool is_angular(const NbLink *link, const NbJointRow *row) {
    return nb_row_is_rigid(row) ? row->role == NB_TURN : link->kind != NB_SLIDER;
}

/* Two points that must meet may be compared along any axes, so those need not turn within a step. */
static const NbJointPose *shift_frame(const NbLink *link, const NbJointPose *pose) {
    return link->kind == NB_SLIDER ? pose : &link->now;
}

/* A force acts on both solids at the first one's point, which for a slider is not the second's. */
static void find_ways(const NbLink *link, const NbJointPose *pose, NbJointRow *row) {
    double along[3], arms[2][3];
    memcpy(along, (row->role == NB_SHIFT ? shift_frame(link, pose) : pose)->axes[1][row->axis], sizeof along);
    if (link->kind == NB_BALL && row->role == NB_STOP) nb_joint_swing(pose, along);
    memcpy(arms[0], pose->arms[0], sizeof arms[0]);
    nb_add_scaled(pose->arms[1], 1, pose->offset, arms[1]);
    memset(row->ways, 0, sizeof row->ways);
    for (int end = 0; end < 2; end++) {
        double *ways = row->ways[end], *own = is_angular(link, row) ? ways + 3 : ways;
        nb_add_scaled(own, end ? -1 : 1, along, own);
        if (own == ways) nb_cross(arms[end], ways, ways + 3);
    }
}

/* Gives the speed along the row that a unit impulse would give its solids, if nothing held them. */
static double find_gains(const NbLink *link, NbJointRow *row) {
    double mobility = 0;
    for (int end = 0; end < 2 && link->movers[end]; end++) {
        const NbMover *mover = link->movers[end];
        for (int axis = 0; axis < 3; axis++)
            row->gains[end][axis] = mover->inverse_mass[axis] * row->ways[end][axis];
        nb_matrix_times(&mover->inverse_inertia, row->ways[end] + 3, row->gains[end] + 3);
        mobility += nb_ways_dot(row->ways[end], row->gains[end]);
    }
    return mobility;
}

/* Errors of the shift and then of the turn, along the second end's axes. */
static void find_errors(const NbLink *link, const NbJointPose *pose, double errors[NB_WAYS]) {
    double tilt[3];
    nb_cross(pose->axes[1][0], pose->axes[0][0], tilt);
    for (int axis = 0; axis < 3; axis++) {
        errors[axis] = nb_dot(pose->offset, shift_frame(link, pose)->axes[1][axis]);
        errors[3 + axis] = nb_dot(tilt, pose->axes[1][axis]);
    }
    if (link->kind == NB_SLIDER || link->kind == NB_FIXED) nb_joint_turn(pose, errors + 3);
}

static double error_of(const NbJointRow *row, const double errors[NB_WAYS]) {
    return errors[row->role == NB_TURN ? 3 + row->axis : row->axis];
}

/* While a step resolves them, the spring is taken at Newmark's mean of three positions and the damper at the
 * mean of two rates, which keeps the energy. As they get too stiff for that, both go over to the end of the
 * step, so that they do not ring. */
static void prepare_spring(const NbLink *link, NbJointRow *row, double stretch, double mobility, double dt) {
    double stiffness = link->joint->stiffness, damping = link->joint->damping;
    double swing = stiffness * dt * dt * mobility, decay = damping * dt * mobility;
    double spring_recall = 0.25 / (1 + swing * swing), before = link->state->rates[row->axis];
    row->recall = 1 / (2 + decay / 3 + decay * decay);
    row->drag = dt * (stiffness * dt * (1 - 3 * spring_recall) + damping * (1 - row->recall));
    row->preload =
        -dt * (stiffness * (stretch - spring_recall * dt * before) + damping * row->recall * before);
    row->drag = fmax(row->drag, 1e-100);
    row->lever *= row->drag * mobility / (1 + row->drag * mobility);
}

void nb_link_prepare(NbLink *link, const NbTransform *poses, double dt) {
    const NbJoint *joint = link->joint;
    double errors[NB_WAYS] = {0}, stretches[3] = {0};
    if (joint) {
        link->now = nb_joint_pose(joint, poses);
        find_errors(link, &link->now, errors);
        stretches[0] = link->state->position - joint->rest * nb_joint_unit(joint);
        if (link->kind == NB_BALL && joint->stiffness > 0) nb_joint_turn(&link->now, stretches);
    } else {
        for (int axis = 0; axis < 3; axis++) link->now.axes[1][axis][axis] = 1;
    }
    for (NbJointRow *row = link->rows; row < link->rows + link->count; row++) {
        find_ways(link, &link->now, row);
        double mobility = find_gains(link, row), error = row->error = error_of(row, errors);
        row->impulse = 0;
        row->lever = joint && is_angular(link, row) ? joint->lever : 1;
        row->left = error - nb_clamp(error, -link->recovery / row->lever, link->recovery / row->lever);
        if (joint && row->role == NB_SPRING) prepare_spring(link, row, stretches[row->axis], mobility, dt);
    }
}

void nb_link_renew(NbLink *link) {
    for (NbJointRow *row = link->rows; row < link->rows + link->count; row++) {
        find_ways(link, &link->later, row);
        find_gains(link, row);
    }
}

/* ---- Measuring ---- */

/* The farthest that it may be on one side after this step. NaN if it has no limit there. */
static double limit_on(const NbLink *link, double side) {
    double limit = (side > 0 ? link->joint->max : link->joint->min) * nb_joint_unit(link->joint);
    double recovered = link->state->position - side * link->recovery / link->rows[link->count - 1].lever;
    return side * recovered > side * limit ? recovered : limit;
}

static double speed_with_give(const NbLink *link, const NbJointRow *row) {
    return nb_link_speed(link, row) + (row->role == NB_SPRING ? row->impulse / row->drag : 0);
}

void nb_link_find_changes(const NbLink *link, double changes[NB_BLOCK]) {
    memset(changes, 0, sizeof(double[NB_BLOCK]));
    for (int k = 0; k < link->count && link->joint; k++)
        changes[k] = speed_with_give(link, &link->rows[k]) - link->rows[k].seen;
}

void nb_link_measure(NbLink *link, const NbTransform *poses, double dt, double errors[NB_BLOCK]) {
    memset(errors, 0, sizeof(double[NB_BLOCK]));
    if (!link->joint) return;
    const NbJointState *state = link->state;
    double found[NB_WAYS], moved[3] = {0};
    link->later = nb_joint_pose(link->joint, poses);
    find_errors(link, &link->later, found);
    link->position = nb_joint_position(link->kind, &link->later, state->position);
    moved[0] = link->position - state->position;
    if (link->kind == NB_BALL && link->count > 4) nb_joint_turn_between(&link->now, &link->later, moved);
    for (int k = 0; k < link->count; k++) {
        NbJointRow *row = &link->rows[k];
        row->seen = speed_with_give(link, row);
        if (nb_row_is_rigid(row)) {
            errors[k] = (error_of(row, found) - row->left) / dt;
        } else if (row->role == NB_SPRING) {
            row->rate = moved[row->axis] / dt;
            errors[k] = row->rate + (row->impulse - row->preload) / row->drag;
        } else if (state->stop != 0) {
            errors[k] = (link->position - limit_on(link, state->stop)) / dt;
        }
    }
}

int nb_link_passed_limit(const NbLink *link, double tolerance, double *share) {
    const NbJointRow *row = &link->rows[link->count - 1];
    for (int side = -1; side <= 1 && row->role == NB_STOP; side += 2) {
        double limit = limit_on(link, side), before = link->state->position;
        if (!(side * (link->position - limit) * row->lever > tolerance)) continue;
        *share = side * (limit - before) > 0 ? (limit - before) / (link->position - before) : 0;
        return side;
    }
    return 0;
}

double nb_link_speed(const NbLink *link, const NbJointRow *row) {
    double speed = 0;
    for (int end = 0; end < 2 && link->movers[end]; end++)
        speed += nb_dot(row->ways[end], link->movers[end]->velocity) +
                 nb_dot(row->ways[end] + 3, link->movers[end]->spin);
    return speed;
}

void nb_link_push(NbLink *link, double factor, const double impulses[NB_BLOCK]) {
    for (int k = 0; k < link->count && link->joint; k++) {
        NbJointRow *row = &link->rows[k];
        double impulse = factor * impulses[k];
        if (impulse == 0) continue;
        row->impulse += impulse;
        for (int end = 0; end < 2 && link->movers[end]; end++) {
            NbMover *mover = link->movers[end];
            nb_add_scaled(mover->velocity, impulse, row->gains[end], mover->velocity);
            nb_add_scaled(mover->spin, impulse, row->gains[end] + 3, mover->spin);
        }
    }
}

/* ---- Finishing ---- */

/* A stiff row's rate is lost in the solver's tolerance, and shows better in its impulse. */
static void take_work(NbLink *link, const NbJointRow *row) {
    NbJointState *state = link->state;
    bool is_stiff = row->lever > (link->kind == NB_SLIDER ? 1 : link->joint->lever) / 2;
    double rate = is_stiff ? (row->preload - row->impulse) / row->drag : row->rate,
           before = state->rates[row->axis];
    state->power +=
        fmax(link->joint->damping * (rate + row->recall * (before - rate)) * (rate + before) / 2, 0);
    state->rates[row->axis] = rate;
}

static void read_load(NbLink *link, double dt) {
    NbJointState *state = link->state;
    memset(state->force, 0, sizeof state->force);
    memset(state->torque, 0, sizeof state->torque);
    for (const NbJointRow *row = link->rows; row < link->rows + link->count; row++) {
        double *sum = is_angular(link, row) ? state->torque : state->force;
        nb_add_scaled(sum, row->impulse / dt, row->ways[0] + (is_angular(link, row) ? 3 : 0), sum);
    }
}

void nb_link_finish(NbLink *link, double dt, double last_dt) {
    const NbJoint *joint = link->joint;
    NbJointState *state = link->state;
    state->power = 0;
    for (const NbJointRow *row = link->rows; row < link->rows + link->count; row++) {
        if (row->role == NB_SPRING) take_work(link, row);
    }
    state->energy += state->power * dt;
    state->is_stale = state->is_stale == 0 && last_dt > 0 && fabs(dt - last_dt) > EVEN_STEP * last_dt;
    if (state->is_stale == 0) read_load(link, dt);
    state->position = link->position;
    double unit = nb_joint_unit(joint),
           beyond = fmax(joint->min * unit - link->position, link->position - joint->max * unit);
    state->gap = fmax(state->gap, fmax(nb_joint_error(joint, &link->later),
                                       beyond * (link->kind == NB_SLIDER ? 1 : joint->lever)));
}
