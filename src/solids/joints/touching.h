/* The contacts of solids that have joints, which feel the inertia of their whole mechanisms. */
#pragma once

#include "solids/joints/joints.h"

/* After the joints have started their step: marks those contacts, and gives them their masses. */
NbStatus nb_touching_prepare(const NbBodies *bodies, NbError *error);

/* For one that is to part at this speed. */
void nb_touching_part(NbContact *contact, double speed);

/* From the last step's impulses along its rows. */
void nb_touching_start(NbContact *contact, const double impulses[3]);

/* Gives by how much the velocity changed. */
double nb_touching_solve(NbContact *contact);

/* Has an island's joints follow its contacts: before each round, and after the last. */
void nb_touching_follow(const NbMover *island, bool is_last);
