/* Finding what went wrong in a pass, and naming the particle. */
#pragma once

#include "engine/stages/stepper.h"

/* Starts a message with "particle 7 at (x, y)", for the fastest in the ranges that the ranks give. */
NbStatus nb_name_fastest(const NbStepper *stepper, NbRange among, NbError *error);

/* Call it before the back buffers are swapped, so that the particle is named where it last was sound. */
NbStatus nb_check_faults(const NbStepper *stepper, const NbReport *report, NbError *error);

/* Against brute force. */
NbStatus nb_check_neighbors(NbStepper *stepper, int set, NbError *error);
