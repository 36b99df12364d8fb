/* Reading the probes during a run or a batch, into their averages and probes.csv. */
#pragma once

#include "io/tables/rows.h"
#include "probes/prober.h"
#include "run/output/statistics.h"
#include "run/scenario/clock.h"
#include "run/scenario/scenario.h"

#define NB_PROBES_FILE "probes.csv"

/* Starts as {0}, and does nothing until it is created for scenarios with probes. Its file need not be opened.
 */
typedef struct {
    const NbScenario *const *scenarios; /* one for each of the stepper's members */
    NbSampler sampler;
    NbProber prober;
    NbRowFile file;
    double *values;      /* a row for each member */
    NbAverage *averages; /* likewise; NULL for a run of its own that does not ask for them */
    NbMoments *moments;  /* one for each average */
    NbObservables observables;
    NbFluctuations *fluctuations; /* for each member, one for each observable */
} NbRecorder;

/* `member_stride` is 0 for a run of its own; in a batch, the particles from one member's first to the next's.
 */
NbStatus nb_recorder_create(NbRecorder *recorder, const NbScenario *const *scenarios, NbStepper *stepper,
                            uint32_t member_stride, NbError *error);
void nb_recorder_state(NbRecorder *recorder, NbState *state);
void nb_recorder_close(NbRecorder *recorder);

/* Before a step of `dt` from this time: sets the marks that displacements are measured from, if any are due.
 */
bool nb_recorder_marks_are_due(const NbRecorder *recorder, double time, double dt);
NbStatus nb_recorder_set_marks(NbRecorder *recorder, double time, double dt, NbError *error);

/* After a step of `dt`: adds a row if one is due at this time, or if it is the last. The flow is not changed.
 */
NbStatus nb_recorder_read(NbRecorder *recorder, double time, float dt, bool last, NbError *error);

/* Only if it has averages. */
NbStatistics nb_recorder_statistics(const NbRecorder *recorder, size_t member, size_t column);

/* A member's, or NULL. */
static inline const NbAverage *nb_recorder_averages(const NbRecorder *recorder, size_t member) {
    return recorder->averages ? recorder->averages + member * recorder->prober.column_count : NULL;
}
