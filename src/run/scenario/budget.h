/* The memory and disk that a run needs, known before any of it is taken. */
#pragma once

#include "run/scenario/scenario.h"

/* Without lists, which a run can do without. */
double nb_budget_device_bytes(const NbScenario *scenario, const double counts[NB_SET_COUNT]);

/* On disk, for this share of the run; about. */
double nb_budget_output_bytes(const NbScenario *scenario, double share);

/* That this machine could hold, on any device. */
double nb_budget_most_particles(const NbRanks *ranks);

/* Refuses a run that is too big for this machine or, unless it is NULL, for the device. */
NbStatus nb_budget_check(const NbScenario *scenario, const double counts[NB_SET_COUNT],
                         const NbDeviceInfo *device, NbError *error);

/* The mobile particles, on all ranks, that births may bring a run to. */
double nb_budget_most_mobile(const NbScenario *scenario, const NbDeviceInfo *device);
