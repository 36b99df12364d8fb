/* The processes that share a run. NULL stands for one alone, for which no call here costs anything.
 *
 * All ranks make the same calls in the same order. Each call starts with a meeting of one fixed form, so a
 * rank that fails need only return, up to nb_ranks_agree: that takes the place of whichever call the others
 * have reached, and they fail with its message. */
#pragma once

#include "base/error.h"

int nb_rank(const NbRanks *ranks);
int nb_rank_count(const NbRanks *ranks);

/* The first rank writes the files. */
static inline bool nb_leads(const NbRanks *ranks) {
    return nb_rank(ranks) == 0;
}

/* This rank's part of so many items in a row. */
typedef struct {
    uint64_t first, count;
} NbSlice;

NbSlice nb_slice_of(const NbRanks *ranks, uint64_t items);

/* Gives every rank the failure of the first that has one. */
#define nb_ranks_agree nbsim_ranks_agree

/* ---- Reducing. Each leaves the result in place of what it was given. ---- */

enum { NB_REDUCTION_SIZE = 8 };

typedef struct {
    double most[NB_REDUCTION_SIZE];
    int64_t sum[NB_REDUCTION_SIZE];
} NbReduction;

NbStatus nb_ranks_reduce(NbRanks *ranks, NbReduction *tally, NbError *error);
NbStatus nb_ranks_most(NbRanks *ranks, double *value, NbError *error);
NbStatus nb_ranks_sum(NbRanks *ranks, int64_t *values, size_t count, NbError *error);

/* The box round those of all ranks. */
NbStatus nb_ranks_enclose(NbRanks *ranks, double min[3], double max[3], NbError *error);

/* The message of the rank with the highest score; of equals, the first. */
NbStatus nb_ranks_elect(NbRanks *ranks, double score, NbError *message, NbError *error);

/* ---- Moving items ---- */

/* How many go to each rank and come from each. The items lie in the order of the ranks. */
typedef struct {
    uint64_t *sent, *received;
    size_t sent_total, received_total;
} NbRoutes;

NbStatus nb_routes_create(NbRoutes *routes, const NbRanks *ranks, NbError *error);
void nb_routes_free(NbRoutes *routes);

/* From `sent`, finds the rest. */
NbStatus nb_routes_announce(NbRoutes *routes, NbRanks *ranks, NbError *error);

static inline NbRoutes nb_routes_back(const NbRoutes *routes) {
    return (NbRoutes){routes->received, routes->sent, routes->received_total, routes->sent_total};
}

NbStatus nb_ranks_exchange(NbRanks *ranks, const NbRoutes *routes, size_t item_bytes, const void *sent,
                           void *received, NbError *error);

/* The items of all ranks, in their order. Starts as {0}; free the items. */
typedef struct {
    void *items;
    size_t count, first_own;
} NbGathered;

NbStatus nb_ranks_gather(NbRanks *ranks, const void *items, size_t count, size_t item_bytes,
                         NbGathered *gathered, NbError *error);

/* From one rank to the first. The others only take part. */
NbStatus nb_ranks_hand_in(NbRanks *ranks, int from, void *data, size_t bytes, NbError *error);

/* What this rank has sent to others by nb_ranks_exchange. */
typedef struct {
    uint64_t bytes, messages;
} NbSent;

NbSent nb_ranks_sent(const NbRanks *ranks);

/* ---- For ranks that work apart: one tells the others to stop, and all then settle before they meet. ---- */

void nb_ranks_raise_alarm(NbRanks *ranks);
bool nb_ranks_alarmed(NbRanks *ranks);
NbStatus nb_ranks_settle_alarms(NbRanks *ranks, NbError *error);
