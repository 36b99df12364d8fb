/* What the host and the kernels both know of surface tension. */
#ifndef NB_MODELS_SPH_TENSION_ABI_H
#define NB_MODELS_SPH_TENSION_ABI_H

#include "engine/abi.h"

/* The table has rows of four floats, with tensions as shares of the largest.
 *
 *   A fluid and another  the part of their tension that the first bears; negative if it is the lighter.
 *                        And how far its outline turns where they meet air
 *   A fluid and itself   its tension at a free surface; and the energy that it frees by wetting a wall, over
 *                        the cosine of the contact angle
 *   A solid              that cosine */
#define NB_TENSION_ROW(fluid, other) (NB_MAX_MATERIALS * (fluid) + (other))
enum { NB_FIRST_WETTING_ROW = NB_MAX_MATERIALS * NB_MAX_MATERIALS };

#endif
