/* Runs a model's passes, one step at a time. */
#pragma once

#include "geometry/piece.h"
#include "models/model.h"
#include "neighbors/search.h"

typedef struct {
    const NbModel *model;
    const NbModelSetup *setup;
    NbPieces solids;
    double guard_margin;
    bool counts_neighbors;
    bool verifies;             /* checks the neighbors against brute force before every pass */
    float peak[NB_PEAK_COUNT]; /* of the first state */
} NbStepperPlan;

typedef struct {
    const NbPass *pass;
    NbShortText listed, walking; /* the names of its kernels */
} NbPassKernels;

/* The search as the first pass of a step found it. */
typedef struct {
    uint32_t particles;
    NbDeviceGrid layout;
    double skin;
    NbSurvey survey;
} NbSearchSight;

typedef struct {
    NbStepperPlan plan;
    NbSearch *search;
    NbStore *store;
    NbDeviceSpace space;
    NbPassKernels passes[NB_MAX_PASSES], census;
    size_t pass_count;
    NbProgram *program;
    NbBuffer *barriers, *reports, *counts;

    NbDeviceStep step;
    uint64_t removed;
} NbStepper;

/* Its buffers and kernels belong to the device, so there is nothing to destroy. `dt` is about the first step.
 */
NbStatus nb_stepper_create(NbStepper *stepper, const NbStepperPlan *plan, NbSearch *search, double dt,
                           NbError *error);

/* NB_RUN_FAILED comes with a message that names the particle and what is wrong with it. `sight` may be NULL.
 */
NbStatus nb_stepper_step(NbStepper *stepper, double dt, NbSearchSight *sight, NbError *error);

/* Runs the passes over solids, so that their values fit the fluid as it is now. */
NbStatus nb_stepper_refresh_solids(NbStepper *stepper, NbError *error);

/* Counts each mobile particle's neighbors, in the order that the store has afterwards. `counts` needs room
 * for all that it had before. */
NbStatus nb_stepper_count_neighbors(NbStepper *stepper, int32_t *counts, NbError *error);

/* Starts a message with "particle 7 at (x, y)", for the fastest one. */
NbStatus nb_stepper_name_fastest(const NbStepper *stepper, NbError *error);
