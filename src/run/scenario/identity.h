/* What makes two runs the same experiment: the resolved scenario, and the contents of the files that it
 * names. */
#pragma once

#include "base/checksum.h"
#include "base/state.h"
#include "run/scenario/scenario.h"

/* Starts as {0}. */
typedef struct {
    const NbScenario *scenario;
    NbText resolved;
    NbChecksum *inputs; /* in the order of the scenario's */
    size_t input_count;
    NbText given_keys; /* as in the scenario that the run began with */

    /* Of a resumed run that keeps values which would now be derived otherwise. */
    NbScenario *restored; /* then `scenario` is this one */
    NbText notes;
} NbIdentity;

/* Free it whether or not this succeeds. */
NbStatus nb_identity_create(NbIdentity *identity, const NbScenario *scenario, NbError *error);
void nb_identity_free(NbIdentity *identity);

/* Notes each key that may not change and is not as in an earlier resolved scenario. */
void nb_identity_compare(const NbIdentity *identity, const char *earlier, NbProblems *changes);

/* Takes the values that a checkpoint's run derived from its scene, and if any differs, loads the scenario
 * again with them; unless there are other changes too, which are noted. All ranks call it. */
NbStatus nb_identity_restore_derived(NbIdentity *identity, NbState *state, NbProblems *changes,
                                     NbError *error);

/* Restores nothing, but notes what has changed. `changes` may be NULL when saving. */
void nb_identity_state(const NbIdentity *identity, NbState *state, NbProblems *changes);
