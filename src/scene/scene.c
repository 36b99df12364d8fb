#include "scene/stages.h"

#include "base/limits.h"

#include <stdio.h>
#include <string.h>

NbShortText nb_item_label(const char *list, size_t index, const char *name) {
    NbShortText label;
    if (name && *name) {
        snprintf(label.text, sizeof label.text, "%s.%zu (%.68s)", list, index, nb_excerpt(name).text);
    } else {
        snprintf(label.text, sizeof label.text, "%s.%zu", list, index);
    }
    return label;
}

NbStatus nb_require_in_domain(const NbSpace *space, const double point[3], const char *what, NbError *error) {
    int axis = nb_space_axis_outside(space, point);
    if (axis < 0) return NB_OK;
    if (space->boundary[axis] == NB_OPEN) {
        return nb_fail(error, NB_BAD_INPUT,
                       "%s %s is over %.3g from domain.min along %c, the limit at this radius", what,
                       nb_point(point, space->dimensions).text, nb_space_farthest(space, axis),
                       nb_axis_name(axis));
    }
    return nb_fail(error, NB_BAD_INPUT,
                   "%s %s is outside the domain, which spans %.15g to %.15g along %c; move it or enlarge the "
                   "domain",
                   what, nb_point(point, space->dimensions).text, space->box.min[axis], space->box.max[axis],
                   nb_axis_name(axis));
}

NbStatus nb_scene_make_body(NbScene *scene, const NbVariant *shape, const char *label, double spacing,
                            NbBody *body, NbError *error) {
    NbShell shell = {scene->space.dimensions, (int)ceil(scene->space.radius / spacing - 1e-9), spacing};
    return nb_body_create(
        body, shape,
        &(NbBuildContext){&scene->space, shell, label, &scene->notes, &scene->arena, scene->device}, error);
}

/* A fill is bounded by the solids, so it can be planned only if they are sound. */
static double plan_groups(NbScene *scene, bool fills_too, NbProblems *problems) {
    double total = 0;
    for (size_t k = 0; k < scene->groups.count && !problems->full; k++) {
        if (!fills_too && nb_group_is_fill((const NbGroup *)scene->groups.items + k)) continue;
        double count = 0;
        NbError error;
        nb_problems_note(problems, nb_group_plan(scene, k, &count, &error), &error);
        total += count;
    }
    NbError error;
    if (problems->count == 0) nb_problems_note(problems, nb_regions_index(scene, &error), &error);
    return total;
}

static void plan_particles(NbScene *scene, double counts[NB_SET_COUNT], NbProblems *problems) {
    _Static_assert((int)NB_MAX_LISTED_OBJECTS <= NB_MAX_SPECIES,
                   "a tag must hold any group's or solid's index");
    NbError error;
    nb_origins_plan(scene, problems);
    scene->regions = nb_arena_allocate(&scene->arena, scene->groups.count, sizeof *scene->regions);
    scene->solids = nb_arena_allocate(&scene->arena, scene->solid_keys.count, sizeof *scene->solids);
    NbSceneFacts *facts = &scene->facts;
    facts->groups = nb_arena_allocate(&scene->arena, scene->groups.count, sizeof *facts->groups);
    if (!scene->regions || !scene->solids || !facts->groups) {
        nb_problems_note(problems, nb_fail_memory(&error), &error);
        return;
    }
    for (const NbGroup *groups = scene->groups.items; facts->group_count < scene->groups.count;
         facts->group_count++) {
        const NbGroup *group = &groups[facts->group_count];
        facts->groups[facts->group_count] = (NbGroupFacts){
            group->name, group->count == 0 || (group->positions.items && !group->positions.count),
            group->speed};
    }
    nb_problems_note(problems, nb_sort_groups(facts, &scene->arena, &error), &error);
    facts->warnings = &scene->warnings;
    facts->least_mass_ratio = 1;
    facts->longest_step = INFINITY;
    memcpy(facts->origin, scene->space.box.min, sizeof facts->origin);
    counts[NB_SOLID] = nb_solids_plan(scene, problems);
    nb_springs_plan(scene, problems);
    nb_problems_note(problems, nb_heat_plan(scene, &error), &error);
    counts[NB_MOBILE] = plan_groups(scene, problems->count == 0, problems);
    if (problems->count > 0 || counts[NB_SOLID] + counts[NB_MOBILE] > scene->most_particles) return;
    if (scene->facts.fluid_count == 0) scene->facts.fluids[scene->facts.fluid_count++] = scene->scale.fluid;
    if (!nb_scene_is_fluid(scene)) return;
    bool walls_changed = false;
    nb_problems_note(problems, nb_choose_sheet_sides(scene, &walls_changed, &error), &error);
    if (walls_changed) counts[NB_MOBILE] = plan_groups(scene, true, problems);
}

void nb_scene_plan(NbScene *scene, double counts[NB_SET_COUNT], NbProblems *problems) {
    plan_particles(scene, counts, problems);
    if (scene->facts.groups) counts[NB_MOBILE] += nb_openings_plan(scene, problems);
}

static void add_extent(NbScene *scene, NbShortText label, size_t count, NbBox box) {
    int dimensions = scene->space.dimensions;
    nb_text_add(&scene->extents, "%s: %zu particles", label.text, count);
    if (box.min[0] <= box.max[0])
        nb_text_add(&scene->extents, ", from %s to %s", nb_point(box.min, dimensions).text,
                    nb_point(box.max, dimensions).text);
    nb_text_add(&scene->extents, "\n");
}

static NbStatus list_extents(NbScene *scene, NbError *error) {
    const NbPoints *mobile = &scene->points[NB_MOBILE], *walls = &scene->points[NB_SOLID];
    for (size_t k = 0, index = 0; index < scene->groups.count; index++) {
        NbBox box = NB_EMPTY_BOX;
        size_t first = k;
        for (; k < mobile->count && (size_t)mobile->items[k].species == index; k++)
            nb_box_include(&box, mobile->items[k].position);
        int64_t count = (int64_t)(k - first);
        NB_TRY(nb_ranks_sum(scene->makers, &count, 1, error));
        NB_TRY(nb_ranks_enclose(scene->makers, box.min, box.max, error));
        add_extent(scene,
                   nb_item_label("particles", index, ((const NbGroup *)scene->groups.items)[index].name),
                   (size_t)count, box);
    }
    for (size_t k = 0, index = 0; index < scene->solid_count; index++) {
        size_t first = k;
        while (k < walls->count && (size_t)walls->items[k].species == index) k++;
        add_extent(scene, nb_item_label("solids", index, scene->solids[index].keys->name), k - first,
                   scene->solids[index].body.bounds);
    }
    return NB_OK;
}

/* Takes agents to be spread evenly over their bounding box. */
static double estimate_crowding(const NbScene *scene, const NbBox *bounds, double count) {
    int dimensions = scene->space.dimensions;
    double radius = scene->space.radius;
    if (nb_scene_is_fluid(scene)) return nb_ball_volume(radius / scene->scale.spacing, dimensions);
    double share = nb_ball_volume(1, dimensions);
    for (int axis = 0; axis < 3 && axis < dimensions; axis++) {
        double side = fmin(bounds->max[axis] - bounds->min[axis], nb_space_side(&scene->space, axis));
        share *= radius / fmax(side, radius);
    }
    return count * fmin(share, 1);
}

static NbStatus survey(NbScene *scene, NbError *error) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    NbBox bounds = NB_EMPTY_BOX;
    for (size_t k = 0; k < points->count; k++) {
        const NbPoint *point = &points->items[k];
        double velocity[3] = {point->velocity[0], point->velocity[1], point->velocity[2]};
        scene->facts.top_speed = fmax(scene->facts.top_speed, nb_length(velocity));
        nb_box_include(&bounds, point->position);
    }
    NbReduction all = {{scene->facts.top_speed}, {(int64_t)points->count}};
    NB_TRY(nb_ranks_reduce(scene->makers, &all, error));
    NB_TRY(nb_ranks_enclose(scene->makers, bounds.min, bounds.max, error));
    scene->facts.top_speed = all.most[0];
    scene->crowding = estimate_crowding(scene, &bounds, (double)all.sum[0]);
    return NB_OK;
}

NbStatus nb_scene_fill(NbScene *scene, NbError *error) {
    scene->makers = nb_scene_fills_in_shares(scene) ? scene->ranks : NULL;
    NB_TRY(nb_rigids_prepare(scene, error));
    NB_TRY(nb_springs_prepare(scene, error));
    if (nb_scene_is_fluid(scene)) NB_TRY(nb_solids_fill(scene, error));
    for (size_t k = 0; k < scene->groups.count; k++) NB_TRY(nb_group_fill(scene, k, error));
    nb_bins_free(&scene->placed);
    NB_TRY(nb_paddles_fit(scene, error));
    NB_TRY(nb_carried_motions_continue(scene, error));
    if (nb_scene_is_fluid(scene)) NB_TRY(nb_thin_walls_mark(scene, error));
    NB_TRY(nb_pack_near_cuts(scene, error));
    NB_TRY(nb_buffers_clear(scene, error));
    NB_TRY(nb_fields_fill(scene, error));
    NB_TRY(nb_heat_fill(scene, error));
    NB_TRY(survey(scene, error));
    NB_TRY(list_extents(scene, error));
    if (nb_scene_is_fluid(scene)) {
        nb_note_narrow_gaps(scene);
        NB_TRY(nb_find_free_surface(scene, error));
        NB_TRY(nb_measure_depths(scene, error));
        NB_TRY(nb_bonds_tie(scene, error));
        NB_TRY(nb_buffers_fill(scene, error));
    }
    NB_TRY(nb_keep_share(scene, error));
    return scene->notes.failed || scene->warnings.failed || scene->extents.failed ? nb_fail_memory(error)
                                                                                  : NB_OK;
}

void nb_scene_free(NbScene *scene) {
    for (int set = 0; set < NB_SET_COUNT; set++) nb_points_free(&scene->points[set]);
    nb_points_free(&scene->cuts);
    nb_bins_free(&scene->placed);
    for (size_t k = 0; k < scene->solid_count; k++) nb_body_destroy(&scene->solids[k].body);
    for (size_t k = 0; scene->regions && k < scene->groups.count; k++)
        nb_body_destroy(&scene->regions[k].body);
    nb_text_free(&scene->warnings);
    nb_text_free(&scene->extents);
    nb_text_free(&scene->notes);
    nb_arena_free(&scene->arena);
}
