/* Gives each rank one range of the ids, so that the ranks' tables, one after another, are a snapshot's. */
#pragma once

#include "base/scratch.h"
#include "engine/comm/ranks.h"
#include "engine/fields/frame.h"

/* Starts as {0}. It keeps its memory from one snapshot to the next. */
typedef struct {
    NbFrame frame;
    NbScratch order, outgoing;
} NbById;

/* Makes the source lead to this rank's range of the particles that are shown. */
NbStatus nb_distribute_by_id(NbById *by_id, NbRanks *ranks, const NbFrame **frame, NbError *error);
void nb_by_id_free(NbById *by_id);
