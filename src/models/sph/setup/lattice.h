/* Filling a shape with fluid. */
#pragma once

#include "models/sph/water.h"

double nb_lattice_count(const NbScene *scene, const NbPiece *region);
NbStatus nb_lattice_fill(NbScene *scene, size_t index, NbError *error);
