/* What a snapshot says of the solids, so that another run can carry on from it. */
#pragma once

#include "solids/bodies/kinematics.h"

/* False if memory runs out. */
bool nb_solids_describe(const NbBodies *bodies, double time, NbSnapshotContext *context, NbArena *arena);
