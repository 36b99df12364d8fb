/* Looking at a sample of the particles, by engine/survey.cl: for statistics, and to check the search. */
#pragma once

#include "neighbors/lists.h"

/* Where the next pass will get its candidates. */
typedef struct {
    const NbGrid *grid;
    const NbLists *lists; /* NULL while passes walk */
    NbDeviceSearch walk;
} NbCandidateSource;

/* Starts as {0}. */
typedef struct {
    NbBuffer *live, *brute;
    uint64_t verified[NB_SET_COUNT]; /* particles checked so far, which also moves the sample on */
} NbSurveyor;

/* Means over the mobile particles. */
typedef struct {
    uint32_t samples;
    double candidates, neighbors, solid_neighbors;
} NbSurvey;

NbStatus nb_survey(NbSurveyor *surveyor, const NbCandidateSource *source, NbSurvey *survey, NbError *error);

/* The share of the mobile particles that have left the cell they were sorted into. */
NbStatus nb_survey_movers(const NbGrid *grid, double *share, NbError *error);

typedef struct {
    bool found;
    uint32_t index, live_neighbors, true_neighbors;
} NbMismatch;

/* Compares neighbor sets with brute force: all of a small set, and a different sample each time of a large
 * one. */
NbStatus nb_verify(NbSurveyor *surveyor, const NbCandidateSource *source, int set, NbMismatch *mismatch,
                   NbError *error);
