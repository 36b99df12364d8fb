/* Readies the lines of a scene for its first step. */
#pragma once

#include "solids/lines/hanging.h"

/* Once the model's time step is known. */
NbStatus nb_lines_start(NbScene *scene, const NbSurroundings *around, NbError *error);
