/* Steps many small runs at once, a work-group each, for many steps in one launch. Each member gets the
 * result that it would alone, bit for bit. */
#pragma once

#include "engine/stages/stepper.h"

typedef struct {
    NbStepper *stepper;
    NbMember *members;
    NbBuffer *device_members, *anchors;
} NbBatch;

/* Whether a step is one pair stage, with no part for the host. */
bool nb_plan_can_batch(const NbPlan *plan);

/* For a stepper that was created with several plans. `ranges` has each member's particles in its store. */
NbStatus nb_batch_create(NbBatch *batch, NbStepper *stepper, const NbRange *ranges, NbError *error);

/* The constants stay those of `time` throughout. */
NbStatus nb_batch_step(NbBatch *batch, const NbDeviceTicks *ticks, double time, NbError *error);

/* Brings `members` up to date. */
NbStatus nb_batch_read(NbBatch *batch, NbError *error);

/* With the particles. */
void nb_batch_state(NbBatch *batch, NbState *state);
