/* Reading the probes during a run, into probes.csv. */
#pragma once

#include "base/rows.h"
#include "passes/stepper.h"
#include "scenario/scenario.h"

#define NB_PROBES_FILE "probes.csv"

/* Starts as {0}, and does nothing until it is created and its file opened. */
typedef struct {
    const NbScenario *scenario;
    NbRowFile file;
    double interval;
    double next_mark; /* the number of the next multiple of the interval */
    double last_time;

    NbDeviceProbe *probes; /* one for each of the scenario's */
    int64_t *sums;         /* the totals, each solid's loads, and then each probe's own */
    size_t sum_count;
    bool wants_loads, wants_totals, wants_walls;
    NbBuffer *device_probes, *device_sums;
    NbArena arena;
} NbGauges;

NbStatus nb_gauges_create(NbGauges *gauges, const NbScenario *scenario, NbGpu *gpu, NbError *error);
void nb_gauges_state(NbGauges *gauges, NbState *state);
void nb_gauges_close(NbGauges *gauges);

/* Adds a row if one is due at this time, or if it is the last. The flow is not changed. */
NbStatus nb_gauges_read(NbGauges *gauges, NbStepper *stepper, double time, bool last, NbError *error);
