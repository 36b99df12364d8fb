/* Fitting each wave maker to the water in front of it. */
#pragma once

#include "base/state.h"
#include "solids/solid.h"

/* Once there is water. */
NbStatus nb_paddles_fit(NbScene *scene, NbError *error);

/* `motions` are the run's own. */
void nb_paddles_state(const NbScene *scene, NbMotion *motions, NbState *state);
