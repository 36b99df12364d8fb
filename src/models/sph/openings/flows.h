/* What the openings' flows mean for the scene as a whole, at their peaks. */
#pragma once

#include "models/sph/openings/openings.h"

/* Describes each opening, raises what the sound speed follows from, and refuses flows that cannot be. */
NbStatus nb_flows_settle(NbScene *scene, NbError *error);
