/* Wendland's C2 smoothing kernel, and its sums over the lattice that water starts on. */
#pragma once

#include "models/sph/water.h"

/* 1 at a distance of 0. */
double nb_wendland(double radii);

/* Its gradient is -this * (1 - r)^3 * r, with r in radii, for a particle's volume at rest. */
double nb_kernel_gradient(const NbScene *scene);

/* Of a term that depends on a point's distance, in radii, and on its row. */
double nb_lattice_sum(const NbScene *scene, double (*term)(double radii, int row));
