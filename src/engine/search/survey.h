/* Looking at a sample of the particles, by engine/survey.cl: for statistics, and to check the search. */
#pragma once

#include "engine/comm/ranks.h"
#include "engine/search/lists.h"

/* Where the next pass will get its candidates. */
typedef struct {
    const NbGrid *grid;
    const NbLists *lists; /* NULL while passes walk */
    NbDeviceSearch walk;
} NbCandidateSource;

/* Starts with only its ranks set. All that it gives is of them all. */
typedef struct {
    NbRanks *ranks;
    NbBuffer *live, *brute;
    uint64_t sampled[NB_SET_COUNT]; /* by this rank for checks, which moves the sample on */
    uint64_t verified;
} NbSurveyor;

/* Means over the mobile particles. */
typedef struct {
    uint32_t samples;
    double candidates, neighbors, solid_neighbors;
} NbSurvey;

NbStatus nb_survey(NbSurveyor *surveyor, const NbCandidateSource *source, NbSurvey *survey, NbError *error);

/* The share of the mobile particles that have left the cell they were sorted into. */
NbStatus nb_survey_movers(const NbSurveyor *surveyor, const NbGrid *grid, double *share, NbError *error);

typedef struct {
    bool found;
    uint32_t index, live_neighbors, true_neighbors;
} NbMismatch;

/* Compares neighbor sets with brute force: all of a small set, and a different sample each time of a large
 * one. Brute force goes over the particles of every rank, and so checks the ghosts too. */
NbStatus nb_verify(NbSurveyor *surveyor, const NbCandidateSource *source, int set, NbMismatch *mismatch,
                   NbError *error);
