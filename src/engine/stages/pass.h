/* One pass of a pair stage over its set: the launch, the ghosts, and the report of a move. */
#pragma once

#include "engine/stages/stepper.h"

/* The stage that will move the particles next, if nothing comes between. It may then be launched ahead. */
typedef struct {
    const NbStage *stage; /* or NULL */
    uint64_t number;      /* of its step */
    float time;
} NbNextMove;

/* Only early host stages may come between these two. */
NbStatus nb_pass_start(NbStepper *stepper, const NbStage *stage, bool starts_step, NbError *error);
NbStatus nb_pass_finish(NbStepper *stepper, const NbStage *stage, NbNextMove next, NbError *error);

/* Reads the report of a kernel that has delivered children, and gives their NB_PEAK_* values. A rank with
 * none of its own has launched nothing. */
NbStatus nb_pass_take_births(NbStepper *stepper, bool has_own, float *peak, NbError *error);
