/* What the host and the kernels both know of the load stage. */
#ifndef NB_MODELS_SPH_ABI_H
#define NB_MODELS_SPH_ABI_H

#include "engine/abi.h"

typedef struct {
    NbU32 first_sum; /* of the first solid's, in the buffer that it adds to */
    NbU32 free_only; /* it skips the other solids */
} NbLoadOrder;

#endif
