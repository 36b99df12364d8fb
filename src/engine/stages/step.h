/* Takes a run through the stages of its plan. */
#pragma once

#include "engine/stages/stepper.h"

typedef struct {
    int64_t number;
    double time, dt;
    double next_time; /* when a step of the same length will start at once; else NAN */
} NbStepOrder;

/* The search as the first pair stage of a step found it. */
typedef struct {
    uint64_t particles;
    NbDeviceGrid layout;
    double skin;
    NbSearchStatistics statistics;
} NbSearchReport;

/* NB_RUN_FAILED comes with a message that names the particle and what is wrong with it. `report` may be NULL.
 */
NbStatus nb_stepper_step(NbStepper *stepper, const NbStepOrder *order, NbSearchReport *report,
                         NbError *error);

/* Runs a pair stage that is on demand. Within a step, that leaves the lists as they are if it can. */
NbStatus nb_stepper_run_stage(NbStepper *stepper, const char *name, bool is_within_step, NbError *error);

/* Runs the step's pair stages over solids, so that their values fit the mobile set as it is now. */
NbStatus nb_stepper_refresh_solids(NbStepper *stepper, NbError *error);

/* Computes the fields that are on demand, for the store as it is ordered afterward. */
NbStatus nb_stepper_derive(NbStepper *stepper, NbError *error);
