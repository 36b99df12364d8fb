/* What the host and the kernels both know of the outside forces. */
#ifndef NB_MODELS_SPH_FORCES_ABI_H
#define NB_MODELS_SPH_FORCES_ABI_H

#include "engine/abi.h"

/* An acceleration that fades to nothing at its radius, which is in radii. */
typedef struct {
    NbI64 center[3];
    float along[3], outward, radius;
    NbU32 unused;
} NbPush;

/* Its rate grows with the square of the way from its near edge, at -1/2, to its far one, at 1/2. */
typedef struct {
    NbI64 middle[3];
    float way_per_radius[3], rate, velocity[3];
    NbU32 unused;
} NbDamper;

enum { NB_MAX_PUSHES = 8, NB_MAX_DAMPERS = 4 };

/* Those that act in a step. They are too large for a kernel's arguments. */
typedef struct {
    NbPush pushes[NB_MAX_PUSHES];
    NbDamper dampers[NB_MAX_DAMPERS];
} NbForceZones;

typedef struct {
    float acceleration[3]; /* that acts everywhere */
    NbU32 push_count, damper_count;
} NbDeviceForces;

#endif
