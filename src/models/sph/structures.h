/* The water and the elastic solids: what they mean for its step, and its loads on them. */
#pragma once

#include "models/sph/water.h"

/* Once the loads of this step are in their cells. */
NbStatus nb_structures_step(NbStepper *stepper, const NbStageTime *time, NbError *error);
