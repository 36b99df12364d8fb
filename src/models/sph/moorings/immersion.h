/* From the sums over the particles near a line's nodes to the water that each node is in. */
#pragma once

#include "models/sph/moorings/abi.h"
#include "solids/bodies/kinematics.h"
#include "solids/lines/line.h"

/* There are NB_NODE_SUMS for each node. `elapsed` is the time since the last ones, or 0 if there were none.
 * The bodies are NULL at the start. */
void nb_line_immerse(NbLine *line, const int64_t *sums, double elapsed, const NbBodies *bodies, double time);
