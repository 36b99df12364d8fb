/* The k nearest in a cloud, through the engine's tree. The device ranks in single precision, so it gives some
 * to spare, and the host ranks those again in double precision. */
#include "run/clouds/finder.h"

#include "base/embedded.h"
#include "base/parallel.h"
#include "engine/search/far.h"
#include "engine/search/self_check.h"

#include <stdlib.h>

enum { MOST_CANDIDATES = 2 * NB_MAX_NEAREST, CANDIDATES_IN_A_LAUNCH = 1 << 22 };

/* Distances that differ by less than this share may be in either order on the device. */
#define NEAR_TIE 1e-6

/* The space's radius is 2^-28 of the cloud's size, so that its units keep all of a double's digits. */
enum { SIZE_BITS = 28 };
#define LARGEST_SIZE 1e30

typedef struct {
    NbFinder *finder;
    const NbCloudSearch *search;
    size_t k;
    int64_t *rows;
    double *distances;

    NbFar far;
    NbProgram *program;
    uint32_t first_seeker; /* in the store */
    uint32_t *seekers;     /* those that are not yet settled, by their places in the store */
    size_t seeker_count;

    /* Of the launch in hand. */
    const uint32_t *launched;
    uint32_t wanted, *candidates;
    bool *are_in_doubt;
    NbBuffer *device_seekers, *device_candidates;
    NbArena arena;
} Nearest;

/* ---- The space and the tree ---- */

/* The domain holds the queries too, since one that is far away still has its nearest. */
static NbStatus describe_space(const NbCloudSearch *search, NbSpace *space, NbError *error) {
    *space = (NbSpace){.dimensions = search->points->dimensions};
    NB_TRY(nb_cloud_measure(search->points, "points", &space->box, error));
    NbBox *box = &space->box, queries = *box;
    if (search->queries) NB_TRY(nb_cloud_measure(search->queries, "queries", &queries, error));
    double size = 0;
    for (int axis = 0; axis < space->dimensions; axis++) {
        bool periodic = search->period[axis] > 0;
        space->boundary[axis] = periodic ? NB_PERIODIC : NB_REFLECT;
        box->min[axis] = periodic ? 0 : fmin(box->min[axis], queries.min[axis]);
        box->max[axis] = periodic ? search->period[axis] : fmax(box->max[axis], queries.max[axis]);
        size = fmax(size, nb_space_side(space, axis));
    }
    if (size > LARGEST_SIZE || (size > 0 && size < 1 / LARGEST_SIZE))
        return nb_fail(error, NB_BAD_INPUT, "the cloud is %g across; expected %g to %g", size,
                       1 / LARGEST_SIZE, LARGEST_SIZE);
    space->radius = size > 0 ? ldexp(1, ilogb(size) - SIZE_BITS) : 1;
    for (int axis = 0; axis < space->dimensions; axis++) {
        if (!nb_space_periodic(space, axis))
            box->max[axis] = fmax(box->max[axis] + space->radius, nextafter(box->max[axis], INFINITY));
        else if (box->max[axis] < 2 * space->radius)
            return nb_fail(error, NB_BAD_INPUT,
                           "the period along %c is %g; in a cloud that is %g across, expected at least %g",
                           nb_axis_name(axis), box->max[axis], size, 2 * space->radius);
    }
    return nb_space_choose_units(space, error);
}

static int compare_places(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* The tree's order tells points apart only within this window, so a few that are far away must not stretch
 * it. */
static NbWindow find_window(const NbSpace *space, const NbCloud *points) {
    enum { SAMPLES = 1024, LEFT_OUT = 8 };
    const double slack = 1.001; /* the very end of a window is not ordered */
    int64_t samples[SAMPLES];
    NbWindow window = {0};
    for (int axis = 0; axis < space->dimensions; axis++) {
        for (size_t k = 0; k < SAMPLES; k++) {
            size_t row = (size_t)(fmod((double)k * M_SQRT2, 1) * (double)points->count);
            samples[k] = nb_space_to_fixed(
                space, axis, points->coordinates[row * (size_t)space->dimensions + (size_t)axis]);
        }
        qsort(samples, SAMPLES, sizeof *samples, compare_places);
        int64_t least = samples[LEFT_OUT], most = samples[SAMPLES - 1 - LEFT_OUT],
                margin = (most - least) / 2;
        window.min[axis] = least > margin ? least - margin : 0;
        most = most + margin < space->size[axis] ? most + margin : space->size[axis];
        window.extent[axis] = (uint64_t)(slack * (double)(most - window.min[axis]));
    }
    return window;
}

static NbStatus build_tree(Nearest *all, NbError *error) {
    NbFinder *finder = all->finder;
    const NbCloud *points = all->search->points;
    size_t launch_bytes = 2 * sizeof(uint32_t) *
                          (size_t)fmin(CANDIDATES_IN_A_LAUNCH, (double)all->seeker_count * MOST_CANDIDATES);
    NB_TRY(nb_finder_fill(finder, all->search, (size_t)nb_far_bytes((double)points->count) + launch_bytes,
                          error));
    NB_TRY(nb_self_check(finder->gpu, error));
    NbWindow window = find_window(&finder->space, points);
    NB_TRY(nb_far_create(&all->far, finder->gpu, &finder->store, points->dimensions, error));
    all->far.is_fine = true;
    NB_TRY(nb_far_build(&all->far, &finder->store, &finder->space, &window, -1, error));
    if (all->search->queries)
        NB_TRY(nb_far_place_solids(&all->far, &finder->store, &finder->space, &window, error));

    NbText source = {0};
    nb_store_begin_source(&source, finder->store.fields, points->dimensions);
    nb_text_add(&source, "#define MOST_CANDIDATES %d\n", MOST_CANDIDATES);
    nb_add_kernel_file(&source, "engine/far.cl");
    nb_add_kernel_file(&source, "run/clouds/nearest.cl");
    return nb_program_build(finder->gpu, &source, &all->program, error);
}

/* Points go in the tree's order, so that those of one work-group take the same paths. */
static NbStatus list_seekers(Nearest *all, NbError *error) {
    size_t count = all->seeker_count;
    bool by_tree = !all->search->queries && all->far.shape.has_tree;
    all->first_seeker = all->finder->store.set[all->search->queries ? NB_SOLID : NB_MOBILE].first;
    all->seekers = nb_arena_allocate(&all->arena, count, sizeof *all->seekers);
    uint64_t *order = nb_arena_allocate(&all->arena, by_tree ? count : 0, sizeof *order);
    if (!all->seekers || !order) return nb_fail_memory(error);
    if (by_tree) NB_TRY(nb_buffer_read(all->far.order, 0, count * sizeof *order, order, error));
    for (size_t k = 0; k < count; k++)
        all->seekers[k] = (uint32_t)(by_tree ? order[k] >> 32 : all->first_seeker + k);
    return NB_OK;
}

/* ---- Ranking ---- */

typedef struct {
    double distance;
    uint32_t row;
} Candidate;

/* By insertion, since they come nearly in order. */
static void rank_candidates(const Nearest *all, size_t seeker, const uint32_t *rows, Candidate *ranked) {
    const NbSpace *space = &all->finder->space;
    size_t width = (size_t)space->dimensions;
    const double *from = nb_cloud_seekers(all->search)->coordinates + seeker * width;
    for (size_t k = 0; k < all->wanted; k++) {
        Candidate next = {nb_cloud_distance(space, from, all->search->points->coordinates + rows[k] * width),
                          rows[k]};
        size_t at = k;
        for (; at > 0; at--) {
            Candidate before = ranked[at - 1];
            if (before.distance < next.distance ||
                (before.distance == next.distance && before.row < next.row))
                break;
            ranked[at] = before;
        }
        ranked[at] = next;
    }
}

static void settle_some(void *context, size_t first, size_t end) {
    Nearest *all = context;
    Candidate ranked[MOST_CANDIDATES] = {0};
    size_t kept = all->k < all->wanted ? all->k : all->wanted;
    for (size_t n = first; n < end; n++) {
        size_t seeker = all->launched[n] - all->first_seeker;
        rank_candidates(all, seeker, all->candidates + n * all->wanted, ranked);
        for (size_t k = 0; k < kept; k++) {
            all->rows[seeker * all->k + k] = ranked[k].row;
            all->distances[seeker * all->k + k] = ranked[k].distance;
        }
        all->are_in_doubt[n] = ranked[all->wanted - 1].distance < (1 + NEAR_TIE) * ranked[kept - 1].distance;
    }
}

static NbStatus settle(Nearest *all, const uint32_t *seekers, size_t count, NbError *error) {
    enum { SEEKERS_WORTH_A_THREAD = 1 << 12 };
    NbFinder *finder = all->finder;
    size_t bytes = count * all->wanted * sizeof *all->candidates;
    NB_TRY(nb_buffer_reserve(finder->gpu, count * sizeof *seekers, &all->device_seekers, error));
    NB_TRY(nb_buffer_reserve(finder->gpu, bytes, &all->device_candidates, error));
    NB_TRY(nb_buffer_write(all->device_seekers, 0, count * sizeof *seekers, seekers, error));
    NbDeviceSpace space = nb_space_for_device(&finder->space);
    NbArguments arguments = {{NB_VALUE(space, space), NB_VALUE(wanted, all->wanted),
                              NB_BUFFER(seekers, all->device_seekers),
                              NB_BUFFER(candidates, all->device_candidates)}};
    nb_store_add_arguments(&finder->store, &arguments);
    nb_far_add_arguments(&all->far, &arguments);
    NB_TRY(nb_launch(all->program, "list_nearest", (NbRange){0, (uint32_t)count}, &arguments, error));
    NB_TRY(nb_buffer_read(all->device_candidates, 0, bytes, all->candidates, error));
    all->launched = seekers;
    nb_parallel_for(count, SEEKERS_WORTH_A_THREAD, settle_some, all);
    return NB_OK;
}

/* Keeps the seekers whose last candidate is as near as their k-th, since one that was left out may be too. */
static NbStatus take_round(Nearest *all, size_t wanted, NbError *error) {
    size_t share = (size_t)fmin((double)CANDIDATES_IN_A_LAUNCH / (double)wanted, (double)all->seeker_count),
           kept = 0;
    all->wanted = (uint32_t)wanted;
    all->candidates = nb_arena_allocate(&all->arena, share * wanted, sizeof *all->candidates);
    all->are_in_doubt = nb_arena_allocate(&all->arena, share, sizeof *all->are_in_doubt);
    if (!all->candidates || !all->are_in_doubt) return nb_fail_memory(error);
    for (size_t first = 0; first < all->seeker_count; first += share) {
        size_t count = all->seeker_count - first < share ? all->seeker_count - first : share;
        NB_TRY(settle(all, all->seekers + first, count, error));
        for (size_t n = 0; n < count; n++) {
            if (all->are_in_doubt[n]) all->seekers[kept++] = all->seekers[first + n];
        }
    }
    all->seeker_count = kept;
    return NB_OK;
}

static NbStatus find(Nearest *all, size_t available, NbError *error) {
    NB_TRY(build_tree(all, error));
    NB_TRY(list_seekers(all, error));
    size_t most = available < MOST_CANDIDATES ? available : MOST_CANDIDATES;
    for (size_t spare = 1, wanted = 0; all->seeker_count > 0 && wanted < most; spare *= 8) {
        wanted = all->k + spare < most ? all->k + spare : most;
        NB_TRY(take_round(all, wanted, error));
    }
    return NB_OK;
}

NbStatus nbsim_find_nearest(NbFinder *finder, const NbCloudSearch *search, size_t k, int64_t *rows,
                            double *distances, NbError *error) {
    if (k < 1 || k > NB_MAX_NEAREST)
        return nb_fail(error, NB_BAD_INPUT, "k is %zu; expected 1 to %d", k, NB_MAX_NEAREST);
    NbCloudSearch plain = *search;
    plain.radius = 1;
    plain.method = NB_SEARCH_AUTO;
    NB_TRY(nb_cloud_check(&plain, error));
    NB_TRY(describe_space(search, &finder->space, error));
    size_t seekers = nb_cloud_seekers(search)->count;
    for (size_t n = 0; n < seekers * k; n++) {
        rows[n] = -1;
        distances[n] = INFINITY;
    }
    size_t available = seekers ? search->points->count - !search->queries : 0;
    if (available == 0) return NB_OK;
    Nearest all = {finder, search, k, rows, distances, .seeker_count = seekers};
    NbStatus status = find(&all, available, error);
    nb_arena_free(&all.arena);
    nb_gpu_release_buffers(finder->gpu);
    return status;
}
