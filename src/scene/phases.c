#include "scene/phases.h"

#include "base/limits.h"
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

static NbStatus list_extents(NbScene *scene, NbError *error) {
    const NbPoints *mobile = &scene->points[NB_MOBILE];
    for (size_t k = 0, index = 0; index < scene->groups.count; index++) {
        NbBox box = NB_EMPTY_BOX;
        size_t first = k;
        for (; k < mobile->count && (size_t)mobile->items[k].species == index; k++)
            nb_box_include(&box, mobile->items[k].position);
        int64_t count = (int64_t)(k - first);
        NB_TRY(nb_ranks_sum(scene->makers, &count, 1, error));
        NB_TRY(nb_ranks_enclose(scene->makers, box.min, box.max, error));
        nb_scene_add_extent(
            scene, nb_item_label("particles", index, ((const NbGroup *)scene->groups.items)[index].name),
            (size_t)count, box);
    }
    return NB_OK;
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

static NbStatus measure_groups(NbScene *scene, NbError *error) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    NbBox bounds = NB_EMPTY_BOX;
    for (size_t k = 0; k < points->count; k++) {
        const NbPoint *point = &points->items[k];
        double velocity[3] = {point->velocity[0], point->velocity[1], point->velocity[2]};
        scene->top_speed = fmax(scene->top_speed, nb_length(velocity));
        nb_box_include(&bounds, point->position);
    }
    NbReduction all = {{scene->top_speed}, {(int64_t)points->count}};
    NB_TRY(nb_ranks_reduce(scene->makers, &all, error));
    NB_TRY(nb_ranks_enclose(scene->makers, bounds.min, bounds.max, error));
    scene->top_speed = all.most[0];
    scene->crowding = estimate_crowding(scene, &bounds, (double)all.sum[0]);
    return NB_OK;
}

/* The mean is summed in integers, so that it does not depend on how the ranks share the points. */
static NbStatus measure_scalars(NbScene *scene, NbError *error) {
    const double quantum = 0x1p-31, largest = 2;
    NbReduction all = {0};
    const NbPoints *points = &scene->points[NB_MOBILE];
    for (size_t k = 0; k < points->count; k++) {
        NbPoint *point = &points->items[k];
        if (isnan(point->scalar)) point->scalar = 0;
        all.sum[0] += llrint(nb_clamp(point->scalar, -largest, largest) / quantum);
        all.most[0] = fmax(all.most[0], fabsf(point->scalar));
    }
    NB_TRY(nb_ranks_reduce(scene->ranks, &all, error));
    scene->mean_scalar = quantum * (double)all.sum[0] / fmax((double)scene->mobile_count, 1);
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
    scene->makers = nb_scene_fills_in_shares(scene) ? scene->ranks : NULL;
    NB_TRY(fill(scene, NB_FILL_SOLIDS, error));
    NB_TRY(fill(scene, NB_FILL_GROUPS, error));
    NB_TRY(fill(scene, NB_FILL_MOTIONS, error));
    NB_TRY(fill(scene, NB_FILL_ADJUST, error));
    NB_TRY(nb_state_fields_fill(scene, error));
    NB_TRY(measure_groups(scene, error));
    NB_TRY(list_extents(scene, error));
    NB_TRY(fill(scene, NB_FILL_INSPECT, error));
    NB_TRY(nb_state_fields_extend(scene, error));
    NB_TRY(nb_keep_share(scene, error));
    NB_TRY(fill(scene, NB_FILL_SETTLE, error));
    NB_TRY(measure_scalars(scene, error));
    return scene->notes.failed || scene->warnings.failed || scene->extents.failed ? nb_fail_memory(error)
                                                                                  : NB_OK;
}

NbStatus nb_scene_check_end(const NbScene *scene, double end, NbError *error) {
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
