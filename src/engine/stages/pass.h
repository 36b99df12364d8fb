/* One pass of a pair stage over its set: the launch, the ghosts, and the report of a move. */
#pragma once

#include "engine/stages/stepper.h"

/* The stage that will move the particles next, if nothing comes between. It may then be launched ahead. */
typedef struct {
    const NbStage *stage; /* or NULL */
    uint64_t number;      /* of its step */
    float time;
} NbNextMove;

NbStatus nb_pass_run(NbStepper *stepper, const NbStage *stage, bool starts_step, NbNextMove next,
                     NbError *error);
