/* Solves for the moves of a chain of nodes, each of which is coupled only to the next. */
#pragma once

#include "base/matrix.h"

#include <stdbool.h>
#include <stddef.h>

/* A node's equation: own x[k] - coupling x[k + 1] - (the last row's coupling) x[k - 1] = value. Both matrices
 * are symmetric. */
typedef struct {
    NbMatrix own, coupling;
    double value[3];
} NbChainRow;

/* Leaves x in `value`, and spoils the rest. Returns false unless the system is positive definite. */
bool nb_chain_solve(NbChainRow *rows, size_t count);
