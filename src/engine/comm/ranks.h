/* The processes that share a run. NULL stands for a single process, for which nothing is sent.
 *
 * All ranks make the same calls in the same order. A rank that fails need only return as far as
 * nb_ranks_agree, and the others fail with its message. Every reduction carries each rank's status, so the
 * one there matches whichever the others have reached. Those that wait for items are told to give up, and
 * join it. So a rank may move items, and go on to the next reduction, after another has failed. */
#pragma once

#include "base/error.h"
#include "engine/comm/reduction.h"

int nb_rank(const NbRanks *ranks);
int nb_rank_count(const NbRanks *ranks);

/* The first rank writes the files. */
static inline bool nb_leads(const NbRanks *ranks) {
    return nb_rank(ranks) == 0;
}

/* This rank's contiguous share of `items`. */
typedef struct {
    uint64_t first, count;
} NbSlice;

NbSlice nb_slice_of(const NbRanks *ranks, uint64_t items);

/* Gives every rank the failure of the first that has one. */
#define nb_ranks_agree nbsim_ranks_agree

/* ---- Reducing. Each leaves the result in place of what it was given. ---- */

NbStatus nb_ranks_reduce(NbRanks *ranks, NbReduction *reduction, NbError *error);
NbStatus nb_ranks_most(NbRanks *ranks, double *value, NbError *error);
NbStatus nb_ranks_sum(NbRanks *ranks, int64_t *values, size_t count, NbError *error);

/* The bounding box of the boxes of all ranks. */
NbStatus nb_ranks_enclose(NbRanks *ranks, double min[3], double max[3], NbError *error);

/* The message of the rank with the highest score; a tie goes to the lowest rank. */
NbStatus nb_ranks_elect(NbRanks *ranks, double score, NbError *message, NbError *error);

/* Gives all ranks the union of the bits that they request. They ride on the next reduction, and so are
 * granted by the next call. It takes a reduction of its own if there has been none since the last call, or if
 * the answer is needed `at_once`. */
NbStatus nb_ranks_request(NbRanks *ranks, unsigned *requests, bool at_once, NbError *error);

/* ---- Moving items ---- */

/* How many go to each rank and come from each. The items lie in the order of the ranks. */
typedef struct {
    uint64_t *sent, *received;
    size_t sent_total, received_total;
} NbRoutes;

NbStatus nb_routes_create(NbRoutes *routes, const NbRanks *ranks, NbError *error);
void nb_routes_free(NbRoutes *routes);

/* Exchanges the counts in `sent`, and fills in the other members. */
NbStatus nb_routes_announce(NbRoutes *routes, NbRanks *ranks, NbError *error);

/* The same, but only with the ranks that are marked as `partners`, each of which must have marked this one.
 */
NbStatus nb_routes_announce_among(NbRoutes *routes, NbRanks *ranks, const bool *partners, NbError *error);

static inline NbRoutes nb_routes_back(const NbRoutes *routes) {
    return (NbRoutes){routes->received, routes->sent, routes->received_total, routes->sent_total};
}

/* It waits only for the ranks that it has items for, or from. */
NbStatus nb_ranks_exchange(NbRanks *ranks, const NbRoutes *routes, size_t item_bytes, const void *sent,
                           void *received, NbError *error);

/* The items of all ranks, in their order. Starts as {0}; free the items. */
typedef struct {
    void *items;
    size_t count, first_own;
} NbGathered;

NbStatus nb_ranks_gather(NbRanks *ranks, const void *items, size_t count, size_t item_bytes,
                         NbGathered *gathered, NbError *error);

/* Sends from one rank to the first. All ranks must call it. */
NbStatus nb_ranks_hand_in(NbRanks *ranks, int from, void *data, size_t bytes, NbError *error);

/* What this rank has sent to chosen others, and the calls in which it has heard from all of them. */
typedef struct {
    uint64_t bytes, messages, collectives;
} NbSent;

NbSent nb_ranks_sent(const NbRanks *ranks);

/* ---- Alarms, by which one rank stops others that work independently. Settle them before any collective.
 * ---- */

void nb_ranks_raise_alarm(NbRanks *ranks);
bool nb_ranks_alarmed(NbRanks *ranks);
NbStatus nb_ranks_settle_alarms(NbRanks *ranks, NbError *error);
