/* Groups of mobile particles: their keys, random agents, and first velocities. */
#include "init/stages.h"

#include "base/random.h"

#include <stdio.h>

static const NbKey keys[] = {
    {NB_KEY(NbGroup, name, TEXT), .help = "a label for messages"},
    {NB_KEY(NbGroup, shape, VARIANT), .variants = nb_shape_tables, .help = "the region to fill"},
    {NB_KEY(NbGroup, count, INTEGER), .max = NB_LARGEST_INTEGER, .help = "the number of agents"},
    {NB_KEY(NbGroup, positions, VECTORS), NB_ANY_SIGN, .help = "the particles, listed"},
    {NB_KEY(NbGroup, velocities, VECTORS), NB_ANY_SIGN, .help = "one for each position"},
    {NB_KEY(NbGroup, file, TEXT), .help = "a CSV file or a snapshot"},
    {NB_KEY(NbGroup, species, INTEGER), .max = INT32_MAX, .help = "the group to take from a snapshot"},
    {NB_KEY(NbGroup, velocity, VECTOR), NB_ANY_SIGN, .help = "one velocity for all"},
    {NB_KEY(NbGroup, speed, NUMBER), NB_NOT_NEGATIVE, .help = "one speed for all, in random directions"},
    {0}};

const NbTable nb_group_table = {NULL, keys, sizeof(NbGroup)};

/* What is wrong with the keys that a group combines, completing "particles.0", or NULL. */
static const char *find_conflict(const NbGroup *group, bool fluid) {
    bool counted = group->count != NB_UNSET, listed = nb_group_is_listed(group);
    if (group->positions.items && group->file) return " has both positions and file; keep one";
    if (listed && (counted || group->shape.values)) {
        return " lists its particles, so it takes no shape or count; remove those";
    }
    if (fluid && counted)
        return ".count is for agents; a fluid fills its shape at model.spacing, so remove it";
    if (!fluid && !listed && !counted) return " needs a count, positions or a file";
    if (group->velocities.items && !group->positions.items) {
        return ".velocities needs positions; use velocity to give all particles the same";
    }
    if ((group->velocities.items != NULL) + (group->velocity.components > 0) + !isnan(group->speed) > 1) {
        return " has more than one of velocities, velocity and speed; keep one";
    }
    if (group->species != NB_UNSET && !group->file) {
        return ".species picks from a snapshot, so it needs a file; a group's own species is its index";
    }
    if (group->shape.values && nb_shape_kind(&group->shape)->walls) {
        return ".shape.type is that of a vessel, which belongs under solids; fill it with a box";
    }
    return NULL;
}

NbPiece nb_group_region(const NbScene *scene, const NbGroup *group) {
    return group->shape.values ? nb_shape_region(&group->shape, &scene->space)
                               : nb_piece_box(&scene->space, scene->space.box);
}

/* A sphere's bounds are computed, so they get the benefit of rounding. */
static NbStatus require_region_in_domain(const NbScene *scene, size_t index, const NbPiece *region,
                                         NbError *error) {
    char what[64];
    snprintf(what, sizeof what, "particles.%zu.shape, at its corner", index);
    NbBox inner = region->box;
    for (int axis = 0; axis < 3 && region->round; axis++) {
        inner.min[axis] += 1e-7 * nb_piece_side(region, axis);
        inner.max[axis] -= 1e-7 * nb_piece_side(region, axis);
    }
    NB_TRY(nb_require_in_domain(&scene->space, inner.min, what, error));
    return nb_require_in_domain(&scene->space, inner.max, what, error);
}

NbStatus nb_group_plan(const NbScene *scene, size_t index, double *count, NbError *error) {
    const NbGroup *group = (const NbGroup *)scene->groups.items + index;
    const char *conflict = find_conflict(group, nb_scene_is_fluid(scene));
    if (conflict) return nb_fail(error, NB_BAD_INPUT, "particles.%zu%s", index, conflict);
    NbError cause;
    if (nb_group_is_listed(group)) {
        NbStatus status = nb_listed_plan(group, count, &cause);
        return status == NB_OK ? NB_OK : nb_fail(error, status, "particles.%zu.%s", index, cause.message);
    }
    if (group->shape.values && nb_shape_check(&group->shape, scene->space.dimensions, &cause) != NB_OK) {
        return nb_fail(error, NB_BAD_INPUT, "particles.%zu.shape.%s", index, cause.message);
    }
    NbPiece region = nb_group_region(scene, group);
    if (nb_scene_is_fluid(scene)) {
        *count = nb_lattice_count(scene, &region);
        return NB_OK;
    }
    *count = (double)group->count;
    return require_region_in_domain(scene, index, &region, error);
}

static void draw_point(NbRandom *random, const NbPiece *region, const NbSpace *space, double point[3]) {
    double from_center[3] = {0};
    do {
        for (int axis = 0; axis < space->dimensions; axis++) {
            double share = nb_random_uniform(random);
            from_center[axis] = 2 * share - 1;
            point[axis] = region->box.min[axis] + share * nb_piece_side(region, axis);
        }
    } while (region->round && nb_dot(from_center, from_center) > 1);
}

static NbStatus scatter_agents(NbScene *scene, const NbGroup *group, NbError *error) {
    NbPoints *points = &scene->points[NB_MOBILE];
    NbPiece region = nb_group_region(scene, group);
    for (int64_t k = 0; k < group->count; k++) {
        NbRandom random = nb_random_stream(scene->seed, points->count, NB_RANDOM_POSITION);
        double point[3] = {0};
        draw_point(&random, &region, &scene->space, point);
        NB_TRY(nb_points_add(points, point, NULL, error));
    }
    return NB_OK;
}

static void set_velocity(const NbScene *scene, const NbGroup *group, size_t id, NbPoint *point) {
    if (group->velocity.components > 0) {
        for (int axis = 0; axis < 3; axis++) point->velocity[axis] = (float)group->velocity.at[axis];
    } else if (!isnan(group->speed)) {
        NbRandom random = nb_random_stream(scene->seed, id, NB_RANDOM_DIRECTION);
        double direction[3];
        nb_random_direction(&random, scene->space.dimensions, direction);
        for (int axis = 0; axis < 3; axis++) point->velocity[axis] = (float)(group->speed * direction[axis]);
    }
}

NbStatus nb_group_fill(NbScene *scene, size_t index, NbError *error) {
    const NbGroup *group = (const NbGroup *)scene->groups.items + index;
    NbPoints *points = &scene->points[NB_MOBILE];
    size_t first = points->count;
    if (nb_group_is_listed(group)) {
        NB_TRY(nb_listed_fill(scene, index, error));
    } else if (nb_scene_is_fluid(scene)) {
        NB_TRY(nb_lattice_fill(scene, index, error));
    } else {
        NB_TRY(scatter_agents(scene, group, error));
    }
    for (size_t id = first; id < points->count; id++) {
        points->items[id].species = (int32_t)index;
        set_velocity(scene, group, id, &points->items[id]);
    }
    return NB_OK;
}
