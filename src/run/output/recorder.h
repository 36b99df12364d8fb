/* Reading the probes during a run, into probes.csv and their averages. */
#pragma once

#include "base/average.h"
#include "io/tables/rows.h"
#include "models/sph/probes/gauges.h"
#include "probes/assembly.h"
#include "run/simulation/clock.h"

#define NB_PROBES_FILE "probes.csv"

/* Starts as {0}, and does nothing until it is created. Its file need not be opened. */
typedef struct {
    const NbScenario *scenario;
    NbSampler sampler;
    NbGauges gauges;
    NbObservedRun observed;
    NbObserver observer;
    NbAssembly assembly;
    NbRowFile file;
    double *values;      /* a row */
    NbAverage *averages; /* for each column; NULL unless the scenario asks for them */
    int *digits;         /* of each column */
    NbArena arena;
} NbRecorder;

NbStatus nb_recorder_create(NbRecorder *recorder, const NbScenario *scenario, NbStepper *stepper,
                            NbError *error);
void nb_recorder_state(NbRecorder *recorder, NbState *state);
void nb_recorder_close(NbRecorder *recorder);

/* Adds a row if one is due at this time, or if it is the last. The flow is not changed. */
NbStatus nb_recorder_read(NbRecorder *recorder, NbStepper *stepper, double time, bool last, NbError *error);

/* Adds a row of values to the averages, if it is late enough. */
void nb_averages_add(NbAverage *averages, const NbScenario *scenario, double time, const double *values);
void nb_averages_state(NbAverage *averages, size_t count, NbState *state);
