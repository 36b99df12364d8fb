/* Failures that do not depend on each other, gathered so that the user can mend them all at once. */
#pragma once

#include "base/error.h"

/* Starts as {0}. */
typedef struct {
    NbStatus status; /* of the first */
    size_t count;
    bool full; /* no more are listed, so there is no need to look on */
    NbError lines;
} NbProblems;

/* Adds the failure, if it is one. Returns whether the status was NB_OK. */
bool nb_problems_note(NbProblems *problems, NbStatus status, const NbError *error);

/* One problem stands as it is; several are counted, and get a line each. */
NbStatus nb_problems_report(const NbProblems *problems, NbError *error);
