/* A sweep on several ranks. Each takes every so many members, and keeps a journal of its own. */
#include "run/sweep/sweeper.h"

#include <stdlib.h>
#include <string.h>

static NbStatus pass_on_warnings(NbSweeper *sweeper, NbError *error) {
    NbGathered all = {0};
    const NbText *own = &sweeper->withheld;
    NbStatus status = nb_ranks_gather(sweeper->scenario->ranks, own->data, own->length, 1, &all, error);
    const NbSweepOptions *options = sweeper->sweep_options;
    char *text = all.items;
    for (size_t start = 0, k = 0; status == NB_OK && k < all.count; k++) {
        if (text[k] != '\f') continue;
        text[k] = '\0';
        if (options->warn && nb_leads(sweeper->scenario->ranks)) options->warn(text + start, options->user);
        start = k + 1;
    }
    free(text);
    return status;
}

static NbStatus add_up(NbSweeper *sweeper, NbError *error) {
    NbProgress *progress = &sweeper->progress;
    uint64_t *counts[] = {&progress->particles, &progress->removed,  &progress->born,    &progress->entered,
                          &progress->exited,    &progress->captured, &progress->rebuilds};
    NbReduction all = {{(double)progress->steps, progress->time, progress->step_seconds}};
    for (size_t k = 0; k < NB_COUNT(counts); k++) all.sum[k] = (int64_t)*counts[k];
    NB_TRY(nb_ranks_reduce(sweeper->scenario->ranks, &all, error));
    for (size_t k = 0; k < NB_COUNT(counts); k++) *counts[k] = (uint64_t)all.sum[k];
    progress->steps = (int64_t)all.most[0];
    progress->time = all.most[1];
    progress->step_seconds = all.most[2];
    return pass_on_warnings(sweeper, error);
}

NbStatus nb_sweeper_run_part(NbSweeper *sweeper, NbError *error) {
    NbRanks *ranks = sweeper->scenario->ranks;
    size_t first = sweeper->first, stride = sweeper->stride;
    sweeper->first += stride * (size_t)nb_rank(ranks);
    sweeper->stride *= (size_t)nb_rank_count(ranks);
    nb_sweeper_count(sweeper);
    NbStatus status = nb_sweeper_run_members(sweeper, error);
    sweeper->first = first;
    sweeper->stride = stride;
    if (!ranks) return status;

    if (status != NB_OK || sweeper->stopped) nb_ranks_raise_alarm(ranks);
    if (!nb_leads(ranks)) nb_lock_release(&sweeper->folder.lock);
    NbError later;
    NbStatus met = nb_ranks_settle_alarms(ranks, status == NB_OK ? error : &later);
    if (met == NB_OK) met = add_up(sweeper, status == NB_OK ? error : &later);
    return nb_ranks_agree(ranks, status == NB_OK ? met : status, error);
}
