/* Gives each rank one range of the ids, so that the ranks' tables, one after another, are a snapshot's. */
#pragma once

#include "run/output/table.h"

/* Starts as {0}. It keeps its memory from one snapshot to the next. */
typedef struct {
    NbFrame frame;
    NbScratch neighbors, order, outgoing;
} NbById;

/* Makes the source lead to this rank's range of the particles that are shown. */
NbStatus nb_deal_by_id(NbById *dealt, NbRanks *ranks, NbSnapshotSource *source, NbError *error);
void nb_by_id_free(NbById *dealt);
