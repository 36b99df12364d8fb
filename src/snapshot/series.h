/* Numbered snapshots, and the index that gives ParaView their times. */
#pragma once

#include "base/text.h"
#include "snapshot/snapshot.h"

/* Starts with only the folder and the stem set. */
typedef struct {
    const char *folder, *stem;
    size_t count;
    NbText entries;
} NbSeries;

/* Writes the snapshot first, so that the index names only whole files. */
NbStatus nb_series_add(NbSeries *series, const NbSnapshot *snapshot, NbError *error);
void nb_series_free(NbSeries *series);

/* Whether a series with this stem writes a file of this name. */
bool nb_series_owns(const char *stem, const char *name);
