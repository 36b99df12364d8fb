/* Real contacts are wet, though no particle fits into them. So where a free solid lies on another, it bears
 * the pressure of the water round that patch. */
#pragma once

#include "models/sph/water.h"

/* Before the load stage. */
NbStatus nb_uplift_send(NbStepper *stepper, NbError *error);

/* After the load stage, with its bindings: adds the pressure on the faces that no particle reaches. */
NbStatus nb_uplift_add(NbStepper *stepper, NbError *error);
