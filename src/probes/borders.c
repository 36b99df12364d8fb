#include "probes/borders.h"

#include "engine/search/shared.h"
#include "probes/cluster_links.h"

#include <stdlib.h>

/* `kernel` sets the bounds. */
static NbStatus begin_asking(NbProber *prober, size_t probe, const char *kernel, NbError *error) {
    NbSearch *search = prober->stepper->search;
    NB_TRY(nb_queries_begin(&prober->queries, &search->domain, error));
    NB_TRY(nb_prober_launch(prober, probe, kernel, 1, error));
    return nb_queries_count(&prober->queries, nb_shared_drift(search), error);
}

static NbStatus ask(NbProber *prober, size_t probe, int shift, const char *kernel, NbError *error) {
    NbRange received;
    NB_TRY(nb_queries_send(&prober->queries, shift, &received, error));
    return nb_prober_launch_over(prober, probe, kernel, received, 1, error);
}

/* A range may take in all particles, so the ranks are asked in turn. */
static NbStatus ask_in_turn(NbProber *prober, size_t probe, const char *kernel, NbError *error) {
    NB_TRY(begin_asking(prober, probe, "ask_within_range", error));
    for (int shift = 1; shift < nb_rank_count(prober->stepper->ranks); shift++)
        NB_TRY(ask(prober, probe, shift, kernel, error));
    return NB_OK;
}

NbStatus nb_borders_nearest(NbProber *prober, size_t probe, NbError *error) {
    NbRange answered;
    NB_TRY(begin_asking(prober, probe, "ask_within_nearest", error));
    NB_TRY(ask(prober, probe, NB_TO_ALL_RANKS, "answer_nearest", error));
    NB_TRY(nb_queries_return(&prober->queries, &answered, error));
    NB_TRY(nb_prober_launch_over(prober, probe, "take_nearest", answered, 1, error));
    return nb_prober_launch(prober, probe, "sum_nearest", 16, error);
}

NbStatus nb_borders_pairs(NbProber *prober, size_t probe, const char *kernel, NbError *error) {
    prober->queries.are_for_pairs = true;
    NbStatus status = ask_in_turn(prober, probe, kernel, error);
    prober->queries.are_for_pairs = false;
    return status;
}

/* ---- Clusters ---- */

NbStatus nb_borders_join_parts(NbProber *prober, size_t probe, NbError *error) {
    return ask_in_turn(prober, probe, "answer_clusters", error);
}

/* The same queries again, now that the roots are final. */
static NbStatus find_links(NbProber *prober, size_t probe, int shift, NbClusterLinks *links, NbError *error) {
    const NbRanks *ranks = prober->stepper->ranks;
    NbRange answered;
    NB_TRY(ask(prober, probe, shift, "answer_clusters", error));
    NB_TRY(nb_queries_return(&prober->queries, &answered, error));
    if (answered.count == 0) return NB_OK;
    size_t bytes = answered.count * sizeof(NbRootLink);
    NB_TRY(nb_buffer_reserve(prober->stepper->gpu, bytes, &prober->links, error));
    NB_TRY(nb_prober_launch_over(prober, probe, "list_links", answered, 1, error));
    NbRootLink *found = malloc(bytes);
    if (!found) return nb_fail_memory(error);
    int me = nb_rank(ranks), other = (me + shift) % nb_rank_count(ranks);
    NbStatus status = nb_buffer_read(prober->links, 0, bytes, found, error);
    if (status == NB_OK) status = nb_cluster_links_add(links, me, other, found, answered.count, error);
    free(found);
    return status;
}

static NbStatus merge_parts(NbProber *prober, size_t probe, NbMergedClusters *merged, NbError *error) {
    NbRanks *ranks = prober->stepper->ranks;
    NbClusterLinks links = {0};
    NbGathered all = {0};
    NbStatus status = NB_OK;
    for (int shift = 1; status == NB_OK && shift < nb_rank_count(ranks); shift++)
        status = find_links(prober, probe, shift, &links, error);
    if (status == NB_OK)
        status = nb_ranks_gather(ranks, links.items, links.count, sizeof *links.items, &all, error);
    if (status == NB_OK && nb_leads(ranks))
        status = nb_cluster_links_merge(all.items, all.count, merged, error);
    free(links.items);
    free(all.items);
    return status;
}

/* The sums of all ranks are added up afterward, so only the first keeps the largest. */
NbStatus nb_borders_merge_clusters(NbProber *prober, size_t probe, NbError *error) {
    NbRanks *ranks = prober->stepper->ranks;
    NbMergedClusters merged = {0};
    NB_TRY(merge_parts(prober, probe, &merged, error));
    int64_t sums[NB_CLUSTER_SUMS];
    size_t offset = prober->slots[probe].first_sum * sizeof *sums;
    NB_TRY(nb_buffer_read(prober->device_sums, offset, sizeof sums, sums, error));
    double largest = fmax((double)sums[NB_LARGEST_CLUSTER], (double)merged.largest);
    NB_TRY(nb_ranks_most(ranks, &largest, error));
    sums[NB_CLUSTERS] -= merged.merges;
    sums[NB_LARGEST_CLUSTER] = nb_leads(ranks) ? (int64_t)largest : 0;
    return nb_buffer_write(prober->device_sums, offset, sizeof sums, sums, error);
}
