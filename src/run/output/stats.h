/* stats.csv: what the neighbor search did, and what it cost. docs/neighbor_search.md describes the columns.
 */
#pragma once

#include "engine/stages/step.h"
#include "io/tables/rows.h"
#include "run/scenario/clock.h"

#define NB_STATS_FILE "stats.csv"
#define NB_STATS_MARK "step,time,particles,choice,grid,passes,skin"
#define NB_STATS_HEADER                                                                                      \
    NB_STATS_MARK ",cell_size,max_displacement,movers,candidates,pairs,checks_saved,sampled,rebuilds,"       \
                  "updates,motion_tests"

/* Starts as {0}. */
typedef struct {
    bool is_kept; /* by the first rank, in its file */
    NbRowFile file;
    uint64_t rebuilds, updates; /* as of the step before */
} NbStats;

void nb_stats_state(NbStats *stats, NbState *state);
void nb_stats_close(NbStats *stats);

/* Whether the step that took the clock to where it is gets a row. */
bool nb_stats_due(const NbStats *stats, const NbClock *clock);

/* Called after every step. `report` is what that step saw, or NULL if it gets no row. */
NbStatus nb_stats_note_step(NbStats *stats, const NbClock *clock, const NbSearch *search,
                            const NbSearchReport *report, NbError *error);
