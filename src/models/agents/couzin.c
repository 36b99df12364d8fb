/* Couzin's zones of repulsion, orientation and attraction. The rules are in kernels/models/agents/couzin.cl.
 */
#include "models/agents/abi.h"
#include "models/agents/agents.h"

#include <stdio.h>

typedef struct {
    double speed, repulsion_radius, orientation_width, attraction_width;
    double view, turn_rate, noise, avoidance_radius;
} Traits;

typedef struct {
    Traits own;
    const char *name;
} Species;

typedef struct {
    Traits all;
    NbList species;
    int64_t nearest;
} Couzin;

// clang-format off
#define TRAIT_KEYS(of_model) \
    {NB_KEY(Traits, speed, NUMBER), NB_PRESET(of_model, "3"), NB_SPEED_RANGE(of_model), \
     .help = NB_SPEED_HELP(of_model)}, \
    {NB_KEY(Traits, repulsion_radius, NUMBER), NB_PRESET(of_model, "1"), NB_RADIUS_RANGE, \
     .help = "the inner zone's radius"}, \
    {NB_KEY(Traits, orientation_width, NUMBER), .required = (of_model), .min = 0, .max = 1e9, \
     .help = "the middle zone's width"}, \
    {NB_KEY(Traits, attraction_width, NUMBER), .required = (of_model), .min = 0, .max = 1e9, \
     .help = "the outer zone's width"}, \
    {NB_KEY(Traits, view, NUMBER), NB_PRESET(of_model, "270"), NB_VIEW_RANGE, .help = "the field of view"}, \
    {NB_KEY(Traits, turn_rate, NUMBER), NB_PRESET(of_model, "40"), NB_NOT_NEGATIVE, .unit = "degrees/time", \
     .help = "the fastest turn"}, \
    {NB_KEY(Traits, noise, NUMBER), NB_PRESET(of_model, "0.05"), .min = 0, .max = 1e3, .unit = "radians", \
     .help = "the standard deviation of the error in the desired heading"}, \
    {NB_KEY(Traits, avoidance_radius, NUMBER), NB_RADIUS_RANGE, \
     .help = "solids this near repel; by default the radius of its tightest turn, and the inner zone's"}
// clang-format on

static const NbKey species_keys[] = {NB_SPECIES_NAME_KEY(Species), TRAIT_KEYS(false), {0}};
static const NbTable species_table = {NULL, species_keys, sizeof(Species)};
static const NbKey keys[] = {
    TRAIT_KEYS(true), NB_SPECIES_KEY(Couzin, species_table), NB_NEAREST_KEY(Couzin), {0}};

static const char *const sums[] = {"repelling", "away_x",  "away_y",   "away_z",   "orienting", "along_x",
                                   "along_y",   "along_z", "toward_x", "toward_y", "toward_z",  NULL};

static double outer_radius(const Traits *traits) {
    return traits->repulsion_radius + traits->orientation_width + traits->attraction_width;
}

static NbStatus resolve(void *values, const NbScene *scene, NbModelScale *scale, NbError *error) {
    (void)error;
    const Couzin *couzin = values;
    NbSpecies species = nb_species_of(scene, couzin);
    *scale = (NbModelScale){.speed = couzin->all.speed, .nearest = nb_nearest(couzin->nearest)};
    for (size_t kind = nb_species_kinds(scene, species); kind-- > 0;) {
        Traits traits;
        nb_species_traits(species, kind, &traits);
        scale->radius = fmax(scale->radius, outer_radius(&traits));
    }
    return NB_OK;
}

/* The default follows the tightest turn. Where that is not one number, the kernel works it out. */
static void settle_avoidance(Couzin *couzin, const NbScene *scene) {
    Traits *all = &couzin->all;
    bool turns_differ =
        nb_ramps_name(scene->ramps, "model.speed") || nb_ramps_name(scene->ramps, "model.turn_rate");
    for (size_t k = 0; k < scene->groups.count; k++)
        turns_differ |=
            !isnan(nb_scene_group(scene, k)->speed) && nb_scene_group(scene, k)->speed != all->speed;
    if (!isnan(all->avoidance_radius) || couzin->species.count > 0 ||
        (turns_differ && scene->solid_count > 0))
        return;
    double tightest = all->speed / (all->turn_rate * M_PI / 180);
    all->avoidance_radius = fmin(fmin(all->repulsion_radius + tightest, outer_radius(all)), 1e9);
}

static void put(const void *values, const NbScene *scene, void *row) {
    const Traits *traits = values;
    double radius = scene->space.radius;
    *(NbCouzinRow *)row = (NbCouzinRow){
        .speed = (float)traits->speed,
        .repulsion_radius = (float)(traits->repulsion_radius / radius),
        .orientation_radius = (float)((traits->repulsion_radius + traits->orientation_width) / radius),
        .outer_radius = (float)(outer_radius(traits) / radius),
        .view_cosine = (float)nb_view_cosine(traits->view),
        .turn_rate = (float)(traits->turn_rate * M_PI / 180),
        .noise = (float)traits->noise,
        .avoidance_radius =
            (float)(isnan(traits->avoidance_radius) ? -1 : traits->avoidance_radius / radius)};
}

static const NbSwimmers swimmers = {(const char *const[]){NB_COUZIN_CONSTANTS(NB_CONSTANT_NAME) NULL}, put,
                                    3};

static NbStatus declare(void *values, const NbScene *scene, NbSetup *setup, NbError *error) {
    Couzin *couzin = values;
    const Traits *all = &couzin->all;
    nb_add_agent_rule(&setup->plan, (NbStage){"zones", .sums = sums}, "models/agents/couzin.cl");
    settle_avoidance(couzin, scene);
    if (!setup->wants_only_constants)
        snprintf(setup->summary, sizeof setup->summary, "zones out to %g, %g and %g; speed %g",
                 all->repulsion_radius, all->repulsion_radius + all->orientation_width, outer_radius(all),
                 all->speed);
    return nb_declare_swimmers(&swimmers, couzin, scene, setup, error);
}

static void find_sights(const void *values, const NbScene *scene, size_t who, NbSight *sights) {
    NbSpecies species = nb_species_of(scene, values);
    Traits traits;
    nb_species_traits(species, nb_group_kind(scene, species, who), &traits);
    for (size_t whom = 0; whom < scene->groups.count; whom++)
        sights[whom] =
            (NbSight){outer_radius(&traits), scene->scale.nearest > 0, traits.view, traits.repulsion_radius};
}

const NbModel nb_couzin_model = {
    .table = {"couzin", keys, sizeof(Couzin)},
    .family = &nb_agent_family,
    .stability_advice = "Lower model.speed or time.dt",
    .resolve = resolve,
    .declare = declare,
    .sights = find_sights,
};
