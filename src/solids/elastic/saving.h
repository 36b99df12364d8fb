/* The elastic solids in a checkpoint. */
#pragma once

#include "solids/elastic/stepping.h"

void nb_elastics_state(NbElastics *all, NbState *state);
