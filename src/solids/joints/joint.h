/* A joint: its keys, and where its two ends are. */
#pragma once

#include "solids/solid.h"

enum { NB_HINGE, NB_SLIDER, NB_BALL, NB_FIXED };
enum { NB_CONTACT_AUTO, NB_CONTACT_ON, NB_CONTACT_OFF };

/* A joint's point and axes on one of its solids, as that is drawn. The first axis is the joint's own. */
typedef struct {
    double point[3], axes[3][3];
} NbJointFrame;

typedef struct {
    const char *name;
    int type;
    const char *solid, *to_solid;
    NbVector at, axis;
    double min, max, stiffness, damping, rest;
    int contact;

    /* No keys. */
    size_t ends[2]; /* the two solids' indices; the second is NB_NO_SOLID for the ground */
    NbJointFrame frames[2];
    double lap[3]; /* from the second end's point to the first's, if a periodic face lies between them */
    double lever;  /* the meters that the solids' far ends move for a radian */
    double start,
        start_rates[3]; /* its position at the start, in radians or meters; and its springs' rates */
} NbJoint;

/* Both ends at one time, in the domain's axes. */
typedef struct {
    double arms[2][3]; /* from each solid's center to its end */
    double axes[2][3][3];
    double offset[3]; /* from the second end to the first */
} NbJointPose;

static inline NbJoint *nb_joint_at(const NbScene *scene, size_t index) {
    return (NbJoint *)scene->joints.items + index;
}

static inline NbShortText nb_joint_label(const NbScene *scene, size_t index) {
    return nb_item_label("joints", index, nb_joint_at(scene, index)->name);
}

/* In 2D a ball is a hinge. */
static inline int nb_joint_kind(const NbJoint *joint, int dimensions) {
    return joint->type == NB_BALL && dimensions == 2 ? NB_HINGE : joint->type;
}

/* The radians or meters in a unit of `min`, `max` and `rest`. */
static inline double nb_joint_unit(const NbJoint *joint) {
    return joint->type == NB_SLIDER ? 1 : M_PI / 180;
}

/* `poses` has one for each solid. */
NbJointPose nb_joint_pose(const NbJoint *joint, const NbTransform *poses);

/* The turn that takes the second end's axes to the first's, as a vector in those axes. */
void nb_joint_turn(const NbJointPose *pose, double turn[3]);

/* The same, for the part of it that is made between two poses. */
void nb_joint_turn_between(const NbJointPose *before, const NbJointPose *after, double turn[3]);

/* Gives the angle between the two ends' first axes, and the unit vector that it is about, if it is not 0. */
double nb_joint_swing(const NbJointPose *pose, double about[3]);

/* A slider's travel, a ball's swing, or a hinge's angle with the whole turns that bring it nearest `near`. */
double nb_joint_position(int kind, const NbJointPose *pose, double near);

/* By how many meters the ends are off what the joint allows, but for its limits. */
double nb_joint_error(const NbJoint *joint, const NbJointPose *pose);
