#include "models/sph/setup/packing.h"

#include "base/parallel.h"
#include "models/sph/kernel.h"
#include "models/sph/setup/regions.h"
#include "models/sph/setup/thin_walls.h"
#include "scene/shares.h"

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

enum { LANES = 4, MOVERS_WORTH_A_THREAD = 2048 };
typedef float Floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t Integers __attribute__((vector_size(LANES * sizeof(int32_t))));

typedef struct {
    size_t point;
    size_t first_link, end_link; /* the last are the point itself, to fill the lanes */
    double start[3], drift[3];
    double clear;    /* of the solids, at the start */
    bool is_shallow; /* the level is within its radius */
} Mover;

/* The low words of a position, whose wrapped difference is the offset to the nearest image, as on the device.
 */
typedef struct {
    uint32_t low[3];
    float volume;
} Place;

typedef struct {
    NbScene *scene;
    double level; /* of the highest water, if gravity is down the last axis; else infinite */
    NbSubset fluid;
    NbPoints all; /* the fluid's points, then the solid ones */
    Place *places;
    NbBins bins;
    Mover *movers;
    size_t mover_count;
    uint32_t *links;
    NbArena arena;
} Packing;

static bool is_filled(const NbScene *scene, const double point[3]) {
    return nb_regions_distance(scene, scene->groups.count, point) <= 0 ||
           nb_solids_distance(scene, point) < 0.5 * scene->scale.spacing;
}

/* Whether the water or a solid reaches up to the level here, and that is within a radius. */
static bool lies_under_level(const Packing *packing, const NbPoint *point) {
    const NbScene *scene = packing->scene;
    int up = scene->space.dimensions - 1;
    double probe[3] = {point->position[0], point->position[1], point->position[2]};
    probe[up] = packing->level - 0.5 * scene->scale.spacing;
    if (!(packing->level - point->position[up] < scene->space.radius) || point->is_by_thin_wall ||
        !is_filled(scene, probe))
        return false;
    probe[up] += scene->scale.spacing;
    return nb_solids_distance(scene, probe) > 0;
}

/* A particle that has air within its radius would be pushed out into it, unless that is above the level. */
static bool is_immersed(const NbScene *scene, const NbPoint *point, bool is_shallow) {
    if (nb_group_is_listed((const NbGroup *)scene->groups.items + point->species)) return false;
    double reach = scene->space.radius - 0.51 * scene->scale.spacing;
    for (int side = 0; side < 2 * scene->space.dimensions - is_shallow; side++) {
        double probe[3];
        memcpy(probe, point->position, sizeof probe);
        probe[side / 2] += side % 2 ? reach : -reach;
        if (!is_filled(scene, probe)) return false;
        probe[side / 2] = (probe[side / 2] + point->position[side / 2]) / 2;
        if (!is_filled(scene, probe)) return false;
    }
    return true;
}

static NbStatus find_level(Packing *packing, NbError *error) {
    const NbScene *scene = packing->scene;
    const NbPoints *points = &scene->points[NB_MOBILE];
    int up = scene->space.dimensions - 1;
    double top = -INFINITY, down = -scene->scale.gravity[up];
    for (size_t k = 0; k < points->count; k++) top = fmax(top, points->items[k].position[up]);
    NB_TRY(nb_ranks_most(scene->makers, &top, error));
    packing->level = down > 0.99 * nb_length(scene->scale.gravity) && down > 0
                         ? top + 0.5 * scene->scale.spacing
                         : INFINITY;
    return NB_OK;
}

static void mark(size_t index, void *flags) {
    ((bool *)flags)[index] = true;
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
    NB_TRY(find_level(packing, error));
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
        bool is_shallow = near[k] && lies_under_level(packing, &fluid->items[k]);
        if (!near[k] || !is_immersed(scene, &fluid->items[k], is_shallow)) continue;
        Mover *mover = &packing->movers[packing->mover_count++];
        mover->point = k;
        mover->is_shallow = is_shallow;
        mover->clear = nb_solids_distance(scene, fluid->items[k].position);
        memcpy(mover->start, fluid->items[k].position, sizeof mover->start);
    }
    return NB_OK;
}

static void count_links(void *context, size_t first, size_t end) {
    const Packing *packing = context;
    for (Mover *mover = packing->movers + first; mover < packing->movers + end; mover++)
        mover->end_link =
            (nb_bins_visit(&packing->bins, mover->start, NULL, NULL) + LANES - 1) / LANES * LANES;
}

static void add_link(size_t index, void *next) {
    *(*(uint32_t **)next)++ = (uint32_t)index;
}

static void list_links(void *context, size_t first, size_t end) {
    const Packing *packing = context;
    for (const Mover *mover = packing->movers + first; mover < packing->movers + end; mover++) {
        uint32_t *next = packing->links + mover->first_link;
        nb_bins_visit(&packing->bins, mover->start, add_link, &next);
        while (next < packing->links + mover->end_link) *next++ = (uint32_t)mover->point;
    }
}

static void place(const Packing *packing, size_t point) {
    for (int axis = 0; axis < packing->scene->space.dimensions; axis++)
        packing->places[point].low[axis] = (uint32_t)nb_space_to_fixed(
            &packing->scene->space, axis, packing->all.items[point].position[axis]);
}

static NbStatus find_neighbors(Packing *packing, NbError *error) {
    const NbScene *scene = packing->scene;
    packing->places =
        nb_arena_allocate(&packing->arena, packing->fluid.points->count + scene->points[NB_SOLID].count,
                          sizeof *packing->places);
    if (!packing->places) return nb_fail_memory(error);
    for (int set = NB_MOBILE; set >= NB_SOLID; set--) {
        const NbPoints *points = set == NB_MOBILE ? packing->fluid.points : &scene->points[set];
        for (size_t k = 0; k < points->count; k++) {
            NB_TRY(nb_points_extend(&packing->all, 1, error));
            packing->all.items[packing->all.count - 1] = points->items[k];
            place(packing, packing->all.count - 1);
            packing->places[packing->all.count - 1].volume = 1 - points->items[k].shortfall;
        }
    }
    /* Those that come within the radius from farther away stay near its edge, where the push fades. */
    double reach = scene->space.radius + 0.25 * scene->scale.spacing;
    NB_TRY(
        nb_bins_create(&packing->bins, &scene->space, reach, packing->all.items, packing->all.count, error));
    nb_parallel_for(packing->mover_count, MOVERS_WORTH_A_THREAD, count_links, packing);
    size_t count = 0;
    for (Mover *mover = packing->movers; mover < packing->movers + packing->mover_count; mover++) {
        mover->first_link = count;
        mover->end_link = count += mover->end_link;
    }
    packing->links = nb_arena_allocate(&packing->arena, count, sizeof *packing->links);
    if (!packing->links) return nb_fail_memory(error);
    nb_parallel_for(packing->mover_count, MOVERS_WORTH_A_THREAD, list_links, packing);
    return NB_OK;
}

static float total_of(Floats values) {
    return values[0] + values[1] + values[2] + values[3];
}

/* Adds the push that an even pressure gives through the kernel. */
static void push(const Packing *packing, Mover *mover) {
    const NbSpace *space = &packing->scene->space;
    const Place *own = &packing->places[mover->point];
    float radii_per_unit[3];
    for (int axis = 0; axis < 3; axis++) radii_per_unit[axis] = (float)(space->unit[axis] / space->radius);
    Floats sum[3] = {0}, weight = {0};
    for (size_t link = mover->first_link; link < mover->end_link; link += LANES) {
        const Place *others[LANES];
        Floats offset[3], squared = {0}, volume, t;
        for (int lane = 0; lane < LANES; lane++) {
            others[lane] = &packing->places[packing->links[link + (size_t)lane]];
            volume[lane] = others[lane]->volume;
        }
        for (int axis = 0; axis < 3; axis++) {
            Integers units;
            for (int lane = 0; lane < LANES; lane++)
                units[lane] = (int32_t)(own->low[axis] - others[lane]->low[axis]);
            offset[axis] = __builtin_convertvector(units, Floats) * radii_per_unit[axis];
            squared += offset[axis] * offset[axis];
        }
        for (int lane = 0; lane < LANES; lane++) t[lane] = 1 - sqrtf(squared[lane]);
        Floats slope =
            (Floats)((Integers)(NB_KERNEL_SLOPE(1 - squared, 1 - t) * volume) & (t > 0) & (squared > 0));
        for (int axis = 0; axis < 3; axis++) sum[axis] += slope * offset[axis];
        weight += slope;
    }
    for (int axis = 0; axis < 3; axis++)
        mover->drift[axis] = MOMENTUM * mover->drift[axis] +
                             RATE * space->radius * total_of(sum[axis]) / (1 + total_of(weight));
}

/* The same, as the kernels will have it by a thin wall. */
static void push_by_thin_wall(const Packing *packing, Mover *mover) {
    const NbScene *scene = packing->scene;
    const NbPoint *own = &packing->all.items[mover->point];
    double sum[3] = {0}, weight = 1, volume = 0, offsets[NB_MOST_IMAGES][3];
    for (size_t link = mover->first_link; link < mover->end_link; link++) {
        const NbPoint *other = &packing->all.items[packing->links[link]];
        for (int k = other == own ? 0 : nb_thin_wall_images(scene, own, other, offsets, &volume); k-- > 0;) {
            double slope = nb_kernel_slope(nb_length(offsets[k]) / scene->space.radius) * volume;
            nb_add_scaled(sum, -slope, offsets[k], sum);
            weight += slope;
        }
    }
    for (int axis = 0; axis < 3; axis++)
        mover->drift[axis] = MOMENTUM * mover->drift[axis] + RATE * sum[axis] / weight;
}

/* The same, with what lies under the level mirrored in it, so that a level surface stays where it is. */
static void push_under_level(const Packing *packing, Mover *mover) {
    const NbScene *scene = packing->scene;
    const NbPoint *own = &packing->all.items[mover->point];
    int up = scene->space.dimensions - 1;
    double sum[3] = {0}, weight = 1;
    bool has_met_itself = false;
    for (size_t link = mover->first_link; link < mover->end_link; link++) {
        const NbPoint *other = &packing->all.items[packing->links[link]];
        if (other == own && has_met_itself) continue;
        has_met_itself |= other == own;
        double depth = packing->level - other->position[up], offset[3];
        bool is_wall = packing->links[link] >= packing->fluid.points->count;
        double volume =
            (1 - other->shortfall) * (is_wall ? nb_clamp(0.5 + depth / scene->scale.spacing, 0, 1) : 1);
        nb_space_offset(&scene->space, own->position, other->position, offset);
        for (int image = 0; image < 2; image++, offset[up] += 2 * depth) {
            double slope = nb_kernel_slope(nb_length(offset) / scene->space.radius) * volume;
            nb_add_scaled(sum, -slope, offset, sum);
            weight += slope;
        }
    }
    for (int axis = 0; axis < 3; axis++)
        mover->drift[axis] = MOMENTUM * mover->drift[axis] + RATE * sum[axis] / weight;
}

static void shift(const Packing *packing, Mover *mover) {
    const NbScene *scene = packing->scene;
    double *position = packing->all.items[mover->point].position, moved[3];
    nb_add_scaled(position, 1, mover->drift, moved);
    double from_start = nb_distance(mover->start, moved);
    bool allowed = from_start < LONGEST_SHIFT * scene->scale.spacing &&
                   nb_space_axis_outside(&scene->space, moved) < 0 &&
                   (from_start < mover->clear ||
                    (!nb_solid_around(scene, moved) && !nb_solid_between(scene, position, moved)));
    if (allowed) {
        memcpy(position, moved, sizeof moved);
        place(packing, mover->point);
    } else {
        memset(mover->drift, 0, sizeof mover->drift);
    }
}

static void push_some(void *context, size_t first, size_t end) {
    const Packing *packing = context;
    for (Mover *mover = packing->movers + first; mover < packing->movers + end; mover++)
        (packing->all.items[mover->point].is_by_thin_wall ? push_by_thin_wall
         : mover->is_shallow                              ? push_under_level
                                                          : push)(packing, mover);
}

static void shift_some(void *packing, size_t first, size_t end) {
    for (size_t k = first; k < end; k++) shift(packing, &((Packing *)packing)->movers[k]);
}

static void descend(Packing *packing) {
    NbScene *scene = packing->scene;
    for (int round = 0; round < ROUNDS(scene); round++) {
        double largest = 0;
        nb_parallel_for(packing->mover_count, MOVERS_WORTH_A_THREAD, push_some, packing);
        for (size_t k = 0; k < packing->mover_count; k++) {
            double length = nb_length(packing->movers[k].drift);
            if (length > largest) largest = length;
        }
        if (largest < NEGLIGIBLE_SHIFT * scene->scale.spacing) {
            if (round == 0) return;
            break;
        }
        nb_parallel_for(packing->mover_count, MOVERS_WORTH_A_THREAD, shift_some, packing);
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
    NbStatus status = nb_ranks_gather(scene->makers, nb_water_of(scene)->cuts.items,
                                      nb_water_of(scene)->cuts.count, sizeof(NbPoint), &cuts, error);
    if (status == NB_OK && cuts.count > 0) status = find_movers(&packing, &cuts, error);
    if (status == NB_OK && cuts.count > 0) status = find_neighbors(&packing, error);
    if (status == NB_OK && cuts.count > 0) descend(&packing);
    nb_subset_return(&packing.fluid, scene);
    free(cuts.items);
    nb_bins_free(&packing.bins);
    nb_points_free(&packing.all);
    nb_arena_free(&packing.arena);
    return status;
}
