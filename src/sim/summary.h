/* summary.json: how a run went. docs/output.md describes the keys. */
#pragma once

#include "base/average.h"
#include "scenario/scenario.h"

#define NB_SUMMARY_FILE "summary.json"

/* How far the folder's run got, if it left a summary; else these are left alone. */
void nb_summary_read(const char *folder, int64_t *steps, double *time);

/* `failure` is NULL unless the run failed, and `averages` unless they were asked for. */
NbStatus nb_summary_write(const char *folder, const NbScenario *scenario, const NbProgress *progress,
                          const NbAverage *averages, const char *device, const char *failure, NbError *error);
