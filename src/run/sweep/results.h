/* A sweep's results: the journal that grows as members end, and the tables that are made from it. */
#pragma once

#include "io/tables/rows.h"
#include "run/output/summary.h"
#include "run/scenario/sweep.h"

/* Starts with only the first member's scenario set. */
typedef struct {
    const NbScenario *scenario;
    uint64_t inputs; /* their checksum */
    NbObservables observables;
    NbRowFile journal;
    const char **rows; /* for each member that has ended, as in the journal */
    NbArena arena;
} NbResults;

NbStatus nb_results_create(NbResults *results, NbError *error);
void nb_results_destroy(NbResults *results);

/* Takes in the rows of a folder's journal, if it has one. `own` is for the folder that is then opened. Once
 * that is open, it also gets the rows that are new. */
NbStatus nb_results_read(NbResults *results, const char *folder, bool own, NbError *error);
NbStatus nb_results_open(NbResults *results, const char *folder, NbError *error);

/* The outcome has either a recorder or a failure. */
NbStatus nb_results_add(NbResults *results, size_t member, const NbOutcome *outcome,
                        const NbWarnings *warnings, NbError *error);

/* Adds a warning for each of the first members that have any, and one that counts the rest. */
void nb_results_warn(const NbResults *results, size_t first, size_t stride, NbWarnings *warnings);

bool nb_results_failed(const NbResults *results, size_t member);

/* Of the members first, first + stride, and so on. */
NbStatus nb_results_write(const NbResults *results, const char *folder, size_t first, size_t stride,
                          NbError *error);
