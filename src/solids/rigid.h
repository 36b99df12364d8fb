/* Free solids: their mass and inertia, and whether they can be simulated. */
#pragma once

#include "solids/solid.h"

/* Checks the keys that are for free solids, so far as that is quick. A message starts with the key at fault.
 */
NbStatus nb_rigid_plan(const NbScene *scene, NbSolid *solid, NbError *error);

/* For a point that should be on the solid. */
void nb_warn_if_off_solid(NbScene *scene, const NbSolid *solid, const double point[3], const char *label,
                          const char *key);

/* This takes time, so it waits until the run is known to fit. */
NbStatus nb_rigids_prepare(NbScene *scene, NbError *error);

/* After the joints have their clearances. */
NbStatus nb_rigids_check_overlaps(const NbScene *scene, NbError *error);
