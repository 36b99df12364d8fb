/* Where every solid is, and how fast it moves. */
#pragma once

#include "solids/solid.h"

/* All doubles, so that it is saved as a row. */
typedef struct {
    double center[3], orientation[4];
    double angle;                    /* about z, in radians, counting whole turns */
    double velocity[3], momentum[3]; /* the second is angular, about the center */
    double is_gone;                  /* it has left the domain, and is held there */
} NbBodyState;

/* A spring, as it is now. */
typedef struct {
    double ends[2][3], direction[3]; /* from the first to the second */
    double tension;
} NbPull;

typedef struct NbContacts NbContacts;
typedef struct NbJoints NbJoints;

typedef struct {
    const NbScene *scene;
    NbMotion *motions;     /* one for each solid: the run's own copies, since a paddle may be steered */
    NbBodyState *states;   /* one for each solid; only the free ones' are used */
    NbBodyState *foreseen; /* as they were when the next step's contacts were found */
    enum { NB_NOT_FORESEEN, NB_FORESEEN, NB_FORESEEN_IN_CHECKPOINT } foresight;
    double time, last_dt;
    size_t *leavers, leaver_count; /* the solids that left the domain in the last step */
    NbPull *pulls;
    NbContacts *contacts;
    NbJoints *joints; /* NULL if there are none */
    NbArena arena;
} NbBodies;

static inline bool nb_bodies_is_loose(const NbBodies *bodies, size_t solid) {
    return solid != NB_NO_SOLID && bodies->scene->solids[solid].motion.is_free &&
           bodies->states[solid].is_gone == 0;
}

/* Of a free solid, as it is turned now. Locked axes have none. */
NbMatrix nb_bodies_inverse_inertia(const NbBodies *bodies, size_t solid);

NbMatrix nb_rigid_inertia_at(const NbRigid *rigid, const double orientation[4]);
void nb_rigid_spin(const NbRigid *rigid, const double orientation[4], const double momentum[3],
                   double spin[3]);

/* A free solid's state after this much more time at its present velocity. */
NbBodyState nb_bodies_drifted(const NbBodies *bodies, size_t solid, double time);

/* From where any solid was drawn. For a free one, the time must be near the present. */
NbTransform nb_bodies_pose(const NbBodies *bodies, size_t solid, double time);

/* Along each axis, within a periodic domain. */
void nb_pose_describe_center(const NbSpace *space, const NbTransform *pose, double *values);

/* Its center; then its angle in degrees, or in 3D its quaternion. */
void nb_bodies_describe(const NbBodies *bodies, size_t solid, double time, double *values);

/* Of a point of its surface, which may slide in place, over the `dt` after the present. */
void nb_bodies_point_velocity(const NbBodies *bodies, size_t solid, const double point[3], double dt,
                              double velocity[3]);

/* Gives a solid an impulse, and an angular one about its center. One that is not free ignores them. */
void nb_bodies_push(NbBodies *bodies, size_t solid, const double impulse[3], const double angular[3]);
