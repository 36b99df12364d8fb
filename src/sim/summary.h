/* summary.json: how a run went. docs/output.md describes the keys. */
#pragma once

#include "scenario/scenario.h"

#define NB_SUMMARY_FILE "summary.json"

/* `failure` is NULL unless the run failed. */
NbStatus nb_summary_write(const char *folder, const NbScenario *scenario, const NbProgress *progress,
                          const char *device, const char *failure, NbError *error);
