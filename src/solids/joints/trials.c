#include "solids/joints/trials.h"

#include "base/random.h"
#include "solids/bodies/bodies.h"
#include "solids/joints/joints.h"
#include "solids/joints/starting.h"

#include <string.h>

/* Of speeds of about 1 m/s: a joint that keeps less is blocked. */
#define BLOCKED 1e-6

/* A trial turns the solids by up to this many radians, or drives them by this many spacings. The joints fail
 * it if they part by this share of what that could do. */
#define TRIAL_TURN 1e-3
#define TRIAL_TRAVEL 0.01
#define TRIAL_SHARE 0.01

typedef struct {
    NbScene *scene;
    NbBodies bodies;
    NbBodyState *start;
    size_t *groups; /* of solids that cannot move against each other; the ground's is last */
} Trial;

static const NbSolid *solid_of(const Trial *trial, const NbJoinedSolid *member) {
    return &trial->scene->solids[member->solid];
}

static NbShortText label_of(const Trial *trial, const NbLink *link) {
    return nb_joint_label(trial->scene, (size_t)(link->joint - nb_joint_at(trial->scene, 0)));
}

static NbShortText solid_label(const Trial *trial, size_t solid) {
    return nb_item_label("solids", solid, trial->scene->solids[solid].keys->name);
}

static void reset(Trial *trial, NbMechanism *mechanism) {
    for (NbJoinedSolid *member = mechanism->members; member < mechanism->members + mechanism->member_count;
         member++) {
        trial->bodies.states[member->solid] = trial->start[member->solid];
        *member->mover = nb_contacts_mover(&trial->bodies, member->solid);
    }
}

static const NbMotion *drive_of(const Trial *trial, const NbLink *link) {
    size_t base = link->joint->ends[1];
    const NbMotion *motion =
        link->movers[1] || base == NB_NO_SOLID ? NULL : &trial->scene->solids[base].motion;
    return motion && nb_motion_displaces(motion) ? motion : NULL;
}

static const NbLink *first_driven(const Trial *trial, const NbMechanism *mechanism) {
    for (const NbLink *link = mechanism->links; link < mechanism->links + mechanism->joint_count; link++) {
        if (drive_of(trial, link)) return link;
    }
    return NULL;
}

/* Solves the step that is prepared. Gives the joint that then parts most, if that is by over this many
 * meters. */
static const NbLink *find_parting(NbMechanism *mechanism, double most) {
    const NbLink *worst = NULL;
    nb_mechanism_solve(mechanism);
    most = fmax(most, 10 * mechanism->tolerance);
    for (const NbLink *link = mechanism->links; link < mechanism->links + mechanism->joint_count; link++) {
        double parting =
            nb_joint_error(link->joint, &link->later) - 2 * nb_joint_error(link->joint, &link->now);
        if (parting <= most) continue;
        worst = link;
        most = parting;
    }
    return worst;
}

/* ---- Joints that block each other ---- */

/* Gives the solids a motion that has some of every one that the joints allow. */
static void shake(Trial *trial, NbMechanism *mechanism) {
    reset(trial, mechanism);
    for (NbJoinedSolid *member = mechanism->members; member < mechanism->members + mechanism->member_count;
         member++) {
        const NbSolid *solid = solid_of(trial, member);
        NbRandom random = nb_random_stream(1, member->solid, NB_RANDOM_DIRECTION);
        for (int axis = 0; axis < 3; axis++) {
            double speed = 2 * nb_random_uniform(&random) - 1, spin = 2 * nb_random_uniform(&random) - 1;
            member->mover->velocity[axis] = solid->rigid.fixed_along >> axis & 1 ? 0 : speed;
            member->mover->spin[axis] = solid->rigid.fixed_about >> axis & 1 ? 0 : spin / solid->motion.reach;
        }
    }
    nb_mechanism_prepare(mechanism, NB_INSTANT);
    for (int round = 0; round < 2; round++) nb_mechanism_project(mechanism, false);
}

static bool is_blocked(const NbLink *link) {
    double shift[3] = {0}, turn[3] = {0};
    for (int end = 0; end < 2 && link->movers[end]; end++) {
        double arm[3], swing[3], sign = end ? -1 : 1;
        nb_add_scaled(link->now.arms[end], end, link->now.offset, arm);
        nb_cross(link->movers[end]->spin, arm, swing);
        nb_add_scaled(swing, 1, link->movers[end]->velocity, swing);
        nb_add_scaled(shift, sign, swing, shift);
        nb_add_scaled(turn, sign, link->movers[end]->spin, turn);
    }
    return nb_length(shift) + link->joint->lever * nb_length(turn) < BLOCKED;
}

static size_t group_of(const Trial *trial, size_t solid) {
    bool is_ground = solid == NB_NO_SOLID || !nb_motion_displaces(&trial->scene->solids[solid].motion);
    size_t group = is_ground ? trial->scene->solid_count : solid;
    while (trial->groups[group] != group) group = trial->groups[group];
    return group;
}

/* Gives whether its solids were in two groups. */
static bool unite(Trial *trial, const NbJoint *joint) {
    size_t own = group_of(trial, joint->ends[0]), other = group_of(trial, joint->ends[1]);
    trial->groups[own] = other;
    return own != other;
}

/* Another joint of its loop: at best one between the same two solids. */
static const NbLink *find_rival(const NbMechanism *mechanism, const NbLink *link) {
    const NbLink *rival = link;
    int most = 0;
    for (const NbLink *other = mechanism->links; other < mechanism->links + mechanism->joint_count; other++) {
        int shared = 0;
        for (int k = 0; k < 4; k++)
            shared += link->joint->ends[k / 2] == other->joint->ends[k % 2] ? 1 + (k < 2) : 0;
        if (other == link || shared <= most || !is_blocked(other)) continue;
        rival = other;
        most = shared;
    }
    return rival;
}

/* One blocked joint may only be at the end of its stroke, as a piston is. A whole loop of them cannot move.
 */
static NbStatus check_loops(Trial *trial, const NbMechanism *mechanism, NbError *error) {
    const NbLink *end = mechanism->links + mechanism->joint_count;
    for (const NbLink *link = mechanism->links; link < end; link++) {
        if (link->kind == NB_FIXED) unite(trial, link->joint);
    }
    for (const NbLink *link = mechanism->links; link < end; link++) {
        if (link->kind == NB_FIXED || !is_blocked(link) || unite(trial, link->joint)) continue;
        return nb_fail(
            error, NB_BAD_INPUT,
            "%s contradicts %s: with both, %s cannot %s there. Remove one, or put them on one axis; to hold "
            "a solid still, use a fixed joint",
            label_of(trial, link).text, label_of(trial, find_rival(mechanism, link)).text,
            solid_label(trial, link->joint->ends[0]).text, link->kind == NB_SLIDER ? "slide" : "turn");
    }
    return NB_OK;
}

static NbStatus check_locks(const Trial *trial, const NbMechanism *mechanism, NbError *error) {
    const NbLink *blocked = NULL;
    for (const NbLink *link = mechanism->links; link < mechanism->links + mechanism->joint_count; link++) {
        if (!is_blocked(link) || drive_of(trial, link)) return NB_OK;
        if (!blocked && link->kind != NB_FIXED) blocked = link;
    }
    for (size_t k = 0; blocked && k < mechanism->member_count; k++) {
        if (!solid_of(trial, &mechanism->members[k])->keys->lock) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "%s contradicts solids.%zu.lock, which leaves it no way to move; remove the lock",
                       label_of(trial, blocked).text, mechanism->members[k].solid);
    }
    return NB_OK;
}

/* A chain that is drawn taut seems free to sag, but only an endless force would then hold it. */
static NbStatus check_dead_point(const Trial *trial, NbMechanism *mechanism, NbError *error) {
    double fastest = 0, shortest = INFINITY;
    for (const NbJoinedSolid *member = mechanism->members;
         member < mechanism->members + mechanism->member_count; member++) {
        double reach = solid_of(trial, member)->motion.reach;
        fastest = fmax(fastest, nb_length(member->mover->spin) + nb_length(member->mover->velocity) / reach);
        shortest = fmin(shortest, reach);
    }
    if (fastest * shortest < BLOCKED) return NB_OK;
    mechanism->dt = TRIAL_TURN / fastest;
    const NbLink *link = find_parting(mechanism, TRIAL_SHARE * TRIAL_TURN * TRIAL_TURN * shortest);
    if (!link) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "%s contradicts the other joints and locks of its loop: the solids are drawn in line, and cannot "
        "move without stretching. Draw them with some slack, or put a slider among them",
        label_of(trial, link).text);
}

/* ---- Joints that block a motion ---- */

static bool has_traveled(const Trial *trial, const NbMechanism *mechanism, double time) {
    for (const NbLink *link = mechanism->links; link < mechanism->links + mechanism->joint_count; link++) {
        const NbMotion *motion = drive_of(trial, link);
        if (!motion) continue;
        NbTransform from = nb_motion_pose(motion, 0), to = nb_motion_pose(motion, time);
        if (nb_motion_travel(motion, &from, &to) > TRIAL_TRAVEL * trial->scene->scale.spacing) return true;
    }
    return false;
}

static NbStatus check_drive(Trial *trial, NbMechanism *mechanism, NbError *error) {
    double early = 0, late = 1e-9;
    while (!has_traveled(trial, mechanism, late)) {
        if (late > 1e9) return NB_OK;
        early = late;
        late *= 1.1;
    }
    for (int round = 0; round < 40; round++) {
        double middle = (early + late) / 2;
        *(has_traveled(trial, mechanism, middle) ? &late : &early) = middle;
    }
    reset(trial, mechanism);
    for (size_t k = 0; k < mechanism->member_count; k++) {
        memset(mechanism->members[k].mover->velocity, 0, sizeof(double[3]));
        memset(mechanism->members[k].mover->spin, 0, sizeof(double[3]));
    }
    nb_mechanism_prepare(mechanism, late);
    const NbLink *link = find_parting(mechanism, TRIAL_SHARE * TRIAL_TRAVEL * trial->scene->scale.spacing);
    if (!link) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "%s contradicts the motion of %s: its solid cannot follow that, and keep to its other joints and "
        "locks. Remove one, or put a slider between them",
        label_of(trial, link).text, solid_label(trial, first_driven(trial, mechanism)->joint->ends[1]).text);
}

/* ---- One mechanism ---- */

static int ways_of(const NbMover *mover) {
    int ways = 0;
    for (int axis = 0; axis < 3; axis++)
        ways += (mover->inverse_mass[axis] > 0) + (mover->inverse_inertia.at[axis][axis] > 0);
    return ways;
}

static void note_freedom(const Trial *trial, const NbMechanism *mechanism) {
    int ways = 0;
    for (size_t k = 0; k < mechanism->member_count; k++) ways += ways_of(mechanism->members[k].mover);
    for (size_t k = 0; k < mechanism->link_count; k++)
        ways += (k < mechanism->joint_count ? 0 : ways_of(mechanism->links[k].movers[0])) -
                mechanism->sprung.pivots[k].rank;
    NbText *notes = &trial->scene->notes;
    nb_text_add(notes, "%s", solid_label(trial, mechanism->members->solid).text);
    if (mechanism->member_count > 1) nb_text_add(notes, " and %zu more", mechanism->member_count - 1);
    nb_text_add(notes, " %s %zu joint%s, and %d degree%s of freedom\n",
                mechanism->member_count > 1 ? "have" : "has", mechanism->joint_count,
                mechanism->joint_count > 1 ? "s" : "", ways, ways == 1 ? "" : "s");
}

static NbStatus try_mechanism(Trial *trial, NbMechanism *mechanism, NbError *error) {
    mechanism->is_bare = true;
    shake(trial, mechanism);
    note_freedom(trial, mechanism);
    if (mechanism->has_loops) {
        NB_TRY(check_loops(trial, mechanism, error));
        NB_TRY(check_locks(trial, mechanism, error));
        NB_TRY(check_dead_point(trial, mechanism, error));
        if (first_driven(trial, mechanism)) NB_TRY(check_drive(trial, mechanism, error));
    }
    reset(trial, mechanism);
    nb_mechanism_choose_start(mechanism, trial->scene);
    return NB_OK;
}

static NbStatus try_all(Trial *trial, NbError *error) {
    size_t count = trial->scene->solid_count;
    NB_TRY(nb_bodies_create(&trial->bodies, trial->scene, error));
    trial->start = nb_arena_allocate(&trial->bodies.arena, count, sizeof *trial->start);
    trial->groups = nb_arena_allocate(&trial->bodies.arena, count + 1, sizeof *trial->groups);
    if (!trial->start || !trial->groups) return nb_fail_memory(error);
    memcpy(trial->start, trial->bodies.states, count * sizeof *trial->start);
    for (size_t k = 0; k < trial->bodies.joints->count; k++) {
        for (size_t n = 0; n <= count; n++) trial->groups[n] = n;
        NB_TRY(try_mechanism(trial, &trial->bodies.joints->mechanisms[k], error));
    }
    return NB_OK;
}

NbStatus nb_joints_try(NbScene *scene, NbError *error) {
    if (scene->joints.count == 0) return NB_OK;
    Trial trial = {scene};
    NbStatus status = try_all(&trial, error);
    nb_bodies_destroy(&trial.bodies);
    return status;
}
