/* The output folder, and the two JSON files that describe a run in it. */
#pragma once

#include "scenario/scenario.h"

/* The stems of each set's snapshots. */
extern const char *const nb_set_stems[NB_SET_COUNT];

/* Changes nothing. Refuses a folder whose run may not be replaced, or that holds one of the run's inputs
 * under a name that the run would take. */
NbStatus nb_folder_check(const char *folder, const NbScenario *scenario, bool overwrite, NbError *error);

/* Makes the folder, removes an earlier run's files and nothing else, and writes the resolved scenario. */
NbStatus nb_folder_start(const char *folder, const NbScenario *scenario, NbError *error);

/* `failure` is NULL unless the run failed. */
NbStatus nb_folder_write_summary(const char *folder, const NbScenario *scenario, const NbProgress *progress,
                                 const char *device, const char *failure, NbError *error);
