/* Reynolds' boids, of one kind or of many. The rules are in kernels/models/boids.cl. */
#include "models/agents.h"

#include <float.h>
#include <stdio.h>

/* The table of who does what to whom grows with the square of this. */
enum { MOST_SPECIES = 256 };

/* What the model gives all boids, and a species may give its own. */
typedef struct {
    double radius, separation_radius;
    double cohesion, alignment, separation;
    double min_speed, max_speed, max_force, view;
    double avoidance, avoidance_radius, goal_weight;
    NbVector goal, direction;
} Traits;

typedef struct {
    Traits own; /* first, as in Boids, so that both have the same keys */
    const char *name;
} Species;

enum { FLOCK, IGNORE, CHASE, FLEE };

typedef struct {
    const char *who, *whom;
    int does;
    double range, weight, capture;
} Interaction;

typedef struct {
    Traits all;
    NbList species, interactions;
    NbVector wind;
    int64_t nearest;
} Boids;

// clang-format off
#define TRAIT_KEYS(of_model, one, zero)                                                                        \
    {NB_KEY(Traits, radius, NUMBER), .required = (of_model), NB_RADIUS_RANGE, .help = "how far a boid sees"},  \
    {NB_KEY(Traits, separation_radius, NUMBER), NB_NOT_NEGATIVE,                                               \
     .help = "boids closer than this push apart; by default 0.4 of the radius"},                               \
    {NB_KEY(Traits, cohesion, NUMBER), .preset = (one), NB_NOT_NEGATIVE,                                       \
     .help = "the pull toward the neighbors' mean position"},                                                  \
    {NB_KEY(Traits, alignment, NUMBER), .preset = (one), NB_NOT_NEGATIVE,                                      \
     .help = "the pull toward the neighbors' mean velocity"},                                                  \
    {NB_KEY(Traits, separation, NUMBER), .preset = (one), NB_NOT_NEGATIVE,                                     \
     .help = "the push from one neighbor at no distance"},                                                     \
    {NB_KEY(Traits, min_speed, NUMBER), .preset = (zero), NB_NOT_NEGATIVE, .help = "the least speed"},         \
    {NB_KEY(Traits, max_speed, NUMBER), NB_NOT_NEGATIVE, .help = "the greatest speed; by default no limit"},   \
    {NB_KEY(Traits, max_force, NUMBER), NB_NOT_NEGATIVE, .help = "the greatest acceleration; likewise"},       \
    {NB_KEY(Traits, view, NUMBER), NB_VIEW_RANGE, .help = "the field of view; by default all round"},          \
    {NB_KEY(Traits, avoidance, NUMBER), NB_NOT_NEGATIVE,                                                       \
     .help = "the push from a solid at no distance; by default enough to turn in time"},                   \
    {NB_KEY(Traits, avoidance_radius, NUMBER), NB_RADIUS_RANGE,                                                \
     .help = "solids closer than this push; by default the radius"},                                           \
    {NB_KEY(Traits, goal, VECTOR), NB_ANY_SIGN, .help = "a point to make for"},                                \
    {NB_KEY(Traits, direction, VECTOR), NB_ANY_SIGN, .help = "or a direction to prefer"},                      \
    {NB_KEY(Traits, goal_weight, NUMBER), NB_NOT_NEGATIVE, .help = "the pull that way; by default 1"}
// clang-format on

static const NbKey species_keys[] = {{NB_KEY(Species, name, TEXT), .required = true, .allows_index = true,
                                      .help = "that of a group in particles"},
                                     TRAIT_KEYS(false, NULL, NULL),
                                     {0}};

static const NbKey interaction_keys[] = {
    {NB_KEY(Interaction, who, TEXT), .required = true, .allows_index = true, .help = "the group that acts"},
    {NB_KEY(Interaction, does, CHOICE), .required = true,
     .choices = NB_NAMES("flock", "ignore", "chase", "flee"), .help = "flock, ignore, chase or flee"},
    {NB_KEY(Interaction, whom, TEXT), .required = true, .allows_index = true,
     .help = "the group that it reacts to"},
    {NB_KEY(Interaction, range, NUMBER), NB_RADIUS_RANGE,
     .help = "within which it does; by default its radius"},
    {NB_KEY(Interaction, weight, NUMBER), NB_NOT_NEGATIVE,
     .help = "the acceleration of a chase or a flight; by default 1"},
    {NB_KEY(Interaction, capture, NUMBER), NB_RADIUS_RANGE, .help = "prey closer than this is removed"},
    {0}};

static const NbTable species_table = {NULL, species_keys, sizeof(Species)};
static const NbTable interaction_table = {NULL, interaction_keys, sizeof(Interaction)};

static const NbKey keys[] = {
    TRAIT_KEYS(true, "1", "0"),
    {NB_KEY(Boids, species, OBJECTS), .table = &species_table, .help = "groups with values of their own"},
    {NB_KEY(Boids, interactions, OBJECTS), .table = &interaction_table,
     .help = "who flocks with, chases or flees whom"},
    {NB_KEY(Boids, wind, VECTOR), NB_ANY_SIGN, .help = "a velocity that carries all boids along"},
    NB_NEAREST_KEY(Boids),
    {0}};

#define SUMS NB_NAMES("neighbors", "pull_x", "pull_y", "pull_z", "push_x", "push_y", "push_z")

static const NbPass plain_passes[] = {{"steer", SUMS, NB_AGENT_PASS}, {0}};
static const NbPass species_passes[] = {{"steer", SUMS, NB_AGENT_PASS, .chooses = true}, {0}};

static double or_else(double value, double fallback) {
    return isnan(value) ? fallback : value;
}

static NbStatus check_traits(const Traits *traits, const char *path, NbError *error) {
    if (traits->goal.components && traits->direction.components)
        return nb_fail(error, NB_BAD_INPUT, "%s has both goal and direction; keep one", path);
    if (traits->direction.components && nb_length(traits->direction.at) == 0)
        return nb_fail(error, NB_BAD_INPUT, "%s.direction is zero; remove it", path);
    if (!(traits->min_speed > traits->max_speed)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "%s.min_speed is %g; expected at most %s.max_speed, %g", path,
                   traits->min_speed, path, traits->max_speed);
}

static Traits traits_of(const Boids *boids, const Species *species) {
    Traits traits = species->own;
    for (const NbKey *key = species_keys; key->name; key++) {
        if (key->type != NB_KEY_NUMBER) continue;
        double *own = (double *)((char *)&traits + key->offset);
        *own = or_else(*own, *(const double *)((const char *)&boids->all + key->offset));
    }
    if (!traits.goal.components && !traits.direction.components) {
        traits.goal = boids->all.goal;
        traits.direction = boids->all.direction;
    }
    return traits;
}

/* The engine's radius, which takes in every range. */
static double widest_range(const Boids *boids) {
    double range = boids->all.radius;
    for (size_t k = 0; k < boids->species.count; k++)
        range = fmax(range, ((const Species *)boids->species.items)[k].own.radius);
    for (size_t k = 0; k < boids->interactions.count; k++) {
        const Interaction *item = (const Interaction *)boids->interactions.items + k;
        range = fmax(range, fmax(item->range, item->capture));
    }
    return range;
}

static NbStatus resolve(void *values, int dimensions, NbModelScale *scale, NbError *error) {
    (void)dimensions;
    Boids *boids = values;
    boids->all.separation_radius = or_else(boids->all.separation_radius, 0.4 * boids->all.radius);
    NB_TRY(check_traits(&boids->all, "model", error));
    for (size_t k = 0; k < boids->species.count; k++) {
        Traits traits = traits_of(boids, (const Species *)boids->species.items + k);
        NB_TRY(check_traits(&traits, nb_key_path("model.species", k, NULL).text, error));
    }
    for (size_t k = 0; k < boids->interactions.count; k++) {
        const Interaction *item = (const Interaction *)boids->interactions.items + k;
        if (item->does != CHASE && !isnan(item->capture))
            return nb_fail(error, NB_BAD_INPUT, "model.interactions.%zu.capture is for a chase; remove it",
                           k);
        if (boids->nearest != NB_UNSET && !isnan(item->capture))
            return nb_fail(error, NB_BAD_INPUT,
                           "model.interactions.%zu.capture cannot go with model.nearest, by which prey would "
                           "often not see its captor; remove one",
                           k);
        if (item->does < CHASE && !isnan(item->weight))
            return nb_fail(error, NB_BAD_INPUT,
                           "model.interactions.%zu.weight is for a chase or a flight; remove it", k);
    }
    *scale = (NbModelScale){widest_range(boids), .usual_range = boids->all.radius,
                            .nearest = nb_nearest(boids->nearest)};
    return NB_OK;
}

/* ---- The table of species: their traits, and then what each does about each ---- */

static void put_traits(NbBoidTraits *row, const Traits *traits, const NbSceneFacts *facts, double radius) {
    double range = or_else(traits->avoidance_radius, traits->radius);
    *row =
        (NbBoidTraits){.cohesion = (float)(traits->cohesion * radius), /* offsets are in radii */
                       .alignment = (float)traits->alignment,
                       .separation = (float)traits->separation,
                       .inverse_separation_radius = (float)(radius / fmax(traits->separation_radius, 1e-28)),
                       .min_speed = (float)traits->min_speed,
                       .max_speed = (float)or_else(traits->max_speed, FLT_MAX),
                       .max_force = (float)or_else(traits->max_force, FLT_MAX),
                       .view_cosine = (float)nb_view_cosine(or_else(traits->view, 360)),
                       .avoidance = (float)or_else(traits->avoidance, -1),
                       .avoidance_radius = (float)(range / radius),
                       .goal_weight = (float)or_else(traits->goal_weight, 1),
                       .goal_is_point = traits->goal.components > 0 ? 1.0F : 0.0F,
                       .radius = (float)(traits->radius / radius)};
    for (int axis = 0; axis < 3; axis++) {
        row->goal[axis] =
            (float)(traits->goal.components ? (traits->goal.at[axis] - facts->origin[axis]) / radius
                                            : traits->direction.at[axis]);
    }
}

static NbStatus fill_traits(const Boids *boids, const NbSceneFacts *facts, NbBoidTraits *rows,
                            NbError *error) {
    bool given[MOST_SPECIES] = {0};
    double radius = widest_range(boids);
    for (size_t k = 0; k < facts->group_count; k++) put_traits(&rows[k], &boids->all, facts, radius);
    for (size_t k = 0, group = 0; k < boids->species.count; k++) {
        const Species *species = (const Species *)boids->species.items + k;
        NB_TRY(
            nb_find_group(facts, nb_key_path("model.species", k, "name").text, species->name, &group, error));
        if (given[group])
            return nb_fail(error, NB_BAD_INPUT, "model.species.%zu names a group again; join the two", k);
        given[group] = true;
        Traits traits = traits_of(boids, species);
        put_traits(&rows[group], &traits, facts, radius);
    }
    return NB_OK;
}

static NbStatus fill_attitudes(const Boids *boids, const NbSceneFacts *facts, NbBoidTraits *traits,
                               NbModelSetup *setup, NbError *error) {
    size_t count = facts->group_count;
    NbBoidAttitude *rows = (NbBoidAttitude *)(traits + count);
    bool *given = nb_arena_allocate(setup->arena, count * count, sizeof *given);
    if (!given) return nb_fail_memory(error);
    for (size_t k = 0; k < count * count; k++) {
        bool flocks = k / count == k % count || boids->interactions.count == 0;
        rows[k] = (NbBoidAttitude){.flock_range = flocks ? traits[k / count].radius : 0, .range = 1};
    }
    double radius = widest_range(boids);
    for (size_t k = 0, who = 0, whom = 0; k < boids->interactions.count; k++) {
        const Interaction *item = (const Interaction *)boids->interactions.items + k;
        NB_TRY(
            nb_find_group(facts, nb_key_path("model.interactions", k, "who").text, item->who, &who, error));
        NB_TRY(nb_find_group(facts, nb_key_path("model.interactions", k, "whom").text, item->whom, &whom,
                             error));
        if (given[who * count + whom])
            return nb_fail(error, NB_BAD_INPUT,
                           "model.interactions.%zu has the who and whom of an earlier one; keep one", k);
        given[who * count + whom] = true;
        NbBoidAttitude *row = &rows[who * count + whom];
        row->range = (float)or_else(item->range / radius, traits[who].radius);
        row->flock_range = item->does == FLOCK ? row->range : 0;
        row->drive = (float)or_else(item->weight, 1) * (float)((item->does == CHASE) - (item->does == FLEE));
        if (item->does == FLEE) traits[who].most_flight = fmaxf(traits[who].most_flight, -row->drive);
        if (!isnan(item->capture)) rows[whom * count + who].captured_within = (float)(item->capture / radius);
        setup->captures |= !isnan(item->capture);
    }
    return NB_OK;
}

static bool is_plain(const Boids *boids, const NbSceneFacts *facts) {
    const Traits *all = &boids->all;
    return !boids->species.count && !boids->interactions.count && !facts->has_solids &&
           isnan(all->max_force) && isnan(all->view) && !all->goal.components && !all->direction.components;
}

static NbStatus derive_species(const Boids *boids, const NbSceneFacts *facts, NbModelSetup *setup,
                               NbError *error) {
    size_t count = facts->group_count;
    if (count > MOST_SPECIES)
        return nb_fail(error, NB_BAD_INPUT,
                       "particles is a list of %zu; with these keys of the model the limit is %d", count,
                       MOST_SPECIES);
    setup->passes = species_passes;
    setup->table_count = count * (sizeof(NbBoidTraits) + count * sizeof(NbBoidAttitude)) / sizeof(float);
    setup->table = nb_arena_allocate(setup->arena, setup->table_count, sizeof(float));
    if (!setup->table) return nb_fail_memory(error);
    NB_TRY(fill_traits(boids, facts, (NbBoidTraits *)setup->table, error));
    return fill_attitudes(boids, facts, (NbBoidTraits *)setup->table, setup, error);
}

static NbStatus derive(void *values, int dimensions, const NbSceneFacts *facts, NbModelSetup *setup,
                       NbError *error) {
    (void)dimensions;
    const Boids *boids = values;
    snprintf(setup->summary, sizeof setup->summary, "radius %g, separation radius %g", boids->all.radius,
             boids->all.separation_radius);
    nb_setup_vector(setup, NB_NAMES("wind_x", "wind_y", "wind_z"), boids->wind.at, 1);
    setup->shifts = boids->wind.components > 0;
    nb_setup_switch(setup, "SPECIES", is_plain(boids, facts) ? 0 : (int)facts->group_count);
    if (!is_plain(boids, facts) && facts->group_count > 0) return derive_species(boids, facts, setup, error);

    NbBoidTraits traits;
    put_traits(&traits, &boids->all, facts, boids->all.radius);
    nb_setup_param(setup, "cohesion", traits.cohesion);
    nb_setup_param(setup, "alignment", traits.alignment);
    nb_setup_param(setup, "separation", traits.separation);
    nb_setup_param(setup, "inverse_separation_radius", traits.inverse_separation_radius);
    nb_setup_param(setup, "min_speed", traits.min_speed);
    nb_setup_param(setup, "max_speed", traits.max_speed);
    return NB_OK;
}

const NbModel nb_boids_model = {
    .table = {"boids", keys, sizeof(Boids)},
    .kernel_file = "models/boids.cl",
    .passes = plain_passes,
    .default_boundary = NB_REFLECT,
    .stability_advice = "Set model.max_speed, or lower time.dt or the model's weights",
    .resolve = resolve,
    .derive = derive,
};
