/* Small members of a sweep that step together. */
#pragma once

#include "engine/stages/batch.h"
#include "run/output/recorder.h"

typedef struct {
    /* Given. All have the same key. */
    NbGpu *gpu;
    const NbScenario *const *scenarios;
    size_t count;

    NbStore store;
    NbStepper stepper;
    NbBatch runs;
    NbClock clock;
    float last_dt;
    NbRecorder recorder;
    NbArena arena;
} NbSweepBatch;

/* Whether a batch of so many like it would be quicker than running them one by one. */
bool nb_sweep_batch_suits(const NbScenario *scenario, const NbGpu *gpu, size_t members);

/* Members can share a batch if this is the same for them. */
void nb_sweep_batch_key(NbText *key, const NbScenario *scenario, NbGpu *gpu);

/* Destroy it whether or not this succeeds. That frees all of the device's buffers. */
NbStatus nb_sweep_batch_create(NbSweepBatch *batch, NbError *error);
void nb_sweep_batch_destroy(NbSweepBatch *batch);

/* Takes some steps, and no more than `most_steps`. After the last, `runs` tells how each has fared. */
NbStatus nb_sweep_batch_advance(NbSweepBatch *batch, int64_t most_steps, NbError *error);

void nb_sweep_batch_state(NbSweepBatch *batch, NbState *state);
