/* Groups of mobile particles: their keys, random agents, and first velocities. */
#include "scene/stages.h"

#include "base/parallel.h"
#include "base/random.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* A shape that is this small a share of its bounding box is taken to be empty. */
enum { MOST_DRAWS = 1000000 };

enum { POINTS_WORTH_A_THREAD = 1 << 15 };

static const NbKey keys[] = {
    {NB_KEY(NbGroup, name, TEXT), .help = "a label for messages, probes and the model"},
    {NB_KEY(NbGroup, shape, VARIANT), .variants = nb_shape_tables, .help = "the region to fill"},
    {NB_KEY(NbGroup, count, INTEGER), .max = NB_LARGEST_INTEGER, .help = "the number of agents"},
    {NB_KEY(NbGroup, positions, VECTORS), NB_ANY_SIGN, .help = "the particles, listed"},
    {NB_KEY(NbGroup, velocities, VECTORS), NB_ANY_SIGN, .help = "one for each position"},
    {NB_KEY(NbGroup, file, PATH), .help = "a CSV file or a snapshot"},
    NB_COLUMNS_KEY(NbGroup),
    {NB_KEY(NbGroup, species, INTEGER), .max = INT32_MAX, .help = "the group to take from a snapshot"},
    {NB_KEY(NbGroup, velocity, VECTOR), NB_ANY_SIGN, .help = "one velocity for all"},
    {NB_KEY(NbGroup, speed, NUMBER), NB_NOT_NEGATIVE, .help = "one speed for all, in random directions"},
    {NB_KEY(NbGroup, density, NUMBER), .min = 1e-9, .max = 1e9, .unit = "kg/m^3",
     .help = "this fluid's, if not the model's"},
    {NB_KEY(NbGroup, viscosity, NUMBER), .min = 0, .max = 1e9, .unit = "m^2/s",
     .help = "this fluid's, if not the model's"},
    {NB_KEY(NbGroup, temperature, NUMBER), NB_TEMPERATURE, .help = "at the start, if not the model's"},
    {NB_KEY(NbGroup, shear_modulus, NUMBER), NB_POSITIVE, .unit = "Pa",
     .help = "ties the particles into an elastic body"},
    {NB_KEY(NbGroup, breaking_strain, NUMBER), NB_POSITIVE,
     .help = "the stretch at which a bond breaks; by default none does"},
    {0}};

const NbTable nb_group_table = {NULL, keys, sizeof(NbGroup)};

/* What is wrong with the keys that a group combines, completing "particles.0", or NULL. */
static const char *find_conflict(const NbGroup *group, bool fluid, double kept_speed) {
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
    if (!fluid && !isnan(group->shear_modulus)) return ".shear_modulus needs a fluid model; remove it";
    if (!fluid && (nb_group_is_fill(group) || !isnan(group->density) || !isnan(group->viscosity))) {
        return " has a fill, a density or a viscosity, which are for fluids; remove it";
    }
    return NULL;
}

double nb_region_distance(const NbScene *scene, size_t index, const double point[3]) {
    const NbRegion *region = &scene->regions[index];
    if (nb_group_is_listed((const NbGroup *)scene->groups.items + index)) return INFINITY;
    if (region->flood.wet)
        return (nb_flood_covers(&region->flood, &scene->space, point) ? -1 : 1) * scene->scale.spacing;
    return nb_region_is_primitive(region) ? nb_piece_distance(&region->piece, &scene->space, point)
                                          : nb_body_distance(&region->body, point);
}

static NbBox box_of(const NbScene *scene, size_t index) {
    const NbRegion *region = &scene->regions[index];
    const NbFlood *flood = &region->flood;
    if (nb_group_is_listed((const NbGroup *)scene->groups.items + index)) return NB_EMPTY_BOX;
    NbBox box = region->piece.box;
    for (int axis = 0; axis < 3 && flood->wet; axis++) {
        box.min[axis] = flood->origin[axis] + (double)flood->least[axis] * flood->pitch[axis];
        box.max[axis] = flood->origin[axis] + (double)(flood->most[axis] + 1) * flood->pitch[axis];
    }
    return nb_box_grown(box, 1e-3 * scene->scale.spacing);
}

NbStatus nb_regions_index(NbScene *scene, NbError *error) {
    NbBox *boxes = nb_arena_allocate(&scene->arena, scene->groups.count, sizeof *boxes);
    if (!boxes) return nb_fail_memory(error);
    for (size_t k = 0; k < scene->groups.count; k++) boxes[k] = box_of(scene, k);
    return nb_box_tree_build(&scene->region_tree, &scene->space, boxes, scene->groups.count, &scene->arena,
                             error);
}

typedef struct {
    const NbScene *scene;
    size_t end;
} FirstGroups;

static double distance_if_among(const void *user, size_t index, const double point[3]) {
    const FirstGroups *groups = user;
    return index < groups->end ? nb_region_distance(groups->scene, index, point) : INFINITY;
}

double nb_regions_distance(const NbScene *scene, size_t end, const double point[3]) {
    return nb_box_tree_nearest(&scene->region_tree, point, scene->scale.spacing, distance_if_among,
                               &(FirstGroups){scene, end})
        .distance;
}

/* A message starts with the key at fault. A fill is flooded again each time, since the solids may have
 * changed. */
static NbStatus make_region(NbScene *scene, const NbGroup *group, size_t index, NbError *error) {
    NbRegion *region = &scene->regions[index];
    region->piece = nb_piece_box(&scene->space, scene->space.box);
    if (!group->shape.values) return NB_OK;
    NbBody *body = &region->body;
    double detail = nb_scene_is_fluid(scene) ? scene->scale.spacing : scene->space.radius / 100;
    if (!body->kind)
        NB_TRY(nb_scene_make_body(scene, &group->shape, nb_item_label("particles", index, group->name).text,
                                  detail, body, error));
    if (!body->kind->distance) return nb_flood(scene, group->shape.values, &region->flood, error);
    if (body->sheets) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "file is an open surface, with no inside to fill; close it, or make it a solid and use a fill");
    }
    region->piece = nb_region_is_primitive(region) ? body->kind->region(body->keys, &scene->space)
                                                   : nb_piece_box(&scene->space, body->bounds);
    return NB_OK;
}

static NbStatus choose_material(NbScene *scene, const NbGroup *group, size_t index, NbError *error) {
    NbSceneFacts *facts = &scene->facts;
    NbFluid own = {isnan(group->density) ? scene->scale.fluid.density : group->density,
                   isnan(group->viscosity) ? scene->scale.fluid.viscosity : group->viscosity};
    int k = 0;
    while (k < facts->fluid_count &&
           (facts->fluids[k].density != own.density || facts->fluids[k].viscosity != own.viscosity))
        k++;
    if (k == NB_MAX_MATERIALS)
        return nb_fail(error, NB_BAD_INPUT, "particles.%zu is one fluid too many; the limit is %d kinds",
                       index, k);
    if (k == facts->fluid_count) facts->fluids[facts->fluid_count++] = own;
    scene->regions[index].material = k;
    return NB_OK;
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

NbStatus nb_group_plan(NbScene *scene, size_t index, double *count, NbError *error) {
    const NbGroup *group = (const NbGroup *)scene->groups.items + index;
    const char *conflict = find_conflict(group, nb_scene_is_fluid(scene), scene->scale.speed);
    if (conflict) return nb_fail(error, NB_BAD_INPUT, "particles.%zu%s", index, conflict);
    NB_TRY(choose_material(scene, group, index, error));
    bool listed = nb_group_is_listed(group);
    NbStatus status =
        listed ? nb_listed_plan(scene, group, count, error) : make_region(scene, group, index, error);
    if (status != NB_OK) nb_error_extend_path(error, listed ? "particles.%zu" : "particles.%zu.shape", index);
    if (status != NB_OK || listed) return status;
    const NbRegion *region = &scene->regions[index];
    if (nb_scene_is_fluid(scene)) {
        *count = nb_group_is_fill(group) ? region->flood.count : nb_lattice_count(scene, &region->piece);
        return NB_OK;
    }
    *count = (double)group->count;
    return require_region_in_domain(scene, index, &region->piece, error);
}

static bool draw_point(NbRandom *random, const NbScene *scene, size_t index, double point[3]) {
    const NbRegion *region = &scene->regions[index];
    for (int tries = 0; tries < MOST_DRAWS; tries++) {
        for (int axis = 0; axis < scene->space.dimensions; axis++) {
            point[axis] =
                region->piece.box.min[axis] + nb_random_uniform(random) * nb_piece_side(&region->piece, axis);
        }
        bool in_shape = nb_region_is_box(region) || nb_body_distance(&region->body, point) <= 0;
        if (in_shape && nb_solids_distance(scene, point) > 2 * nb_scene_collision_margin(scene)) return true;
    }
    return false;
}

/* A group's points, from `first` on. Each draws from streams of its own, so threads may share them out. */
typedef struct {
    const NbScene *scene;
    size_t index, first;
    uint64_t first_id;
    atomic_bool shape_is_empty, speeds_are_lost;
} Filling;

static void scatter_some(void *context, size_t first, size_t end) {
    Filling *filling = context;
    const NbScene *scene = filling->scene;
    for (size_t k = first; k < end && !filling->shape_is_empty; k++) {
        NbRandom random = nb_random_stream(scene->seed, filling->first_id + k, NB_RANDOM_POSITION);
        NbPoint *point = &scene->points[NB_MOBILE].items[filling->first + k];
        *point = (NbPoint){.scalar = NAN};
        if (!draw_point(&random, scene, filling->index, point->position)) filling->shape_is_empty = true;
    }
}

static NbStatus scatter_agents(NbPoints *points, size_t count, Filling *filling, NbError *error) {
    NB_TRY(nb_points_extend(points, count, error));
    nb_parallel_for(count, POINTS_WORTH_A_THREAD, scatter_some, filling);
    if (!filling->shape_is_empty) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "particles.%zu.shape is empty, or nearly so, once the solids are taken out",
                   filling->index);
}

/* Returns whether the model's speed took the place of another that was given. */
static bool set_velocity(const NbScene *scene, const NbGroup *group, size_t id, NbPoint *point) {
    double velocity[3] = {point->velocity[0], point->velocity[1], point->velocity[2]},
           common = scene->scale.speed;
    if (common > 0 && !isnan(group->speed)) common = fmax(group->speed, NB_LEAST_SPEED);
    if (group->velocity.components > 0) memcpy(velocity, group->velocity.at, sizeof velocity);
    double speed = nb_length(velocity);
    if (common > 0 ? speed == 0 : !isnan(group->speed)) {
        NbRandom random = nb_random_stream(scene->seed, id, NB_RANDOM_DIRECTION);
        nb_random_direction(&random, scene->space.dimensions, velocity);
        nb_add_scaled((double[3]){0}, common > 0 ? common : group->speed, velocity, velocity);
    } else if (common > 0 && fabs(speed - common) > 1e-6 * common) {
        nb_add_scaled((double[3]){0}, common / speed, velocity, velocity);
    }
    for (int axis = 0; axis < 3; axis++) point->velocity[axis] = (float)velocity[axis];
    bool is_heading = speed == 0 || fabs(speed - 1) < 0.01 || fabs(speed - common) < 0.01 * common;
    return common > 0 && isnan(group->speed) && !is_heading;
}

static void finish_some(void *context, size_t first, size_t end) {
    Filling *filling = context;
    bool lost = false;
    const NbScene *scene = filling->scene;
    for (size_t k = first; k < end; k++) {
        NbPoint *point = &scene->points[NB_MOBILE].items[filling->first + k];
        point->species = (int16_t)filling->index;
        point->material = (int16_t)scene->regions[filling->index].material;
        lost |= set_velocity(scene, (const NbGroup *)scene->groups.items + filling->index,
                             filling->first_id + k, point);
    }
    if (lost) filling->speeds_are_lost = true;
}

NbStatus nb_group_fill(NbScene *scene, size_t index, NbError *error) {
    const NbGroup *group = (const NbGroup *)scene->groups.items + index;
    NbPoints *points = &scene->points[NB_MOBILE];
    Filling filling = {scene, index, points->count};
    if (nb_group_is_listed(group)) {
        if (nb_leads(scene->makers)) NB_TRY(nb_listed_fill(scene, index, error));
    } else if (nb_scene_is_fluid(scene)) {
        NB_TRY(nb_lattice_fill(scene, index, error));
    } else {
        NbSlice own = nb_slice_of(scene->makers, (uint64_t)group->count);
        filling.first_id = scene->mobile_count + own.first;
        NB_TRY(scatter_agents(points, own.count, &filling, error));
    }
    size_t before = 0, total = 0;
    NB_TRY(nb_count_off(scene, points->count - filling.first, &before, &total, error));
    filling.first_id = scene->mobile_count + before;
    scene->mobile_count += total;
    nb_parallel_for(points->count - filling.first, POINTS_WORTH_A_THREAD, finish_some, &filling);
    if (filling.speeds_are_lost)
        nb_text_add(&scene->warnings,
                    "particles.%zu: a velocity is only a heading in this model, so its agents move at "
                    "model.speed; for another speed, give particles.%zu.speed\n",
                    index, index);
    return NB_OK;
}
