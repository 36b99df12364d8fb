/* The warnings that any run may give: of particles that were lost, and of averages that drift. */
#pragma once

#include "base/average.h"
#include "run/scenario/scenario.h"

/* Starts as {0}. A loss is told when it begins, and summed up at the end. */
typedef struct {
    bool only_sums_up; /* as a batch does, so that a member's row is the same in one */
    uint64_t removed;
    double first_removal, last_removal;
} NbLosses;

void nb_losses_state(NbLosses *losses, NbState *state);
void nb_losses_watch(NbLosses *losses, const NbStepper *stepper, double time, NbWarnings *warnings);

/* `averages` may be NULL. */
void nb_warnings_sum_up(NbWarnings *warnings, const NbLosses *losses, const NbScenario *scenario,
                        const NbProgress *reached, const NbAverage *averages);

/* Adds all that a run of this scenario gave: those of its set-up, and then its own. */
void nb_warnings_gather(NbWarnings *all, const NbScenario *scenario, const NbWarnings *own);
