/* How the water and the solids act on each other from the host: its loads, and the free bodies that they
 * move. */
#pragma once

#include "models/sph/water.h"

/* After the walls are refreshed: adds NB_LOAD_SUMS for each solid to a buffer of sums, from `first_sum` on.
 */
NbStatus nb_add_loads(NbStepper *stepper, NbBuffer *sums, size_t first_sum, NbError *error);

/* Runs another stage on demand that adds to such a buffer. */
NbStatus nb_add_stage_sums(NbStepper *stepper, const char *stage, NbBuffer *sums, size_t first_sum,
                           NbError *error);
