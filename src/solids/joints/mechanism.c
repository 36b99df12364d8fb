#include "solids/joints/mechanism.h"

#include <float.h>
#include <string.h>

/* In spacings: how well joints hold; and how much of an old error is made good in a step, at most. */
#define TOLERANCE 1e-9
#define RECOVERY 1e-3

/* A stop acts once it is passed by this many tolerances. */
#define STOP_SLACK 100

/* Rounds with one matrix, and those in a row that may fail to lower the error; how often the matrix may be
 * renewed; and how often all stops may switch at once. */
enum { MOST_ROUNDS = 30, MOST_STALLS = 4, MOST_RENEWALS = 8, FREE_SWITCHES = 8 };

/* The square of the radians in a step, up to which a link may swing about its center. At 4 that would grow.
 */
#define STEADY_SWING 2

/* The share of its way that a solid's mean spin goes toward its spin in a step. */
#define SPIN_MEMORY 0.1

/* How much joints give when they share a load, against how the solids give. It only has to be small. */
#define GIVE 1e-9

/* ---- The matrix: the speed along each row, for a unit impulse along each ---- */

enum { RIGID_ROWS, SPRUNG_ROWS, STOPPED_ROWS };

static bool takes_part(const NbLink *link, const NbJointRow *row, int choice) {
    return nb_row_is_rigid(row) ||
           (row->role == NB_SPRING ? choice != RIGID_ROWS : choice == STOPPED_ROWS && link->state->stop != 0);
}

static void assemble(const NbMechanism *mechanism, NbFactors *factors, int choice) {
    nb_factors_clear(factors);
    for (size_t k = 0; k < mechanism->coupling_count; k++) {
        const NbCoupling *coupling = &mechanism->couplings[k];
        const NbLink *a = &mechanism->links[coupling->links[0]], *b = &mechanism->links[coupling->links[1]];
        NbBlock *block = nb_factors_block(factors, coupling->links[0], coupling->links[1]);
        for (int row = 0; block && row < a->count; row++) {
            for (int n = 0; n < b->count; n++)
                block->at[row][n] += coupling->parts * nb_ways_dot(a->rows[row].ways[coupling->ends[0]],
                                                                   b->rows[n].gains[coupling->ends[1]]);
        }
    }
    for (size_t k = 0; k < mechanism->joint_count; k++) {
        const NbLink *link = &mechanism->links[k];
        NbBlock *block = nb_factors_block(factors, k, k);
        for (int n = 0; n < link->count; n++) {
            const NbJointRow *row = &link->rows[n];
            if (row->role == NB_SPRING) block->at[n][n] += 1 / row->drag;
            if (!takes_part(link, row, choice)) block->at[n][n] = 0;
        }
    }
}

static void factor(const NbMechanism *mechanism, NbFactors *factors, int choice) {
    assemble(mechanism, factors, choice);
    nb_factors_find(factors);
}

static void count_stops(NbMechanism *mechanism) {
    mechanism->stops = 0;
    for (size_t k = 0; k < mechanism->joint_count; k++)
        mechanism->stops += mechanism->links[k].state->stop != 0;
    if (mechanism->stops > 0) factor(mechanism, &mechanism->stopped, STOPPED_ROWS);
}

static void renew_factors(NbMechanism *mechanism) {
    factor(mechanism, &mechanism->sprung, mechanism->is_bare ? RIGID_ROWS : SPRUNG_ROWS);
    count_stops(mechanism);
}

static const NbFactors *present_factors(const NbMechanism *mechanism) {
    return mechanism->stops > 0 ? &mechanism->stopped : &mechanism->sprung;
}

/* ---- Preparing ---- */

/* A light link in a taut chain swings about its center faster than a step can follow, and that would grow.
 * Only then is it given the inertia that it lacks, against changes from its mean spin. Compare Andrews,
 * Teichmann and Kry (2017), Computer Graphics Forum 36, 235. */
static void steady_member(const NbMechanism *mechanism, NbJoinedSolid *member) {
    NbMover *mover = member->mover;
    const NbMatrix *softening = &member->softening;
    double swing = 0, lag[3], impulse[3], change[3];
    for (int k = 0; k < 9; k++)
        swing += nb_dot(mover->inverse_inertia.at[k / 3], softening->at[k % 3]) *
                 nb_dot(mover->inverse_inertia.at[k % 3], softening->at[k / 3]);
    swing = sqrt(swing) / STEADY_SWING;
    if (!(swing > 1)) return;
    NbMatrix added, whole;
    for (int k = 0; k < 9; k++) {
        added.at[k / 3][k % 3] = (1 - 1 / swing) * softening->at[k / 3][k % 3];
        whole.at[k / 3][k % 3] = member->inertia.at[k / 3][k % 3] + added.at[k / 3][k % 3];
    }
    mover->inverse_inertia =
        nb_matrix_inverse(whole, mechanism->bodies->scene->solids[member->solid].rigid.fixed_about);
    nb_subtract(member->mean_spin, mover->spin, lag);
    nb_matrix_times(&added, lag, impulse);
    nb_matrix_times(&mover->inverse_inertia, impulse, change);
    nb_add_scaled(mover->spin, 1, change, mover->spin);
}

/* The torque for each radian with which the last step's load turns the solids back, times the step squared.
 */
static void add_softening(const NbMechanism *mechanism, const NbLink *link) {
    double squared = mechanism->dt * mechanism->dt, force = nb_length(link->state->force);
    if (!(force > 0)) return;
    NbJointPose pose = nb_joint_pose(link->joint, mechanism->poses);
    nb_add_scaled(pose.arms[1], 1, pose.offset, pose.arms[1]);
    for (int end = 0; end < 2 && link->movers[end]; end++) {
        NbMatrix *softening = &mechanism->members[link->members[end]].softening;
        double length = nb_normalize(pose.arms[end]);
        nb_inertia_add(softening, squared * force * length, pose.arms[end]);
        for (int axis = 0; axis < 3 && mechanism->bodies->scene->space.dimensions == 3; axis++)
            softening->at[axis][axis] += squared * nb_length(link->state->torque);
    }
}

static void pose_bases(const NbMechanism *mechanism, double time) {
    for (const NbLink *link = mechanism->links; link < mechanism->links + mechanism->joint_count; link++) {
        size_t base = link->joint->ends[1];
        if (!link->movers[1] && base != NB_NO_SOLID)
            mechanism->poses[base] = nb_bodies_pose(mechanism->bodies, base, time);
    }
}

void nb_mechanism_prepare(NbMechanism *mechanism, double dt) {
    const NbBodies *bodies = mechanism->bodies;
    double spacing = bodies->scene->scale.spacing;
    mechanism->dt = dt;
    mechanism->tolerance = TOLERANCE * spacing;
    NbJoinedSolid *end = mechanism->members + mechanism->member_count;
    for (NbJoinedSolid *member = mechanism->members; member < end; member++) {
        const NbBodyState *state = &bodies->states[member->solid];
        mechanism->poses[member->solid] = nb_bodies_pose(bodies, member->solid, bodies->time);
        member->inertia =
            nb_rigid_inertia_at(&bodies->scene->solids[member->solid].rigid, state->orientation);
        member->softening = (NbMatrix){0};
        mechanism->tolerance = fmax(mechanism->tolerance, 4 * DBL_EPSILON * nb_length(state->center));
    }
    pose_bases(mechanism, bodies->time);
    for (size_t k = 0; k < mechanism->joint_count; k++) add_softening(mechanism, &mechanism->links[k]);
    for (NbJoinedSolid *member = mechanism->members; member < end; member++) steady_member(mechanism, member);
    for (NbLink *link = mechanism->links; link < mechanism->links + mechanism->link_count; link++) {
        link->recovery = RECOVERY * spacing;
        nb_link_prepare(link, mechanism->poses, dt);
    }
    pose_bases(mechanism, bodies->time + dt);
    renew_factors(mechanism);
}

/* ---- Solving ---- */

static void hand_over(const NbMechanism *mechanism, const NbJoinedSolid *member) {
    NbBodyState *state = &mechanism->bodies->states[member->solid];
    unsigned locked = mechanism->bodies->scene->solids[member->solid].rigid.fixed_about;
    memcpy(state->velocity, member->mover->velocity, sizeof state->velocity);
    for (int axis = 0; axis < 3; axis++)
        state->momentum[axis] =
            locked >> axis & 1 ? 0 : nb_dot(member->inertia.at[axis], member->mover->spin);
}

/* Tries the drift. Leaves the rows' errors in the values, and gives the largest that impulses can mend. */
static double measure(NbMechanism *mechanism) {
    const NbBodies *bodies = mechanism->bodies;
    for (const NbJoinedSolid *member = mechanism->members;
         member < mechanism->members + mechanism->member_count; member++) {
        hand_over(mechanism, member);
        NbBodyState later = nb_bodies_drifted(bodies, member->solid, mechanism->dt);
        mechanism->poses[member->solid] = nb_transform_by_quaternion(
            bodies->scene->solids[member->solid].motion.center, later.orientation, later.center);
    }
    const NbPivots *pivots = present_factors(mechanism)->pivots;
    double largest = 0;
    for (size_t k = 0; k < mechanism->link_count; k++) {
        NbLink *link = &mechanism->links[k];
        nb_link_measure(link, mechanism->poses, mechanism->dt, mechanism->values[k]);
        for (int n = 0; n < link->count; n++) {
            double error = fabs(mechanism->values[k][n]) * link->rows[n].lever;
            if (pivots[k].kept >> n & 1 && !(error <= largest)) largest = isnan(error) ? INFINITY : error;
        }
    }
    return largest * mechanism->dt;
}

void nb_mechanism_answer(NbMechanism *mechanism) {
    for (size_t k = 0; k < mechanism->link_count; k++)
        nb_link_find_changes(&mechanism->links[k], mechanism->values[k]);
    nb_factors_solve(present_factors(mechanism), mechanism->values);
    nb_mechanism_push(mechanism, -1, *mechanism->values);
}

static void set_stop(NbLink *link, int side) {
    double impulses[NB_BLOCK] = {0};
    impulses[link->count - 1] = link->rows[link->count - 1].impulse;
    nb_link_push(link, -1, impulses);
    link->state->stop = side;
}

/* Frees the stops that pull, and sets those that are passed; or only the first to be either. */
static bool switch_stops(NbMechanism *mechanism, bool only_one) {
    NbLink *first = NULL;
    int first_side = 0;
    double earliest = INFINITY;
    for (NbLink *link = mechanism->links; link < mechanism->links + mechanism->joint_count; link++) {
        double share = -1, stop = link->state->stop;
        int side = stop == 0 ? nb_link_passed_limit(link, STOP_SLACK * mechanism->tolerance, &share) : 0;
        if (side == 0 && !(stop * link->rows[link->count - 1].impulse > 0)) continue;
        if (!only_one) set_stop(link, side);
        if (share >= earliest) continue;
        first = link;
        first_side = side;
        earliest = share;
    }
    if (!first) return false;
    if (only_one) set_stop(first, first_side);
    count_stops(mechanism);
    nb_mechanism_answer(mechanism);
    return true;
}

static void note_best(NbMechanism *mechanism) {
    for (NbLink *link = mechanism->links; link < mechanism->links + mechanism->joint_count; link++) {
        for (int n = 0; n < link->count; n++) link->rows[n].best = link->rows[n].impulse;
    }
}

static void return_to_best(NbMechanism *mechanism) {
    for (NbLink *link = mechanism->links; link < mechanism->links + mechanism->joint_count; link++) {
        double changes[NB_BLOCK];
        for (int n = 0; n < link->count; n++) changes[n] = link->rows[n].best - link->rows[n].impulse;
        nb_link_push(link, 1, changes);
    }
}

/* Newton's method, with one matrix. Gives whether it has converged. Stops that depend on each other must be
 * set in the order in which they are met. */
static bool iterate(NbMechanism *mechanism) {
    double best = INFINITY;
    size_t switches = 0, most_switches = mechanism->is_bare ? 0 : FREE_SWITCHES + 4 * mechanism->joint_count;
    for (int round = 0, stalls = 0; round < MOST_ROUNDS && stalls < MOST_STALLS; round++) {
        double error = measure(mechanism);
        if ((round > 0 || error <= mechanism->tolerance) && switches < most_switches &&
            switch_stops(mechanism, mechanism->has_loops || switches >= FREE_SWITCHES)) {
            switches++;
            round = 0;
            best = INFINITY;
            error = measure(mechanism);
        } else if (error <= mechanism->tolerance) {
            return true;
        }
        stalls = error < best ? 0 : stalls + 1;
        if (error < best) note_best(mechanism);
        best = fmin(best, error);
        nb_factors_solve(present_factors(mechanism), mechanism->values);
        nb_mechanism_push(mechanism, -1, *mechanism->values);
    }
    return_to_best(mechanism);
    measure(mechanism);
    return false;
}

/* When a chain snaps taut, no impulses along the rows of the step's start may do. Those along the rows of its
 * end always can, and take a little energy, as an impact does. */
void nb_mechanism_solve(NbMechanism *mechanism) {
    for (int renewals = 0; !iterate(mechanism) && renewals < MOST_RENEWALS; renewals++) {
        for (size_t k = 0; k < mechanism->joint_count; k++) nb_link_renew(&mechanism->links[k]);
        renew_factors(mechanism);
    }
}

/* ---- Finishing ---- */

static bool is_redundant(const NbMechanism *mechanism) {
    for (size_t k = 0; k < mechanism->link_count; k++) {
        const NbLink *link = &mechanism->links[k];
        for (int n = 0; n < link->count; n++) {
            if (nb_row_is_rigid(&link->rows[n]) && !(mechanism->sprung.pivots[k].kept >> n & 1)) return true;
        }
    }
    return false;
}

/* Rigid joints leave it open which of two hinges on one line bears a door. They share it as if all were
 * equally stiff, and a spacing wide. That changes no velocity. */
static void share_loads(NbMechanism *mechanism) {
    const NbScene *scene = mechanism->bodies->scene;
    double give = INFINITY;
    for (size_t k = 0; k < mechanism->member_count; k++)
        give = fmin(give, GIVE / scene->solids[mechanism->members[k].solid].rigid.mass);
    assemble(mechanism, &mechanism->stopped, RIGID_ROWS);
    memset(mechanism->values, 0, mechanism->link_count * sizeof *mechanism->values);
    for (size_t k = 0; k < mechanism->joint_count; k++) {
        const NbLink *link = &mechanism->links[k];
        NbBlock *block = nb_factors_block(&mechanism->stopped, k, k);
        for (int n = 0; n < link->count && nb_row_is_rigid(&link->rows[n]); n++) {
            double own = link->rows[n].role == NB_TURN ? give / pow(scene->scale.spacing, 2) : give;
            block->at[n][n] += own;
            mechanism->values[k][n] = own * link->rows[n].impulse;
        }
    }
    nb_factors_find(&mechanism->stopped);
    nb_factors_solve(&mechanism->stopped, mechanism->values);
    for (size_t k = 0; k < mechanism->joint_count; k++) {
        for (int n = 0; n < mechanism->links[k].count; n++)
            mechanism->links[k].rows[n].impulse -= mechanism->values[k][n];
    }
}

void nb_mechanism_finish(NbMechanism *mechanism) {
    for (NbJoinedSolid *member = mechanism->members; member < mechanism->members + mechanism->member_count;
         member++) {
        hand_over(mechanism, member);
        for (int axis = 0; axis < 3; axis++)
            member->mean_spin[axis] += SPIN_MEMORY * (member->mover->spin[axis] - member->mean_spin[axis]);
    }
    if (mechanism->has_loops && is_redundant(mechanism)) share_loads(mechanism);
    for (size_t k = 0; k < mechanism->joint_count; k++)
        nb_link_finish(&mechanism->links[k], mechanism->dt, mechanism->bodies->last_dt);
}

/* ---- Reactions ---- */

void nb_mechanism_react(NbMechanism *mechanism, const NbMover *mover, const double gain[NB_WAYS],
                        double *reactions) {
    memset(mechanism->values, 0, mechanism->link_count * sizeof *mechanism->values);
    for (size_t k = 0; k < 2 * mechanism->joint_count; k++) {
        const NbLink *link = &mechanism->links[k / 2];
        for (int n = 0; n < link->count && link->movers[k % 2] == mover; n++)
            mechanism->values[k / 2][n] = -nb_ways_dot(link->rows[n].ways[k % 2], gain);
    }
    if (nb_ways_dot(gain, gain) > 0) nb_factors_solve(&mechanism->sprung, mechanism->values);
    memcpy(reactions, mechanism->values, mechanism->joint_count * sizeof *mechanism->values);
}

void nb_mechanism_add_effect(const NbMechanism *mechanism, const double *reactions, const NbMover *mover,
                             double motion[NB_WAYS]) {
    for (size_t k = 0; k < 2 * mechanism->joint_count; k++) {
        const NbLink *link = &mechanism->links[k / 2];
        for (int n = 0; n < link->count && link->movers[k % 2] == mover; n++) {
            for (int way = 0; way < NB_WAYS; way++)
                motion[way] += reactions[k / 2 * NB_BLOCK + (size_t)n] * link->rows[n].gains[k % 2][way];
        }
    }
}

void nb_mechanism_push(NbMechanism *mechanism, double factor, const double *reactions) {
    for (size_t k = 0; k < mechanism->joint_count; k++)
        nb_link_push(&mechanism->links[k], factor, reactions + k * NB_BLOCK);
}

/* ---- Set-up ---- */

/* The members' poses are still those of the step's start, so measuring shows what the driven solids do. */
void nb_mechanism_project(NbMechanism *mechanism, bool is_driven) {
    for (size_t k = 0; k < mechanism->link_count; k++) {
        NbLink *link = &mechanism->links[k];
        double *values = mechanism->values[k];
        for (int n = 0; n < link->count; n++) link->rows[n].left = link->rows[n].error;
        nb_link_measure(link, mechanism->poses, mechanism->dt, values);
        for (int n = 0; n < link->count && link->joint; n++)
            values[n] = nb_link_speed(link, &link->rows[n]) + (is_driven ? values[n] : 0);
    }
    nb_factors_solve(&mechanism->sprung, mechanism->values);
    nb_mechanism_push(mechanism, -1, *mechanism->values);
}
