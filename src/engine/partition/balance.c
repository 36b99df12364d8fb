/* Measuring the load, and deciding whether to partition again. Loads follow from counts, so that runs repeat.
 */
#include "engine/partition/bisection.h"
#include "engine/partition/domain.h"

#include <stdlib.h>

/* Of each set: on one rank, and on all together. */
enum { MOST_SAMPLES = 8192, LEAST_SAMPLES = 512, SAMPLES_IN_ALL = 1 << 17 };

/* What a particle costs apart from its list, in units of one neighbor. */
#define OWN_COST 16

/* A solid particle typically has one light pass where a mobile one has two. An idle one costs almost nothing.
 */
#define WALL_SHARE 0.4f
#define IDLE_WALL_COST 0.1f

/* New boxes are looked for above this imbalance, and taken if they gain this factor. */
#define TOLERATED 1.03
#define WORTH_A_CUT 1.02

static NbLoadRates rates_of(int set, bool has_lists) {
    if (set == NB_MOBILE) return (NbLoadRates){OWN_COST, 0, (float)has_lists};
    return (NbLoadRates){IDLE_WALL_COST, WALL_SHARE * OWN_COST, WALL_SHARE * (float)has_lists};
}

static NbStatus take_samples(NbSubdomain *domain, NbBuffer *const *heads, bool has_lists, uint32_t most,
                             NbLoadSample *samples, uint32_t *count, NbError *error) {
    NB_TRY(nb_buffer_reserve(domain->gpu, sizeof *samples * NB_SET_COUNT * most, &domain->samples, error));
    for (int set = 0; set < NB_SET_COUNT; set++) {
        NbRange among = domain->store->set[set];
        uint32_t stretch = among.count / most + 1;
        NbRange taken = {*count, (among.count + stretch - 1) / stretch};
        NbLoadRates rates = rates_of(set, has_lists);
        NbArguments arguments = {{NB_VALUE(among, among), NB_VALUE(stretch, stretch), NB_VALUE(rates, rates),
                                  NB_BUFFER(solid_heads, heads[NB_SOLID]),
                                  NB_BUFFER(mobile_heads, heads[NB_MOBILE]),
                                  NB_BUFFER(samples, domain->samples)}};
        nb_store_add_arguments(domain->store, &arguments);
        NB_TRY(nb_launch_shares(domain->program, "sample_loads", taken, 1, &arguments, error));
        *count += taken.count;
    }
    return nb_buffer_read(domain->samples, 0, *count * sizeof *samples, samples, error);
}

static NbStatus rebalance(NbSubdomain *domain, const NbLoadSample *samples, size_t count, bool must_cut,
                          NbError *error) {
    double load = 0;
    for (size_t k = 0; k < count; k++) load += samples[k].load;
    NbReduction loads = {{load}, {llround(load)}};
    NB_TRY(nb_ranks_reduce(domain->ranks, &loads, error));
    int ranks = nb_rank_count(domain->ranks);
    domain->imbalance = fmax(loads.most[0] * ranks / fmax((double)loads.sum[0], 1), 1);
    if (!must_cut && domain->imbalance <= TOLERATED) return NB_OK;

    NbGathered all = {0};
    NbStatus status = nb_ranks_gather(domain->ranks, samples, count, sizeof *samples, &all, error);
    if (status == NB_OK) {
        double heaviest = nb_bisect(domain->space, all.items, all.count, domain->next_boxes, ranks);
        domain->has_next_boxes = must_cut || WORTH_A_CUT * heaviest < loads.most[0];
    }
    free(all.items);
    return status;
}

NbStatus nb_domain_measure_load(NbSubdomain *domain, NbBuffer *const *heads, bool has_lists, bool must_cut,
                                NbError *error) {
    double share = (double)SAMPLES_IN_ALL / nb_rank_count(domain->ranks);
    uint32_t most = (uint32_t)nb_clamp(share, LEAST_SAMPLES, MOST_SAMPLES), count = 0;
    NbLoadSample *samples = malloc(sizeof *samples * NB_SET_COUNT * most);
    if (!samples) return nb_fail_memory(error);
    NbStatus status = take_samples(domain, heads, has_lists, most, samples, &count, error);
    if (status == NB_OK) status = rebalance(domain, samples, count, must_cut, error);
    free(samples);
    return status;
}
