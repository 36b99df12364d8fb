/* Cutting space into a box for each rank, by recursive bisection of samples of the load. */
#pragma once

#include "base/space.h"

/* The boxes fill all space, and do not overlap. The same samples give the same boxes; they are reordered.
 * Returns the load of the heaviest box. */
double nb_bisect(const NbSpace *space, NbLoadSample *samples, size_t count, NbRankBox *boxes, int ranks);

/* The part of a box that is over `reach` radii from every other. */
NbRankBox nb_box_core(const NbSpace *space, const NbRankBox *box, double reach);

/* In radii, along the axis on which they are farthest apart, and to the nearest periodic image. */
double nb_box_gap(const NbSpace *space, const NbRankBox *a, const NbRankBox *b);
