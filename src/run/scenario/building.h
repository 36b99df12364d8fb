/* From a scenario's JSON to its scene and its plan. */
#pragma once

#include "run/scenario/scenario.h"

/* `path` is for messages, and for what is relative to it. Of the source, only the limits and the ranks count.
 */
NbStatus nb_scenario_from_json(NbJson *json, const NbScenarioSource *source, const char *path,
                               NbScenario **scenario, NbError *error);

/* Adds the files that the model's own files include. They go last, so that the others keep their places. */
NbStatus nb_scenario_add_included_files(const NbConfig *config, NbJsonReading *reading, NbError *error);
