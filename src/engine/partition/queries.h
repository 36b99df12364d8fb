/* Searches that may reach past the ghosts. A particle sends a query to each rank whose box is within its
 * bound, where a kernel of the caller's looks among that rank's own particles, and may leave an answer in it.
 */
#pragma once

#include "engine/partition/domain.h"

/* Starts as {0}. */
typedef struct {
    NbSubdomain *domain;
    NbBuffer *bounds;   /* a float for each particle: a squared distance in radii, or -1 to ask nothing */
    bool are_for_pairs; /* each is then an NbPairQuery; the caller may set this */
    float drift;
    NbRoutes all, round;
} NbQueries;

/* Makes room for the bounds, which the caller then sets for the mobile set. */
NbStatus nb_queries_begin(NbQueries *queries, NbSubdomain *domain, NbError *error);
void nb_queries_destroy(NbQueries *queries);

/* Tells each rank how many to expect. No particle is over `drift` radii from its rank's box. */
NbStatus nb_queries_count(NbQueries *queries, double drift, NbError *error);

/* A round of queries goes to the rank that is `shift` after this one, so that a rank holds only one other's
 * at a time; or to all at once. */
enum { NB_TO_ALL_RANKS = 0 };

/* Both leave the NbQuery records that have come in `nb_queries_at_hand`, and give their range. */
NbStatus nb_queries_send(NbQueries *queries, int shift, NbRange *received, NbError *error);
NbStatus nb_queries_return(NbQueries *queries, NbRange *answered, NbError *error);

static inline NbBuffer *nb_queries_at_hand(const NbQueries *queries) {
    return queries->domain ? queries->domain->incoming.on_device : NULL;
}
