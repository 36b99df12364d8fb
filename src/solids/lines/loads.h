/* What acts on a line's nodes besides its tension: inertia, weight, buoyancy and Morison's forces. */
#pragma once

#include "solids/lines/line.h"

/* Over one step, the force on a node is `force` less `stiffness` times its move. */
typedef struct {
    double force[3];
    NbMatrix stiffness;
} NbNodeLoad;

/* The backward difference formula of second order. Each rate at the end of a step is that step's change, less
 * `carry` times the last one's, over `span`. */
typedef struct {
    double dt, carry, span;
} NbDifference;

/* Of first order if the last step was much shorter, or there was none. */
NbDifference nb_difference(double dt, double last_dt);

/* `gravity` has any uniform forces too, and `stride` is about how far the node will move. */
NbNodeLoad nb_node_load(const NbLine *line, size_t index, const double gravity[3], NbDifference rule,
                        double stride);

/* Adds a stiffness of `along` in the direction of a unit vector, and of `across` at right angles to it. */
static inline void nb_stiffen(NbMatrix *matrix, const double unit[3], double along, double across) {
    for (int row = 0; row < 3; row++) {
        nb_add_scaled(matrix->at[row], (along - across) * unit[row], unit, matrix->at[row]);
        matrix->at[row][row] += across;
    }
}
