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

NbStatus nb_domain_sample_load(NbSubdomain *domain, NbBuffer *const *heads, bool has_lists, double *load,
                               NbError *error) {
    double share = (double)SAMPLES_IN_ALL / nb_rank_count(domain->ranks);
    uint32_t most = (uint32_t)nb_clamp(share, LEAST_SAMPLES, MOST_SAMPLES);
    NbLoadSample *samples =
        nb_scratch_reserve(&domain->host_samples, (size_t)NB_SET_COUNT * most, sizeof *samples);
    if (!samples) return nb_fail_memory(error);
    domain->sample_count = 0;
    NB_TRY(take_samples(domain, heads, has_lists, most, samples, &domain->sample_count, error));
    *load = 0;
    for (size_t k = 0; k < domain->sample_count; k++) *load += samples[k].load;
    return NB_OK;
}

NbStatus nb_domain_rebalance(NbSubdomain *domain, double heaviest, double total, bool must_cut,
                             NbError *error) {
    int ranks = nb_rank_count(domain->ranks);
    domain->imbalance = fmax(heaviest * ranks / fmax(total, 1), 1);
    if (!must_cut && domain->imbalance <= TOLERATED) return NB_OK;

    NbGathered all = {0};
    NbStatus status = nb_ranks_gather(domain->ranks, domain->host_samples.data, domain->sample_count,
                                      sizeof(NbLoadSample), &all, error);
    if (status == NB_OK) {
        double then = nb_bisect(domain->space, all.items, all.count, domain->next_boxes, ranks);
        domain->has_next_boxes = must_cut || WORTH_A_CUT * then < heaviest;
    }
    free(all.items);
    return status;
}
