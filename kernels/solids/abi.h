/* What the host and the kernels both know of the solids. */
#ifndef NB_SOLIDS_ABI_H
#define NB_SOLIDS_ABI_H

#include "engine/abi.h"

/* Above its material, a wall particle's tag has the share of a whole volume that it lacks. */
enum { NB_TAG_SHORTFALL_SHIFT = NB_TAG_FREE_SHIFT, NB_TAG_WHOLE = 1 << 13 };

/* A thin wall's particles have the top bit, and in place of that share their area, in squares of a spacing,
 * and above it the wall's thickness, in radii. Fluid that is by one has the next bit, and there the way that
 * leads away from the wall, each component raised by its length. Either may be by the wall's edge. */
enum { NB_TAG_AREA_BITS = 7, NB_TAG_WHOLE_AREA = (1 << NB_TAG_AREA_BITS) - 1, NB_TAG_THICKNESSES = 32 };
enum { NB_TAG_BY_THIN_WALL = 1 << 30, NB_TAG_BY_EDGE = 1 << 29, NB_TAG_WAY_BITS = 4, NB_TAG_WAY_LENGTH = 7 };
#define NB_AHEAD_COSINE 0.8f /* to the way, of a second wall across a gap */

/* A wall particle's material says how fluid moves along it. */
enum { NB_WALL_SLIPS, NB_WALL_STICKS, NB_WALL_SMOOTH, NB_WALL_DRAGS, NB_WALL_ROUGH };

/* A part of a solid, with a margin round it: a tree of triangles if it has nodes; else a sphere if it has a
 * radius; else a box. */
typedef struct {
    NbI64 center[3];
    NbI64 half_size[3];
    float offset[3]; /* of the center from the solid's, in radii */
    float radius;    /* in radii */
    NbU32 solid;
    NbU32 first_node, end_node;
    NbU32 unused;
} NbCollider;

/* Along each axis; see src/solids/slabs.h. */
enum { NB_SLABS = 64 };

/* As in src/geometry/tree.h, but in radii from the solid's center; and only a leaf has a count. */
typedef struct {
    float min[3], max[3];
    NbU32 first, count, after;
} NbColliderNode;

/* A velocity or an acceleration over a rigid body. The gradient is for each radius from its center. */
typedef struct {
    float at_center[3], gradient[3][3];
} NbRigidField;

typedef struct {
    NbI64 center[3];
    float rotation[3][3];
    NbRigidField velocity, acceleration;
    NbU32 displaces, is_free;
    NbU32 impulse_slot; /* if not 0, the impulses of collisions with the solid are added to the loads of this
                           index */
} NbPose;

typedef struct {
    NbU32 collider_count;
    float top_speed;        /* of any surface */
    float top_acceleration; /* of any surface, together with that which outside forces add everywhere */
} NbDeviceSolids;

/* A solid's load is 64-bit sums of a force, a torque and a heat flow. */
enum { NB_LOAD_HEAT = 6, NB_LOAD_SUMS };
#define NB_LOAD_UNIT 0x1p34f

#endif
