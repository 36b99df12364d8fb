/* A sweep as it runs, for the files of this folder. */
#pragma once

#include "engine/device/gpu.h"
#include "run/output/folder.h"
#include "run/output/summary.h"
#include "run/sweep/results.h"

typedef struct {
    const NbScenario *scenario; /* the first member's */
    const NbSweep *sweep;
    const NbRunOptions *options;
    const NbSweepOptions *sweep_options;
    size_t first, stride; /* of this shard's members, and while they run of this rank's */

    NbPath home;     /* the sweep's folder, or its shard's */
    NbFolder folder; /* that, or on a later rank one within it */
    NbResults results;
    NbGpu *gpu;
    NbWarnings told;
    NbText withheld; /* the warnings of a later rank, each ended by a form feed */
    NbProgress progress;
    bool stopped;
} NbSweeper;

/* ---- sweep.c ---- */

/* `under_way` is how many members' worth of work has been done, besides those that have ended. Sets
 * `stopped`. */
void nb_sweeper_report(NbSweeper *sweeper, double under_way, double seconds);

/* A warning that has been given is not given again, and after some dozens only the files get them. */
void nb_sweeper_warn(NbSweeper *sweeper, size_t member, const char *warning);

/* Its scenario and its progress are NULL if it never ran. */
NbStatus nb_sweeper_note_end(NbSweeper *sweeper, size_t member, const NbScenario *scenario,
                             const NbOutcome *outcome, NbError *error);

/* Sets the counts of members, from the results so far. */
void nb_sweeper_count(NbSweeper *sweeper);

/* ---- spread.c ---- */

/* Runs this rank's part of the members, until it or another is stopped or fails. The first rank then has the
 * warnings and the sums of all. */
NbStatus nb_sweeper_run_part(NbSweeper *sweeper, NbError *error);

/* ---- members.c ---- */

/* Runs all that have not ended, until it is stopped. */
NbStatus nb_sweeper_run_members(NbSweeper *sweeper, NbError *error);
