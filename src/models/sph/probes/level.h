/* From a gauge's column of bins to the level of the water. */
#pragma once

#include "models/sph/probes/viewpoints.h"

typedef struct {
    NbSolidsNow solids;
    double foot[3], step;
    size_t count;
    const NbView *views;
    const int64_t *sums; /* for each bin, of fluid and of wall */
} NbGaugeColumn;

/* The share of the room that the walls leave which fluid fills. */
double nb_column_wetness(const NbGaugeColumn *column, size_t bin);

/* NaN if it is dry. docs/probes.md says which water counts. */
double nb_column_level(const NbGaugeColumn *column);
