/* A run's joints, sorted into mechanisms. */
#pragma once

#include "base/warnings.h"
#include "solids/joints/mechanism.h"

struct NbJoints {
    NbJointState *states;    /* one for each joint */
    double (*mean_spins)[3]; /* one for each solid */
    NbMechanism *mechanisms;
    size_t count;
    NbMechanism **of_solid; /* NULL for one that is not free, or has no joint */
    double *reactions;      /* for the contacts of a step */
    size_t reaction_capacity;
};

/* After the contacts. Makes nothing for a scene without joints. */
NbStatus nb_joints_create(NbBodies *bodies, NbError *error);
void nb_joints_destroy(NbJoints *joints);
void nb_joints_state(const NbBodies *bodies, NbState *state);

static inline NbMechanism *nb_mechanism_of(const NbBodies *bodies, size_t solid) {
    return bodies->joints && nb_bodies_is_loose(bodies, solid) ? bodies->joints->of_solid[solid] : NULL;
}

/* Before the contacts are solved, and after. The second fails if a joint has been torn apart. */
void nb_joints_start_step(NbBodies *bodies, double dt);
NbStatus nb_joints_finish_step(NbBodies *bodies, NbError *error);

/* Warns of the first joint that has given way by more than it should. */
void nb_joints_sum_up(const NbBodies *bodies, NbWarnings *warnings);
