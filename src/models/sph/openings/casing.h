/* Where no solid lies round a buffer, a casing of particles that stand still keeps the water out of it.
 * Behind a face of the domain, it only carries on the floor and the sides. */
#pragma once

#include "models/sph/openings/openings.h"

/* The opening whose casing takes this point, which is in no buffer and no solid; or NULL. */
const NbOpening *nb_casing_around(const NbScene *scene, const double point[3]);

/* `water` has the points near the opening. */
NbStatus nb_casing_fill(NbScene *scene, const NbOpening *opening, const NbPoints *water, NbError *error);
