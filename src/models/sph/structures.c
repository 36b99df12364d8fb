#include "models/sph/structures.h"

#include "solids/walls.h"

/* With no water to set the step, it has at most so many substeps, so that probes can follow the solids. */
#define DRY_SUBSTEPS 16

/* And a solid is taken to move at no less than this share of the speed of its shear waves. */
#define DRY_SPEED 1e-3

static bool is_used(const NbScene *scene) {
    return nb_solids_of(scene)->are_elastic;
}

static double shear_speed(const NbElastic *elastic) {
    return sqrt(elastic->material.shear / elastic->material.density);
}

/* The water's, before anything shortens it. */
static double usual_step(const NbScene *scene) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    return isnan(scene->fixed_step) ? sph->cfl * nb_smoothing_length(sph) / nb_water_of(scene)->sound_speed
                                    : scene->fixed_step;
}

/* ---- Set-up ---- */

/* Water that feels where the walls are, and not how they move, would feed the modes that are quicker than its
 * step. */
static void check_density_method(NbScene *scene, NbProblems *problems) {
    NbError error;
    if (!is_used(scene) || nb_sph_keys(scene)->density_method != NB_SUMMATION) return;
    nb_problems_note(
        problems,
        nb_fail(&error, NB_BAD_INPUT,
                "model.density_method is summation, which would set an elastic solid ringing; remove it"),
        &error);
}

/* The sound speed follows from these. */
static NbStatus note_speeds(NbScene *scene, NbError *error) {
    int64_t count = (int64_t)scene->points[NB_MOBILE].count;
    if (!is_used(scene)) return NB_OK;
    NB_TRY(nb_ranks_sum(scene->ranks, &count, 1, error));
    bool is_dry = count == 0 && scene->openings.count == 0;
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        const NbElastic *elastic = solid->elastic;
        if (!elastic) continue;
        for (size_t k = 0; k < elastic->mesh.node_count; k++)
            scene->driven_speed = fmax(scene->driven_speed, nb_length(elastic->start[k].velocity));
        if (is_dry) scene->driven_speed = fmax(scene->driven_speed, DRY_SPEED * shear_speed(elastic));
        if (is_dry) scene->longest_step = fmin(scene->longest_step, DRY_SUBSTEPS * elastic->substep);
    }
    return NB_OK;
}

/* A light solid's surface rings against the water. It has the mass of the layers that a wave crosses in a
 * step.
 */
static void note_mass_ratio(const NbScene *scene, const NbElastic *elastic) {
    NbSolids *all = nb_solids_of(scene);
    double spacing = scene->scale.spacing,
           layers =
               nb_clamp(shear_speed(elastic) * usual_step(scene), spacing, elastic->thickness / 2) / spacing,
           ratio = layers * elastic->material.density / all->top_density;
    all->least_mass_ratio = fmin(all->least_mass_ratio, ratio);
    all->least_pushed_ratio = fmin(all->least_pushed_ratio, ratio);
}

static NbStatus settle(NbScene *scene, NbError *error) {
    for (size_t k = 0; k < scene->solid_count; k++) {
        const NbElastic *elastic = scene->solids[k].elastic;
        if (!elastic) continue;
        if (scene->mobile_count > 0 || scene->openings.count > 0) note_mass_ratio(scene, elastic);
        NbShortText label = nb_item_label("solids", k, scene->solids[k].keys->name);
        double step = isnan(scene->fixed_step) ? fmin(usual_step(scene), scene->longest_step)
                                               : scene->fixed_step,
               substeps = ceil(step / elastic->substep - 1e-6);
        if (substeps > NB_MAX_ELASTIC_SUBSTEPS)
            return nb_fail(error, NB_BAD_INPUT,
                           "%s would need %.3g substeps in a step, and the limit is %d; lower its "
                           "elastic.poisson_ratio or elastic.youngs_modulus, or lower time.dt",
                           label.text, substeps, NB_MAX_ELASTIC_SUBSTEPS);
        if (substeps > 1)
            nb_text_add(&scene->notes, "%s needs about %.0f substeps in a step\n", label.text, substeps);
    }
    return NB_OK;
}

/* ---- Running ---- */

NbStatus nb_structures_step(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    NbWalls *walls = nb_walls_of(stepper);
    const NbScene *scene = walls->scene;
    const NbWater *water = nb_water_of(scene);
    NbElasticSurroundings round = {&walls->bodies,
                                   .impulse_unit = water->pressure_unit * water->volume / water->sound_speed,
                                   .rigid_speed = walls->top_speed, .usual_step = usual_step(scene)};
    nb_add_scaled(scene->scale.gravity, 1, walls->outside, round.gravity);
    return nb_elastics_step(walls->elastics, &round, time, error);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)scene, (void)error;
    nb_plan_file(&setup->plan, NB_HELPERS, "models/sph/structures.cl");
    return NB_OK;
}

const NbModule nb_structures_module = {.family = &nb_fluid_family,
                                       .plan = {[NB_PLAN_EXTRAS] = check_density_method},
                                       .fill = {[NB_FILL_INSPECT] = note_speeds, [NB_FILL_SETTLE] = settle},
                                       .is_used = is_used,
                                       .declare = declare};
