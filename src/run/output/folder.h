/* The output folder: claiming it, and clearing it for a run. */
#pragma once

#include "base/lock.h"
#include "run/output/ownership.h"
#include "run/scenario/identity.h"

/* A sweep's. */
#define NB_MEMBERS_FOLDER "members"
#define NB_SHARDS_FOLDER "shards"
#define NB_RANKS_FOLDER "ranks"

/* Starts as {0}. */
typedef struct {
    char *path;
    NbLock lock;
    int levels_made;     /* of its path, which go again if the run does not start */
    bool keeps_scenario; /* its scenario.json is the one being resumed, and so an input */
    bool holds_sweep;
} NbFolder;

/* Makes and locks the folder, and changes nothing in it. Refuses one whose run may not be replaced, or that
 * holds an input or someone else's file under a name that the run would take. Close it whether or not this
 * succeeds. */
NbStatus nb_folder_open(NbFolder *folder, const NbScenario *scenario, const NbRunOptions *options,
                        NbError *error);

/* For a rank that only reads the folder, which another holds. */
NbStatus nb_folder_name(NbFolder *folder, const NbRunOptions *options, NbError *error);
void nb_folder_close(NbFolder *folder);

/* Removes an earlier run or sweep; or with `resumes`, only its summary and half-written files. */
NbStatus nb_folder_clear(NbFolder *folder, bool resumes, NbError *error);

NbStatus nb_folder_write_scenario(const NbFolder *folder, const NbText *scenario, NbError *error);

/* Removes the run in a folder, and the folder and perhaps its parent if they are then empty. */
NbStatus nb_folder_remove(const char *path, bool parent_too, NbError *error);

/* Removes the folders in which a sweep's other ranks have worked. */
NbStatus nb_folder_remove_ranks(const NbFolder *folder, NbError *error);

/* Visits those such as shards/3, if there are any. */
typedef NbStatus (*NbFolderVisitor)(const char *path, void *context, NbError *error);
NbStatus nb_visit_numbered_folders(const char *folder, const char *parent, NbFolderVisitor visit,
                                   void *context, NbError *error);

/* Explains that a folder's run cannot be resumed, if there are any changes. */
NbStatus nb_refuse_changes(const char *folder, const NbProblems *changes, NbError *error);

/* Infinite if it is not known. */
double nb_folder_free_bytes(const NbFolder *folder);
