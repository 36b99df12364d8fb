/* Water as a family of models: it starts on a lattice, and feels solids through their wall particles. */
#include "groups/groups.h"
#include "models/sph/defaults.h"
#include "models/sph/friction.h"
#include "models/sph/gas/gas.h"
#include "models/sph/resample.h"
#include "models/sph/rheology/rheology.h"
#include "models/sph/setup/depth.h"
#include "models/sph/setup/flood.h"
#include "models/sph/setup/inspect.h"
#include "models/sph/setup/lattice.h"
#include "models/sph/setup/packing.h"
#include "models/sph/setup/regions.h"
#include "models/sph/setup/thin_walls.h"
#include "models/sph/sound.h"
#include "scene/origins.h"

#include <string.h>

/* ---- Materials ---- */

static bool are_alike(const NbFluid *a, const NbFluid *b) {
    return a->density == b->density && a->viscosity == b->viscosity &&
           nb_same_flow_curve(a->curve, b->curve) && a->surface_tension == b->surface_tension &&
           strcmp(a->name, b->name) == 0;
}

/* False if there are too many. */
static bool choose_fluid(NbScene *scene, NbFluid own, int *material) {
    NbWater *water = nb_water_of(scene);
    int k = 0;
    while (k < water->fluid_count && !are_alike(&water->fluids[k], &own)) k++;
    if (k == NB_MAX_MATERIALS) return false;
    if (k == water->fluid_count) water->fluids[water->fluid_count++] = own;
    nb_solids_of(scene)->top_density = fmax(nb_solids_of(scene)->top_density, own.density);
    nb_solids_of(scene)->gas_materials |= (uint32_t)own.is_gas << k;
    *material = k;
    return true;
}

static NbFluid fluid_of(const NbScene *scene, const NbGroup *group) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    double density = isnan(group->density) ? sph->density : group->density;
    return (NbFluid){density, isnan(group->viscosity) ? sph->viscosity : group->viscosity,
                     nb_is_gas(scene, density),
                     .surface_tension = isnan(group->surface_tension) ? fmax(sph->surface_tension, 0)
                                                                      : group->surface_tension,
                     .name = group->fluid ? group->fluid : ""};
}

static NbStatus plan_solid(NbScene *scene, NbSolid *solid, NbError *error) {
    (void)scene;
    const NbSolidKeys *own = solid->keys;
    if (own->inside)
        return nb_fail(error, NB_BAD_INPUT,
                       "inside is for agents; for water, use a tank, or subtract the shape from a box");
    return nb_friction_choose(solid, error);
}

/* ---- Groups ---- */

static const char *group_conflict(const NbScene *scene, const NbGroup *group) {
    (void)scene;
    return group->count == NB_UNSET
               ? nb_rheology_conflict(group)
               : ".count is for agents; a fluid fills its shape at model.spacing, so remove it";
}

/* A fill is flooded again each time, since the solids may have changed. */
static NbStatus plan_group(NbScene *scene, size_t index, double *count, NbError *error) {
    const NbGroup *group = nb_scene_group(scene, index);
    NbRegion *region = &scene->regions[index];
    if (!choose_fluid(scene, nb_with_rheology(fluid_of(scene, group), group), &region->material))
        return nb_fail(error, NB_BAD_INPUT, "particles.%zu is one fluid too many; the limit is %d kinds",
                       index, NB_MAX_MATERIALS);
    if (nb_group_is_listed(group)) return NB_OK;
    if (!nb_group_is_fill(group)) {
        *count = nb_lattice_count(scene, &region->piece);
        return NB_OK;
    }
    NbFlood *flood = &nb_water_of(scene)->floods[index];
    NbStatus status = nb_flood(scene, group->shape.values, flood, error);
    if (status != NB_OK) nb_error_extend_path(error, "particles.%zu.shape", index);
    if (status == NB_OK) *count = flood->count;
    return status;
}

/* The strain is what carries on, so that another rest density gives no jolt. */
static void ask_for_scalar(const NbScene *scene, const NbGroup *group, NbSnapshotQuery *query) {
    const NbSnapshotContext *context = nb_origin_of(scene, group);
    if (fluid_of(scene, group).is_gas && context->rest_density * context->sound_speed > 0) {
        query->scalar_name = "pressure";
        query->scalar_factor = context->rest_density * context->sound_speed * context->sound_speed;
        return;
    }
    double density = context->group_traits[nb_group_species(group)].density;
    if (isnan(density)) density = context->rest_density;
    if (!(density > 0)) density = fluid_of(scene, group).density;
    query->scalar_name = "density";
    query->scalar_offset = query->scalar_factor = density;
}

const NbFamily nb_fluid_family = {
    .noun = "a fluid model",
    .size_advice = "Raise model.spacing, or make the scene smaller",
    .default_boundary = NB_REMOVE,
    .si_units = true,
    .has_wall_particles = true,
    .is_continuum = true,
    .group_conflict = group_conflict,
    .plan_group = plan_group,
    .fill_group = nb_lattice_fill,
    .plan_solid = plan_solid,
    .ask_for_scalar = ask_for_scalar,
    .resample = nb_resample,
};

/* ---- The module ---- */

static NbStatus inherit(NbScene *scene, size_t group, const NbGroupTraits *traits, NbError *error) {
    NB_TRY(nb_inherit_key(scene, group, "density", traits->density, error));
    if (nb_scene_group(scene, group)->rheology.values) return NB_OK;
    return nb_inherit_key(scene, group, "viscosity", traits->viscosity, error);
}

static float density_at(const void *context, const NbFrame *frame, int set, size_t index) {
    const NbScene *scene = context;
    if (set == NB_MOBILE && nb_water_of(scene)->fluids[nb_frame_material(frame, index)].is_gas)
        return (float)nb_gas_density(scene, frame, index);
    double rest = set == NB_MOBILE ? nb_water_of(scene)->fluids[nb_frame_material(frame, index)].density
                                   : nb_sph_keys(scene)->density;
    return (float)(rest * (1 + nb_softness(frame->fields.view_setting) * nb_frame_scalar(frame, index)));
}

/* Adding 0 turns a pressure of -0 into 0. */
static float pressure_at(const void *water, const NbFrame *frame, int set, size_t index) {
    (void)set;
    return (float)(0 + ((const NbWater *)water)->pressure_unit * nb_frame_scalar(frame, index));
}

static void begin_plan(NbScene *scene, NbProblems *problems) {
    NbWater *water = nb_water_of(scene);
    scene->solid_detail = scene->shape_detail = scene->scale.spacing;
    const NbField views[] = {{"density", NB_VIEW, NB_F32, 1, "kg/m^3", .context = scene, .view = density_at},
                             {"pressure", NB_VIEW, NB_F32, 1, "Pa", .context = water, .view = pressure_at}};
    NbError error;
    for (size_t k = 0; k < NB_COUNT(views); k++)
        nb_problems_note(problems, nb_fields_add(&scene->fields, views[k], &error), &error);
}

static double count_groups(NbScene *scene, NbProblems *problems) {
    NbError error;
    double count = nb_groups_plan(scene, problems);
    if (problems->count == 0) nb_problems_note(problems, nb_regions_index(scene, &error), &error);
    return count;
}

static void plan_groups(NbScene *scene, NbProblems *problems) {
    NbError error;
    NbWater *water = nb_water_of(scene);
    water->floods = nb_arena_allocate(&scene->arena, scene->groups.count, sizeof *water->floods);
    if (!nb_problems_note(problems, water->floods ? NB_OK : nb_fail_memory(&error), &error)) return;
    double count = count_groups(scene, problems);
    const NbSphKeys *sph = nb_sph_keys(scene);
    if (water->fluid_count == 0)
        choose_fluid(scene,
                     (NbFluid){sph->density, sph->viscosity, .surface_tension = fmax(sph->surface_tension, 0),
                               .name = ""},
                     &(int){0});
    bool walls_changed = false;
    if (problems->count == 0 && scene->counts[NB_SOLID] + count <= scene->most_particles)
        nb_problems_note(problems, nb_choose_sheet_sides(scene, &walls_changed, &error), &error);
    scene->counts[NB_MOBILE] += walls_changed ? count_groups(scene, problems) : count;
}

static NbStatus adjust(NbScene *scene, NbError *error) {
    nb_bins_free(&nb_water_of(scene)->placed);
    NB_TRY(nb_thin_walls_mark(scene, error));
    return nb_pack_near_cuts(scene, error);
}

static NbStatus inspect(NbScene *scene, NbError *error) {
    NB_TRY(nb_note_narrow_gaps(scene, error));
    NB_TRY(nb_find_free_surface(scene, error));
    return nb_measure_depths(scene, error);
}

static void free_water(NbScene *scene) {
    nb_points_free(&nb_water_of(scene)->cuts);
    nb_bins_free(&nb_water_of(scene)->placed);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    return scene->model->declare(scene->model_keys, scene, setup, error);
}

const NbModule nb_sph_module = {
    .family = &nb_fluid_family,
    .size = sizeof(NbWater),
    .inherit = inherit,
    .plan = {[NB_PLAN_START] = begin_plan, [NB_PLAN_GROUPS] = plan_groups},
    .fill = {[NB_FILL_GROUPS] = nb_groups_fill,
             [NB_FILL_ADJUST] = adjust,
             [NB_FILL_INSPECT] = inspect,
             [NB_FILL_SETTLE] = nb_water_settle},
    .free = free_water,
    .declare = declare,
};
