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
