/* A joint as the solver sees it in one step: a row for each way in which it holds, pulls or stops.
 *
 * Impulses act along the rows as they lie before the drift, and are such that the joint holds after it. This
 * is SHAKE (Ryckaert, Ciccotti and Berendsen 1977), with which neither the joint nor the energy drifts. */
#pragma once

#include "solids/bodies/contacts.h"
#include "solids/joints/factors.h"
#include "solids/joints/joint.h"

/* A motion is a velocity and then a spin; an impulse is a linear and then an angular one. */
enum { NB_WAYS = 6 };

/* All doubles, so that it is saved as a row. Angles are in radians. */
typedef struct {
    double position;
    double rates[3]; /* of its springs' rows, in the last step */
    double stop;     /* -1 at its min, 1 at its max, and else 0 */
    double force[3], torque[3], is_stale;
    double power, energy; /* that its damper takes */
    double gap;           /* the largest so far, in meters */
} NbJointState;

typedef enum { NB_SHIFT, NB_TURN, NB_SPRING, NB_STOP } NbRowRole;

typedef struct {
    NbRowRole role;
    int axis;                     /* of the second end's */
    double ways[2][NB_WAYS];      /* what a unit impulse is to each solid */
    double gains[2][NB_WAYS];     /* and the motion that it gives that */
    double lever;                 /* the meters that a unit of its error counts as */
    double error, left;           /* of a rigid row: now, and after this step */
    double drag, preload, recall; /* a spring's impulse is the second, less the first times its rate; and
                                     the last is the share of that rate which its damper takes from before */
    double rate;                  /* of a spring's row, in the coming drift */
    double seen;                  /* its speed when it was last measured, with what its spring gives */
    double impulse, best;
} NbJointRow;

typedef struct {
    const NbJoint *joint; /* NULL for a tie, which holds two parts of one solid together */
    NbJointState *state;
    NbMover *movers[2]; /* the second is NULL unless it is free */
    size_t members[2];  /* their places in the mechanism */
    int kind, count;
    NbJointRow rows[NB_BLOCK]; /* the rigid ones, the springs, and the stop */
    NbJointPose now, later;
    double position; /* after the drift */
    double recovery; /* the most of an old error that is made good in this step, in meters */
} NbLink;

static inline double nb_ways_dot(const double a[NB_WAYS], const double b[NB_WAYS]) {
    return nb_dot(a, b) + nb_dot(a + 3, b + 3);
}

static inline bool nb_row_is_rigid(const NbJointRow *row) {
    return row->role < NB_SPRING;
}

/* Chooses its rows, once. */
void nb_link_create(NbLink *link, int dimensions);

/* Lays them out for a step from these poses. */
void nb_link_prepare(NbLink *link, const NbTransform *poses, double dt);

/* Lays them out again, as they were last measured. */
void nb_link_renew(NbLink *link);

/* By how much each row's speed is too high, if the drift leads to these poses. */
void nb_link_measure(NbLink *link, const NbTransform *poses, double dt, double errors[NB_BLOCK]);

/* Which limit it would then pass, or 0; and how much of the step it would take to get there. */
int nb_link_passed_limit(const NbLink *link, double tolerance, double *share);

/* The speed along a row, of the free solids alone. */
double nb_link_speed(const NbLink *link, const NbJointRow *row);

/* By how much each row's speed has grown since it was measured. */
void nb_link_find_changes(const NbLink *link, double changes[NB_BLOCK]);

/* Adds this factor times an impulse to each row. */
void nb_link_push(NbLink *link, double factor, const double impulses[NB_BLOCK]);

/* Ends the step, once it is measured with its last impulses. */
void nb_link_finish(NbLink *link, double dt, double last_dt);
