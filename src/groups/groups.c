#include "groups/groups.h"

#include "base/parallel.h"
#include "base/random.h"
#include "groups/listed.h"
#include "scene/shares.h"

#include <stdatomic.h>
#include <string.h>

/* What is wrong with the keys that a group combines, completing "particles.0", or NULL. */
static const char *find_conflict(const NbGroup *group, double kept_speed) {
    bool counted = group->count != NB_UNSET, listed = nb_group_is_listed(group);
    if (group->positions.items && group->file) return " has both positions and file; keep one";
    if (listed && (counted || group->shape.values)) {
        return " lists its particles, so it takes no shape or count; remove those";
    }
    if (group->velocities.items && !group->positions.items) {
        return ".velocities needs positions; use velocity to give all particles the same";
    }
    bool has_velocity = group->velocity.components > 0, has_speed = !isnan(group->speed);
    if ((group->velocities.items != NULL) + has_velocity + (has_speed && kept_speed == 0) > 1) {
        return " has more than one of velocities, velocity and speed; keep one";
    }
    if (group->columns.items && !group->file) return ".columns names those of a CSV file, so it needs a file";
    if (kept_speed > NB_LEAST_SPEED && !has_speed && has_velocity && nb_length(group->velocity.at) == 0)
        return ".velocity is zero, but in this model it is a heading; remove it, and for agents at rest "
               "give a speed of 0";
    if (group->species != NB_UNSET && !group->file) {
        return ".species picks from a snapshot, so it needs a file; a group's own species is its index";
    }
    if (group->shape.values && nb_shape_kind(&group->shape)->walls) {
        return ".shape.type is that of a vessel, which belongs under solids; fill it with a box";
    }
    if (!isnan(group->breaking_strain) && isnan(group->shear_modulus))
        return ".breaking_strain needs bonds to break; give a shear_modulus too";
    return NULL;
}

/* A message starts with the key at fault. */
static NbStatus make_region(NbScene *scene, const NbGroup *group, size_t index, NbError *error) {
    NbRegion *region = &scene->regions[index];
    region->piece = nb_piece_box(&scene->space, scene->space.box);
    if (!group->shape.values) return NB_OK;
    NbBody *body = &region->body;
    if (!body->kind)
        NB_TRY(nb_scene_make_body(scene, &group->shape, nb_item_label("particles", index, group->name).text,
                                  scene->shape_detail, body, error));
    if (!body->kind->distance) return NB_OK; /* a fill, which its family lays out */
    if (body->sheets) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "file is an open surface, with no inside to fill; close it, or make it a solid and use a fill");
    }
    region->piece = nb_region_is_primitive(region) ? body->kind->region(body->keys, &scene->space)
                                                   : nb_piece_box(&scene->space, body->bounds);
    return NB_OK;
}

static NbStatus plan_group(NbScene *scene, size_t index, double *count, NbError *error) {
    const NbFamily *family = scene->model->family;
    const NbGroup *group = nb_scene_group(scene, index);
    const char *conflict = find_conflict(group, scene->scale.speed);
    if (!conflict) conflict = family->group_conflict(scene, group);
    if (conflict) return nb_fail(error, NB_BAD_INPUT, "particles.%zu%s", index, conflict);
    bool listed = nb_group_is_listed(group);
    NbStatus status =
        listed ? nb_listed_plan(scene, group, count, error) : make_region(scene, group, index, error);
    if (status != NB_OK) nb_error_extend_path(error, listed ? "particles.%zu" : "particles.%zu.shape", index);
    return status == NB_OK ? family->plan_group(scene, index, count, error) : status;
}

/* A fill is bounded by the solids, so it can be planned only if they are sound. */
double nb_groups_plan(NbScene *scene, NbProblems *problems) {
    bool fills_too = problems->count == 0;
    double total = 0;
    for (size_t k = 0; k < scene->groups.count && !problems->full; k++) {
        if (!fills_too && nb_group_is_fill(nb_scene_group(scene, k))) continue;
        double count = 0;
        NbError error;
        nb_problems_note(problems, plan_group(scene, k, &count, &error), &error);
        total += count;
    }
    return total;
}

/* A group's points, from `first` on. Each draws from streams of its own, so threads may share them out. */
typedef struct {
    const NbScene *scene;
    size_t index, first;
    uint64_t first_id;
    atomic_bool speeds_are_lost;
} Filling;

void nb_start_velocity(const NbScene *scene, uint64_t id, double kept_speed, double random_speed,
                       double velocity[3]) {
    double speed = nb_length(velocity);
    if (kept_speed > 0 ? speed == 0 : !isnan(random_speed)) {
        NbRandom random = nb_random_stream(scene->seed, id, NB_RANDOM_DIRECTION);
        nb_random_direction(&random, scene->space.dimensions, velocity);
        nb_add_scaled((double[3]){0}, kept_speed > 0 ? kept_speed : random_speed, velocity, velocity);
    } else if (kept_speed > 0 && fabs(speed - kept_speed) > 1e-6 * kept_speed) {
        nb_add_scaled((double[3]){0}, kept_speed / speed, velocity, velocity);
    }
}

/* Returns whether the model's speed took the place of another that was given. */
static bool set_velocity(const NbScene *scene, size_t index, size_t id, NbPoint *point) {
    const NbGroup *group = nb_scene_group(scene, index);
    double velocity[3] = {point->velocity[0], point->velocity[1], point->velocity[2]},
           common = scene->scale.speed, of_species = scene->regions[index].species_speed;
    if (common > 0 && !isnan(group->speed)) common = fmax(group->speed, NB_LEAST_SPEED);
    if (of_species > 0) common = of_species;
    if (group->velocity.components > 0) memcpy(velocity, group->velocity.at, sizeof velocity);
    double speed = nb_length(velocity);
    nb_start_velocity(scene, id, common, group->speed, velocity);
    for (int axis = 0; axis < 3; axis++) point->velocity[axis] = (float)velocity[axis];
    bool is_heading = speed == 0 || fabs(speed - 1) < 0.01 || fabs(speed - common) < 0.01 * common;
    return common > 0 && isnan(group->speed) && of_species == 0 && !is_heading;
}

static void finish_some(void *context, size_t first, size_t end) {
    Filling *filling = context;
    bool lost = false;
    const NbScene *scene = filling->scene;
    for (size_t k = first; k < end; k++) {
        NbPoint *point = &scene->points[NB_MOBILE].items[filling->first + k];
        point->species = (int16_t)filling->index;
        point->material = (int16_t)scene->regions[filling->index].material;
        lost |= set_velocity(scene, filling->index, filling->first_id + k, point);
    }
    if (lost) filling->speeds_are_lost = true;
}

static NbStatus fill_group(NbScene *scene, size_t index, NbError *error) {
    const NbGroup *group = (const NbGroup *)scene->groups.items + index;
    NbPoints *points = &scene->points[NB_MOBILE];
    Filling filling = {scene, index, points->count};
    NB_TRY(
        (nb_group_is_listed(group) ? nb_listed_fill : scene->model->family->fill_group)(scene, index, error));
    size_t before = 0, total = 0;
    NB_TRY(nb_count_off(scene, points->count - filling.first, &before, &total, error));
    filling.first_id = scene->mobile_count + before;
    scene->mobile_count += total;
    nb_parallel_for(points->count - filling.first, NB_POINTS_WORTH_A_THREAD, finish_some, &filling);
    if (filling.speeds_are_lost)
        nb_text_add(&scene->warnings,
                    "particles.%zu: a velocity is only a heading in this model, so its agents move at "
                    "model.speed; for another speed, give particles.%zu.speed\n",
                    index, index);
    return NB_OK;
}

NbStatus nb_groups_fill(NbScene *scene, NbError *error) {
    for (size_t k = 0; k < scene->groups.count; k++) NB_TRY(fill_group(scene, k, error));
    return NB_OK;
}
