/* What the host and the kernels both know of the gauges. */
#ifndef NB_MODELS_SPH_PROBES_ABI_H
#define NB_MODELS_SPH_PROBES_ABI_H

#include "probes/abi.h"

/* A point; or bins, with two sums each: of fluid and of solid. Those are in a column upward from `at`, or on
 * a wire round it. */
typedef struct {
    NbI64 at[3];
    float acceleration[3];
    float bin_size, wire_reach[3]; /* in radii; the second is 0 unless it is a wire */
    NbU32 is_point, bins, first_sum, first_viewpoint;
} NbDeviceGauge;

/* Where a probe's point or bin looks from, just clear of the solids, and how far the nearest is. In radii. */
typedef struct {
    float shift[3], clear;
    float away[3];  /* the unit normal of that solid, if it is within a radius */
    float place[3]; /* of a wire's bin, from its gauge */
} NbViewpoint;

/* The sums over all the fluid, and those of a point. */
enum {
    NB_TOTAL_MASS,
    NB_TOTAL_KINETIC,
    NB_TOTAL_HEIGHT,
    NB_TOTAL_ELASTIC,
    NB_TOTAL_GAS,
    NB_TOTAL_SURFACE,
    NB_TOTAL_SUMS
};
enum {
    NB_POINT_FLUID, /* but for any gas */
    NB_POINT_BARE,  /* the part of that at a free surface */
    NB_POINT_PRESSURE,
    NB_POINT_GAS,
    NB_POINT_GAS_PRESSURE,
    NB_POINT_THERMAL,
    NB_POINT_TEMPERATURE,
    NB_POINT_MOVERS,
    NB_POINT_VELOCITY,
    NB_POINT_SUMS = NB_POINT_VELOCITY + 3
};
#define NB_PROBE_HEIGHT_UNIT 1024.0f /* radii */

#endif
