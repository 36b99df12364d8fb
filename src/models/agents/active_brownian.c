/* Active Brownian particles with a soft repulsion. The rules are in kernels/models/agents/active_brownian.cl.
 */
#include "models/agents/abi.h"
#include "models/agents/agents.h"

#include <stdio.h>

typedef struct {
    double speed, radius, rotational_diffusion, diffusion, stiffness;
} Traits;

typedef struct {
    Traits own;
    const char *name;
} Species;

typedef struct {
    Traits all;
    NbList species;
} ActiveBrownian;

// clang-format off
#define TRAIT_KEYS(of_model) \
    {NB_KEY(Traits, radius, NUMBER), NB_PRESET(of_model, "1"), NB_RADIUS_RANGE, \
     .help = "how far the repulsion reaches, which is a particle's diameter"}, \
    {NB_KEY(Traits, speed, NUMBER), .required = (of_model), .min = 0, .max = 1e9, \
     .help = NB_SPEED_HELP(of_model)}, \
    {NB_KEY(Traits, rotational_diffusion, NUMBER), .required = (of_model), NB_NOT_NEGATIVE, \
     .unit = "radians^2/time", .help = "how fast the heading wanders"}, \
    {NB_KEY(Traits, diffusion, NUMBER), NB_PRESET(of_model, "0"), NB_NOT_NEGATIVE, \
     .help = "the translational diffusion constant"}, \
    {NB_KEY(Traits, stiffness, NUMBER), NB_PRESET(of_model, "0"), NB_NOT_NEGATIVE, .unit = "1/time", \
     .help = "the speed of parting, for each length of overlap"}
// clang-format on

static const NbKey species_keys[] = {NB_SPECIES_NAME_KEY(Species), TRAIT_KEYS(false), {0}};
static const NbTable species_table = {NULL, species_keys, sizeof(Species)};
static const NbKey keys[] = {TRAIT_KEYS(true), NB_SPECIES_KEY(ActiveBrownian, species_table), {0}};

static const char *const sums[] = {"x", "y", "z", "contacts", NULL};

/* The largest diameter and the largest stiffness, which no pair's means can pass. */
static Traits largest_traits(const ActiveBrownian *model, const NbScene *scene) {
    NbSpecies species = nb_species_of(scene, model);
    Traits most = {0}, traits;
    for (size_t kind = nb_species_kinds(scene, species); kind-- > 0;) {
        nb_species_traits(species, kind, &traits);
        most.radius = fmax(most.radius, traits.radius);
        most.stiffness = fmax(most.stiffness, traits.stiffness);
    }
    return most;
}

static NbStatus resolve(void *values, const NbScene *scene, NbModelScale *scale, NbError *error) {
    (void)error;
    const ActiveBrownian *model = values;
    *scale =
        (NbModelScale){largest_traits(model, scene).radius, .speed = fmax(model->all.speed, NB_LEAST_SPEED)};
    return NB_OK;
}

/* With z contacts all round, the quickest mode decays at 2 k z / dimensions, and Euler's step is stable up to
 * 2 over that. A third more than close packing's 6 or 12 contacts are assumed, since they can form in one
 * step. */
static void limit_step(double stiffness, int dimensions, NbSetup *setup) {
    double per_contact = stiffness / dimensions;
    setup->plan.excess.fixed = (float)(per_contact * (dimensions == 2 ? 8 : 16));
    setup->plan.excess.per_peak[NB_PEAK_SCALAR] = (float)per_contact;
    setup->plan.stiff_keys = "model.stiffness, at this crowding,";
}

static void put(const void *values, const NbScene *scene, void *row) {
    const Traits *traits = values;
    double stiffness = traits->stiffness * scene->space.radius; /* overlaps are in radii */
    bool mixes = ((const ActiveBrownian *)scene->model_keys)->species.count > 0;
    *(NbBrownianRow *)row = (NbBrownianRow){.speed = (float)traits->speed,
                                            .diameter = (float)(traits->radius / scene->space.radius),
                                            .root_of_stiffness = mixes ? (float)sqrt(stiffness) : 0,
                                            .stiffness = (float)stiffness,
                                            .rotational_diffusion = (float)traits->rotational_diffusion,
                                            .diffusion = (float)traits->diffusion};
}

static const NbSwimmers swimmers = {(const char *const[]){NB_BROWNIAN_CONSTANTS(NB_CONSTANT_NAME) NULL}, put,
                                    NAN};

static NbStatus declare(void *values, const NbScene *scene, NbSetup *setup, NbError *error) {
    const ActiveBrownian *model = values;
    double stiffness = largest_traits(model, scene).stiffness;
    nb_add_agent_rule(&setup->plan, (NbStage){"repel", .sums = sums}, "models/agents/active_brownian.cl");
    NB_TRY(nb_declare_swimmers(&swimmers, model, scene, setup, error));
    nb_plan_param(&setup->plan, "most_stiffness", stiffness * scene->space.radius);
    if (setup->wants_only_constants) return NB_OK;
    setup->plan.shifts = true;
    bool repels = stiffness > 0 || nb_ramps_name(scene->ramps, "model.stiffness") || model->species.count > 0;
    int dimensions = scene->space.dimensions;
    if (nb_setup_feature(setup, "REPELS", repels)) /* the scalar counts contacts */
        setup->plan.peak[NB_PEAK_SCALAR] =
            (float)(scene->crowding * pow(scene->scale.radius / scene->space.radius, dimensions));
    limit_step(stiffness, dimensions, setup);
    snprintf(setup->summary, sizeof setup->summary, "diameter %g, speed %g, persistence time %g",
             model->all.radius, model->all.speed, 1 / model->all.rotational_diffusion);
    return NB_OK;
}

static void find_sights(const void *values, const NbScene *scene, size_t who, NbSight *sights) {
    NbSpecies species = nb_species_of(scene, values);
    Traits own, other;
    nb_species_traits(species, nb_group_kind(scene, species, who), &own);
    for (size_t whom = 0; whom < scene->groups.count; whom++) {
        nb_species_traits(species, nb_group_kind(scene, species, whom), &other);
        sights[whom].range = (own.radius + other.radius) / 2;
    }
}

const NbModel nb_active_brownian_model = {
    .table = {"active_brownian", keys, sizeof(ActiveBrownian)},
    .family = &nb_agent_family,
    .stability_advice = "Lower model.speed, model.diffusion or time.dt",
    .resolve = resolve,
    .declare = declare,
    .sights = find_sights,
};
