#include "solids/joints/starting.h"

#include <string.h>

/* What is given, and a spin that is left out, yield this much less than a velocity that is left out. The
 * rounds put them back: first both, and then only what is given. */
#define GIVEN_YIELDS 1e-8
#define SPIN_YIELDS 1e-4
enum { FITTING_ROUNDS = 20 };

/* A given velocity that changes by this share, and by this many m/s, draws a warning. */
#define CHANGED 0.02
#define NEGLIGIBLE 1e-6

static bool gives_velocity(const NbSolid *solid) {
    return solid->carried || solid->keys->velocity.components;
}

static bool gives_spin(const NbSolid *solid) {
    return solid->carried || solid->keys->angular_velocity.components;
}

/* So a hinged solid needs only its angular_velocity, and a raft only the velocity of one float. */
static void fit_velocities(NbMechanism *mechanism, const NbScene *scene) {
    NbJoinedSolid *end = mechanism->members + mechanism->member_count;
    for (NbJoinedSolid *member = mechanism->members; member < end; member++) {
        const NbSolid *solid = &scene->solids[member->solid];
        for (int k = 0; k < 3 && gives_velocity(solid); k++) member->mover->inverse_mass[k] *= GIVEN_YIELDS;
        for (int k = 0; k < 9; k++)
            member->mover->inverse_inertia.at[k / 3][k % 3] *= gives_spin(solid) ? GIVEN_YIELDS : SPIN_YIELDS;
    }
    nb_mechanism_prepare(mechanism, NB_INSTANT);
    for (int round = 0; round < 2 * FITTING_ROUNDS; round++) {
        for (NbJoinedSolid *member = mechanism->members; member < end; member++) {
            const NbSolid *solid = &scene->solids[member->solid];
            NbMover given = nb_contacts_mover(mechanism->bodies, member->solid);
            if (gives_velocity(solid)) memcpy(member->mover->velocity, given.velocity, sizeof given.velocity);
            if (gives_spin(solid) || round < FITTING_ROUNDS)
                memcpy(member->mover->spin, given.spin, sizeof given.spin);
        }
        nb_mechanism_project(mechanism, true);
    }
}

static void warn_if_changed(const NbMechanism *mechanism, NbScene *scene, const NbJoinedSolid *member) {
    const NbSolid *solid = &scene->solids[member->solid];
    const NbMover *fitted = member->mover, given = nb_contacts_mover(mechanism->bodies, member->solid);
    double reach = solid->motion.reach, degrees[3] = {0};
    double change = (gives_velocity(solid) ? nb_distance(fitted->velocity, given.velocity) : 0) +
                    (gives_spin(solid) ? reach * nb_distance(fitted->spin, given.spin) : 0);
    if (solid->carried ||
        change <= CHANGED * (nb_length(given.velocity) + reach * nb_length(given.spin)) + NEGLIGIBLE)
        return;
    int dimensions = scene->space.dimensions;
    nb_add_scaled(degrees, 180 / M_PI, fitted->spin, degrees);
    nb_text_add(
        &scene->warnings,
        "%s starts with a velocity of %s and an angular_velocity of %s, the nearest to those given that its "
        "joints allow\n",
        nb_item_label("solids", member->solid, solid->keys->name).text,
        nb_rounded_point(fitted->velocity, dimensions, change / 1000).text,
        dimensions == 2 ? nb_rounded(degrees[2], 4).text
                        : nb_rounded_point(degrees, 3, change / reach / 20).text);
}

void nb_mechanism_choose_start(NbMechanism *mechanism, NbScene *scene) {
    fit_velocities(mechanism, scene);
    for (const NbJoinedSolid *member = mechanism->members;
         member < mechanism->members + mechanism->member_count; member++) {
        NbSolid *solid = &scene->solids[member->solid];
        warn_if_changed(mechanism, scene, member);
        solid->rigid.is_joined = true;
        memcpy(solid->rigid.start_velocity, member->mover->velocity, sizeof solid->rigid.start_velocity);
        memcpy(solid->rigid.start_spin, member->mover->spin, sizeof solid->rigid.start_spin);
        scene->driven_speed =
            fmax(scene->driven_speed,
                 nb_length(member->mover->velocity) + nb_length(member->mover->spin) * solid->motion.reach);
    }
    for (const NbLink *link = mechanism->links; link < mechanism->links + mechanism->joint_count; link++) {
        NbJoint *joint = nb_joint_at(scene, (size_t)(link->joint - nb_joint_at(scene, 0)));
        for (const NbJointRow *row = link->rows; row < link->rows + link->count; row++) {
            if (row->role == NB_SPRING) joint->start_rates[row->axis] = nb_link_speed(link, row) + row->rate;
        }
    }
}
