#include "models/sph/setup/inspect.h"

#include "base/parallel.h"
#include "models/sph/openings/openings.h"
#include "models/sph/setup/regions.h"
#include "scene/nearby.h"

#include <stdatomic.h>

/* ---- Which side of a sheet the water is on ---- */

static bool in_some_region(const NbScene *scene, const double point[3]) {
    return nb_regions_distance(scene, scene->groups.count, point) <= 0;
}

/* Adds, for the back and the front, the area that has water beside it. */
static void add_wet_areas(const NbScene *scene, const NbTriangle *triangle, double wet[2]) {
    double normal[3], spacing = scene->scale.spacing, area = nb_triangle_normal(triangle, 3, normal);
    int samples = (int)nb_clamp(area / (4 * spacing * spacing), 1, 256);
    for (int k = 0; k < samples; k++) {
        double far = sqrt((k + 0.5) / samples), across = fmod(0.5 + 0.618034 * k, 1), point[3] = {0},
               beside[3];
        const double shares[] = {1 - far, far * across, far * (1 - across)};
        for (int n = 0; n < 3; n++) nb_add_scaled(point, shares[n], triangle->corner[n], point);
        for (int front = 0; front < 2; front++) {
            nb_add_scaled(point, (front ? 1.5 : -1.5) * spacing, normal, beside);
            wet[front] += in_some_region(scene, beside) ? area / samples : 0;
        }
    }
}

NbStatus nb_choose_sheet_sides(NbScene *scene, bool *any, NbError *error) {
    *any = false;
    for (size_t index = 0; index < scene->solid_count; index++) {
        NbBody *body = &scene->solids[index].body;
        if (!body->sheets) continue;
        double(*wet)[2] = nb_arena_allocate(&scene->arena, body->sheets + 1, sizeof *wet);
        if (!wet) return nb_fail_memory(error);
        for (size_t k = 0; k < body->tree.triangles.count; k++) {
            const NbTriangle *triangle = &body->tree.triangles.items[k];
            if (triangle->sheet) add_wet_areas(scene, triangle, wet[triangle->sheet]);
        }
        uint32_t walls = 0;
        for (uint32_t sheet = 1; sheet <= body->sheets; sheet++) {
            body->sheet_sides[sheet] =
                (int8_t)((wet[sheet][0] > 20 * wet[sheet][1]) - (wet[sheet][1] > 20 * wet[sheet][0]));
            walls += body->sheet_sides[sheet] != 0;
        }
        nb_text_add(&scene->notes,
                    "%s: sheets that hold water on one side, and get a wall behind them: %u; thin ones: %u\n",
                    nb_item_label("solids", index, scene->solids[index].keys->name).text, walls,
                    body->sheets - walls);
        scene->solids[index].slack = nb_solid_slack(&scene->solids[index]);
        *any |= walls > 0;
        if (walls == 0 || body->cut_count == 0) continue;
        nb_text_add(&scene->warnings,
                    "%s: a cut opens the wall behind a sheet only if it reaches %g m behind the sheet\n",
                    nb_item_label("solids", index, scene->solids[index].keys->name).text,
                    body->shell.layers * body->shell.spacing);
    }
    return NB_OK;
}

/* ---- Gaps ---- */

/* In spacings. Anything narrower than the first is a joint; water needs the second to flow as it should. */
#define JOINT 0.25
#define NARROW 2.9

static double distance_to_solids(const void *scene, const double point[3]) {
    return nb_solids_distance(scene, point);
}

static void find_outward(const NbScene *scene, const double point[3], double distance, double outward[3]) {
    nb_forward_normal((NbDistanceField){distance_to_solids, scene, scene->space.dimensions},
                      1e-3 * scene->scale.spacing, point, distance, outward);
}

/* Looks straight out from a wall particle for a surface that faces it. Returns the width in spacings, or
 * infinity. */
static double gap_before(const NbScene *scene, const double from[3], double middle[3]) {
    double spacing = scene->scale.spacing, depth = -nb_solids_distance(scene, from), outward[3], opposite[3],
           point[3];
    if (depth > 0.75 * spacing) return INFINITY;
    find_outward(scene, from, -depth, outward);
    for (double width = JOINT * spacing; width < NARROW * spacing;) {
        nb_add_scaled(from, depth + width, outward, point);
        double clear = nb_solids_distance(scene, point);
        if (clear > 0.02 * spacing) {
            width += clear;
            continue;
        }
        nb_add_scaled(point, -0.1 * spacing, outward, middle);
        find_outward(scene, middle, nb_solids_distance(scene, middle), opposite);
        nb_add_scaled(point, -width / 2, outward, middle);
        /* Land is full of crannies, which are no mistake. */
        nb_add_scaled(point, 0.1 * spacing, outward, point);
        const NbSolid *facing = nb_solid_around(scene, point);
        bool is_gap = !(facing && facing->body.kind->is_ground) && width > JOINT * spacing &&
                      nb_dot(outward, opposite) < -0.98 && nb_space_axis_outside(&scene->space, middle) < 0;
        return is_gap ? width / spacing : INFINITY;
    }
    return INFINITY;
}

/* The most is minus the narrowest width. */
static NbTotals measure_gaps(const void *context, size_t first, size_t end) {
    const NbScene *scene = context;
    NbTotals found = NB_NO_TOTALS;
    double middle[3];
    for (size_t k = first; k < end; k++)
        found.most = fmax(found.most, -gap_before(scene, scene->points[NB_SOLID].items[k].position, middle));
    return found;
}

/* Gives the width before some of the wall particles, and the middle of the first gap that is so narrow. */
static double find_narrowest(const NbScene *scene, size_t first, size_t end, double where[3]) {
    enum { POINTS_WORTH_A_THREAD = 1024 };
    double narrowest = -nb_parallel_totals(first, end, POINTS_WORTH_A_THREAD, measure_gaps, scene).most;
    for (size_t k = first; k < end && !isinf(narrowest); k++) {
        if (gap_before(scene, scene->points[NB_SOLID].items[k].position, where) == narrowest) break;
    }
    return narrowest;
}

NbStatus nb_note_narrow_gaps(NbScene *scene, NbError *error) {
    for (size_t index = 0, end = 0; index < scene->solid_count; index++) {
        const NbSolid *solid = &scene->solids[index];
        size_t first = end;
        end = nb_species_end(&scene->points[NB_SOLID], index);
        /* A gap beside a plain first solid is seen from its other side. */
        if ((index == 0 && solid->pieces.items) || solid->motion.is_free || solid->elastic ||
            solid->body.kind->is_ground)
            continue;
        double where[3] = {0}, narrowest = find_narrowest(scene, first, end, where);
        double score = -narrowest;
        NB_TRY(nb_ranks_most(scene->ranks, &score, error));
        if (isinf(score)) continue;
        NbError warning;
        nb_error_set(
            &warning,
            "%s: the gap at %s is %.2g spacings wide, too narrow to resolve; water needs about 4, so "
            "a spacing of %.2g m",
            nb_item_label("solids", index, solid->keys->name).text,
            nb_point(where, scene->space.dimensions).text, narrowest, narrowest * scene->scale.spacing / 4);
        NB_TRY(nb_ranks_elect(scene->ranks, -narrowest, &warning, error));
        nb_text_add(&scene->warnings, "%s\n", warning.message);
    }
    return NB_OK;
}

/* ---- Whether there is a free surface ---- */

/* In spacings: how far beside a point air is looked for, and how far that must be from all points. */
#define BESIDE 1.6
#define CLEAR 1.3

static bool has_air_beside(const NbScene *scene, const NbBins *listed, const double point[3]) {
    double spacing = scene->scale.spacing;
    for (int side = 0; side < 2 * scene->space.dimensions; side++) {
        double beside[3] = {point[0], point[1], point[2]};
        beside[side / 2] += (side % 2 ? BESIDE : -BESIDE) * spacing;
        if (in_some_region(scene, beside) || nb_solids_distance(scene, beside) < spacing ||
            nb_opening_around(scene, beside))
            continue;
        if (!listed->heads || nb_bins_visit(listed, beside, NULL, NULL) == 0) return true;
    }
    return false;
}

typedef struct {
    const NbScene *scene;
    const NbPoints *points;
    NbBox slab; /* points outside it are only there as neighbors */
    NbNearby nearby;
    NbBins listed;
    atomic_bool has_air;
} Surface;

/* From the last point, which is usually the highest. */
static void look_for_air(void *context, size_t first, size_t end) {
    Surface *surface = context;
    const NbPoints *points = surface->points;
    for (size_t k = first; k < end && !surface->has_air; k++) {
        const double *position = points->items[points->count - 1 - k].position;
        if (nb_box_gap_squared(&surface->slab, position) == 0 &&
            has_air_beside(surface->scene, &surface->listed, position))
            surface->has_air = true;
    }
}

/* A rank's listed points may lie anywhere, so it looks at those of a slab instead. */
static NbStatus bin_points(Surface *surface, NbError *error) {
    const NbScene *scene = surface->scene;
    double spacing = scene->scale.spacing;
    if (scene->ranks) {
        NbOutline slab;
        NB_TRY(nb_outline_slab(&slab, scene, error));
        NB_TRY(nb_nearby_create(&surface->nearby, scene, surface->points, &slab, (BESIDE + CLEAR) * spacing,
                                error));
        if (slab.count > 0) surface->slab = slab.boxes[0];
        surface->points = &surface->nearby.points;
    }
    return nb_bins_create(&surface->listed, &scene->space, CLEAR * spacing, surface->points->items,
                          surface->points->count, error);
}

NbStatus nb_find_free_surface(NbScene *scene, NbError *error) {
    bool any_listed = false;
    for (size_t k = 0; k < scene->groups.count; k++)
        any_listed |= nb_group_is_listed(nb_scene_group(scene, k));
    Surface surface = {scene, &scene->points[NB_MOBILE], scene->bounds};
    NbStatus status = any_listed ? bin_points(&surface, error) : NB_OK;
    if (status == NB_OK)
        nb_parallel_for(surface.points->count, NB_POINTS_WORTH_A_THREAD, look_for_air, &surface);
    nb_bins_free(&surface.listed);
    nb_nearby_free(&surface.nearby);
    NB_TRY(status);
    int64_t counts[] = {surface.has_air, (int64_t)scene->points[NB_MOBILE].count};
    NB_TRY(nb_ranks_sum(scene->ranks, counts, NB_COUNT(counts), error));
    nb_water_of(scene)->is_sealed = counts[0] == 0 && counts[1] > 0 && !nb_openings_vent(scene);
    return NB_OK;
}
