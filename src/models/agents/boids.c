/* Reynolds' boids, of one kind or of many. The rules are in kernels/models/agents/boids.cl. */
#include "models/agents/abi.h"
#include "models/agents/agents.h"
#include "scene/group_names.h"

#include <float.h>
#include <stdio.h>

/* The table of who does what to whom grows with the square of this. */
enum { MOST_SPECIES = 256 };

#define SEPARATION_SHARE 0.4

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

static const char *const sums[] = {"neighbors", "pull_x", "pull_y", "pull_z",
                                   "push_x",    "push_y", "push_z", NULL};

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

/* A species shares a separation radius that the model gives, but not one that only follows from its radius.
 */
static void settle_separation(Boids *boids) {
    if (!isnan(boids->all.separation_radius)) return;
    boids->all.separation_radius = SEPARATION_SHARE * boids->all.radius;
    for (size_t k = 0; k < boids->species.count; k++) {
        Traits *own = &((Species *)boids->species.items)[k].own;
        if (own->radius != boids->all.radius)
            own->separation_radius = or_else(own->separation_radius, SEPARATION_SHARE * own->radius);
    }
}

static NbStatus resolve(void *values, const NbScene *scene, NbModelScale *scale, NbError *error) {
    (void)scene;
    Boids *boids = values;
    settle_separation(boids);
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
        if (item->does < CHASE && !isnan(item->weight))
            return nb_fail(error, NB_BAD_INPUT,
                           "model.interactions.%zu.weight is for a chase or a flight; remove it", k);
    }
    *scale = (NbModelScale){widest_range(boids), .usual_range = boids->all.radius,
                            .nearest = nb_nearest(boids->nearest)};
    return NB_OK;
}

/* ---- The table of species: their traits, and then what each does about each ---- */

static void put_traits(NbBoidTraits *row, const Traits *traits, const NbScene *scene, double radius) {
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
            (float)(traits->goal.components ? (traits->goal.at[axis] - scene->space.box.min[axis]) / radius
                                            : traits->direction.at[axis]);
    }
}

static NbStatus fill_traits(const Boids *boids, const NbScene *scene, NbBoidTraits *rows, NbText *warnings,
                            NbError *error) {
    bool given[MOST_SPECIES] = {0};
    double radius = widest_range(boids);
    for (size_t k = 0; k < scene->groups.count; k++) put_traits(&rows[k], &boids->all, scene, radius);
    for (size_t k = 0, group = 0; k < boids->species.count; k++) {
        const Species *species = (const Species *)boids->species.items + k;
        NB_TRY(nb_find_group(scene, nb_key_path("model.species", k, "name").text, species->name, warnings,
                             &group, error));
        if (given[group])
            return nb_fail(error, NB_BAD_INPUT, "model.species.%zu names a group again; join the two", k);
        given[group] = true;
        Traits traits = traits_of(boids, species);
        put_traits(&rows[group], &traits, scene, radius);
    }
    return NB_OK;
}

static NbStatus fill_attitudes(const Boids *boids, const NbScene *scene, NbBoidTraits *traits, NbSetup *setup,
                               NbError *error) {
    size_t count = scene->groups.count;
    NbBoidAttitude *rows = (NbBoidAttitude *)(traits + count);
    bool *given = nb_arena_allocate(setup->arena, count * count, sizeof *given);
    if (!given) return nb_fail_memory(error);
    bool takes_nearest = boids->nearest != NB_UNSET;
    for (size_t k = 0; k < count * count; k++) {
        bool flocks = k / count == k % count || boids->interactions.count == 0;
        float range = takes_nearest ? -1 : traits[k / count].radius;
        rows[k] = (NbBoidAttitude){.flock_range = flocks ? range : 0, .range = 1};
    }
    double radius = widest_range(boids);
    for (size_t k = 0, who = 0, whom = 0; k < boids->interactions.count; k++) {
        const Interaction *item = (const Interaction *)boids->interactions.items + k;
        NB_TRY(nb_find_group(scene, nb_key_path("model.interactions", k, "who").text, item->who,
                             setup->warnings, &who, error));
        NB_TRY(nb_find_group(scene, nb_key_path("model.interactions", k, "whom").text, item->whom,
                             setup->warnings, &whom, error));
        if (given[who * count + whom])
            return nb_fail(error, NB_BAD_INPUT,
                           "model.interactions.%zu has the who and whom of an earlier one; keep one", k);
        given[who * count + whom] = true;
        NbBoidAttitude *row = &rows[who * count + whom];
        row->range = (float)or_else(item->range / radius, traits[who].radius);
        row->flock_range = item->does != FLOCK ? 0 : takes_nearest && isnan(item->range) ? -1 : row->range;
        setup->plan.also_in_range |= item->does >= CHASE;
        row->drive = (float)or_else(item->weight, 1) * (float)((item->does == CHASE) - (item->does == FLEE));
        if (item->does == FLEE) traits[who].most_flight = fmaxf(traits[who].most_flight, -row->drive);
        if (!isnan(item->capture)) rows[whom * count + who].captured_within = (float)(item->capture / radius);
    }
    return NB_OK;
}

/* ---- The longest safe step ---- */

static void raise_to(float *rate, double value) {
    *rate = fmaxf(*rate, (float)value);
}

/* The quickest mode is that of a lone pair, which is stable while alignment dt + spring dt^2 / 2 is at
 * most 1. */
static void limit_step_for(const Traits *traits, const NbScene *scene, NbStepExcess *excess) {
    double spring = traits->cohesion, alignment = traits->alignment;
    /* A boid flies through a narrower zone, so that its stiffness cannot build up. */
    if (traits->separation_radius > 0)
        spring += traits->separation / fmax(traits->separation_radius, 0.05 * traits->radius);
    raise_to(&excess->fixed, (alignment + sqrt(alignment * alignment + 2 * spring)) / 2);
    /* This push grows with the square of the speed, so an overshoot would feed on itself. */
    if (scene->solid_count > 0 && isnan(traits->avoidance) && isnan(traits->max_speed) &&
        isnan(traits->max_force))
        raise_to(&excess->per_peak[NB_PEAK_SPEED], 2 / or_else(traits->avoidance_radius, traits->radius));
}

static void limit_step(const Boids *boids, const NbScene *scene, NbSetup *setup) {
    setup->plan.stiff_keys = "the model's weights and the boids' speeds";
    if (boids->species.count < scene->groups.count) limit_step_for(&boids->all, scene, &setup->plan.excess);
    for (size_t k = 0; k < boids->species.count; k++) {
        Traits traits = traits_of(boids, (const Species *)boids->species.items + k);
        limit_step_for(&traits, scene, &setup->plan.excess);
    }
    /* A captor that has passed must still be in range. If there is little range to spare, the moves are kept
     * so short that under 0.3% of all passes, which only graze, are missed. */
    double radius = widest_range(boids);
    for (size_t k = 0; k < boids->interactions.count; k++) {
        double capture = ((const Interaction *)boids->interactions.items)[k].capture;
        if (isnan(capture)) continue;
        setup->plan.captures = true;
        raise_to(&setup->plan.excess.per_peak[NB_PEAK_SPEED], 2 / fmax(radius - capture, capture / 4));
    }
}

/* ---- Keys that do nothing ---- */

static bool gives(const Traits *traits, const NbKey *key) {
    if (key->type == NB_KEY_VECTOR) return traits->goal.components || traits->direction.components;
    return !isnan(*(const double *)((const char *)traits + key->offset));
}

/* Whether the model's value for a trait can only have come from the user. */
static bool is_chosen(const Traits *all, const NbKey *key) {
    const void *value = (const char *)all + key->offset;
    if (key->type == NB_KEY_VECTOR) return ((const NbVector *)value)->components > 0;
    double number = *(const double *)value, preset = NAN;
    if (key->preset) nb_parse_number(key->preset, &preset);
    if (value == &all->separation_radius) preset = SEPARATION_SHARE * all->radius;
    return !key->required && !isnan(number) && number != preset;
}

static NbStatus note_overruled(const Boids *boids, const NbScene *scene, NbSetup *setup, NbError *error) {
    if (boids->species.count < scene->groups.count) return NB_OK;
    for (const NbKey *key = keys; key->offset < sizeof(Traits); key++) {
        bool used = false;
        for (size_t k = 0; k < boids->species.count; k++)
            used |= !gives(&((const Species *)boids->species.items)[k].own, key);
        if (used) continue;
        NbShortText path;
        snprintf(path.text, sizeof path.text, "model.%s", key->name);
        const char *reason = "every group has a value of its own in model.species; change or remove those";
        NB_TRY(nb_setup_overrule(
            setup, (NbOverruledKey){path.text, reason, .misleads = is_chosen(&boids->all, key)}, error));
    }
    return NB_OK;
}

static void warn_of_traits(const Boids *boids, const Traits *traits, const char *path, NbText *warnings) {
    if (traits->separation_radius > traits->radius && boids->nearest == NB_UNSET)
        nb_text_add(warnings,
                    "%s: its separation_radius, %g, is over its radius, %g, and only flockmates push apart\n",
                    path, traits->separation_radius, traits->radius);
}

static void warn_of_idle_keys(const Boids *boids, const NbScene *scene, NbText *warnings) {
    const Traits *all = &boids->all;
    bool has_goal = all->goal.components || all->direction.components;
    if (boids->species.count < scene->groups.count) warn_of_traits(boids, all, "model", warnings);
    for (size_t k = 0; k < boids->species.count; k++) {
        const Species *species = (const Species *)boids->species.items + k;
        Traits traits = traits_of(boids, species);
        NbShortText path = nb_key_path("model.species", k, NULL);
        warn_of_traits(boids, &traits, path.text, warnings);
        bool aims = traits.goal.components || traits.direction.components;
        has_goal |= aims;
        if (!aims && !isnan(species->own.goal_weight))
            nb_text_add(warnings, "%s.goal_weight does nothing without a goal or a direction\n", path.text);
    }
    if (!has_goal && (!isnan(all->goal_weight) || nb_ramps_name(scene->ramps, "model.goal_weight")))
        nb_text_add(warnings, "model.goal_weight does nothing without a goal or a direction\n");
    if (scene->solid_count == 0 && (!isnan(all->avoidance) || nb_ramps_name(scene->ramps, "model.avoidance")))
        nb_text_add(warnings, "model.avoidance does nothing without solids; the domain's faces are none\n");
    for (size_t k = 0; k < boids->interactions.count; k++) {
        const Interaction *item = (const Interaction *)boids->interactions.items + k;
        if (item->does == IGNORE && !isnan(item->range))
            nb_text_add(warnings,
                        "model.interactions.%zu.range does nothing: they are ignored at any distance\n", k);
    }
}

/* Other keys' defaults follow from them. */
static NbStatus refuse_ramped_radii(const Boids *boids, const NbScene *scene, NbError *error) {
    bool ramped = nb_ramps_name(scene->ramps, "model.radius");
    for (size_t k = 0; k < boids->species.count; k++)
        ramped |= nb_ramps_name(scene->ramps, nb_key_path("model.species", k, "radius").text);
    return ramped ? nb_refuse_ramps(error) : NB_OK;
}

/* ---- Declaring ---- */

static bool is_basic(const Boids *boids, const NbScene *scene) {
    const Traits *all = &boids->all;
    return !boids->species.count && !boids->interactions.count && scene->solid_count == 0 &&
           isnan(all->max_force) && isnan(all->view) && !all->goal.components && !all->direction.components;
}

static NbStatus declare_species(const Boids *boids, const NbScene *scene, NbSetup *setup, NbError *error) {
    size_t count = scene->groups.count;
    if (count > MOST_SPECIES)
        return nb_fail(error, NB_BAD_INPUT,
                       "particles is a list of %zu; with these keys of the model the limit is %d", count,
                       MOST_SPECIES);
    NB_TRY(refuse_ramped_radii(boids, scene, error));
    NB_TRY(note_overruled(boids, scene, setup, error));
    setup->plan.table_count = count * (sizeof(NbBoidTraits) + count * sizeof(NbBoidAttitude)) / sizeof(float);
    setup->plan.table = nb_arena_allocate(setup->arena, setup->plan.table_count, sizeof(float));
    if (!setup->plan.table) return nb_fail_memory(error);
    NB_TRY(fill_traits(boids, scene, (NbBoidTraits *)setup->plan.table, setup->warnings, error));
    return fill_attitudes(boids, scene, (NbBoidTraits *)setup->plan.table, setup, error);
}

static NbStatus declare(void *values, const NbScene *scene, NbSetup *setup, NbError *error) {
    const Boids *boids = values;
    snprintf(setup->summary, sizeof setup->summary, "radius %g, separation radius %g", boids->all.radius,
             boids->all.separation_radius);
    nb_plan_vector(&setup->plan, NB_NAMES("wind_x", "wind_y", "wind_z"), boids->wind.at, 1);
    setup->plan.shifts = boids->wind.components > 0;
    nb_plan_switch(&setup->plan, "SPECIES", is_basic(boids, scene) ? 0 : (int)scene->groups.count);
    limit_step(boids, scene, setup);
    if (setup->warnings) warn_of_idle_keys(boids, scene, setup->warnings);
    bool has_species = !is_basic(boids, scene) && scene->groups.count > 0;
    nb_plan_file(&setup->plan, NB_TYPES, "models/agents/abi.h");
    nb_add_agent_rule(
        &setup->plan,
        (NbStage){"steer", .sums = sums, .rough_sums = 7, .has_factors = true, .chooses = has_species},
        "models/agents/boids.cl");
    if (has_species) return declare_species(boids, scene, setup, error);

    NbBoidTraits traits;
    put_traits(&traits, &boids->all, scene, boids->all.radius);
    nb_plan_param(&setup->plan, "cohesion", traits.cohesion);
    nb_plan_param(&setup->plan, "alignment", traits.alignment);
    nb_plan_param(&setup->plan, "separation", traits.separation);
    nb_plan_param(&setup->plan, "inverse_separation_radius", traits.inverse_separation_radius);
    nb_plan_param(&setup->plan, "min_speed", traits.min_speed);
    nb_plan_param(&setup->plan, "max_speed", traits.max_speed);
    return NB_OK;
}

const NbModel nb_boids_model = {
    .table = {"boids", keys, sizeof(Boids)},
    .family = &nb_agent_family,
    .stability_advice = "Set model.max_speed, or lower time.dt or the model's weights",
    .resolve = resolve,
    .declare = declare,
};
