/* What a run keeps for a program that reads and writes its particles between steps. */
#pragma once

#include "run/output/table.h"

/* Starts as {0}. */
typedef struct {
    NbFrame frame;
    NbSnapshotTable table; /* no arrays unless it is current */
    NbFinder *finder;
} NbLive;

/* Before a step. */
void nb_live_forget(NbLive *live);
void nb_live_destroy(NbLive *live);
