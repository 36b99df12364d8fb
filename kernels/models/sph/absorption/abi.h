/* What the host and the kernels both know of an absorbing paddle's gauge. */
#ifndef NB_MODELS_SPH_ABSORPTION_ABI_H
#define NB_MODELS_SPH_ABSORPTION_ABI_H

#include "engine/abi.h"

/* A weight of 1 counts in these. */
#define NB_PADDLE_GAUGE_UNIT 0x1p24f

/* Lengths are in radii. */
typedef struct {
    NbI64 origin[3]; /* on the face as it was drawn, at the foot of the part that moves */
    float direction[3], across[3];
    float shift, lean; /* of that foot; and the tangent of a flap's angle */
    float half_width;  /* to where the weight is a half */
    float spacing;
    float reach, weights_per_radius;
    NbU32 is_on_step, first_weight, sum;
} NbPaddleGauge;

#endif
