/* Closing the seams between faces that were meshed apart, so that they share their edges. */
#pragma once

#include "geometry/welding.h"

/* Merges corners of open edges that are within `widest` of each other, and splits an open edge at those that
 * lie on it. The mesh stays welded by `cell`. Returns false when memory runs out. */
bool nb_seams_close(NbWelded *mesh, double cell, double widest);
