/* Prescribed motion of a solid. */
#pragma once

#include "base/keys.h"
#include "geometry/transform.h"
#include "io/tables/record.h"
#include "solids/waves/absorber.h"
#include "solids/waves/keys.h"

/* The keys of all kinds; each kind's table has those that it takes. */
typedef struct {
    NbVector center;
    double start, stop;
    bool in_place;
    NbVector velocity, angular_velocity;
    NbVector amplitude, angle;
    double period, phase;
    const char *file;
    NbList columns;
    NbWaveKeys waves;
} NbMotionKeys;

typedef enum {
    NB_MOTION_CONSTANT,
    NB_MOTION_OSCILLATING,
    NB_MOTION_TABLE,
    NB_MOTION_PISTON,
    NB_MOTION_FLAP
} NbMotionKind;

/* The variants of a "motion" key. */
extern const NbTable *const nb_motion_tables[];

typedef struct {
    const NbMotionKeys *keys; /* NULL for a solid at rest */
    int kind;
    NbBox bounds;
    double margin;
    double center[3];
    double reach; /* of the solid from its center */
    NbRecord record;

    /* Of a paddle, which is at rest until these are set to suit the water. A meter of stroke shifts it by
     * `along`, and turns it by `about`, in degrees. */
    const NbStroke *stroke;
    double along[3], about[3];
    const NbAbsorber *absorber; /* or NULL */

    /* Each run has a copy of a paddle's motion, in which these change. */
    NbKnots *knots;
    NbCorrection correction;
    double second_order; /* 1, or 0 to leave it out */

    bool is_free; /* it has no keys, and moves all the same: src/solids/bodies knows where to */
    bool deforms; /* it is elastic, and any keys move only its clamp */
} NbMotion;

/* `variant` may be absent. The center is by default that of the bounds, beyond which the solid reaches by up
 * to `margin`. A message starts with the key at fault. */
NbStatus nb_motion_create(NbMotion *motion, const NbVariant *variant, const NbBox *bounds, double margin,
                          int dimensions, NbArena *arena, NbError *error);

void nb_motion_set_center(NbMotion *motion, const double center[3]);

static inline bool nb_motion_makes_waves(const NbMotion *motion) {
    return motion->keys && motion->kind >= NB_MOTION_PISTON;
}

/* Whether the solid has a pose that changes, and does not only slide in place or bend. */
static inline bool nb_motion_moves_whole(const NbMotion *motion) {
    return motion->is_free || (motion->keys && !motion->keys->in_place);
}

/* Whether any of it leaves its place. */
static inline bool nb_motion_displaces(const NbMotion *motion) {
    return nb_motion_moves_whole(motion) || motion->deforms;
}

/* Of a paddle: how far it is from where it was drawn, at the still surface. */
double nb_motion_stroke(const NbMotion *motion, double time);

/* From where the solid was drawn. For one that slides in place, this is where its surface would have gone. */
NbTransform nb_motion_pose(const NbMotion *motion, double time);

/* Poses whose differences give a solid's velocity and acceleration. */
typedef struct {
    NbTransform now, next;     /* `ahead` apart */
    NbTransform before, after; /* a `window` from now */
} NbPoses;

/* They follow the smooth stretch of the motion that leads up to this time. So a start, a stop or a table's
 * corner is not felt before it comes. */
NbPoses nb_motion_poses(const NbMotion *motion, double time, double ahead, double window);

/* Of its center, and in degrees a second, just before this time. */
void nb_motion_rates(const NbMotion *motion, double time, double velocity[3], double angular_velocity[3]);

/* In degrees, counting whole turns. For 2D. */
double nb_motion_angle(const NbMotion *motion, double time);

/* The most that a point of the solid moves from one pose to another. */
double nb_motion_travel(const NbMotion *motion, const NbTransform *from, const NbTransform *to);

double nb_motion_top_speed(const NbMotion *motion);
