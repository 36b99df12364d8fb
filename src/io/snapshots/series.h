/* Numbered files, and the index that gives ParaView their times. */
#pragma once

#include "base/files.h"
#include "base/state.h"

typedef struct {
    double time;
    bool missing; /* the user has taken the file away */
} NbSeriesEntry;

/* Starts with only the folder and the stem set. */
typedef struct {
    const char *folder, *stem;
    NbSeriesEntry *entries;
    size_t count, capacity;
    size_t begun;   /* the count, with the files that are still on their way to the disk */
    size_t indexed; /* the count when the index was last written */
} NbSeries;

/* Makes the folder agree with the series: the index names the files that are there, and later ones go. */
NbStatus nb_series_start(NbSeries *series, NbError *error);

/* A file is written at the next path first and then added, so that the index names only whole files. One
 * thread may take the next path while another adds the file before it. */
NbStatus nb_series_next_path(NbSeries *series, NbPath *path, NbError *error);
NbStatus nb_series_add(NbSeries *series, double time, NbError *error);

/* A long series' index is not rewritten for every file. This brings it up to date. */
NbStatus nb_series_flush(NbSeries *series, NbError *error);

void nb_series_state(NbSeries *series, NbState *state);
void nb_series_free(NbSeries *series);

/* If `path` is a folder or an index, gives the last of the numbered files there; else an empty path. */
NbStatus nb_series_find_last(const char *path, const char *stem, NbPath *last, NbError *error);

/* Whether a series with this stem writes a file of this name. */
bool nb_series_owns(const char *stem, const char *name);

/* And whether it wrote this one, by its contents. */
bool nb_series_wrote(const char *stem, const char *name, const char *path);

/* Or -1, if this is no numbered file of the series. */
long long nb_series_number(const char *stem, const char *name);
