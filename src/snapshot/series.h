/* Numbered files, and the index that gives ParaView their times. */
#pragma once

#include "base/files.h"

/* Starts with only the folder and the stem set. */
typedef struct {
    const char *folder, *stem;
    size_t count;
    NbText entries;
} NbSeries;

/* A file is written at the next path first and then added, so that the index names only whole files. */
NbStatus nb_series_next_path(const NbSeries *series, NbPath *path, NbError *error);
NbStatus nb_series_add(NbSeries *series, double time, NbError *error);
void nb_series_free(NbSeries *series);

/* Whether a series with this stem writes a file of this name. */
bool nb_series_owns(const char *stem, const char *name);
