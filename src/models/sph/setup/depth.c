#include "models/sph/setup/depth.h"

#include "base/parallel.h"
#include "models/sph/gas/gas.h"
#include "models/sph/openings/openings.h"
#include "models/sph/setup/columns.h"
#include "models/sph/setup/heads.h"
#include "models/sph/setup/regions.h"
#include "scene/shares.h"
#include "solids/carried.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* In spacings. */
#define LARGEST_GAP 1.75

/* In spacings. Columns of one level differ by less, since their top particles do. */
#define LEAST_GAIN 0.75

static NbVertical find_vertical(const NbScene *scene) {
    const double *gravity = scene->scale.gravity;
    NbVertical vertical = {0};
    for (int axis = 0; axis < scene->space.dimensions; axis++) {
        if (nb_space_periodic(&scene->space, axis) || gravity[axis] == 0) continue;
        double slope = fabs(gravity[axis]) / nb_length(gravity);
        if (slope >= vertical.slope) vertical = (NbVertical){axis, gravity[axis] < 0 ? 1 : -1, slope};
    }
    return vertical;
}

typedef struct {
    const NbScene *scene;
    const NbPoints *points;
    NbVertical vertical;
    double highest;
    const NbColumnEntry *entries;
    atomic_bool has_roofs;
} Sounding;

/* Water that is sealed under a solid is as deep as if the column went on up through the solid. One that
 * has more water above may only graze it; but any other must not climb along the face of a wall. */
static double climb_through_solids(const NbScene *scene, NbVertical vertical, const NbPoint *from,
                                   double highest, bool may_graze) {
    double spacing = scene->scale.spacing, height = vertical.up * from->position[vertical.axis];
    double point[3] = {from->position[0], from->position[1], from->position[2]};
    while (height + 0.5 * spacing < highest) {
        bool is_covered = false;
        for (int k = -1; k <= 1 && !is_covered; k++) {
            point[vertical.axis] = vertical.up * (height + (1 + 0.49 * k) * spacing);
            is_covered = nb_solids_distance(scene, point) < (may_graze && k == 0 ? 0.49 * spacing : 0);
        }
        if (!is_covered) break;
        height += spacing;
    }
    return height;
}

static double mass_ratio_of(const NbScene *scene, const NbWater *water, const NbPoint *point) {
    return water->fluids[point->material].density / nb_sph_keys(scene)->density;
}

/* A column's top may also be under a thin wall, or under water that has stepped aside from one. */
static bool is_open_above(const NbScene *scene, NbVertical vertical, const NbPoint *point) {
    double above[3] = {point->position[0], point->position[1], point->position[2]};
    above[vertical.axis] += vertical.up * 1.25 * scene->scale.spacing;
    return nb_regions_distance(scene, scene->groups.count, above) > 0 &&
           !nb_solid_between(scene, point->position, above);
}

static bool are_parted(const NbScene *scene, const NbPoint *upper, const NbPoint *lower) {
    return upper->is_by_thin_wall && lower->is_by_thin_wall &&
           nb_solid_between(scene, upper->position, lower->position);
}

static void descend_columns(void *context, NbColumnEntry *entries, size_t count) {
    enum { POINTS_AHEAD = 16 };
    Sounding *sounding = context;
    const NbScene *scene = sounding->scene;
    NbPoint *points = sounding->points->items;
    const NbWater *water = nb_water_of(scene);
    double spacing = scene->scale.spacing, weight = 0, inertia_above = 0;
    bool has_roofs = false;
    for (size_t k = 0; k < count; k++) {
        NbColumnEntry *entry = &entries[k];
        if (k + POINTS_AHEAD < count) __builtin_prefetch(&points[entry[POINTS_AHEAD].point].depth);
        NbPoint *point = &points[entry->point];
        bool below_last =
            k > 0 && entry->column[0] == entry[-1].column[0] && entry->column[1] == entry[-1].column[1];
        double joins_at = below_last ? entry[-1].height - LARGEST_GAP * spacing : INFINITY;
        double inertia = mass_ratio_of(scene, water, point);
        double top = entry->height < joins_at ? climb_through_solids(scene, sounding->vertical, point,
                                                                     sounding->highest, below_last)
                                              : INFINITY;
        weight = top < joins_at ? inertia * (top + 0.5 * spacing - entry->height)
                                : weight + (inertia + inertia_above) / 2 * (entry[-1].height - entry->height);
        entry->is_top = !isinf(top) || are_parted(scene, &points[entry[-1].point], point);
        entry->is_roofed = entry->is_top
                               ? top > entry->height || !is_open_above(scene, sounding->vertical, point)
                               : entry[-1].is_roofed;
        has_roofs |= entry->is_roofed;
        inertia_above = inertia;
        point->depth = (float)(weight * sounding->vertical.slope);
    }
    if (has_roofs) sounding->has_roofs = true;
}

/* Gives their number. `stretches` may be NULL. */
static size_t list_stretches(const Sounding *sounding, NbStretch *stretches) {
    const NbPoint *points = sounding->points->items;
    const NbColumnEntry *entries = sounding->entries;
    size_t count = 0;
    for (size_t first = 0, end = 0; first < sounding->points->count; first = end, count++) {
        const NbColumnEntry *top = &entries[first];
        const NbPoint *point = &points[top->point];
        for (end = first + 1; end < sounding->points->count && !entries[end].is_top &&
                              points[entries[end].point].material == point->material;)
            end++;
        if (!stretches) continue;
        stretches[count] =
            (NbStretch){{top->column[0], top->column[1]},
                        top->height,
                        entries[end - 1].height,
                        point->depth / sounding->vertical.slope +
                            mass_ratio_of(sounding->scene, nb_water_of(sounding->scene), point) * top->height,
                        .first = first,
                        .count = end - first,
                        .material = point->material,
                        .is_roofed = top->is_roofed,
                        .joins_last = !top->is_top};
        memcpy(stretches[count].middle, points[entries[(first + end) / 2].point].position, sizeof(double[3]));
    }
    return count;
}

static NbStatus level_under_roofs(const Sounding *sounding, NbError *error) {
    const NbScene *scene = sounding->scene;
    double any = sounding->has_roofs;
    NB_TRY(nb_ranks_most(scene->ranks, &any, error));
    if (any == 0) return NB_OK;
    NbStretch *stretches = calloc(list_stretches(sounding, NULL) + 1, sizeof *stretches);
    if (!stretches) return nb_fail_memory(error);
    size_t count = list_stretches(sounding, stretches);
    NbStatus status =
        nb_heads_spread(scene, sounding->vertical.axis, sounding->vertical.up, stretches, count, error);
    for (const NbStretch *stretch = stretches; stretch < stretches + count; stretch++) {
        if (fabs(stretch->gain) < LEAST_GAIN * scene->scale.spacing) continue;
        for (size_t k = stretch->first; k < stretch->first + stretch->count; k++) {
            float *depth = &sounding->points->items[sounding->entries[k].point].depth;
            *depth = (float)fmax(*depth + stretch->gain * sounding->vertical.slope, 0);
        }
    }
    free(stretches);
    return status;
}

/* Gives each point its depth. They must make up whole columns. */
static NbStatus sound_columns(const NbScene *scene, const NbPoints *points, NbVertical vertical,
                              double highest, NbError *error) {
    Sounding sounding = {scene, points, vertical, highest};
    NbScratch memory = {0};
    NbStatus status = nb_columns_visit(scene, &vertical, points, descend_columns, &sounding, &memory, error);
    sounding.entries = memory.data;
    if (status == NB_OK) status = level_under_roofs(&sounding, error);
    nb_scratch_free(&memory);
    return status;
}

/* ---- A rank's points lie in layers, so it lends them to the ranks that sound their columns. ---- */

typedef struct {
    NbRoutes routes;
    uint64_t *next; /* for each rank: where its next point is among those lent */
    NbPoints lent, borrowed;
} Loan;

static size_t sounder_of(const NbScene *scene, NbVertical vertical, size_t point) {
    return nb_column_hash(scene, &vertical, &scene->points[NB_MOBILE].items[point]) *
               (size_t)nb_rank_count(scene->ranks) >>
           32;
}

static void rewind_loan(Loan *loan, int ranks) {
    loan->next[0] = 0;
    for (int rank = 1; rank < ranks; rank++)
        loan->next[rank] = loan->next[rank - 1] + loan->routes.sent[rank - 1];
}

static NbStatus sound_on_loan(NbScene *scene, Loan *loan, NbVertical vertical, double highest,
                              NbError *error) {
    NbRanks *ranks = scene->ranks;
    NbPoints *points = &scene->points[NB_MOBILE];
    NB_TRY(nb_routes_create(&loan->routes, ranks, error));
    for (size_t k = 0; k < points->count; k++) loan->routes.sent[sounder_of(scene, vertical, k)]++;
    NB_TRY(nb_routes_announce(&loan->routes, ranks, error));
    NB_TRY(nb_points_extend(&loan->lent, points->count, error));
    NB_TRY(nb_points_extend(&loan->borrowed, loan->routes.received_total, error));
    rewind_loan(loan, nb_rank_count(ranks));
    for (size_t k = 0; k < points->count; k++)
        loan->lent.items[loan->next[sounder_of(scene, vertical, k)]++] = points->items[k];

    NbRoutes back = nb_routes_back(&loan->routes);
    NB_TRY(nb_ranks_exchange(ranks, &loan->routes, sizeof(NbPoint), loan->lent.items, loan->borrowed.items,
                             error));
    NB_TRY(sound_columns(scene, &loan->borrowed, vertical, highest, error));
    NB_TRY(nb_ranks_exchange(ranks, &back, sizeof(NbPoint), loan->borrowed.items, loan->lent.items, error));
    rewind_loan(loan, nb_rank_count(ranks));
    for (size_t k = 0; k < points->count; k++)
        points->items[k].depth = loan->lent.items[loan->next[sounder_of(scene, vertical, k)]++].depth;
    return NB_OK;
}

static NbStatus sound_shares(NbScene *scene, NbVertical vertical, double highest, NbError *error) {
    Loan loan = {.next = calloc((size_t)nb_rank_count(scene->ranks), sizeof *loan.next)};
    NbStatus status =
        loan.next ? sound_on_loan(scene, &loan, vertical, highest, error) : nb_fail_memory(error);
    nb_routes_free(&loan.routes);
    nb_points_free(&loan.lent);
    nb_points_free(&loan.borrowed);
    free(loan.next);
    return status;
}

/* ---- The depth and the fall of the whole ---- */

static bool is_first(const NbScene *scene, size_t point, const void *unused) {
    (void)scene, (void)unused;
    return point == 0;
}

static NbTotals find_deepest(const void *context, size_t first, size_t end) {
    const Sounding *sounding = context;
    const NbScene *scene = sounding->scene;
    const NbWater *water = nb_water_of(scene);
    NbTotals found = NB_NO_TOTALS;
    for (size_t k = first; k < end; k++) {
        const NbPoint *point = &sounding->points->items[k];
        double bottom = point->depth + 0.5 * mass_ratio_of(scene, water, point) * scene->scale.spacing *
                                           sounding->vertical.slope;
        if (bottom > found.most) found.most = bottom;
    }
    return found;
}

/* Gives each point its depth, and the water that of its bottom. */
static NbStatus sound_all(NbScene *scene, NbVertical vertical, double highest, NbError *error) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    NbSubset firsts = {0};
    NbStatus status = nb_subset_gather(&firsts, scene, is_first, NULL, error);
    if (firsts.points->count > 0)
        memcpy(vertical.origin, firsts.points->items->position, sizeof vertical.origin);
    nb_subset_free(&firsts);
    NB_TRY(status);
    NB_TRY(scene->ranks ? sound_shares(scene, vertical, highest, error)
                        : sound_columns(scene, points, vertical, highest, error));
    NbTotals bottoms = nb_parallel_totals(0, points->count, NB_POINTS_WORTH_A_THREAD, find_deepest,
                                          &(Sounding){scene, points, vertical});
    nb_water_of(scene)->depth = fmax(nb_water_of(scene)->depth, bottoms.most);
    return nb_ranks_most(scene->ranks, &nb_water_of(scene)->depth, error);
}

static double bottom_of(const NbBox *box, NbVertical vertical) {
    return vertical.up > 0 ? box->min[vertical.axis] : -box->max[vertical.axis];
}

/* Water is taken to fall to the floor of the deepest vessel, or else out of the domain. */
static double floor_height(const NbScene *scene, NbVertical vertical) {
    double lowest = INFINITY, bottom = bottom_of(&scene->space.box, vertical);
    for (size_t k = 0; k < scene->solid_count; k++) {
        const NbBody *body = &scene->solids[k].body;
        if (body->kind->walls && body->cut_count == 0 && !nb_solid_is_loose(&scene->solids[k]))
            lowest = fmin(lowest, bottom_of(&body->bounds, vertical));
    }
    return isinf(lowest) ? bottom : fmax(lowest, bottom);
}

/* A gas does not fall. */
static NbStatus lower_to_liquid(const NbScene *scene, NbVertical vertical, double *highest, NbError *error) {
    if (!nb_has_gases(scene)) return NB_OK;
    const NbPoints *points = &scene->points[NB_MOBILE];
    const NbWater *water = nb_water_of(scene);
    *highest = bottom_of(&scene->bounds, vertical);
    for (const NbPoint *point = points->items; point < points->items + points->count; point++) {
        if (!nb_point_is_gas(water, point))
            *highest = fmax(*highest, vertical.up * point->position[vertical.axis]);
    }
    return nb_ranks_most(scene->ranks, highest, error);
}

/* From where it may fall. A clamped one in water moves no faster than the water does. */
static double top_of_elastic(const NbSolid *solid, NbVertical vertical, bool is_dry) {
    const NbElastic *elastic = solid->elastic;
    if (!elastic->is_clamped)
        return vertical.up * nb_deformed_pose((NbDeformed){&elastic->mesh, elastic->start}).to[vertical.axis];
    const NbBox *box = &solid->body.bounds;
    return !is_dry ? -INFINITY : vertical.up > 0 ? box->max[vertical.axis] : -box->min[vertical.axis];
}

NbStatus nb_measure_depths(NbScene *scene, NbError *error) {
    NbVertical vertical = find_vertical(scene);
    if (vertical.slope == 0) return NB_OK;
    double highest = vertical.up > 0 ? scene->bounds.max[vertical.axis] : -scene->bounds.min[vertical.axis];
    NB_TRY(sound_all(scene, vertical, highest, error));
    NB_TRY(lower_to_liquid(scene, vertical, &highest, error));
    double top = highest + 0.5 * scene->scale.spacing;
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        if (solid->motion.is_free)
            top = fmax(top, vertical.up * nb_solid_start_motion(solid).center[vertical.axis]);
        if (solid->elastic)
            top = fmax(top, top_of_elastic(solid, vertical, isinf(highest) && scene->openings.count == 0));
    }
    const NbOpenings *all = nb_openings_of(scene);
    for (const NbOpening *opening = all->items; opening < all->items + all->count; opening++) {
        if (!opening->brings_water || opening->follows_stage) continue;
        NbBox wet = opening->face;
        int up = scene->space.dimensions - 1;
        wet.max[up] = fmin(wet.max[up], opening->given.highest_level);
        double highest_wet = vertical.up > 0 ? wet.max[vertical.axis] : -wet.min[vertical.axis];
        top = fmax(top, fmax(highest_wet, opening->given.highest_level));
        nb_water_of(scene)->depth = fmax(nb_water_of(scene)->depth,
                                         opening->given.highest_level - bottom_of(&opening->face, vertical));
    }
    nb_water_of(scene)->floor = floor_height(scene, vertical);
    nb_water_of(scene)->fall_height = fmax(top - nb_water_of(scene)->floor, 0) * vertical.slope;
    return NB_OK;
}
