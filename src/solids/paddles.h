/* Fitting each wave maker to the water in front of it. */
#pragma once

#include "solids/solid.h"

/* Once there is water. */
NbStatus nb_paddles_fit(NbScene *scene, NbError *error);
