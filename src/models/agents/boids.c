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
    Traits own;
    const char *name;
} Species;

enum { FLOCK, IGNORE, CHASE, FLEE };

typedef struct {
    const char *who, *whom;
    int does;
    double range, weight, capture, handling_time;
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

static const NbKey species_keys[] = {NB_SPECIES_NAME_KEY(Species), TRAIT_KEYS(false, NULL, NULL), {0}};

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
    {NB_KEY(Interaction, handling_time, NUMBER), NB_NOT_NEGATIVE,
     .help = "after a capture, the hunter catches nothing for so long; and it takes one prey at a time"},
    {0}};

static const NbTable species_table = {NULL, species_keys, sizeof(Species)};
static const NbTable interaction_table = {NULL, interaction_keys, sizeof(Interaction)};

static const NbKey keys[] = {
    TRAIT_KEYS(true, "1", "0"),
    NB_SPECIES_KEY(Boids, species_table),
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

static Traits traits_of(const Boids *boids, size_t kind) {
    Traits traits;
    nb_species_traits((NbSpecies){&species_table, &boids->all, boids->species}, kind, &traits);
    return traits;
}

static Traits traits_of_group(const Boids *boids, const NbScene *scene, size_t group) {
    return traits_of(boids, nb_group_kind(scene, (NbSpecies){.items = boids->species}, group));
}

static const Interaction *interaction_at(const Boids *boids, size_t index) {
    return (const Interaction *)boids->interactions.items + index;
}

static NbShortText path_of(const Boids *boids, size_t kind) {
    return kind < boids->species.count ? nb_key_path("model.species", kind, NULL) : (NbShortText){"model"};
}

/* A ramp may take a direction through zero, and two ramps that are equal may differ by rounding. */
static NbStatus check_traits(const Boids *boids, size_t kind, const NbScene *scene, NbError *error) {
    Traits traits = traits_of(boids, kind);
    if (traits.goal.components && traits.direction.components)
        return nb_fail(error, NB_BAD_INPUT, "%s has both goal and direction; keep one",
                       path_of(boids, kind).text);
    if (traits.direction.components && nb_length(traits.direction.at) == 0 &&
        !nb_ramps_reach(scene->ramps, "model.direction") &&
        !nb_ramps_reach(scene->ramps, nb_key_path("model.species", kind, "direction").text))
        return nb_fail(error, NB_BAD_INPUT, "%s.direction is zero; remove it", path_of(boids, kind).text);
    if (!(traits.min_speed > traits.max_speed * (1 + 1e-9))) return NB_OK;
    NbShortText path = path_of(boids, kind);
    return nb_fail(error, NB_BAD_INPUT, "%s.min_speed is %g; expected at most %s.max_speed, %g", path.text,
                   traits.min_speed, path.text, traits.max_speed);
}

static double widest_range(const Boids *boids) {
    double range = boids->all.radius;
    for (size_t k = 0; k < boids->species.count; k++)
        range = fmax(range, ((const Species *)boids->species.items)[k].own.radius);
    for (size_t k = 0; k < boids->interactions.count; k++) {
        const Interaction *item = interaction_at(boids, k);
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
    const Boids *boids = values;
    NB_TRY(check_traits(boids, boids->species.count, scene, error));
    for (size_t k = 0; k < boids->species.count; k++) NB_TRY(check_traits(boids, k, scene, error));
    for (size_t k = 0; k < boids->interactions.count; k++) {
        const Interaction *item = interaction_at(boids, k);
        if (isnan(item->capture) && !isnan(item->handling_time))
            return nb_fail(error, NB_BAD_INPUT,
                           "model.interactions.%zu.handling_time needs a capture; give one, or remove it", k);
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

static bool has_handling(const Boids *boids) {
    bool found = false;
    for (size_t k = 0; k < boids->interactions.count; k++)
        found |= !isnan(interaction_at(boids, k)->handling_time);
    return found;
}

/* The time that a hunter is still busy for, what rounding has taken from that, and the capture that a boid
 * has proposed. */
static NbStatus add_fields(const void *values, NbScene *scene, NbError *error) {
    static const NbField fields[] = {{"pairing", NB_STATE, NB_F32, NB_RECORD_WIDTH, .is_hidden = true},
                                     {"handling", NB_STATE, NB_F32, 1},
                                     {"handling_residue", NB_STATE, NB_F32, 1, .is_hidden = true}};
    for (size_t k = 0; k < NB_COUNT(fields) && has_handling(values); k++)
        NB_TRY(nb_fields_add(&scene->fields, fields[k], error));
    return NB_OK;
}

/* ---- The table of species: their traits, and then what each does about each ---- */

static void put_traits(NbBoidTraits *row, const Traits *traits, const NbScene *scene) {
    double radius = scene->space.radius, range = or_else(traits->avoidance_radius, traits->radius);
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

/* With ramps this runs in every step, so a key's path is written out only for a message. */
static NbStatus find_group(const NbScene *scene, size_t index, const char *member, const char *name,
                           NbText *warnings, size_t *group, NbError *error) {
    if (!warnings && nb_find_group(scene, "", name, NULL, group, error) == NB_OK) return NB_OK;
    return nb_find_group(scene, nb_key_path("model.interactions", index, member).text, name, warnings, group,
                         error);
}

static NbStatus find_groups(const Boids *boids, const NbScene *scene, size_t index, NbText *warnings,
                            size_t *who, size_t *whom, NbError *error) {
    NB_TRY(find_group(scene, index, "who", interaction_at(boids, index)->who, warnings, who, error));
    return find_group(scene, index, "whom", interaction_at(boids, index)->whom, warnings, whom, error);
}

static NbStatus fill_attitudes(const Boids *boids, const NbScene *scene, NbBoidTraits *traits, NbSetup *setup,
                               NbError *error) {
    size_t count = scene->groups.count;
    NbBoidAttitude *rows = (NbBoidAttitude *)(traits + count);
    bool *given = nb_arena_allocate(setup->arena, count * count, sizeof *given);
    if (!given) return nb_fail_memory(error);
    bool takes_nearest = boids->nearest != NB_UNSET;
    for (size_t who = 0; who < count; who++) {
        for (size_t whom = 0; whom < count; whom++) {
            bool flocks = who == whom || boids->interactions.count == 0;
            float range = takes_nearest ? -1 : traits[who].radius;
            rows[who * count + whom] = (NbBoidAttitude){.flock_range = flocks ? range : 0, .range = 1};
        }
    }
    double radius = scene->space.radius;
    for (size_t k = 0, who = 0, whom = 0; k < boids->interactions.count; k++) {
        const Interaction *item = interaction_at(boids, k);
        NB_TRY(find_groups(boids, scene, k, setup->warnings, &who, &whom, error));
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

/* A hunter with any handling time takes all its prey one at a time, so none is caught without its consent. */
static NbStatus fill_meals(const Boids *boids, const NbScene *scene, NbBoidAttitude *attitudes,
                           NbError *error) {
    size_t count = scene->groups.count;
    NbBoidMeal *meals = (NbBoidMeal *)(attitudes + count * count);
    bool handles[MOST_SPECIES] = {0};
    for (size_t k = 0, who = 0, whom = 0; k < boids->interactions.count; k++) {
        if (isnan(interaction_at(boids, k)->handling_time)) continue;
        NB_TRY(find_groups(boids, scene, k, NULL, &who, &whom, error));
        handles[who] = true;
        meals[who * count + whom].handling_time = (float)interaction_at(boids, k)->handling_time;
    }
    for (size_t who = 0; who < count; who++) {
        for (size_t whom = 0; whom < count && handles[who]; whom++) {
            float *range = &attitudes[whom * count + who].captured_within;
            meals[who * count + whom].takes_within = meals[whom * count + who].taken_within = *range;
            *range = 0;
        }
    }
    return NB_OK;
}

static void find_sights(const void *values, const NbScene *scene, size_t who, NbSight *sights) {
    const Boids *boids = values;
    Traits traits = traits_of_group(boids, scene, who);
    bool takes_nearest = boids->nearest != NB_UNSET;
    double view = or_else(traits.view, 360), flock_range = takes_nearest ? INFINITY : traits.radius;
    for (size_t whom = 0; whom < scene->groups.count; whom++)
        sights[whom] =
            (NbSight){whom == who || boids->interactions.count == 0 ? flock_range : 0, takes_nearest, view};
    for (size_t k = 0, actor = 0, whom = 0; k < boids->interactions.count; k++) {
        const Interaction *item = interaction_at(boids, k);
        if (find_groups(boids, scene, k, NULL, &actor, &whom, &(NbError){0}) != NB_OK || actor != who)
            continue;
        double range = or_else(item->range, item->does == FLOCK ? flock_range : traits.radius);
        sights[whom] =
            (NbSight){item->does == IGNORE ? 0 : range, takes_nearest && item->does == FLOCK, view};
    }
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
    for (size_t k = 0; k < boids->species.count + (boids->species.count < scene->groups.count); k++) {
        Traits traits = traits_of(boids, k);
        limit_step_for(&traits, scene, &setup->plan.excess);
    }
    /* A captor that has passed must still be in range. If there is little range to spare, the moves are kept
     * so short that under 0.3% of all passes, which only graze, are missed. With a handling time, it must be
     * so a move later. */
    double radius = scene->scale.radius, moves = has_handling(boids) ? 2 : 1;
    for (size_t k = 0; k < boids->interactions.count; k++) {
        double capture = interaction_at(boids, k)->capture;
        if (isnan(capture)) continue;
        setup->plan.captures = true;
        raise_to(&setup->plan.excess.per_peak[NB_PEAK_SPEED],
                 2 * moves / fmax(radius - capture, capture / 4));
    }
}

/* ---- Keys that do nothing ---- */

static NbStatus note_overruled(const Boids *boids, const NbScene *scene, NbSetup *setup, NbError *error) {
    Traits chosen = boids->all;
    if (chosen.separation_radius == SEPARATION_SHARE * chosen.radius) chosen.separation_radius = NAN;
    return nb_species_overrule(scene, (NbSpecies){&species_table, &chosen, boids->species}, setup, error);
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
        Traits traits = traits_of(boids, k);
        NbShortText path = nb_key_path("model.species", k, NULL);
        warn_of_traits(boids, &traits, path.text, warnings);
        bool aims = traits.goal.components || traits.direction.components;
        has_goal |= aims;
        if (!aims && !isnan(species->own.goal_weight))
            nb_text_add(warnings, "%s.goal_weight does nothing without a goal or a direction\n", path.text);
    }
    if (!has_goal && !isnan(all->goal_weight))
        nb_text_add(warnings, "model.goal_weight does nothing without a goal or a direction\n");
    if (scene->solid_count == 0 && !isnan(all->avoidance))
        nb_text_add(warnings, "model.avoidance does nothing without solids; the domain's faces are none\n");
    for (size_t k = 0; k < boids->interactions.count; k++) {
        const Interaction *item = interaction_at(boids, k);
        if (item->does == IGNORE && !isnan(item->range))
            nb_text_add(warnings,
                        "model.interactions.%zu.range does nothing: they are ignored at any distance\n", k);
    }
}

/* ---- Declaring ---- */

static bool is_basic(const Boids *boids, const NbScene *scene) {
    const Traits *all = &boids->all;
    return !boids->species.count && !boids->interactions.count && scene->solid_count == 0 &&
           isnan(all->max_force) && isnan(all->view) && !all->goal.components && !all->direction.components;
}

static NbStatus declare_species(const Boids *boids, const NbScene *scene, bool handles, NbSetup *setup,
                                NbError *error) {
    size_t count = scene->groups.count;
    if (count > MOST_SPECIES)
        return nb_fail(error, NB_BAD_INPUT,
                       "particles is a list of %zu; with these keys of the model the limit is %d", count,
                       MOST_SPECIES);
    NB_TRY(note_overruled(boids, scene, setup, error));
    size_t pair_bytes = sizeof(NbBoidAttitude) + (handles ? sizeof(NbBoidMeal) : 0);
    setup->plan.table_count = count * (sizeof(NbBoidTraits) + count * pair_bytes) / sizeof(float);
    setup->plan.table = nb_arena_allocate(setup->arena, setup->plan.table_count, sizeof(float));
    if (!setup->plan.table) return nb_fail_memory(error);
    NbBoidTraits *rows = (NbBoidTraits *)setup->plan.table;
    for (size_t k = 0; k < count; k++) {
        Traits traits = traits_of_group(boids, scene, k);
        put_traits(&rows[k], &traits, scene);
    }
    NB_TRY(fill_attitudes(boids, scene, rows, setup, error));
    return handles ? fill_meals(boids, scene, (NbBoidAttitude *)(rows + count), error) : NB_OK;
}

static NbStatus declare(void *values, const NbScene *scene, NbSetup *setup, NbError *error) {
    Boids *boids = values;
    settle_separation(boids);
    if (!setup->wants_only_constants)
        snprintf(setup->summary, sizeof setup->summary, "radius %g, separation radius %g", boids->all.radius,
                 boids->all.separation_radius);
    nb_plan_vector(&setup->plan, NB_NAMES("wind_x", "wind_y", "wind_z"), boids->wind.at, 1);
    setup->plan.shifts = boids->wind.components > 0;
    nb_plan_switch(&setup->plan, "SPECIES", is_basic(boids, scene) ? 0 : (int)scene->groups.count);
    limit_step(boids, scene, setup);
    if (setup->warnings) warn_of_idle_keys(boids, scene, setup->warnings);
    bool has_species = !is_basic(boids, scene) && scene->groups.count > 0;
    nb_plan_file(&setup->plan, NB_TYPES, "models/agents/abi.h");
    NbStage stage = {"steer", .sums = sums, .rough_sums = 7, .has_factors = true, .chooses = has_species};
    bool handles = has_species && has_handling(boids);
    nb_plan_switch(&setup->plan, "HANDLING", handles);
    if (handles && nb_fields_find(&scene->fields, "handling")) { /* a run that began without has no fields */
        static const char *const writes[] = {"position", "handling_residue", "handling", "pairing", NULL};
        stage.writes = writes;
        stage.reads = writes + 2;
    }
    nb_add_agent_rule(&setup->plan, stage, "models/agents/boids.cl");
    if (has_species) return declare_species(boids, scene, handles, setup, error);

    NbBoidTraits traits;
    put_traits(&traits, &boids->all, scene);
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
    .add_fields = add_fields,
    .sights = find_sights,
};
