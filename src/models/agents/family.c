/* Agents as a family of models: they are scattered at random, and meet a solid's surface itself. */
#include "models/agents/agents.h"

#include "base/parallel.h"
#include "base/random.h"
#include "groups/groups.h"
#include "scene/origins.h"
#include "solids/solid.h"

#include <stdatomic.h>
#include <stdio.h>

/* A shape that is this small a share of its bounding box is taken to be empty. */
enum { MOST_DRAWS = 1000000 };

static const char *group_conflict(const NbScene *scene, const NbGroup *group) {
    (void)scene;
    if (!nb_group_is_listed(group) && group->count == NB_UNSET) return " needs a count, positions or a file";
    if (!isnan(group->shear_modulus)) return ".shear_modulus needs a fluid model; remove it";
    if (group->rheology.values) return ".rheology needs a fluid model; remove it";
    if (nb_group_is_fill(group) || !isnan(group->density) || !isnan(group->viscosity))
        return " has a fill, a density or a viscosity, which are for fluids; remove it";
    return NULL;
}

static NbStatus plan_solid(NbScene *scene, NbSolid *solid, NbError *error) {
    (void)scene;
    const NbSolidKeys *keys = solid->keys;
    if (keys->slip == NB_SLIP_NONE || keys->drag > 0 || keys->manning > 0)
        return nb_fail(error, NB_BAD_INPUT, "%s is for fluids; agents slide along a solid",
                       keys->slip == NB_SLIP_NONE ? "slip is none, which"
                       : keys->drag > 0           ? "drag"
                                                  : "manning");
    return keys->free ? nb_fail(error, NB_BAD_INPUT, "free needs a fluid model; give the solid a motion")
                      : NB_OK;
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

static NbStatus plan_group(NbScene *scene, size_t index, double *count, NbError *error) {
    const NbGroup *group = nb_scene_group(scene, index);
    if (nb_group_is_listed(group)) return NB_OK;
    *count = (double)group->count;
    return require_region_in_domain(scene, index, &scene->regions[index].piece, error);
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

/* A group's points, from `first` on. Each draws from a stream of its own, so threads may share them out. */
typedef struct {
    const NbScene *scene;
    size_t index, first;
    uint64_t first_id;
    atomic_bool shape_is_empty;
} Scattering;

static void scatter_some(void *context, size_t first, size_t end) {
    Scattering *job = context;
    const NbScene *scene = job->scene;
    for (size_t k = first; k < end && !job->shape_is_empty; k++) {
        NbRandom random = nb_random_stream(scene->seed, job->first_id + k, NB_RANDOM_POSITION);
        NbPoint *point = &scene->points[NB_MOBILE].items[job->first + k];
        *point = (NbPoint){.scalar = NAN};
        if (!draw_point(&random, scene, job->index, point->position)) job->shape_is_empty = true;
    }
}

static NbStatus scatter(NbScene *scene, size_t index, NbError *error) {
    NbPoints *points = &scene->points[NB_MOBILE];
    NbSlice own = nb_slice_of(scene->ranks, (uint64_t)nb_scene_group(scene, index)->count);
    Scattering job = {scene, index, points->count, scene->mobile_count + own.first};
    NB_TRY(nb_points_extend(points, own.count, error));
    nb_parallel_for(own.count, NB_POINTS_WORTH_A_THREAD, scatter_some, &job);
    if (!job.shape_is_empty) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "particles.%zu.shape is empty, or nearly so, once the solids are taken out", index);
}

const NbFamily nb_agent_family = {
    .noun = "a model of agents",
    .size_advice = "Lower the groups' counts",
    .default_boundary = NB_REFLECT,
    .takes_ramps = true,
    .group_conflict = group_conflict,
    .plan_group = plan_group,
    .fill_group = scatter,
    .plan_solid = plan_solid,
};

/* ---- The module ---- */

static NbStatus inherit(NbScene *scene, size_t group, const NbGroupTraits *traits, NbError *error) {
    return scene->scale.speed > 0 ? nb_inherit_key(scene, group, "speed", traits->speed, error) : NB_OK;
}

static void choose_detail(NbScene *scene, NbProblems *problems) {
    (void)problems;
    scene->solid_detail = scene->space.radius / 8;
    scene->shape_detail = scene->space.radius / 100;
}

static void add_fields(NbScene *scene, NbProblems *problems) {
    NbError error;
    if (scene->model->add_fields)
        nb_problems_note(problems, scene->model->add_fields(scene->model_keys, scene, &error), &error);
}

static void plan_groups(NbScene *scene, NbProblems *problems) {
    NbError error;
    nb_problems_note(problems, nb_species_plan(scene, &error), &error);
    scene->counts[NB_MOBILE] += nb_groups_plan(scene, problems);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    nb_plan_file(&setup->plan, NB_HELPERS, "models/agents/agents.cl");
    double range = scene->scale.radius / scene->space.radius;
    nb_plan_param(&setup->plan, "range_squared", range * range);
    return scene->model->declare(scene->model_keys, scene, setup, error);
}

const NbModule nb_agents_module = {
    .family = &nb_agent_family,
    .inherit = inherit,
    .plan = {[NB_PLAN_START] = choose_detail, [NB_PLAN_FIELDS] = add_fields, [NB_PLAN_GROUPS] = plan_groups},
    .fill = {[NB_FILL_GROUPS] = nb_groups_fill},
    .declare = declare,
};
