/* Free solids that joints connect. All of a mechanism's joints are solved together, so neither its length nor
 * its masses matter. */
#pragma once

#include "solids/joints/rows.h"

typedef struct {
    size_t solid;
    NbMover *mover;
    NbMatrix inertia, softening; /* in this step; see steady_member */
    double *mean_spin;
} NbJoinedSolid;

/* Two links that act on one part of a solid. The solid is that many times as heavy as the part. */
typedef struct {
    size_t links[2];
    int ends[2];
    double parts;
} NbCoupling;

typedef struct NbMechanism {
    NbJoinedSolid *members;
    NbLink *links; /* the joints, and then the ties */
    NbCoupling *couplings;
    size_t member_count, joint_count, link_count, coupling_count;
    bool is_bare; /* for a trial: it has no springs, dampers or limits */
    bool has_limits;
    bool has_loops; /* so that its rows may depend on each other; locks count too */

    NbPattern pattern;
    NbFactors sprung, stopped; /* without its stops; and with those that it is at */
    size_t stops;
    double (*values)[NB_BLOCK];

    NbBodies *bodies;
    NbTransform *poses; /* room for each solid's */
    double dt, tolerance;
    struct NbMechanism *next; /* in its island */
} NbMechanism;

/* The contacts' movers must have the solids' present velocities. */
void nb_mechanism_prepare(NbMechanism *mechanism, double dt);

/* Adds the impulses with which its joints hold after the drift. */
void nb_mechanism_solve(NbMechanism *mechanism);

/* After it is solved: answers the impulses that its solids have had since, to first order. A light solid may
 * spin wildly until then, so this must come before it is solved again. */
void nb_mechanism_answer(NbMechanism *mechanism);

/* Gives the solids their velocities, and the joints their readings. */
void nb_mechanism_finish(NbMechanism *mechanism);

/* ---- For contacts. Reactions are NB_BLOCK impulses for each joint. ---- */

/* How the joints answer, if one solid gains this motion. */
void nb_mechanism_react(NbMechanism *mechanism, const NbMover *mover, const double gain[NB_WAYS],
                        double *reactions);

/* Adds the motion that those give a solid. */
void nb_mechanism_add_effect(const NbMechanism *mechanism, const double *reactions, const NbMover *mover,
                             double motion[NB_WAYS]);
void nb_mechanism_push(NbMechanism *mechanism, double factor, const double *reactions);

/* ---- For a trial, after it is prepared ---- */

/* Gives the movers the nearest velocities, by their masses, that the joints allow while the driven solids
 * stand still, or move as they do now. */
void nb_mechanism_project(NbMechanism *mechanism, bool is_driven);
