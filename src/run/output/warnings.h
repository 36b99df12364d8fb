/* What a user should know about a run that goes on nonetheless. */
#pragma once

#include "base/average.h"
#include "engine/stages/stepper.h"
#include "run/scenario/scenario.h"

/* Starts as {0}. Each trouble is told when it begins, and summed up at the end. */
typedef struct {
    const char **messages;
    size_t count, capacity;
    NbArena arena;
    bool only_sums_up; /* removals, as a batch does, so that a member's row is the same in one */

    double peak_strain, peak_time; /* the density's largest departure from rest, as a share */
    double strained_for;
    uint64_t strained_steps;
    uint64_t removed;
    double first_removal, last_removal;
} NbWarnings;

/* One that is there already is not added again. */
void nb_warn(NbWarnings *warnings, const char *format, ...) NB_PRINTF(2);

/* Adds each line of a text as a warning. */
void nb_warn_of_lines(NbWarnings *warnings, const char *lines);

/* Adds all that a run of this scenario gave: those of its set-up, and then its own. */
void nb_warnings_gather(NbWarnings *all, const NbScenario *scenario, const NbWarnings *own);

void nb_warnings_free(NbWarnings *warnings);
void nb_warnings_state(NbWarnings *warnings, NbState *state);

void nb_warnings_note_step(NbWarnings *warnings, const NbScenario *scenario, const NbStepper *stepper,
                           double time);

/* `averages` may be NULL. */
void nb_warnings_sum_up(NbWarnings *warnings, const NbScenario *scenario, const NbProgress *reached,
                        const NbAverage *averages);
