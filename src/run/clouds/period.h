/* The periodic box of a snapshot that does not carry its domain. */
#pragma once

#include "api/nbsim.h"

/* From the scenario.json that its run left beside it. The period stays unknown if there is none that fits. */
void nb_period_from_scenario(const char *snapshot, const NbCloud *cloud, NbCloudInfo *info);
