/* Keys and settings that would do nothing, so that none is dropped in silence. */
#pragma once

#include "run/scenario/scenario.h"

/* Refuses a setting of a model's key that other keys overrule, and warns of such a key in the file. */
NbStatus nb_check_overruled_keys(NbScenario *scenario, const NbScenarioSource *source, NbError *error);

/* Refuses a sweep of such a key, and a setting that the sweep would overrule. */
NbStatus nb_check_swept_keys(const NbScenario *first_member, NbList axes, const NbScenarioSource *source,
                             NbError *error);

/* For the keys of the output and the search, in a single run. */
void nb_warn_of_idle_options(NbScenario *scenario, const NbScenarioSource *source);
