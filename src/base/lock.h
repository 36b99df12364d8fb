/* Keeping a folder to one process. The system lets go of a lock when its process dies. */
#pragma once

#include "base/files.h"

#define NB_LOCK_FILE ".nbsim.lock"

/* Starts as {0}. */
typedef struct {
    NbPath path;
    bool open;
    int descriptor;
    bool unsupported; /* the file system has no locks, so nothing is kept out */
} NbLock;

NbStatus nb_lock_take(NbLock *lock, const char *folder, NbError *error);
void nb_lock_release(NbLock *lock);
