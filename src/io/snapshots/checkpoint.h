/* A run's state in an HDF5 file, all of it under checksums. docs/resuming.md gives the layout. Ranks each
 * write their own particles, and read an even share; the rest of the state is the same on all. */
#pragma once

#include "base/files.h"
#include "base/problems.h"
#include "base/state.h"
#include "engine/comm/ranks.h"

#define NB_CHECKPOINT_FILE "checkpoint.hdf"
#define NB_PREVIOUS_CHECKPOINT_FILE "checkpoint.previous.hdf"

typedef struct {
    double time;
    int64_t step;
    int dimensions;
} NbMoment;

/* The checkpoint that was there becomes the previous one, once this one is whole. */
NbStatus nb_checkpoint_write(const char *folder, NbMoment moment, const NbState *state, NbRanks *ranks,
                             NbError *error);

/* Reads the newest that is sound, and notes those that are not. With none, the state is left empty. */
NbStatus nb_checkpoint_find(const char *folder, NbRanks *ranks, NbState *state, NbPath *path,
                            NbProblems *damage, NbError *error);

/* `damaged` tells a failure that another checkpoint could make up for. Free the state whether or not this
 * succeeds. */
NbStatus nb_checkpoint_read(const char *path, NbRanks *ranks, NbState *state, bool *damaged, NbError *error);
