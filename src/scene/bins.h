/* A small neighbor search on the host, for placing particles. */
#pragma once

#include "base/points.h"
#include "base/space.h"

/* Starts as {0}. It keeps its own copy of the positions. */
typedef struct {
    const NbSpace *space;
    double reach;
    double width[3];
    int64_t period[3]; /* in bins; 0 on an axis that is not periodic */
    size_t count, bucket_mask;
    size_t *heads;
    struct NbBinned *entries;
} NbBins;

void nb_bins_start(NbBins *bins, const NbSpace *space, double reach);

/* The first of the points are those that it has already. */
NbStatus nb_bins_extend(NbBins *bins, const NbPoint *points, size_t count, NbError *error);

/* Starts and extends. */
NbStatus nb_bins_create(NbBins *bins, const NbSpace *space, double reach, const NbPoint *points, size_t count,
                        NbError *error);
void nb_bins_free(NbBins *bins);

/* Calls `visit`, unless it is NULL, with the index of each point within reach. Returns their number. */
size_t nb_bins_visit(const NbBins *bins, const double center[3], void (*visit)(size_t index, void *user),
                     void *user);

/* Whether there is a point within reach. */
bool nb_bins_have_any(const NbBins *bins, const double center[3]);
