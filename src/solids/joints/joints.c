#include "solids/joints/joints.h"

#include <stdlib.h>
#include <string.h>

/* In spacings: a joint that parts by the first draws a warning, and by the second ends the run. */
#define STRAINED 0.01
#define TORN 0.5

/* All joints on one solid are coupled, at a cost of the cube of their number. So a solid with more than this
 * is solved as a row of equal parts, each with a few of them, that are tied together. The result is the same.
 */
enum { JOINTS_ON_A_PART = 4 };

typedef struct {
    size_t link;
    int end;
} Hold;

/* While mechanisms are made. */
typedef struct {
    size_t root, degree, member;
    Hold *holds;
} Node;

static size_t root_of(Node *nodes, size_t solid) {
    while (nodes[solid].root != solid) solid = nodes[solid].root = nodes[nodes[solid].root].root;
    return solid;
}

static int free_ends(const NbScene *scene, const NbJoint *joint) {
    return joint->ends[1] != NB_NO_SOLID && scene->solids[joint->ends[1]].motion.is_free ? 2 : 1;
}

static size_t parts_of(const Node *node) {
    return (node->degree + JOINTS_ON_A_PART - 1) / JOINTS_ON_A_PART;
}

/* ---- One mechanism ---- */

static void couple_part(NbMechanism *mechanism, const Hold *holds, size_t count, size_t parts) {
    for (size_t k = 0; k < count * count; k++) {
        const Hold *a = &holds[k / count], *b = &holds[k % count];
        mechanism->couplings[mechanism->coupling_count++] =
            (NbCoupling){{a->link, b->link}, {a->end, b->end}, (double)parts};
    }
}

static void couple_member(NbMechanism *mechanism, const NbJoinedSolid *member, const Node *node) {
    for (size_t part = 0, parts = parts_of(node); part < parts; part++) {
        Hold holds[JOINTS_ON_A_PART + 2];
        size_t count = 0;
        for (size_t k = part * JOINTS_ON_A_PART; k < node->degree && count < JOINTS_ON_A_PART; k++)
            holds[count++] = node->holds[k];
        if (part > 0) holds[count++] = (Hold){mechanism->link_count - 1, 1};
        if (part + 1 < parts) {
            holds[count++] = (Hold){mechanism->link_count, 0};
            mechanism->links[mechanism->link_count++] = (NbLink){.movers = {member->mover, member->mover}};
        }
        couple_part(mechanism, holds, count, parts);
    }
}

static bool create_matrix(NbMechanism *mechanism, NbArena *arena) {
    size_t count = mechanism->link_count;
    int *sizes = nb_arena_allocate(arena, count, sizeof *sizes);
    bool *links = calloc(count * count + 1, sizeof *links), made = sizes && links;
    for (size_t k = 0; made && k < count; k++) {
        nb_link_create(&mechanism->links[k], mechanism->bodies->scene->space.dimensions);
        sizes[k] = mechanism->links[k].count;
    }
    for (size_t k = 0; made && k < mechanism->coupling_count; k++)
        links[mechanism->couplings[k].links[0] * count + mechanism->couplings[k].links[1]] = true;
    made = made && nb_pattern_create(&mechanism->pattern, count, sizes, links, arena);
    free(links);
    mechanism->values = nb_arena_allocate(arena, count, sizeof *mechanism->values);
    return made && mechanism->values && nb_factors_create(&mechanism->sprung, &mechanism->pattern, arena) &&
           nb_factors_create(&mechanism->stopped, &mechanism->pattern, arena);
}

static bool add_members(NbMechanism *mechanism, Node *nodes, size_t root, NbArena *scratch) {
    NbBodies *bodies = mechanism->bodies;
    for (size_t k = 0; k < bodies->scene->solid_count; k++) {
        if (root_of(nodes, k) != root) continue;
        const NbRigid *rigid = &bodies->scene->solids[k].rigid;
        nodes[k].member = mechanism->member_count++;
        nodes[k].holds = nb_arena_allocate(scratch, nodes[k].degree, sizeof *nodes[k].holds);
        nodes[k].degree = 0;
        if (!nodes[k].holds) return false;
        mechanism->members[nodes[k].member] =
            (NbJoinedSolid){k, &bodies->contacts->movers[k], .mean_spin = bodies->joints->mean_spins[k]};
        nb_rigid_spin(rigid, bodies->states[k].orientation, bodies->states[k].momentum,
                      bodies->joints->mean_spins[k]);
        bodies->joints->of_solid[k] = mechanism;
        mechanism->has_loops |= bodies->scene->solids[k].keys->lock != 0;
    }
    return true;
}

static void add_links(NbMechanism *mechanism, Node *nodes, size_t root) {
    NbBodies *bodies = mechanism->bodies;
    bool is_anchored = false;
    for (size_t k = 0; k < bodies->scene->joints.count; k++) {
        const NbJoint *joint = nb_joint_at(bodies->scene, k);
        if (root_of(nodes, joint->ends[0]) != root) continue;
        NbLink *link = &mechanism->links[mechanism->link_count];
        *link = (NbLink){joint, &bodies->joints->states[k]};
        *link->state = (NbJointState){joint->start, .force = {NAN, NAN, NAN}, .torque = {NAN, NAN, NAN}};
        memcpy(link->state->rates, joint->start_rates, sizeof joint->start_rates);
        link->state->power = joint->damping * nb_dot(joint->start_rates, joint->start_rates);
        for (int end = 0; end < free_ends(bodies->scene, joint); end++) {
            Node *node = &nodes[joint->ends[end]];
            link->movers[end] = &bodies->contacts->movers[joint->ends[end]];
            link->members[end] = node->member;
            node->holds[node->degree++] = (Hold){mechanism->link_count, end};
        }
        mechanism->has_limits |= !isnan(joint->min) || !isnan(joint->max);
        is_anchored |= !link->movers[1];
        mechanism->link_count++;
    }
    mechanism->joint_count = mechanism->link_count;
    mechanism->has_loops |= mechanism->joint_count + !is_anchored > mechanism->member_count;
}

static bool create_mechanism(NbMechanism *mechanism, Node *nodes, size_t root, NbArena *scratch) {
    NbBodies *bodies = mechanism->bodies;
    size_t members = 0, links = 0, couplings = 0;
    for (size_t k = 0; k < bodies->scene->solid_count; k++) {
        if (root_of(nodes, k) != root) continue;
        members++;
        links += parts_of(&nodes[k]) - 1;
        couplings += parts_of(&nodes[k]) * (JOINTS_ON_A_PART + 2) * (JOINTS_ON_A_PART + 2);
    }
    for (size_t k = 0; k < bodies->scene->joints.count; k++)
        links += root_of(nodes, nb_joint_at(bodies->scene, k)->ends[0]) == root;
    mechanism->members = nb_arena_allocate(&bodies->arena, members, sizeof *mechanism->members);
    mechanism->links = nb_arena_allocate(&bodies->arena, links, sizeof *mechanism->links);
    mechanism->couplings = nb_arena_allocate(&bodies->arena, couplings, sizeof *mechanism->couplings);
    if (!mechanism->members || !mechanism->links || !mechanism->couplings ||
        !add_members(mechanism, nodes, root, scratch))
        return false;
    add_links(mechanism, nodes, root);
    for (const NbJoinedSolid *member = mechanism->members; member < mechanism->members + members; member++)
        couple_member(mechanism, member, &nodes[member->solid]);
    return create_matrix(mechanism, &bodies->arena);
}

/* ---- All of them ---- */

static bool create_mechanisms(NbBodies *bodies, NbArena *scratch) {
    const NbScene *scene = bodies->scene;
    NbJoints *joints = bodies->joints;
    Node *nodes = nb_arena_allocate(scratch, scene->solid_count, sizeof *nodes);
    NbTransform *poses = nb_arena_allocate(&bodies->arena, scene->solid_count, sizeof *poses);
    if (!nodes || !poses) return false;
    for (size_t k = 0; k < scene->solid_count; k++) nodes[k].root = k;
    for (size_t k = 0; k < scene->joints.count; k++) {
        const NbJoint *joint = nb_joint_at(scene, k);
        for (int end = 0; end < free_ends(scene, joint); end++) {
            size_t root = root_of(nodes, joint->ends[0]);
            nodes[joint->ends[end]].degree++;
            nodes[root_of(nodes, joint->ends[end])].root = root;
        }
    }
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (nodes[k].degree == 0 || joints->of_solid[k]) continue;
        NbMechanism *mechanism = &joints->mechanisms[joints->count++];
        *mechanism = (NbMechanism){.bodies = bodies, .poses = poses};
        if (!create_mechanism(mechanism, nodes, root_of(nodes, k), scratch)) return false;
    }
    return true;
}

NbStatus nb_joints_create(NbBodies *bodies, NbError *error) {
    const NbScene *scene = bodies->scene;
    if (scene->joints.count == 0) return NB_OK;
    NbArena *arena = &bodies->arena, scratch = {0};
    NbJoints *joints = bodies->joints = nb_arena_allocate(arena, 1, sizeof *joints);
    if (!joints) return nb_fail_memory(error);
    joints->states = nb_arena_allocate(arena, scene->joints.count, sizeof *joints->states);
    joints->mean_spins = nb_arena_allocate(arena, scene->solid_count, sizeof *joints->mean_spins);
    joints->mechanisms = nb_arena_allocate(arena, scene->joints.count, sizeof *joints->mechanisms);
    joints->of_solid = nb_arena_allocate(arena, scene->solid_count, sizeof(NbMechanism *));
    bool made = joints->states && joints->mean_spins && joints->mechanisms && joints->of_solid &&
                create_mechanisms(bodies, &scratch);
    nb_arena_free(&scratch);
    return made ? NB_OK : nb_fail_memory(error);
}

void nb_joints_destroy(NbJoints *joints) {
    if (joints) free(joints->reactions);
}

void nb_joints_state(const NbBodies *bodies, NbState *state) {
    if (!bodies->joints) return;
    NbArray shape = {"joints", NB_F64, bodies->scene->joints.count, sizeof(NbJointState) / sizeof(double)};
    nb_state_values(state, "bodies", &shape, bodies->joints->states);
    nb_state_values(state, "bodies", &(NbArray){"mean_spins", NB_F64, bodies->scene->solid_count, 3},
                    bodies->joints->mean_spins);
}

/* ---- A step ---- */

/* Its solids leave the domain together. */
static bool is_loose(const NbMechanism *mechanism) {
    return nb_bodies_is_loose(mechanism->bodies, mechanism->members->solid);
}

void nb_joints_start_step(NbBodies *bodies, double dt) {
    for (size_t k = 0; bodies->joints && k < bodies->joints->count; k++) {
        NbMechanism *mechanism = &bodies->joints->mechanisms[k];
        if (!is_loose(mechanism)) continue;
        nb_mechanism_prepare(mechanism, dt);
        nb_mechanism_solve(mechanism);
    }
}

static size_t find_parted(const NbBodies *bodies, double spacings) {
    size_t k = 0;
    while (k < bodies->scene->joints.count &&
           bodies->joints->states[k].gap <= spacings * bodies->scene->scale.spacing)
        k++;
    return k;
}

NbStatus nb_joints_finish_step(NbBodies *bodies, NbError *error) {
    if (!bodies->joints) return NB_OK;
    for (size_t k = 0; k < bodies->joints->count; k++) {
        NbMechanism *mechanism = &bodies->joints->mechanisms[k];
        if (is_loose(mechanism)) nb_mechanism_finish(mechanism);
        for (size_t n = 0; !is_loose(mechanism) && n < mechanism->joint_count; n++)
            mechanism->links[n].state->power = 0;
    }
    size_t torn = find_parted(bodies, TORN);
    if (torn == bodies->scene->joints.count) return NB_OK;
    return nb_fail(
        error, NB_RUN_FAILED,
        "%s is torn apart. Check that no motion drives the solids beyond the reach of their joints, or "
        "past a limit",
        nb_joint_label(bodies->scene, torn).text);
}

void nb_joints_sum_up(const NbBodies *bodies, NbWarnings *warnings) {
    size_t strained = find_parted(bodies, STRAINED);
    if (strained == bodies->scene->joints.count || find_parted(bodies, TORN) < bodies->scene->joints.count)
        return;
    nb_warn(
        warnings,
        "%s gave way by up to %.2g spacings. A motion may have driven the solids to the end of their joints' "
        "reach, or to a limit",
        nb_joint_label(bodies->scene, strained).text,
        bodies->joints->states[strained].gap / bodies->scene->scale.spacing);
}
