/* Gathering what a snapshot holds besides its particles. */
#pragma once

#include "engine/stages/step.h"
#include "run/scenario/scenario.h"

/* As the run is at this time. What the context points to is in the arena, or is the scenario's. */
NbStatus nb_context_gather(const NbScenario *scenario, const NbStepper *stepper, double time,
                           NbSnapshotContext *context, NbArena *arena, NbError *error);
