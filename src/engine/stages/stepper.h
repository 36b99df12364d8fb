/* Runs a model's passes, one step at a time. */
#pragma once

#include "engine/search/far.h"
#include "engine/search/search.h"
#include "engine/stages/ahead.h"
#include "engine/stages/source.h"
#include "models/elastic/bonds.h"
#include "models/forces.h"
#include "models/ramps.h"
#include "models/sph/openings/crossing.h"
#include "solids/walls.h"

typedef struct {
    const NbModel *model;
    const NbModelSetup *setup;
    const NbScene *scene;
    const NbForces *forces;
    const NbRamps *ramps;
    bool counts_neighbors, finds_loads;
    bool verifies;             /* checks the neighbors against brute force before every pass */
    float peak[NB_PEAK_COUNT]; /* of the first state */
    double mean_scalar;        /* likewise */
} NbStepperPlan;

typedef struct {
    const NbPass *pass;
    NbShortText listed, walking; /* the names of its kernels */
    double advance;              /* the share of a step that it moves the particles by */
} NbPassKernels;

/* The search as the first pass of a step found it. */
typedef struct {
    uint64_t particles;
    NbDeviceGrid layout;
    double skin;
    NbSearchStatistics statistics;
} NbSearchSight;

typedef struct {
    NbStepperPlan plan;
    NbSearch *search;
    NbStore *store;
    NbDeviceSpace space;
    NbPassKernels passes[NB_MAX_PASSES], census, loads;
    size_t pass_count;
    NbTeams teams;
    NbProgram *program;
    NbWalls walls;
    NbTraffic traffic;
    NbBonds bonds;
    NbFar far;
    NbBuffer *reports, *table;
    NbBuffer *device_zones; /* NULL without forces */
    NbForceZones zones;     /* what that holds */
    NbBuffer *results;      /* the census's counts, or the last pass's captures */
    float params[NB_MAX_PARAMS], *ramped_table;

    NbDeviceStep step;
    NbAhead ahead;
    uint64_t removed, captured;            /* the first takes in the second */
    uint32_t fresh_captures, own_captures; /* in the last step: on all ranks, and on this one */
    NbCapture *captures;                   /* the latter */
    NbError first_removed;                 /* "particle 7 at (x, y)" */
} NbStepper;

#define NB_PARAMS(stepper)                                                                                   \
    ((NbArgument){.name = "params",                                                                          \
                  .value = (stepper)->params,                                                                \
                  .size = (stepper)->plan.setup->param_count * sizeof(float)})

/* Destroy it whether or not this succeeds. `dt` is about the first step. */
NbStatus nb_stepper_create(NbStepper *stepper, const NbStepperPlan *plan, NbSearch *search, double dt,
                           NbError *error);

void nb_stepper_destroy(NbStepper *stepper);
void nb_stepper_state(NbStepper *stepper, NbState *state);

typedef struct {
    int64_t number;
    double time, dt;
    double next_time; /* when a step of the same length will start at once; else NAN */
} NbStepOrder;

/* NB_RUN_FAILED comes with a message that names the particle and what is wrong with it. `sight` may be NULL.
 */
NbStatus nb_stepper_step(NbStepper *stepper, const NbStepOrder *order, NbSearchSight *sight, NbError *error);

/* Runs the passes over solids, so that their values fit the fluid as it is now. */
NbStatus nb_stepper_refresh_solids(NbStepper *stepper, double time, NbError *error);

/* Puts the solids where they are at this time, with their own velocities. */
NbStatus nb_stepper_place_solids(NbStepper *stepper, double time, NbError *error);

/* After a refresh: adds the force and torque on each solid to the probes' sums. */
NbStatus nb_stepper_add_loads(NbStepper *stepper, NbBuffer *sums, NbError *error);

/* Counts each mobile particle's neighbors, in the order that the store has afterwards. Free the counts. */
NbStatus nb_stepper_count_neighbors(NbStepper *stepper, int32_t **counts, NbError *error);
