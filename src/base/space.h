/* The domain, and the fixed-point coordinates that particles have in it. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "engine/abi.h"

typedef struct {
    int dimensions;
    NbBox box;
    int boundary[3];
    double radius;       /* of interaction */
    double solid_travel; /* how far, in radii, a solid may go between two rebuilds */
    double slack;        /* how far past a removing face a particle may be */
    double overhang;     /* and how far past any face a held particle may be */

    /* Set by nb_space_choose_units. */
    double unit[3];
    int64_t size[3];
} NbSpace;

#define NB_SOLID_TRAVEL 1

/* Picks units of 2^-25 to 2^-24 radii, or finer, and refuses a domain that cannot work. */
NbStatus nb_space_choose_units(NbSpace *space, NbError *error);

static inline bool nb_space_periodic(const NbSpace *space, int axis) {
    return axis < space->dimensions && space->boundary[axis] == NB_PERIODIC;
}

static inline double nb_space_side(const NbSpace *space, int axis) {
    return space->box.max[axis] - space->box.min[axis];
}

static inline double nb_space_shortest_side(const NbSpace *space) {
    double side = fmin(nb_space_side(space, 0), nb_space_side(space, 1));
    return space->dimensions == 3 ? fmin(side, nb_space_side(space, 2)) : side;
}

/* How far from the domain's low corner an open axis reaches. */
static inline double nb_space_farthest(const NbSpace *space, int axis) {
    return (double)NB_FARTHEST * space->unit[axis];
}

/* The first axis on which a point is where no particle can be, or -1. */
int nb_space_axis_outside(const NbSpace *space, const double point[3]);

/* `to` less `from`, to the nearest periodic image. */
void nb_space_offset(const NbSpace *space, const double from[3], const double to[3], double offset[3]);

/* A length along an axis, in units. */
int64_t nb_space_units(const NbSpace *space, int axis, double length);

/* Both directions wrap on a periodic axis, and keep a point that is inside the domain inside it. */
int64_t nb_space_to_fixed(const NbSpace *space, int axis, double coordinate);
double nb_space_to_world(const NbSpace *space, int axis, int64_t fixed);

NbDeviceSpace nb_space_for_device(const NbSpace *space);
