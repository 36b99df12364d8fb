/* The Vicsek model. The rules are in kernels/models/agents/vicsek.cl. */
#include "models/agents/abi.h"
#include "models/agents/agents.h"

#include <stdio.h>

enum { ANGULAR, VECTORIAL };
enum { BACKWARD, FORWARD };

typedef struct {
    double speed, radius, noise;
    int noise_type, update;
} Traits;

typedef struct {
    Traits own;
    const char *name;
} Species;

typedef struct {
    Traits all;
    NbList species;
    int64_t nearest;
} Vicsek;

// clang-format off
#define TRAIT_KEYS(of_model) \
    {NB_KEY(Traits, radius, NUMBER), NB_PRESET(of_model, "1"), NB_RADIUS_RANGE, \
     .help = "how far an agent sees"}, \
    {NB_KEY(Traits, speed, NUMBER), .required = (of_model), NB_SPEED_RANGE(of_model), \
     .help = NB_SPEED_HELP(of_model)}, \
    {NB_KEY(Traits, noise, NUMBER), .required = (of_model), NB_NOT_NEGATIVE, \
     .help = "the width of the random turn, in radians; or if vectorial, its weight from 0 to about 1"}, \
    {NB_KEY(Traits, noise_type, CHOICE), NB_PRESET(of_model, "\"angular\""), \
     .choices = NB_NAMES("angular", "vectorial"), \
     .help = "whether noise turns the mean heading, or is added to the sum"}, \
    {NB_KEY(Traits, update, CHOICE), NB_PRESET(of_model, "\"backward\""), \
     .choices = NB_NAMES("backward", "forward"), \
     .help = "whether the move uses the old heading, or the new one"}
// clang-format on

static const NbKey species_keys[] = {NB_SPECIES_NAME_KEY(Species), TRAIT_KEYS(false), {0}};
static const NbTable species_table = {NULL, species_keys, sizeof(Species)};
static const NbKey keys[] = {
    TRAIT_KEYS(true), NB_SPECIES_KEY(Vicsek, species_table), NB_NEAREST_KEY(Vicsek), {0}};

static const char *const sums[] = {"x", "y", "z", "neighbors", NULL};

static NbStatus resolve(void *values, const NbScene *scene, NbModelScale *scale, NbError *error) {
    (void)error;
    const Vicsek *vicsek = values;
    NbSpecies species = nb_species_of(scene, vicsek);
    *scale = (NbModelScale){.speed = vicsek->all.speed, .nearest = nb_nearest(vicsek->nearest)};
    for (size_t kind = nb_species_kinds(scene, species); kind-- > 0;) {
        Traits traits;
        nb_species_traits(species, kind, &traits);
        scale->radius = fmax(scale->radius, traits.radius);
    }
    return NB_OK;
}

static void put(const void *values, const NbScene *scene, void *row) {
    const Traits *traits = values;
    double radius = traits->radius / scene->space.radius;
    *(NbVicsekRow *)row = (NbVicsekRow){.speed = (float)traits->speed,
                                        .noise = (float)traits->noise,
                                        .radius_squared = (float)(radius * radius),
                                        .is_vectorial = traits->noise_type == VECTORIAL ? 1.0F : 0.0F,
                                        .moves_forward = traits->update == FORWARD ? 1.0F : 0.0F};
}

static const NbSwimmers swimmers = {(const char *const[]){NB_VICSEK_CONSTANTS(NB_CONSTANT_NAME) NULL}, put,
                                    NAN};

static NbStatus declare(void *values, const NbScene *scene, NbSetup *setup, NbError *error) {
    const Vicsek *vicsek = values;
    nb_add_agent_rule(&setup->plan, (NbStage){"align", .sums = sums}, "models/agents/vicsek.cl");
    NB_TRY(nb_declare_swimmers(&swimmers, vicsek, scene, setup, error));
    if (setup->wants_only_constants) return NB_OK;
    bool is_vectorial = vicsek->all.noise_type == VECTORIAL, moves_forward = vicsek->all.update == FORWARD;
    for (size_t k = 0; k < vicsek->species.count; k++) {
        const Traits *own = &((const Species *)vicsek->species.items)[k].own;
        is_vectorial |= own->noise_type == VECTORIAL;
        moves_forward |= own->update == FORWARD;
        NbShortText path = nb_key_path("model.species", k, "radius");
        const char *reason =
            "with model.nearest, agents see the nearest at any distance; remove one of the two";
        if (vicsek->nearest != NB_UNSET)
            NB_TRY(nb_setup_overrule(
                setup, (NbOverruledKey){path.text, reason, .misleads = !isnan(own->radius)}, error));
    }
    nb_plan_switch(&setup->plan, "VECTORIAL", is_vectorial);
    nb_plan_switch(&setup->plan, "UPDATES_FORWARD", moves_forward);
    snprintf(setup->summary, sizeof setup->summary, "radius %g, speed %g, noise %g", vicsek->all.radius,
             vicsek->all.speed, vicsek->all.noise);
    return NB_OK;
}

static void find_sights(const void *values, const NbScene *scene, size_t who, NbSight *sights) {
    NbSpecies species = nb_species_of(scene, values);
    Traits traits;
    nb_species_traits(species, nb_group_kind(scene, species, who), &traits);
    for (size_t whom = 0; whom < scene->groups.count && !scene->scale.nearest; whom++)
        sights[whom].range = traits.radius;
}

const NbModel nb_vicsek_model = {
    .table = {"vicsek", keys, sizeof(Vicsek)},
    .family = &nb_agent_family,
    .stability_advice = "Lower model.speed or time.dt",
    .resolve = resolve,
    .declare = declare,
    .sights = find_sights,
};
