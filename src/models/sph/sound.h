/* The sound of weakly compressible water: how it is damped, and how it gets faster if the water is squeezed.
 */
#pragma once

#include "models/sph/water.h"

/* The share of its first strain that water adds under a lasting pressure. */
double nb_creep_of(const NbScene *scene);

/* The strain for a scalar of 1, once the stiffness has been doubled so many times. */
static inline double nb_softness(int doublings) {
    return ldexp(1, -doublings);
}
