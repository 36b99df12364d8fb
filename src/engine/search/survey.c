#include "engine/search/survey.h"

#include <stdlib.h>

enum { SURVEY_SAMPLES = 1024, LEAST_VERIFIED = 32, MOST_VERIFIED = 1 << 15, BRUTE_CHUNK = 1024 };

/* The distances that one check may work out. */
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

/* Steps of the golden ratio spread evenly and fall in with no lattice. In the end they visit every particle
 * once. */
static NbSampling sampling_of(NbRange among, uint64_t skipped) {
    if (among.count == 0) return (NbSampling){among};
    uint32_t stride = (uint32_t)(0.6180339887 * among.count) + 1;
    while (common_divisor(stride, among.count) != 1) stride++;
    return (NbSampling){among, (uint32_t)(skipped % among.count * stride % among.count), stride};
}

static NbRange samples_of(NbRange among, double most) {
    return (NbRange){0, (uint32_t)fmin(among.count, most)};
}

#define SURVEYED(store) NB_POSITIONS(store), NB_BUFFER((store)->field[NB_FIELD_id])

static NbStatus find_live(NbSurveyor *surveyor, const NbCandidateSource *source, NbSampling sampling,
                          NbRange samples, NbFindings *findings, NbError *error) {
    const NbGrid *grid = source->grid;
    size_t bytes = samples.count * sizeof *findings;
    NB_TRY(nb_buffer_reserve(grid->gpu, bytes, &surveyor->live, error));
    NbDeviceSpace space = nb_space_for_device(grid->space);
    NbArguments arguments = {{NB_VALUE(sampling), NB_VALUE(space), SURVEYED(grid->store)}};
    if (source->lists) {
        nb_arguments_add(&arguments, NB_VALUE(source->walk.first_mobile));
        nb_arguments_add(&arguments, NB_BUFFER(source->lists->heads));
        nb_arguments_add(&arguments, NB_BUFFER(source->lists->pool));
    } else {
        nb_grid_add_arguments(grid, &source->walk, &arguments);
    }
    nb_arguments_add(&arguments, NB_BUFFER(surveyor->live));
    NB_TRY(
        nb_launch(grid->program, source->lists ? "survey_lists" : "survey_grid", samples, &arguments, error));
    return nb_buffer_read(surveyor->live, 0, bytes, findings, error);
}

/* How many of a rank's particles each of its samples stands for, in whole 1024ths. */
static int64_t weight_of(NbRange among, NbRange samples) {
    return samples.count ? (int64_t)among.count * SURVEY_SAMPLES / samples.count : 0;
}

NbStatus nb_survey(NbSurveyor *surveyor, const NbCandidateSource *source, NbSurvey *survey, NbError *error) {
    enum { SAMPLES, WEIGHT, CANDIDATES, NEIGHBORS, SOLID_NEIGHBORS, SUMS };
    double share = fmax((double)SURVEY_SAMPLES / nb_rank_count(surveyor->ranks), LEAST_VERIFIED);
    NbRange mobile = source->grid->store->set[NB_MOBILE], samples = samples_of(mobile, share);
    NbFindings findings[SURVEY_SAMPLES];
    NB_TRY(find_live(surveyor, source, sampling_of(mobile, 0), samples, findings, error));
    int64_t sums[SUMS] = {0}, weight = surveyor->ranks ? weight_of(mobile, samples) : 1;
    for (size_t k = 0; k < samples.count; k++) {
        if (findings[k].key == NB_NO_KEY) continue;
        sums[SAMPLES]++;
        sums[WEIGHT] += weight;
        sums[CANDIDATES] += weight * findings[k].candidates;
        sums[NEIGHBORS] += weight * findings[k].neighbors;
        sums[SOLID_NEIGHBORS] += weight * findings[k].solid_neighbors;
    }
    NB_TRY(nb_ranks_sum(surveyor->ranks, sums, SUMS, error));
    double total = fmax((double)sums[WEIGHT], 1);
    *survey = (NbSurvey){(uint32_t)sums[SAMPLES], (double)sums[CANDIDATES] / total,
                         (double)sums[NEIGHBORS] / total, (double)sums[SOLID_NEIGHBORS] / total};
    return NB_OK;
}

NbStatus nb_survey_movers(const NbSurveyor *surveyor, const NbGrid *grid, double *share, NbError *error) {
    NbRange mobile = grid->store->set[NB_MOBILE], samples = samples_of(mobile, SURVEY_SAMPLES);
    NbSampling sampling = sampling_of(mobile, 0);
    uint32_t anchor_stride = (uint32_t)grid->store->capacity, movers = 0;
    NbArguments arguments = {{NB_VALUE(sampling), NB_VALUE(grid->layout), NB_POSITIONS(grid->store),
                              NB_BUFFER(grid->anchors), NB_VALUE(anchor_stride), NB_BUFFER(grid->measured)}};
    NB_TRY(nb_buffer_clear(grid->measured, sizeof movers, error));
    NB_TRY(nb_launch(grid->program, "survey_movers", samples, &arguments, error));
    NB_TRY(nb_buffer_read(grid->measured, 0, sizeof movers, &movers, error));
    int64_t weight = weight_of(mobile, samples), sums[] = {weight * movers, weight * samples.count};
    NB_TRY(nb_ranks_sum(surveyor->ranks, sums, NB_COUNT(sums), error));
    *share = (double)sums[0] / fmax((double)sums[1], 1);
    return NB_OK;
}

/* ---- Checking ---- */

/* Puts in the findings, in place of their counts, those among this rank's own particles. */
static NbStatus find_by_brute_force(NbSurveyor *surveyor, const NbGrid *grid, int set, NbFindings *findings,
                                    uint32_t samples, NbError *error) {
    const NbStore *store = grid->store;
    size_t bytes = samples * sizeof *findings;
    for (size_t k = 0; k < samples; k++) findings[k].neighbors = findings[k].checksum = 0;
    NB_TRY(nb_buffer_reserve(grid->gpu, bytes, &surveyor->brute, error));
    NB_TRY(nb_buffer_write(surveyor->brute, 0, bytes, findings, error));
    NbDeviceSpace space = nb_space_for_device(grid->space);
    uint32_t chunk_size = (uint32_t)fmax(BRUTE_CHUNK, (double)store->capacity * samples / INT32_MAX);
    for (int other = set == NB_SOLID ? NB_MOBILE : NB_SOLID; other < NB_SET_COUNT; other++) {
        NbRange others = store->set[other],
                items = {0, (others.count + chunk_size - 1) / chunk_size * samples};
        NbArguments arguments = {{NB_VALUE(samples), NB_VALUE(others), NB_VALUE(chunk_size), NB_VALUE(space),
                                  SURVEYED(store), NB_VALUE(store->set[NB_MOBILE].first),
                                  NB_BUFFER(surveyor->brute)}};
        NB_TRY(nb_launch(grid->program, "survey_brute", items, &arguments, error));
    }
    return nb_buffer_read(surveyor->brute, 0, bytes, findings, error);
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

NbStatus nb_verify(NbSurveyor *surveyor, const NbCandidateSource *source, int set, NbMismatch *mismatch,
                   NbError *error) {
    const NbStore *store = source->grid->store;
    double affordable =
        verify_budget(source->grid) / (double)store->capacity / nb_rank_count(surveyor->ranks);
    NbRange among = store->set[set],
            samples = samples_of(among, nb_clamp(affordable, LEAST_VERIFIED, MOST_VERIFIED));
    *mismatch = (NbMismatch){0};
    NbSampling sampling = sampling_of(among, surveyor->sampled[set]);
    surveyor->sampled[set] += samples.count;

    NbFindings *live = calloc(samples.count + 1, sizeof *live);
    if (!live) return nb_fail_memory(error);
    NbGathered all = {0};
    NbStatus status = find_live(surveyor, source, sampling, samples, live, error);
    if (status == NB_OK)
        status = nb_ranks_gather(surveyor->ranks, live, samples.count, sizeof *live, &all, error);
    NbFindings *brute = all.items;
    if (status == NB_OK)
        status = find_by_brute_force(surveyor, source->grid, set, brute, (uint32_t)all.count, error);
    if (status == NB_OK) status = add_findings(surveyor->ranks, brute, all.count, error);
    for (size_t k = 0; status == NB_OK && k < all.count; k++) surveyor->verified += brute[k].key != NB_NO_KEY;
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
