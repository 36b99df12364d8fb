#include "engine/search/self_check.h"

#include "base/random.h"
#include "engine/search/rebuild.h"

/* So few that a sample takes them all. The solids come first. */
enum { SOLIDS = 200, MOBILE = 1000, POINTS = SOLIDS + MOBILE };

/* Points have whole coordinates, so none is so near to this distance from another that rounding decides. */
#define RADIUS 20.5

typedef struct {
    int dimensions, side, boundary;
    NbSearchMethod method;
} PointSet;

/* A sparse one and a dense one, which also differ in dimensions, boundary and grid. */
static const PointSet point_sets[] = {{2, 300, NB_PERIODIC, NB_SEARCH_GRID},
                                      {3, 72, NB_OPEN, NB_SEARCH_HASH}};

static NbParticle point_of(const void *points, size_t index) {
    const PointSet *set = points;
    NbRandom random = nb_random_stream(1, index, NB_RANDOM_POSITION);
    NbParticle point = {0};
    for (int axis = 0; axis < set->dimensions; axis++)
        point.position[axis] = floor(set->side * nb_random_uniform(&random));
    return point;
}

/* Of all the mobile points together. */
static long count_on_host(const PointSet *set, const NbSpace *space) {
    NbParticle points[POINTS];
    for (size_t k = 0; k < POINTS; k++) points[k] = point_of(set, k);
    long neighbors = 0;
    for (size_t i = SOLIDS; i < POINTS; i++) {
        for (size_t j = 0; j < POINTS; j++) {
            double to[3] = {0};
            nb_space_offset(space, points[i].position, points[j].position, to);
            neighbors += j != i && to[0] * to[0] + to[1] * to[1] + to[2] * to[2] < RADIUS * RADIUS;
        }
    }
    return neighbors;
}

/* Brute force on the device checks each particle's set, and the host's count checks the device. */
static NbStatus compare(NbSearch *search, long expected, NbError *error) {
    NB_TRY(nb_search_update(search, 0, true, error));
    NbCandidateSource source = nb_search_source(search);
    NbSearchStatistics statistics;
    NB_TRY(nb_search_statistics(&search->sampler, &source, &statistics, error));
    long found = lround(statistics.neighbors * statistics.samples);
    if (found != expected)
        return nb_fail(error, NB_RUN_FAILED, "it found %ld neighbors where there are %ld", found, expected);
    NbMismatch mismatch;
    NB_TRY(nb_verify(&search->sampler, &source, NB_MOBILE, &mismatch, error));
    return mismatch.found ? nb_fail(error, NB_RUN_FAILED, "it gave a particle the wrong neighbors") : NB_OK;
}

/* With no skin the grid is walked, and with one there are lists. */
static NbStatus search_points(NbGpu *gpu, const PointSet *set, double skin, NbError *error) {
    NbSpace space = {set->dimensions, .radius = RADIUS};
    for (int axis = 0; axis < set->dimensions; axis++) {
        space.box.max[axis] = set->side;
        space.boundary[axis] = set->boundary;
    }
    NB_TRY(nb_space_choose_units(&space, error));
    NbStore store;
    NB_TRY(nb_store_create(&store, gpu, SOLIDS, MOBILE, NB_USUAL_FIELDS, error));
    NB_TRY(nb_store_fill(&store, NB_SOLID, &space, &(NbPointSource){point_of, set}, error));
    NB_TRY(nb_store_fill(&store, NB_MOBILE, &space, &(NbPointSource){point_of, set, .first = SOLIDS}, error));

    long expected = count_on_host(set, &space);
    NbSearchPlan plan = {&space, {skin, (int)set->method}, (double)expected / MOBILE, 1};
    NbSearch search = {0};
    NbStatus status = nb_search_create(&search, &plan, gpu, &store, error);
    if (status == NB_OK) status = compare(&search, expected, error);
    nb_search_destroy(&search);
    return status;
}

NbStatus nb_self_check(NbGpu *gpu, NbError *error) {
    if (nb_gpu_is_trusted(gpu)) return NB_OK;
    NbGpu *second = NULL;
    NB_TRY(nb_gpu_open_for_check(gpu, &second, error));
    NbStatus status = NB_OK;
    for (size_t k = 0; status == NB_OK && k < 2 * NB_COUNT(point_sets); k++)
        status = search_points(second, &point_sets[k / 2], k % 2 ? 0.2 : 0, error);
    nb_gpu_close(second);
    if (status == NB_OK) nb_gpu_trust(gpu);
    if (status != NB_RUN_FAILED) return status;

    const NbDeviceInfo *device = nb_gpu_info(gpu);
    nb_error_prefix(error, "%s failed the self-check of the neighbor search", device->name);
    nb_error_append(
        error,
        ". Its driver (%s %s) cannot be trusted: update it, or choose another device with --device; "
        "'nbsim devices' lists them",
        device->platform, nb_gpu_driver_version(gpu).text);
    return NB_NO_RESOURCES;
}
