#include "init/stages.h"

#include <stdio.h>

NbShortText nb_item_label(const char *list, size_t index, const char *name) {
    NbShortText label;
    if (name && *name) {
        snprintf(label.text, sizeof label.text, "%s.%zu (%.48s)", list, index, name);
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

NbStatus nb_scene_plan(NbScene *scene, double counts[NB_SET_COUNT], NbError *error) {
    NB_TRY(nb_solids_plan(scene, &counts[NB_SOLID], error));
    counts[NB_MOBILE] = 0;
    for (size_t k = 0; k < scene->groups.count; k++) {
        double count = 0;
        NB_TRY(nb_group_plan(scene, k, &count, error));
        counts[NB_MOBILE] += count;
    }
    return NB_OK;
}

/* Takes agents to be spread evenly over their bounding box. */
static double estimate_crowding(const NbScene *scene, const NbBox *bounds) {
    int dimensions = scene->space.dimensions;
    double radius = scene->space.radius, count = (double)scene->points[NB_MOBILE].count;
    if (nb_scene_is_fluid(scene)) return nb_ball_volume(radius / scene->scale.spacing, dimensions);
    double share = nb_ball_volume(1, dimensions);
    for (int axis = 0; axis < 3 && axis < dimensions; axis++) {
        double side = fmin(bounds->max[axis] - bounds->min[axis], nb_space_side(&scene->space, axis));
        share *= radius / fmax(side, radius);
    }
    return count * fmin(share, 1);
}

static void survey(NbScene *scene) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    NbBox bounds = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (size_t k = 0; k < points->count; k++) {
        const NbPoint *point = &points->items[k];
        double velocity[3] = {point->velocity[0], point->velocity[1], point->velocity[2]};
        scene->facts.top_speed = fmax(scene->facts.top_speed, nb_length(velocity));
        for (int axis = 0; axis < 3; axis++) {
            bounds.min[axis] = fmin(bounds.min[axis], point->position[axis]);
            bounds.max[axis] = fmax(bounds.max[axis], point->position[axis]);
        }
    }
    scene->crowding = estimate_crowding(scene, &bounds);
}

NbStatus nb_scene_fill(NbScene *scene, NbError *error) {
    NB_TRY(nb_solids_fill(scene, error));
    for (size_t k = 0; k < scene->groups.count; k++) NB_TRY(nb_group_fill(scene, k, error));
    NB_TRY(nb_pack_near_cuts(scene, error));
    survey(scene);
    if (nb_scene_is_fluid(scene)) NB_TRY(nb_measure_depths(scene, error));
    return scene->notes.failed ? nb_fail_memory(error) : NB_OK;
}

void nb_scene_free(NbScene *scene) {
    for (int set = 0; set < NB_SET_COUNT; set++) nb_points_free(&scene->points[set]);
    nb_points_free(&scene->cuts);
    nb_text_free(&scene->notes);
    nb_arena_free(&scene->arena);
}
