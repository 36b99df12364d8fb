/* Sampling the particles, by engine/statistics.cl: for statistics, and to check the search. */
#pragma once

#include "engine/comm/ranks.h"
#include "engine/search/lists.h"

/* Where the next pass will get its candidates. */
typedef struct {
    const NbGrid *grid;
    const NbLists *lists; /* NULL while passes walk */
    NbDeviceSearch walk;
} NbCandidateSource;

/* Starts with only `ranks` set. Its results cover all ranks. */
typedef struct {
    NbRanks *ranks;
    NbBuffer *live, *brute;
    uint64_t sampled[NB_SET_COUNT]; /* by this rank for checks so far; the next sample starts there */
    uint64_t verified;
} NbSearchSampler;

/* Means over the mobile particles. */
typedef struct {
    uint32_t samples;
    double candidates, neighbors, solid_neighbors;
} NbSearchStatistics;

NbStatus nb_search_statistics(NbSearchSampler *sampler, const NbCandidateSource *source,
                              NbSearchStatistics *statistics, NbError *error);

/* The share of the mobile particles that have left the cell they were sorted into. */
NbStatus nb_search_sample_movers(const NbSearchSampler *sampler, const NbGrid *grid, double *share,
                                 NbError *error);

typedef struct {
    bool found;
    uint32_t index, live_neighbors, true_neighbors;
} NbMismatch;

/* Compares neighbor sets with brute force: all of a small set, and a different sample each time of a large
 * one. Brute force goes over the particles of every rank, and so checks the ghosts too. */
NbStatus nb_verify(NbSearchSampler *sampler, const NbCandidateSource *source, int set, NbMismatch *mismatch,
                   NbError *error);
