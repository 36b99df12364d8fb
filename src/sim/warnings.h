/* What a user should know about a run that goes on nonetheless. */
#pragma once

#include "passes/stepper.h"
#include "scenario/scenario.h"

/* More than there are kinds. */
enum { NB_MAX_WARNINGS = 32 };

/* Starts as {0}. Each trouble is told when it begins, and summed up at the end. */
typedef struct {
    const char *messages[NB_MAX_WARNINGS];
    size_t count;
    NbArena arena;

    double peak_strain, peak_time; /* the density's largest departure from rest, as a share */
    double strained_for;
    uint64_t strained_steps;
    uint64_t removed;
    double first_removal, last_removal;
} NbWarnings;

void nb_warn(NbWarnings *warnings, const char *format, ...) NB_PRINTF(2);
void nb_warnings_free(NbWarnings *warnings);
void nb_warnings_state(NbWarnings *warnings, NbState *state);

void nb_warnings_note_step(NbWarnings *warnings, const NbScenario *scenario, const NbStepper *stepper,
                           double time);
void nb_warnings_sum_up(NbWarnings *warnings, const NbScenario *scenario, uint64_t entered, double time);
