/* Where a wave maker meets the water. */
#pragma once

#include "solids/solid.h"

/* Sets the solid's face, and the defaults of its direction and depth. A message starts with the key at
 * fault. */
NbStatus nb_paddle_find_face(NbScene *scene, NbSolid *solid, const char *label, NbError *error);
