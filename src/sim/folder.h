/* The output folder: whose it is, and which of its files belong to a run. */
#pragma once

#include "base/lock.h"
#include "scenario/identity.h"

#define NB_SCENARIO_FILE "scenario.json"

/* The stems of each set's snapshots. */
extern const char *const nb_set_stems[NB_SET_COUNT];

/* Starts as {0}. */
typedef struct {
    char *path;
    NbLock lock;
    int levels_made;     /* of its path, which go again if the run does not start */
    bool keeps_scenario; /* its scenario.json is the one being resumed, and so an input */
} NbFolder;

/* Makes and locks the folder, and changes nothing in it. Refuses one whose run may not be replaced, or that
 * holds an input or someone else's file under a name that the run would take. Close it whether or not this
 * succeeds. */
NbStatus nb_folder_open(NbFolder *folder, const NbScenario *scenario, const NbRunOptions *options,
                        NbError *error);
void nb_folder_close(NbFolder *folder);

/* Removes what tells of an earlier run, or with `resumes` only of how it ended. Its numbered files are left
 * to their series. */
NbStatus nb_folder_clear(NbFolder *folder, bool resumes, NbError *error);

NbStatus nb_folder_write_scenario(const NbFolder *folder, const NbIdentity *identity, NbError *error);

/* Infinite if it is not known. */
double nb_folder_free_bytes(const NbFolder *folder);
