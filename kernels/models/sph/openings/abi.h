/* What the host and the kernels both know of the inlets and outlets. */
#ifndef NB_MODELS_SPH_OPENINGS_ABI_H
#define NB_MODELS_SPH_OPENINGS_ABI_H

#include "engine/abi.h"

/* What an opening prescribes: an inward velocity, an outward one, the pressure under a level, or none. */
enum { NB_OPENING_FEEDS, NB_OPENING_DRAWS, NB_OPENING_LEVEL, NB_OPENING_FREE };

/* Lengths are in radii, from the center of its face. Its speed falls with the square of the offset from
 * `peak`, times `taper`. */
typedef struct {
    NbI64 center[3];
    float inward[3], half_size[3], peak[3], taper[3];
    float speed, ramp, level;
    float spacing, depth; /* of its buffer */
    NbU32 kind, is_round;
    int material; /* of the fluid that it brings */
} NbDeviceOpening;

/* The counts of one look at the openings. After them come the particles that entered and left by each. */
enum { NB_CROSSING_BIRTHS, NB_CROSSING_DROPPED, NB_CROSSING_OPENINGS };

#endif
