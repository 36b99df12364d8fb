/* The smoothing kernel of kernels/models/sph/abi.h, and its sums over the lattice that water starts on. */
#pragma once

#include "models/sph/abi.h"
#include "models/sph/water.h"

/* Both are 0 from a distance of one radius on. */
double nb_kernel_weight(double radii);
double nb_kernel_slope(double radii);

/* Times the slope and the offset in radii, the kernel's gradient for a particle's volume at rest. */
double nb_kernel_gradient(const NbScene *scene);

/* Of a term that depends on a point's distance, in radii, and on its row. */
double nb_lattice_sum(const NbScene *scene, double (*term)(double radii, int row));
