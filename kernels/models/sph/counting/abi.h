/* What the host and the kernels both know of the faces and shapes in which particles are counted. */
#ifndef NB_MODELS_SPH_COUNTING_ABI_H
#define NB_MODELS_SPH_COUNTING_ABI_H

#include "engine/abi.h"

/* In the space's units. It has its low faces but not its high ones, so that two side by side share nothing.
 */
typedef struct {
    NbI64 min[3], size[3];
    int species;           /* or -1 for all */
    NbU32 axis;            /* of a flat one */
    NbU32 skipped, unused; /* a bit for each material that is left out */
} NbCountingBox;

#define NB_BOX_SKIPS(box, tag)                                                                               \
    ((box).skipped >> ((tag) >> NB_TAG_MATERIAL_SHIFT & (NB_MAX_MATERIALS - 1)) & 1)

/* A shape's box is cut into cells, each of 2^shift units. */
enum { NB_CELL_OUTSIDE, NB_CELL_INSIDE, NB_CELL_CUT };
typedef struct {
    NbU32 shift[3], counts[3];
} NbShapeCells;

#endif
