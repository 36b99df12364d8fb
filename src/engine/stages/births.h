/* Delivering the children that a step's last move has asked for, on the device. */
#pragma once

#include "engine/stages/stepper.h"

static inline bool nb_births_are_due(const NbStepper *stepper) {
    return stepper->population.due.children > 0;
}

/* Grows the store. If that fails, it fails on all ranks, and the run can still be saved with its births due.
 */
NbStatus nb_births_make_room(NbStepper *stepper, NbError *error);

/* Comes next. The children see this `number` and `time`, which are those after the step, and the constants of
 * that time. */
NbStatus nb_births_deliver(NbStepper *stepper, int64_t number, double time, NbError *error);
