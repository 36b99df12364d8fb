/* Evens out the fluid where a lattice was cut by a solid or another group. Pressure would otherwise fling
 * particles into the gaps at the first step (Colagrossi et al. 2012). */
#include "init/stages.h"

#include <stdlib.h>
#include <string.h>

/* How far from a cut particles may shift, in radii, and for how many rounds. 3D gets less, to start promptly.
 */
#define BAND(scene) ((scene)->space.dimensions == 2 ? 4 : 2)
#define ROUNDS(scene) ((scene)->space.dimensions == 2 ? 200 : 30)

/* In spacings. */
#define LONGEST_SHIFT 0.7
#define NEGLIGIBLE_SHIFT 1e-4

/* Of the descent. */
#define RATE 1.5
#define MOMENTUM 0.8

typedef struct {
    size_t point;
    size_t first_link, end_link;
    double start[3], drift[3];
    double clear; /* of the solids, at the start */
} Mover;

typedef struct {
    NbScene *scene;
    NbSubset fluid;
    NbPoints all; /* the fluid's points, then the solid ones */
    Mover *movers;
    size_t mover_count;
    uint32_t *links;
    size_t link_count;
    NbArena arena;
} Packing;

static bool is_filled(const NbScene *scene, const double point[3]) {
    return nb_regions_distance(scene, scene->groups.count, point) <= 0 ||
           nb_solids_distance(scene, point) < 0.5 * scene->scale.spacing;
}

/* A particle that has air within its radius would be pushed out into it. */
static bool is_immersed(const NbScene *scene, const NbPoint *point) {
    if (nb_group_is_listed((const NbGroup *)scene->groups.items + point->species)) return false;
    double reach = scene->space.radius - 0.51 * scene->scale.spacing;
    for (int side = 0; side < 2 * scene->space.dimensions; side++) {
        double probe[3];
        memcpy(probe, point->position, sizeof probe);
        probe[side / 2] += side % 2 ? reach : -reach;
        if (!is_filled(scene, probe)) return false;
        probe[side / 2] = (probe[side / 2] + point->position[side / 2]) / 2;
        if (!is_filled(scene, probe)) return false;
    }
    return true;
}

static void mark(size_t index, void *flags) {
    ((bool *)flags)[index] = true;
}

static void add_link(size_t index, void *user) {
    Packing *packing = user;
    packing->links[packing->link_count++] = (uint32_t)index;
}

/* Flags the points that are within so many radii of a cut. */
static NbStatus find_near(Packing *packing, const NbPoints *points, const NbGathered *cuts, double radii,
                          bool **near, NbError *error) {
    const NbSpace *space = &packing->scene->space;
    *near = nb_arena_allocate(&packing->arena, points->count, sizeof **near);
    if (!*near) return nb_fail_memory(error);
    NbBins bins;
    NbStatus status =
        nb_bins_create(&bins, space, radii * space->radius, points->items, points->count, error);
    for (size_t k = 0; k < cuts->count && status == NB_OK; k++)
        nb_bins_visit(&bins, ((const NbPoint *)cuts->items)[k].position, mark, *near);
    nb_bins_free(&bins);
    return status;
}

static bool is_flagged(const NbScene *scene, size_t point, const void *flags) {
    (void)scene;
    return ((const bool *)flags)[point];
}

static NbStatus find_movers(Packing *packing, const NbGathered *cuts, NbError *error) {
    NbScene *scene = packing->scene;
    bool *near = NULL;
    /* Ranks all shift the same points, so they need those and their neighbors. */
    double beyond = 1 + 0.3 * scene->scale.spacing / scene->space.radius;
    if (scene->makers)
        NB_TRY(find_near(packing, &scene->points[NB_MOBILE], cuts, BAND(scene) + beyond, &near, error));
    NB_TRY(nb_subset_gather(&packing->fluid, scene, is_flagged, near, error));
    const NbPoints *fluid = packing->fluid.points;
    NB_TRY(find_near(packing, fluid, cuts, BAND(scene), &near, error));

    size_t count = 0;
    for (size_t k = 0; k < fluid->count; k++) count += near[k];
    packing->movers = nb_arena_allocate(&packing->arena, count, sizeof *packing->movers);
    if (!packing->movers) return nb_fail_memory(error);
    for (size_t k = 0; k < fluid->count; k++) {
        if (!near[k] || !is_immersed(scene, &fluid->items[k])) continue;
        Mover *mover = &packing->movers[packing->mover_count++];
        mover->point = k;
        mover->clear = nb_solids_distance(scene, fluid->items[k].position);
        memcpy(mover->start, fluid->items[k].position, sizeof mover->start);
    }
    return NB_OK;
}

static NbStatus link_movers(Packing *packing, const NbBins *bins, NbError *error) {
    size_t count = 0;
    for (size_t k = 0; k < packing->mover_count; k++)
        count += nb_bins_visit(bins, packing->movers[k].start, NULL, NULL);
    packing->links = nb_arena_allocate(&packing->arena, count, sizeof *packing->links);
    if (!packing->links) return nb_fail_memory(error);
    for (Mover *mover = packing->movers; mover < packing->movers + packing->mover_count; mover++) {
        mover->first_link = packing->link_count;
        nb_bins_visit(bins, mover->start, add_link, packing);
        mover->end_link = packing->link_count;
    }
    return NB_OK;
}

static NbStatus find_neighbors(Packing *packing, NbError *error) {
    const NbScene *scene = packing->scene;
    for (int set = NB_MOBILE; set >= NB_SOLID; set--) {
        const NbPoints *points = set == NB_MOBILE ? packing->fluid.points : &scene->points[set];
        for (size_t k = 0; k < points->count; k++) {
            NB_TRY(nb_points_add(&packing->all, points->items[k].position, NULL, error));
            packing->all.items[packing->all.count - 1].shortfall = points->items[k].shortfall;
        }
    }
    /* Those that come within the radius from farther away stay near its edge, where the push fades. */
    double reach = scene->space.radius + 0.25 * scene->scale.spacing;
    NbBins bins;
    NbStatus status =
        nb_bins_create(&bins, &scene->space, reach, packing->all.items, packing->all.count, error);
    if (status == NB_OK) status = link_movers(packing, &bins, error);
    nb_bins_free(&bins);
    return status;
}

static bool wraps(const NbSpace *space) {
    return nb_space_periodic(space, 0) || nb_space_periodic(space, 1) || nb_space_periodic(space, 2);
}

/* Adds the push that an even pressure gives through Wendland's kernel. Returns the size of the new drift. */
static double push(const Packing *packing, Mover *mover) {
    const NbSpace *space = &packing->scene->space;
    const NbPoint *points = packing->all.items;
    const double *own = points[mover->point].position, per_radius = 1 / space->radius;
    double sum[3] = {0}, weight = 0;
    for (size_t link = mover->first_link; link < mover->end_link; link++) {
        const NbPoint *other = &points[packing->links[link]];
        double offset[3];
        nb_subtract(own, other->position, offset);
        double t = 1 - nb_length(offset) * per_radius;
        if (t < 0 && wraps(space)) {
            nb_space_offset(space, other->position, own, offset);
            t = 1 - nb_length(offset) * per_radius;
        }
        double slope = (t > 0) * t * t * t * (1 - other->shortfall);
        nb_add_scaled(sum, slope, offset, sum);
        weight += slope;
    }
    for (int axis = 0; axis < 3; axis++)
        mover->drift[axis] = MOMENTUM * mover->drift[axis] + RATE * sum[axis] / weight;
    return nb_length(mover->drift);
}

static void shift(Packing *packing, Mover *mover) {
    const NbScene *scene = packing->scene;
    double *position = packing->all.items[mover->point].position, moved[3], from_start[3];
    for (int axis = 0; axis < 3; axis++) moved[axis] = position[axis] + mover->drift[axis];
    nb_space_offset(&scene->space, mover->start, moved, from_start);
    bool allowed = nb_length(from_start) < LONGEST_SHIFT * scene->scale.spacing &&
                   nb_space_axis_outside(&scene->space, moved) < 0 &&
                   (nb_length(from_start) < mover->clear || !nb_solid_around(scene, moved));
    if (allowed) {
        memcpy(position, moved, sizeof moved);
    } else {
        memset(mover->drift, 0, sizeof mover->drift);
    }
}

static void descend(Packing *packing) {
    NbScene *scene = packing->scene;
    for (int round = 0; round < ROUNDS(scene); round++) {
        double largest = 0;
        for (size_t k = 0; k < packing->mover_count; k++)
            largest = fmax(largest, push(packing, &packing->movers[k]));
        if (largest < NEGLIGIBLE_SHIFT * scene->scale.spacing) {
            if (round == 0) return;
            break;
        }
        for (size_t k = 0; k < packing->mover_count; k++) shift(packing, &packing->movers[k]);
    }
    for (size_t k = 0; k < packing->mover_count; k++) {
        size_t point = packing->movers[k].point;
        memcpy(packing->fluid.points->items[point].position, packing->all.items[point].position,
               sizeof(double[3]));
    }
    nb_text_add(&scene->notes,
                "shifted %zu particles near the overlaps, each by under %g spacings, to close gaps\n",
                packing->mover_count, LONGEST_SHIFT);
}

NbStatus nb_pack_near_cuts(NbScene *scene, NbError *error) {
    Packing packing = {.scene = scene};
    NbGathered cuts = {0};
    NbStatus status =
        nb_ranks_gather(scene->makers, scene->cuts.items, scene->cuts.count, sizeof(NbPoint), &cuts, error);
    if (status == NB_OK && cuts.count > 0) status = find_movers(&packing, &cuts, error);
    if (status == NB_OK && cuts.count > 0) status = find_neighbors(&packing, error);
    if (status == NB_OK && cuts.count > 0) descend(&packing);
    nb_subset_return(&packing.fluid, scene);
    free(cuts.items);
    nb_points_free(&packing.all);
    nb_arena_free(&packing.arena);
    return status;
}
