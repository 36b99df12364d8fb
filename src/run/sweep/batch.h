/* Small members of a sweep that step together, a work-group each. Each gets the bits that it would alone. */
#pragma once

#include "run/output/recorder.h"
#include "solids/walls.h"

typedef struct {
    /* Given. All have the same key. */
    NbGpu *gpu;
    NbScenario *const *scenarios;
    size_t count;

    NbStore store;
    NbWalls walls;
    NbProgram *program;
    NbBuffer *device_members, *device_params, *device_tables, *anchors;
    NbMember *members;
    float *params, *tables;
    bool has_ramps;

    NbClock clock;
    float last_dt;
    NbSampler sampler;
    NbObservedRun *observed;
    NbObserver observer;
    double *values;
    NbAverage *averages; /* for each member, for each column */
    NbArena arena;
} NbBatch;

/* Whether a batch of so many like it would be quicker than running them one by one. */
bool nb_batch_suits(const NbScenario *scenario, const NbGpu *gpu, size_t members);

/* Members can share a batch if this is the same for them. */
void nb_batch_key(NbText *key, const NbScenario *scenario, NbGpu *gpu);

/* Destroy it whether or not this succeeds. That frees all of the device's buffers. */
NbStatus nb_batch_create(NbBatch *batch, NbError *error);
void nb_batch_destroy(NbBatch *batch);

/* Takes some steps, and no more than `most_steps`. After the last, `members` tells how each has fared. */
NbStatus nb_batch_advance(NbBatch *batch, int64_t most_steps, NbError *error);

void nb_batch_state(NbBatch *batch, NbState *state);
