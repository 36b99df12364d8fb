#include "engine/search/statistics.h"

#include <stdlib.h>

enum { MOST_SAMPLES = 1024, LEAST_VERIFIED = 32, MOST_VERIFIED = 1 << 15, BRUTE_CHUNK = 1024 };

/* How many distances one check may compute. */
static double verify_budget(const NbGrid *grid) {
    return nb_gpu_info(grid->gpu)->is_gpu ? 0x1p30 : 0x1p25;
}

static uint32_t common_divisor(uint32_t a, uint32_t b) {
    while (b) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Steps of the golden ratio spread evenly and do not align with a lattice. In the end they visit every
 * particle once. */
static NbSampling sampling_of(NbRange among, uint64_t skipped) {
    if (among.count == 0) return (NbSampling){among};
    uint32_t stride = (uint32_t)(0.6180339887 * among.count) + 1;
    while (common_divisor(stride, among.count) != 1) stride++;
    return (NbSampling){among, (uint32_t)(skipped % among.count * stride % among.count), stride};
}

static NbRange samples_of(NbRange among, double most) {
    return (NbRange){0, (uint32_t)fmin(among.count, most)};
}

static NbStatus find_live(NbSearchSampler *sampler, const NbCandidateSource *source, NbSampling sampling,
                          NbRange samples, NbFindings *findings, NbError *error) {
    const NbGrid *grid = source->grid;
    size_t bytes = samples.count * sizeof *findings;
    NB_TRY(nb_buffer_reserve(grid->gpu, bytes, &sampler->live, error));
    NbDeviceSpace space = nb_space_for_device(grid->space);
    int set = sampling.among.first < source->walk.first_mobile ? NB_SOLID : NB_MOBILE;
    NbListPart part;
    for (uint32_t k = 0; nb_lists_part(source->lists, grid->store, set, k, &part); k++) {
        NbArguments arguments = {{NB_VALUE(sampling, sampling), NB_VALUE(part, part.range),
                                  NB_VALUE(space, space), NB_VALUE(search, source->walk),
                                  NB_VALUE(first_mobile, source->walk.first_mobile),
                                  NB_BUFFER(results, sampler->live)}};
        if (part.pool) nb_lists_add_arguments(source->lists, &part, &arguments);
        NB_TRY(nb_grid_launch(grid, part.pool ? "sample_lists" : "sample_grid", samples, &arguments, error));
    }
    return nb_buffer_read(sampler->live, 0, bytes, findings, error);
}

/* How many of a rank's particles each of its samples stands for, in whole 1024ths. */
static int64_t weight_of(NbRange among, NbRange samples) {
    return samples.count ? (int64_t)among.count * MOST_SAMPLES / samples.count : 0;
}

NbStatus nb_search_statistics(NbSearchSampler *sampler, const NbCandidateSource *source,
                              NbSearchStatistics *statistics, NbError *error) {
    enum { SAMPLES, WEIGHT, CANDIDATES, NEIGHBORS, SOLID_NEIGHBORS, SUMS };
    double share = fmax((double)MOST_SAMPLES / nb_rank_count(sampler->ranks), LEAST_VERIFIED);
    NbRange mobile = source->grid->store->set[NB_MOBILE], samples = samples_of(mobile, share);
    NbFindings findings[MOST_SAMPLES];
    NB_TRY(find_live(sampler, source, sampling_of(mobile, 0), samples, findings, error));
    int64_t sums[SUMS] = {0}, weight = sampler->ranks ? weight_of(mobile, samples) : 1;
    for (size_t k = 0; k < samples.count; k++) {
        if (findings[k].key == NB_NO_KEY) continue;
        sums[SAMPLES]++;
        sums[WEIGHT] += weight;
        sums[CANDIDATES] += weight * findings[k].candidates;
        sums[NEIGHBORS] += weight * findings[k].neighbors;
        sums[SOLID_NEIGHBORS] += weight * findings[k].solid_neighbors;
    }
    NB_TRY(nb_ranks_sum(sampler->ranks, sums, SUMS, error));
    double total = fmax((double)sums[WEIGHT], 1);
    *statistics =
        (NbSearchStatistics){(uint32_t)sums[SAMPLES], (double)sums[CANDIDATES] / total,
                             (double)sums[NEIGHBORS] / total, (double)sums[SOLID_NEIGHBORS] / total};
    return NB_OK;
}

NbStatus nb_search_sample_movers(const NbSearchSampler *sampler, const NbGrid *grid, double *share,
                                 NbError *error) {
    NbRange mobile = grid->store->set[NB_MOBILE], samples = samples_of(mobile, MOST_SAMPLES);
    NbSampling sampling = sampling_of(mobile, 0);
    uint32_t movers = 0;
    NbArguments arguments = {
        {NB_VALUE(sampling, sampling), NB_VALUE(grid, grid->layout), NB_BUFFER(movers, grid->measured)}};
    NB_TRY(nb_buffer_clear(grid->measured, sizeof movers, error));
    NB_TRY(nb_grid_launch(grid, "sample_movers", samples, &arguments, error));
    NB_TRY(nb_buffer_read(grid->measured, 0, sizeof movers, &movers, error));
    int64_t weight = weight_of(mobile, samples), sums[] = {weight * movers, weight * samples.count};
    NB_TRY(nb_ranks_sum(sampler->ranks, sums, NB_COUNT(sums), error));
    *share = (double)sums[0] / fmax((double)sums[1], 1);
    return NB_OK;
}

/* ---- Checking ---- */

/* Replaces each sample's count and checksum with those of its neighbors among this rank's own particles. */
static NbStatus find_by_brute_force(NbSearchSampler *sampler, const NbGrid *grid, int set,
                                    NbFindings *findings, uint32_t samples, NbError *error) {
    const NbStore *store = grid->store;
    size_t bytes = samples * sizeof *findings;
    for (size_t k = 0; k < samples; k++) findings[k].neighbors = findings[k].checksum = 0;
    NB_TRY(nb_buffer_reserve(grid->gpu, bytes, &sampler->brute, error));
    NB_TRY(nb_buffer_write(sampler->brute, 0, bytes, findings, error));
    NbDeviceSpace space = nb_space_for_device(grid->space);
    uint32_t chunk_size = (uint32_t)fmax(BRUTE_CHUNK, (double)store->capacity * samples / INT32_MAX);
    for (int other = set == NB_SOLID ? NB_MOBILE : NB_SOLID; other < NB_SET_COUNT; other++) {
        NbRange others = store->set[other],
                items = {0, (others.count + chunk_size - 1) / chunk_size * samples};
        NbArguments arguments = {{NB_VALUE(samples, samples), NB_VALUE(others, others),
                                  NB_VALUE(chunk_size, chunk_size), NB_VALUE(space, space),
                                  NB_VALUE(first_mobile, store->set[NB_MOBILE].first),
                                  NB_BUFFER(results, sampler->brute)}};
        NB_TRY(nb_grid_launch(grid, "sample_brute", items, &arguments, error));
    }
    return nb_buffer_read(sampler->brute, 0, bytes, findings, error);
}

/* Adds up the counts that the ranks have found for the same samples. */
static NbStatus add_findings(NbRanks *ranks, NbFindings *findings, size_t count, NbError *error) {
    if (!ranks) return NB_OK;
    int64_t(*sums)[2] = malloc((count + 1) * sizeof *sums);
    if (!sums) return nb_fail_memory(error);
    for (size_t k = 0; k < count; k++) {
        sums[k][0] = findings[k].neighbors;
        sums[k][1] = findings[k].checksum;
    }
    NbStatus status = nb_ranks_sum(ranks, *sums, 2 * count, error);
    for (size_t k = 0; k < count; k++) {
        findings[k].neighbors = (uint32_t)sums[k][0];
        findings[k].checksum = (uint32_t)sums[k][1];
    }
    free(sums);
    return status;
}

NbStatus nb_verify(NbSearchSampler *sampler, const NbCandidateSource *source, int set, NbMismatch *mismatch,
                   NbError *error) {
    const NbStore *store = source->grid->store;
    double affordable = verify_budget(source->grid) / (double)store->capacity / nb_rank_count(sampler->ranks);
    NbRange among = store->set[set],
            samples = samples_of(among, nb_clamp(affordable, LEAST_VERIFIED, MOST_VERIFIED));
    *mismatch = (NbMismatch){0};
    NbSampling sampling = sampling_of(among, sampler->sampled[set]);
    sampler->sampled[set] += samples.count;

    NbFindings *live = calloc(samples.count + 1, sizeof *live);
    if (!live) return nb_fail_memory(error);
    NbGathered all = {0};
    NbStatus status = find_live(sampler, source, sampling, samples, live, error);
    if (status == NB_OK)
        status = nb_ranks_gather(sampler->ranks, live, samples.count, sizeof *live, &all, error);
    NbFindings *brute = all.items;
    if (status == NB_OK)
        status = find_by_brute_force(sampler, source->grid, set, brute, (uint32_t)all.count, error);
    if (status == NB_OK) status = add_findings(sampler->ranks, brute, all.count, error);
    for (size_t k = 0; status == NB_OK && k < all.count; k++) sampler->verified += brute[k].key != NB_NO_KEY;
    for (size_t k = 0; status == NB_OK && !mismatch->found && k < samples.count; k++) {
        const NbFindings *truth = &brute[all.first_own + k];
        if (live[k].key == NB_NO_KEY ||
            (live[k].neighbors == truth->neighbors && live[k].checksum == truth->checksum))
            continue;
        uint32_t index = among.first + (uint32_t)((sampling.offset + k * sampling.stride) % among.count);
        *mismatch = (NbMismatch){true, index, live[k].neighbors, truth->neighbors};
    }
    free(live);
    free(brute);
    return status;
}
