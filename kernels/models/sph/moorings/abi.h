/* What the host and the kernels both know of the water at the nodes of lines. */
#ifndef NB_MODELS_SPH_MOORINGS_ABI_H
#define NB_MODELS_SPH_MOORINGS_ABI_H

#include "engine/abi.h"

/* It holds the particles that are near a line, a stretch of one, or a node. Those that it holds in turn come
 * next in the list. */
typedef struct {
    NbI64 center[3];
    float reach_squared; /* in radii */
    NbU32 after;         /* the first that it does not hold */
    NbU32 node, is_node;
} NbLineBall;

/* A node's sums, over the kernel's weights. The head is a scalar, carried to the node as in still water, and
 * velocities are over the sound speed. */
enum {
    NB_NODE_WEIGHT,
    NB_NODE_MASS_RATIO,
    NB_NODE_HEAD,
    NB_NODE_VELOCITY,
    NB_NODE_SUMS = NB_NODE_VELOCITY + 3
};

/* A sum of 1. */
#define NB_NODE_UNIT 0x1p36f

#endif
