#include "models/sph/setup/packing.h"

#include "base/parallel.h"
#include "models/sph/kernel.h"
#include "models/sph/setup/regions.h"
#include "models/sph/setup/thin_walls.h"
#include "scene/nearby.h"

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
    size_t point, own_point;     /* among those near, and in the scene */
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
    double level;  /* of the highest water, if gravity is down the last axis; else infinite */
    NbNearby near; /* the points round the movers: the fluid's, and then the solids' */
    size_t fluid_count;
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

static NbTotals enclose_some(const void *points, size_t first, size_t end) {
    NbTotals found = NB_NO_TOTALS;
    for (size_t k = first; k < end; k++) nb_box_include(&found.box, ((const NbPoint *)points)[k].position);
    return found;
}

static NbStatus find_level(Packing *packing, NbError *error) {
    const NbScene *scene = packing->scene;
    const NbPoints *points = &scene->points[NB_MOBILE];
    int up = scene->space.dimensions - 1;
    NbTotals own =
        nb_parallel_totals(0, points->count, NB_POINTS_WORTH_A_THREAD, enclose_some, points->items);
    double top = own.box.max[up], down = -scene->scale.gravity[up];
    NB_TRY(nb_ranks_most(scene->ranks, &top, error));
    packing->level = down > 0.99 * nb_length(scene->scale.gravity) && down > 0
                         ? top + 0.5 * scene->scale.spacing
                         : INFINITY;
    return NB_OK;
}

/* ---- Choosing the points that may shift ---- */

enum { STAYS, MOVES, MOVES_IN_SHALLOWS };

typedef struct {
    const Packing *packing;
    NbBins cuts;
    NbBoxTree outline; /* of the cuts, which is quicker to ask */
    uint8_t *roles;    /* of each point */
} Casting;

static NbStatus index_cuts(Packing *packing, Casting *casting, NbError *error) {
    const NbScene *scene = packing->scene;
    const NbPoints *fluid = &scene->points[NB_MOBILE], *cuts = &nb_water_of(scene)->cuts;
    double band = BAND(scene) * scene->space.radius;
    NbOutline outline;
    NbNearby near = {0};
    NbStatus status = NB_OK;
    if (scene->ranks) {
        nb_outline_round(&outline, fluid->items, fluid->count, sizeof(NbPoint));
        status = nb_nearby_create(&near, scene, cuts, &outline, band, error);
        cuts = &near.points;
    }
    if (status == NB_OK) {
        nb_outline_round(&outline, cuts->items, cuts->count, sizeof(NbPoint));
        status = nb_bins_create(&casting->cuts, &scene->space, band, cuts->items, cuts->count, error);
    }
    nb_nearby_free(&near);
    NB_TRY(status);
    return nb_box_tree_build(&casting->outline, &scene->space, outline.boxes, outline.count, &packing->arena,
                             error);
}

static void choose_roles(void *context, size_t first, size_t end) {
    const Casting *casting = context;
    const NbScene *scene = casting->packing->scene;
    for (size_t k = first; k < end; k++) {
        const NbPoint *point = &scene->points[NB_MOBILE].items[k];
        if (!nb_is_near_boxes(&casting->outline, point->position, casting->cuts.reach) ||
            !nb_bins_have_any(&casting->cuts, point->position))
            continue;
        bool is_shallow = lies_under_level(casting->packing, point);
        if (is_immersed(scene, point, is_shallow)) casting->roles[k] = is_shallow ? MOVES_IN_SHALLOWS : MOVES;
    }
}

static NbStatus find_movers(Packing *packing, NbError *error) {
    const NbPoints *fluid = &packing->scene->points[NB_MOBILE];
    NB_TRY(find_level(packing, error));
    Casting casting = {packing, .roles = nb_arena_allocate(&packing->arena, fluid->count, 1)};
    if (!casting.roles) return nb_fail_memory(error);
    NbStatus status = index_cuts(packing, &casting, error);
    if (status == NB_OK) nb_parallel_for(fluid->count, MOVERS_WORTH_A_THREAD, choose_roles, &casting);
    nb_bins_free(&casting.cuts);
    NB_TRY(status);
    size_t count = 0;
    for (size_t k = 0; k < fluid->count; k++) count += casting.roles[k] != STAYS;
    packing->movers = nb_arena_allocate(&packing->arena, count, sizeof *packing->movers);
    if (!packing->movers) return nb_fail_memory(error);
    for (size_t k = 0; k < fluid->count; k++) {
        if (casting.roles[k] == STAYS) continue;
        Mover *mover = &packing->movers[packing->mover_count++];
        *mover = (Mover){.own_point = k, .is_shallow = casting.roles[k] == MOVES_IN_SHALLOWS};
        memcpy(mover->start, fluid->items[k].position, sizeof mover->start);
    }
    return NB_OK;
}

/* ---- Their neighbors ---- */

static void prepare_movers(void *context, size_t first, size_t end) {
    const Packing *packing = context;
    for (Mover *mover = packing->movers + first; mover < packing->movers + end; mover++) {
        mover->point = nb_nearby_place_of(&packing->near, packing->scene, mover->own_point);
        mover->clear = nb_solids_distance(packing->scene, mover->start);
    }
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
            &packing->scene->space, axis, packing->near.points.items[point].position[axis]);
}

static void place_some(void *context, size_t first, size_t end) {
    const Packing *packing = context;
    for (size_t k = first; k < end; k++) {
        place(packing, k);
        packing->places[k].volume = 1 - packing->near.points.items[k].shortfall;
    }
}

static NbStatus copy_near_points(Packing *packing, double reach, NbError *error) {
    const NbScene *scene = packing->scene;
    NbOutline outline;
    nb_outline_round(&outline, packing->movers->start, packing->mover_count, sizeof(Mover));
    NB_TRY(nb_nearby_create(&packing->near, scene, &scene->points[NB_MOBILE], &outline, reach, error));
    packing->fluid_count = packing->near.points.count;
    NbNearby walls = {0};
    NbStatus status = nb_nearby_create(&walls, scene, &scene->points[NB_SOLID], &outline, reach, error);
    if (status == NB_OK)
        status = nb_points_append(&packing->near.points, walls.points.items, walls.points.count, error);
    nb_nearby_free(&walls);
    return status;
}

static NbStatus find_neighbors(Packing *packing, NbError *error) {
    const NbScene *scene = packing->scene;
    const NbPoints *near = &packing->near.points;
    /* Those that come within the radius from farther away stay near its edge, where the push fades. */
    double reach = scene->space.radius + 0.25 * scene->scale.spacing;
    NB_TRY(copy_near_points(packing, reach, error));
    packing->places = nb_arena_allocate(&packing->arena, near->count, sizeof *packing->places);
    if (!packing->places) return nb_fail_memory(error);
    nb_parallel_for(near->count, NB_POINTS_WORTH_A_THREAD, place_some, packing);
    NB_TRY(nb_bins_create(&packing->bins, &scene->space, reach, near->items, near->count, error));
    nb_parallel_for(packing->mover_count, MOVERS_WORTH_A_THREAD, prepare_movers, packing);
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

/* ---- Shifting them ---- */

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
    const NbPoint *own = &packing->near.points.items[mover->point];
    double sum[3] = {0}, weight = 1, volume = 0, offsets[NB_MOST_IMAGES][3];
    for (size_t link = mover->first_link; link < mover->end_link; link++) {
        const NbPoint *other = &packing->near.points.items[packing->links[link]];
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
    const NbPoint *own = &packing->near.points.items[mover->point];
    int up = scene->space.dimensions - 1;
    double sum[3] = {0}, weight = 1;
    bool has_met_itself = false;
    for (size_t link = mover->first_link; link < mover->end_link; link++) {
        const NbPoint *other = &packing->near.points.items[packing->links[link]];
        if (other == own && has_met_itself) continue;
        has_met_itself |= other == own;
        double depth = packing->level - other->position[up], offset[3];
        bool is_wall = packing->links[link] >= packing->fluid_count;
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
    double *position = packing->near.points.items[mover->point].position, moved[3];
    nb_add_scaled(position, 1, mover->drift, moved);
    double from_start = nb_distance(mover->start, moved);
    bool allowed = from_start < LONGEST_SHIFT * scene->scale.spacing &&
                   nb_space_axis_outside(&scene->space, moved) < 0 &&
                   (from_start < mover->clear ||
                    (!nb_solid_around(scene, moved) && !nb_solid_between(scene, position, moved)));
    if (allowed) {
        memcpy(position, moved, sizeof moved);
        memcpy(scene->points[NB_MOBILE].items[mover->own_point].position, moved, sizeof moved);
        place(packing, mover->point);
    } else {
        memset(mover->drift, 0, sizeof mover->drift);
    }
}

static void push_some(void *context, size_t first, size_t end) {
    const Packing *packing = context;
    for (Mover *mover = packing->movers + first; mover < packing->movers + end; mover++)
        (packing->near.points.items[mover->point].is_by_thin_wall ? push_by_thin_wall
         : mover->is_shallow                                      ? push_under_level
                                                                  : push)(packing, mover);
}

static void shift_some(void *packing, size_t first, size_t end) {
    for (size_t k = first; k < end; k++) shift(packing, &((Packing *)packing)->movers[k]);
}

static NbTotals find_longest_drift(const void *movers, size_t first, size_t end) {
    NbTotals found = NB_NO_TOTALS;
    for (size_t k = first; k < end; k++) {
        double length = nb_length(((const Mover *)movers)[k].drift);
        if (length > found.most) found.most = length;
    }
    return found;
}

static NbStatus descend(Packing *packing, NbError *error) {
    NbScene *scene = packing->scene;
    for (int round = 0; round < ROUNDS(scene); round++) {
        nb_parallel_for(packing->mover_count, MOVERS_WORTH_A_THREAD, push_some, packing);
        double largest = nb_parallel_totals(0, packing->mover_count, NB_POINTS_WORTH_A_THREAD,
                                            find_longest_drift, packing->movers)
                             .most;
        NB_TRY(nb_ranks_most(scene->ranks, &largest, error));
        if (largest < NEGLIGIBLE_SHIFT * scene->scale.spacing) {
            if (round == 0) return NB_OK;
            break;
        }
        nb_parallel_for(packing->mover_count, MOVERS_WORTH_A_THREAD, shift_some, packing);
        if (!scene->ranks) continue;
        NB_TRY(nb_nearby_refresh(&packing->near, scene, &scene->points[NB_MOBILE], error));
        nb_parallel_for(packing->fluid_count, NB_POINTS_WORTH_A_THREAD, place_some, packing);
    }
    int64_t count = (int64_t)packing->mover_count;
    NB_TRY(nb_ranks_sum(scene->ranks, &count, 1, error));
    nb_text_add(&scene->notes,
                "shifted %zu particles near the overlaps, each by under %g spacings, to close gaps\n",
                (size_t)count, LONGEST_SHIFT);
    return NB_OK;
}

NbStatus nb_pack_near_cuts(NbScene *scene, NbError *error) {
    int64_t cuts = (int64_t)nb_water_of(scene)->cuts.count;
    NB_TRY(nb_ranks_sum(scene->ranks, &cuts, 1, error));
    if (cuts == 0) return NB_OK;
    Packing packing = {.scene = scene};
    NbStatus status = find_movers(&packing, error);
    if (status == NB_OK) status = find_neighbors(&packing, error);
    if (status == NB_OK) status = descend(&packing, error);
    nb_nearby_free(&packing.near);
    nb_bins_free(&packing.bins);
    nb_arena_free(&packing.arena);
    return status;
}
