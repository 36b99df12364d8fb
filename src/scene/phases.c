#include "scene/phases.h"

#include "base/limits.h"
#include "base/parallel.h"
#include "base/reserve.h"
#include "scene/fields.h"
#include "scene/group_names.h"
#include "scene/origins.h"
#include "scene/shares.h"

void nb_scene_offer_module(NbScene *scene, const NbModule *module, NbProblems *problems) {
    if (module->family && module->family != scene->model->family) {
        if (module->refuse) module->refuse(scene, problems);
        return;
    }
    NbError error;
    void *part = nb_arena_allocate(&scene->arena, 1, module->size);
    if (!nb_problems_note(problems, part ? NB_OK : nb_fail_memory(&error), &error)) return;
    scene->modules[scene->module_count] = module;
    scene->parts[scene->module_count++] = part;
}

void nb_scene_plan(NbScene *scene, NbProblems *problems) {
    _Static_assert((int)NB_MAX_LISTED_OBJECTS <= NB_MAX_SPECIES,
                   "a tag must hold any group's or solid's index");
    NbError error;
    scene->longest_step = INFINITY;
    nb_origins_plan(scene, problems);
    scene->regions = nb_arena_allocate(&scene->arena, scene->groups.count, sizeof *scene->regions);
    nb_problems_note(problems, scene->regions ? nb_sort_groups(scene, &error) : nb_fail_memory(&error),
                     &error);
    for (int phase = 0; phase < NB_PLAN_PHASES && scene->regions; phase++) {
        for (size_t k = 0; k < scene->module_count; k++) {
            if (scene->modules[k]->plan[phase]) scene->modules[k]->plan[phase](scene, problems);
        }
    }
}

/* ---- Filling ---- */

/* Growing would break up the huge pages. The counts are from above, so this may fail and do no harm. */
static void make_room(NbScene *scene) {
    for (int set = 0; set < NB_SET_COUNT; set++) {
        size_t share = (size_t)ceil(scene->counts[set] / nb_rank_count(scene->ranks));
        (void)NB_RESERVE(scene->points[set].items, scene->points[set].capacity, share);
    }
}

/* Without a lattice, the particles are taken to be spread evenly over their bounding box. */
static double estimate_crowding(const NbScene *scene, const NbBox *bounds, double count) {
    int dimensions = scene->space.dimensions;
    double radius = scene->space.radius;
    if (scene->scale.spacing > 0) return nb_ball_volume(radius / scene->scale.spacing, dimensions);
    double share = nb_ball_volume(1, dimensions);
    for (int axis = 0; axis < 3 && axis < dimensions; axis++) {
        double side = fmin(bounds->max[axis] - bounds->min[axis], nb_space_side(&scene->space, axis));
        share *= radius / fmax(side, radius);
    }
    return count * fmin(share, 1);
}

/* The box, and the largest square of a speed. */
static NbTotals measure_some(const void *points, size_t first, size_t end) {
    NbTotals found = {NB_EMPTY_BOX};
    for (size_t k = first; k < end; k++) {
        const NbPoint *point = (const NbPoint *)points + k;
        double velocity[3] = {point->velocity[0], point->velocity[1], point->velocity[2]};
        if (nb_dot(velocity, velocity) > found.most) found.most = nb_dot(velocity, velocity);
        nb_box_include(&found.box, point->position);
    }
    return found;
}

static NbStatus measure_groups(NbScene *scene, NbError *error) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    double count = 0;
    scene->bounds = NB_EMPTY_BOX;
    for (size_t index = 0, end = 0; index < scene->groups.count; index++) {
        size_t first = end;
        end = nb_species_end(points, index);
        NbTotals own = nb_parallel_totals(first, end, NB_POINTS_WORTH_A_THREAD, measure_some, points->items);
        NbReduction all = {{sqrt(own.most)}, {(int64_t)(end - first)}};
        NB_TRY(nb_ranks_reduce(scene->ranks, &all, error));
        NB_TRY(nb_ranks_enclose(scene->ranks, own.box.min, own.box.max, error));
        nb_scene_add_extent(scene, nb_item_label("particles", index, nb_scene_group(scene, index)->name),
                            (size_t)all.sum[0], own.box);
        scene->top_speed = fmax(scene->top_speed, all.most[0]);
        nb_box_join(&scene->bounds, &own.box);
        count += (double)all.sum[0];
    }
    scene->crowding = estimate_crowding(scene, &scene->bounds, count);
    return NB_OK;
}

/* The mean is summed in integers, so that it does not depend on how the ranks share the points. */
#define SCALAR_QUANTUM 0x1p-31

static NbTotals sum_scalars(const void *points, size_t first, size_t end) {
    const double largest = 2;
    NbTotals found = {NB_EMPTY_BOX};
    for (size_t k = first; k < end; k++) {
        float scalar = ((const NbPoint *)points)[k].scalar;
        if (isnan(scalar)) continue;
        found.sum += llrint(nb_clamp(scalar, -largest, largest) / SCALAR_QUANTUM);
        if (fabsf(scalar) > found.most) found.most = fabsf(scalar);
    }
    return found;
}

static NbStatus measure_scalars(NbScene *scene, NbError *error) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    NbTotals own = nb_parallel_totals(0, points->count, NB_POINTS_WORTH_A_THREAD, sum_scalars, points->items);
    NbReduction all = {{own.most}, {own.sum}};
    NB_TRY(nb_ranks_reduce(scene->ranks, &all, error));
    scene->mean_scalar = SCALAR_QUANTUM * (double)all.sum[0] / fmax((double)scene->mobile_count, 1);
    scene->top_scalar = (float)all.most[0];
    return NB_OK;
}

static NbStatus fill(NbScene *scene, int phase, NbError *error) {
    for (size_t k = 0; k < scene->module_count; k++) {
        if (scene->modules[k]->fill[phase]) NB_TRY(scene->modules[k]->fill[phase](scene, error));
    }
    return NB_OK;
}

NbStatus nb_scene_fill(NbScene *scene, NbError *error) {
    make_room(scene);
    NB_TRY(fill(scene, NB_FILL_SOLIDS, error));
    NB_TRY(fill(scene, NB_FILL_GROUPS, error));
    NB_TRY(fill(scene, NB_FILL_MOTIONS, error));
    NB_TRY(fill(scene, NB_FILL_ADJUST, error));
    NB_TRY(nb_state_fields_fill(scene, error));
    NB_TRY(measure_groups(scene, error));
    NB_TRY(fill(scene, NB_FILL_INSPECT, error));
    NB_TRY(nb_state_fields_extend(scene, error));
    NB_TRY(nb_number_points(scene, error));
    NB_TRY(nb_state_fields_draw(scene, error));
    NB_TRY(fill(scene, NB_FILL_SETTLE, error));
    NB_TRY(measure_scalars(scene, error));
    return scene->notes.failed || scene->warnings.failed || scene->extents.failed ? nb_fail_memory(error)
                                                                                  : NB_OK;
}

NbStatus nb_scene_check_end(NbScene *scene, double end, NbError *error) {
    NbProblems problems = {0};
    for (size_t k = 0; k < scene->module_count; k++) {
        if (scene->modules[k]->check_end) scene->modules[k]->check_end(scene, end, &problems);
    }
    return nb_problems_report(&problems, error);
}

void nb_scene_free(NbScene *scene) {
    for (size_t k = 0; k < scene->module_count; k++) {
        if (scene->modules[k]->free) scene->modules[k]->free(scene);
    }
    for (int set = 0; set < NB_SET_COUNT; set++) nb_points_free(&scene->points[set]);
    for (size_t k = 0; scene->regions && k < scene->groups.count; k++)
        nb_body_destroy(&scene->regions[k].body);
    nb_text_free(&scene->warnings);
    nb_text_free(&scene->extents);
    nb_text_free(&scene->notes);
    nb_arena_free(&scene->arena);
}
