#include "run/clouds/finder.h"

#include "engine/search/self_check.h"

#include "base/keys.h"
#include "engine/search/coverage.h"

#include <stdlib.h>

#define LEAST_RADIUS 1e-30
#define CLOUD_FIELDS ((NbFieldSet){{[NB_PACK_low] = 1, [NB_PACK_high] = 1, [NB_PACK_id] = 1}})

NbStatus nbsim_finder_create(const char *device, NbFinder **finder, NbError *error) {
    NbFinder *made = calloc(1, sizeof *made);
    if (!made) return nb_fail_memory(error);
    NbStatus status = nb_gpu_open(&(NbRunOptions){.device = device}, &made->gpu, error);
    if (status == NB_OK) {
        *finder = made;
    } else {
        free(made);
    }
    return status;
}

void nbsim_finder_destroy(NbFinder *finder) {
    if (!finder) return;
    nb_gpu_close(finder->gpu);
    free(finder);
}

uint64_t nbsim_finder_peak_bytes(const NbFinder *finder) {
    return nb_gpu_peak_bytes(finder->gpu);
}

/* ---- Checking ---- */

NbStatus nb_cloud_check(const NbCloudSearch *search, NbError *error) {
    int dimensions = search->points->dimensions;
    if (dimensions != 2 && dimensions != 3) {
        return nb_fail(error, NB_BAD_INPUT, "the points have %d dimensions; expected 2 or 3", dimensions);
    }
    if (search->queries && search->queries->dimensions != dimensions) {
        return nb_fail(error, NB_BAD_INPUT, "the points are %dD, but the queries are %dD", dimensions,
                       search->queries->dimensions);
    }
    if (!(search->radius >= LEAST_RADIUS && search->radius <= 1 / LEAST_RADIUS)) {
        return nb_fail(error, NB_BAD_INPUT, "the radius is %g; expected %g to %g", search->radius,
                       LEAST_RADIUS, 1 / LEAST_RADIUS);
    }
    for (int axis = 0; axis < dimensions; axis++) {
        if (search->period[axis] >= 0 && isfinite(search->period[axis])) continue;
        return nb_fail(error, NB_BAD_INPUT, "the period along %c is %g; expected a length, or 0 for none",
                       nb_axis_name(axis), search->period[axis]);
    }
    if (nbsim_search_name(search->method)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "there is no search method %d", (int)search->method);
}

NbStatus nb_cloud_measure(const NbCloud *cloud, const char *what, NbBox *box, NbError *error) {
    const double *value = cloud->coordinates;
    for (size_t row = 0; row < cloud->count; row++) {
        for (int axis = 0; axis < cloud->dimensions; axis++, value++) {
            if (!isfinite(*value)) {
                return nb_fail(error, NB_BAD_INPUT, "row %zu of the %s: %c is %g; expected a finite number",
                               row, what, nb_axis_name(axis), *value);
            }
            if (row == 0 || *value < box->min[axis]) box->min[axis] = *value;
            if (row == 0 || *value > box->max[axis]) box->max[axis] = *value;
        }
    }
    return NB_OK;
}

/* The domain is the points' own box. A query too far from it to have a position is far from every point too.
 */
static NbStatus describe_space(const NbCloudSearch *search, NbSpace *space, NbError *error) {
    *space = (NbSpace){.dimensions = search->points->dimensions, .radius = search->radius};
    NbBox unused = {0};
    NB_TRY(nb_cloud_measure(search->points, "points", &space->box, error));
    if (search->queries) NB_TRY(nb_cloud_measure(search->queries, "queries", &unused, error));
    for (int axis = 0; axis < space->dimensions; axis++) {
        bool periodic = search->period[axis] > 0;
        space->boundary[axis] = periodic ? NB_PERIODIC : NB_REFLECT;
        if (periodic) space->box.min[axis] = 0;
        double beyond =
            fmax(space->box.max[axis] + search->radius, nextafter(space->box.max[axis], INFINITY));
        space->box.max[axis] = periodic ? search->period[axis] : beyond;
    }
    NbStatus status = nb_space_choose_units(space, error);
    if (status != NB_OK)
        nb_error_prefix(error, "with the radius %g, and the periodic box or the points' own as the domain",
                        search->radius);
    return status;
}

static NbStatus check_room(const NbFinder *finder, size_t queries, size_t points, size_t search_bytes,
                           NbError *error) {
    const NbDeviceInfo *device = nb_gpu_info(finder->gpu);
    size_t capacity = nb_store_capacity(queries, points), results = 3 * capacity * sizeof(uint32_t);
    size_t bytes = nb_store_bytes(capacity, CLOUD_FIELDS) + search_bytes + results;
    if ((double)capacity <= NB_MAX_PARTICLES && bytes <= nb_device_usable_bytes(device) &&
        capacity * nb_pack_bytes(CLOUD_FIELDS, NB_PACK_low) <= device->largest_buffer_bytes) {
        return NB_OK;
    }
    return nb_fail(error, NB_NO_RESOURCES, "%zu points need %s of device memory, which is too much for %s",
                   queries + points, nb_bytes((double)bytes).text, device->name);
}

/* ---- Sorting ---- */

static NbParticle cloud_point(const void *points, size_t index) {
    const NbCloud *cloud = points;
    const double *at = cloud->coordinates + index * (size_t)cloud->dimensions;
    return (NbParticle){.position = {at[0], at[1], cloud->dimensions == 3 ? at[2] : 0}};
}

NbStatus nb_finder_fill(NbFinder *finder, const NbCloudSearch *search, size_t search_bytes, NbError *error) {
    size_t queries = search->queries ? search->queries->count : 0, points = search->points->count;
    NB_TRY(check_room(finder, queries, points, search_bytes, error));
    NB_TRY(nb_store_create(&finder->store, finder->gpu, queries, points, CLOUD_FIELDS, error));
    NB_TRY(nb_store_fill(&finder->store, NB_SOLID, &finder->space,
                         &(NbPointSource){cloud_point, search->queries}, error));
    return nb_store_fill(&finder->store, NB_MOBILE, &finder->space,
                         &(NbPointSource){cloud_point, search->points}, error);
}

static NbStatus sort_points(NbFinder *finder, const NbCloudSearch *search, NbError *error) {
    size_t queries = search->queries ? search->queries->count : 0, points = search->points->count;
    NbGridRoom room = nb_coverage_room(&finder->space, search->method, (double)points);
    NB_TRY(nb_finder_fill(finder, search, nb_grid_bytes(&room, queries, points, finder->space.dimensions),
                          error));

    NbGrid *grid = &finder->grid;
    *grid = (NbGrid){finder->gpu, &finder->store, &finder->space, room, .for_cloud = true};
    NB_TRY(nb_self_check(grid->gpu, error));
    NB_TRY(nb_grid_create(grid, (const char *const[]){"engine/union_find.cl", "run/clouds/cloud.cl", NULL},
                          error));
    NbCoverage coverage = {search->method};
    NbCellShape shape = {.reach = 1};
    NB_TRY(nb_coverage_update(&coverage, grid, shape, error));
    NbDeviceGrid layout = nb_coverage_layout(&coverage, grid, shape);
    NB_TRY(nb_grid_set_layout(grid, &layout, shape.reach, error));
    return nb_grid_sort_mobile(grid, error);
}

NbStatus nb_finder_perform(NbFinder *finder, const NbCloudSearch *search, NbFinderTask task, void *result,
                           NbError *error) {
    NB_TRY(nb_cloud_check(search, error));
    NB_TRY(describe_space(search, &finder->space, error));
    NbStatus status = sort_points(finder, search, error);
    if (status == NB_OK) status = task(finder, search, result, error);
    nb_gpu_release_buffers(finder->gpu);
    return status;
}

NbStatus nb_finder_launch(NbFinder *finder, const NbCloudSearch *search, const char *kernel,
                          NbArguments *arguments, NbError *error) {
    const NbStore *store = &finder->store;
    NbDeviceSpace space = nb_space_for_device(&finder->space);
    NbDeviceSearch within = nb_grid_search(&finder->grid, 1, 1);
    nb_arguments_add(arguments, NB_VALUE(space, space));
    nb_arguments_add(arguments, NB_VALUE(search, within));
    return nb_grid_launch(&finder->grid, kernel, store->set[search->queries ? NB_SOLID : NB_MOBILE],
                          arguments, error);
}

/* ---- Counting ---- */

NbStatus nb_finder_count(NbFinder *finder, const NbCloudSearch *search, int32_t *counts, uint64_t *pairs,
                         NbError *error) {
    size_t rows = nb_cloud_seekers(search)->count;
    NbBuffer *results = finder->grid.arrivals; /* which the sort is done with */
    NB_TRY(nb_finder_launch(finder, search, "count_neighbors", &(NbArguments){{NB_BUFFER(counts, results)}},
                            error));
    NB_TRY(nb_buffer_read(results, 0, rows * sizeof *counts, counts, error));
    uint64_t total = 0;
    for (size_t row = 0; row < rows; row++) total += (uint64_t)counts[row];
    if (pairs) *pairs = search->queries ? total : total / 2;
    return NB_OK;
}

typedef struct {
    int32_t *counts;
    uint64_t *pairs;
} Counts;

static NbStatus count(NbFinder *finder, const NbCloudSearch *search, void *result, NbError *error) {
    const Counts *wanted = result;
    return nb_finder_count(finder, search, wanted->counts, wanted->pairs, error);
}

NbStatus nbsim_count_neighbors(NbFinder *finder, const NbCloudSearch *search, int32_t *counts,
                               uint64_t *pairs, NbError *error) {
    return nb_finder_perform(finder, search, count, &(Counts){counts, pairs}, error);
}
