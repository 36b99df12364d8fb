/* What summary.json and sweep.csv tell of each of the probes' columns. docs/sweeps.md defines them. */
#pragma once

#include "base/average.h"
#include "base/moments.h"
#include "run/scenario/scenario.h"

/* NaN where it is not known. */
typedef struct {
    const char *name;
    double mean, error;
    double m2, m4, max, last;
    double particles, susceptibility, susceptibility_error, binder, binder_error; /* of an observable */
} NbStatistics;

/* How many of the numbers there are up to the end of each of those lines. */
enum { NB_MEAN_STATISTICS = 2, NB_COMMON_STATISTICS = 6, NB_ALL_STATISTICS = 11 };

extern const NbTable nb_statistics_table;

/* Of the numbers, in their order. */
const char *nb_statistic_name(size_t index);
double nb_statistic(const NbStatistics *statistics, size_t index);

/* `fluctuations` may be NULL. */
NbStatistics nb_statistics_of(const char *name, const NbAverage *average, const NbMoments *moments,
                              const NbFluctuations *fluctuations);

/* The probes that give one number for a group. They can be order parameters, and so get a susceptibility and
 * a cumulant. */
typedef struct {
    size_t count;
    struct NbObservable {
        size_t column, probe;
    } * items;         /* in the order of the columns */
    size_t *by_column; /* an index into those, or SIZE_MAX */
} NbObservables;

NbStatus nb_observables_find(NbObservables *observables, const NbScenario *scenario, NbArena *arena,
                             NbError *error);
