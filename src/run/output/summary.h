/* summary.json: how a run went. docs/output.md describes the keys. */
#pragma once

#include "run/output/recorder.h"
#include "run/output/warnings.h"

#define NB_SUMMARY_FILE "summary.json"

/* How far the folder's run got: its steps, its time and whether it finished. If it left no summary, these are
 * left alone. */
void nb_summary_read(const char *folder, NbProgress *reached);

typedef struct {
    const NbProgress *progress;
    const NbRecorder *recorder; /* may be NULL */
    const NbWarnings *warnings; /* besides those of the scenario */
    const char *device;
    const char *failure; /* NULL unless the run failed */
    size_t member;       /* among the recorder's */
} NbOutcome;

NbStatus nb_summary_write(const char *folder, const NbScenario *scenario, const NbOutcome *outcome,
                          NbError *error);
