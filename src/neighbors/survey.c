#include "neighbors/survey.h"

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
    uint32_t stride = (uint32_t)(0.6180339887 * among.count) + 1;
    while (common_divisor(stride, among.count) != 1) stride++;
    return (NbSampling){among, (uint32_t)(skipped % among.count * stride % among.count), stride};
}

static NbRange samples_of(NbRange among, double most) {
    return (NbRange){0, (uint32_t)fmin(among.count, most)};
}

static NbStatus find_live(NbSurveyor *surveyor, const NbCandidateSource *source, NbSampling sampling,
                          NbRange samples, NbFindings *findings, NbError *error) {
    const NbGrid *grid = source->grid;
    size_t bytes = samples.count * sizeof *findings;
    NB_TRY(nb_buffer_reserve(grid->gpu, bytes, &surveyor->live, error));
    NbDeviceSpace space = nb_space_for_device(grid->space);
    if (source->lists) {
        NbArguments arguments = {{NB_VALUE(sampling), NB_VALUE(space),
                                  NB_BUFFER(grid->store->field[NB_FIELD_low]),
                                  NB_VALUE(source->walk.first_mobile), NB_BUFFER(source->lists->heads),
                                  NB_BUFFER(source->lists->pool), NB_BUFFER(surveyor->live)}};
        NB_TRY(nb_launch(grid->program, "survey_lists", samples, &arguments, error));
    } else {
        NbArguments arguments = {{NB_VALUE(sampling), NB_VALUE(space), NB_POSITIONS(grid->store)}};
        nb_grid_add_arguments(grid, &source->walk, &arguments);
        nb_arguments_add(&arguments, NB_BUFFER(surveyor->live));
        NB_TRY(nb_launch(grid->program, "survey_grid", samples, &arguments, error));
    }
    return nb_buffer_read(surveyor->live, 0, bytes, findings, error);
}

NbStatus nb_survey(NbSurveyor *surveyor, const NbCandidateSource *source, NbSurvey *survey, NbError *error) {
    NbRange mobile = source->grid->store->set[NB_MOBILE], samples = samples_of(mobile, SURVEY_SAMPLES);
    *survey = (NbSurvey){.samples = samples.count};
    if (samples.count == 0) return NB_OK;
    NbFindings findings[SURVEY_SAMPLES];
    NB_TRY(find_live(surveyor, source, sampling_of(mobile, 0), samples, findings, error));
    for (size_t k = 0; k < samples.count; k++) {
        survey->candidates += findings[k].candidates / (double)samples.count;
        survey->neighbors += findings[k].neighbors / (double)samples.count;
        survey->solid_neighbors += findings[k].solid_neighbors / (double)samples.count;
    }
    return NB_OK;
}

NbStatus nb_survey_movers(const NbGrid *grid, double *share, NbError *error) {
    NbRange mobile = grid->store->set[NB_MOBILE], samples = samples_of(mobile, SURVEY_SAMPLES);
    *share = 0;
    if (samples.count == 0) return NB_OK;
    NbSampling sampling = sampling_of(mobile, 0);
    uint32_t anchor_stride = (uint32_t)grid->store->capacity, movers = 0;
    NbArguments arguments = {{NB_VALUE(sampling), NB_VALUE(grid->layout), NB_POSITIONS(grid->store),
                              NB_BUFFER(grid->anchors), NB_VALUE(anchor_stride), NB_BUFFER(grid->measured)}};
    NB_TRY(nb_buffer_clear(grid->measured, sizeof movers, error));
    NB_TRY(nb_launch(grid->program, "survey_movers", samples, &arguments, error));
    NB_TRY(nb_buffer_read(grid->measured, 0, sizeof movers, &movers, error));
    *share = movers / (double)samples.count;
    return NB_OK;
}

static NbStatus find_by_brute_force(NbSurveyor *surveyor, const NbGrid *grid, int set, NbSampling sampling,
                                    NbRange samples, NbFindings *findings, NbError *error) {
    const NbStore *store = grid->store;
    size_t bytes = samples.count * sizeof *findings;
    NB_TRY(nb_buffer_reserve(grid->gpu, bytes, &surveyor->brute, error));
    NB_TRY(nb_buffer_clear(surveyor->brute, bytes, error));
    NbDeviceSpace space = nb_space_for_device(grid->space);
    uint32_t chunk_size = BRUTE_CHUNK;
    for (int other = set == NB_SOLID ? NB_MOBILE : NB_SOLID; other < NB_SET_COUNT; other++) {
        NbRange others = store->set[other],
                items = {0, (others.count + chunk_size - 1) / chunk_size * samples.count};
        NbArguments arguments = {{NB_VALUE(sampling), NB_VALUE(samples.count), NB_VALUE(others),
                                  NB_VALUE(chunk_size), NB_VALUE(space), NB_POSITIONS(store),
                                  NB_VALUE(store->set[NB_MOBILE].first), NB_BUFFER(surveyor->brute)}};
        NB_TRY(nb_launch(grid->program, "survey_brute", items, &arguments, error));
    }
    return nb_buffer_read(surveyor->brute, 0, bytes, findings, error);
}

NbStatus nb_verify(NbSurveyor *surveyor, const NbCandidateSource *source, int set, NbMismatch *mismatch,
                   NbError *error) {
    const NbStore *store = source->grid->store;
    double affordable = verify_budget(source->grid) / (double)store->capacity;
    NbRange among = store->set[set],
            samples = samples_of(among, nb_clamp(affordable, LEAST_VERIFIED, MOST_VERIFIED));
    *mismatch = (NbMismatch){0};
    if (samples.count == 0) return NB_OK;
    NbSampling sampling = sampling_of(among, surveyor->verified[set]);
    surveyor->verified[set] += samples.count;

    NbFindings *live = malloc(2 * sizeof *live * samples.count);
    if (!live) return nb_fail_memory(error);
    NbFindings *brute = live + samples.count;
    NbStatus status = find_live(surveyor, source, sampling, samples, live, error);
    if (status == NB_OK)
        status = find_by_brute_force(surveyor, source->grid, set, sampling, samples, brute, error);
    for (size_t k = 0; status == NB_OK && !mismatch->found && k < samples.count; k++) {
        if (live[k].neighbors == brute[k].neighbors && live[k].checksum == brute[k].checksum) continue;
        uint32_t index = among.first + (uint32_t)((sampling.offset + k * sampling.stride) % among.count);
        *mismatch = (NbMismatch){true, index, live[k].neighbors, brute[k].neighbors};
    }
    free(live);
    return status;
}
