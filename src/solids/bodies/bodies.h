/* How the free solids move. They are few, so this runs on the host, in doubles.
 *
 * A step is a kick, which changes the velocities, and then a drift at those velocities. */
#pragma once

#include "base/state.h"
#include "solids/bodies/kinematics.h"
#include "solids/bodies/springs.h"

/* Destroy them whether or not this succeeds. */
NbStatus nb_bodies_create(NbBodies *bodies, const NbScene *scene, NbError *error);
void nb_bodies_destroy(NbBodies *bodies);
void nb_bodies_state(NbBodies *bodies, NbState *state);

/* Adds gravity, this acceleration, the springs, the joints, and the contacts that the coming drift would
 * meet. Fails if a solid would then move too far, or a joint come apart. */
NbStatus nb_bodies_kick(NbBodies *bodies, const double acceleration[3], double dt, NbError *error);
void nb_bodies_drift(NbBodies *bodies, double time, double dt);

/* After a drift: finds the contacts of the next step, which the kick has to do otherwise. */
NbStatus nb_bodies_look_ahead(NbBodies *bodies, NbError *error);
