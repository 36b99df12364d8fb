/* Heat: conduction, buoyancy and their probes. kernels/models/sph/heat/temperature.cl says why a temperature
 * is two fields. */
#include "models/sph/kernel.h"
#include "models/sph/probes/gauges.h"
#include "scene/fields.h"
#include "scene/origins.h"

/* Of water at room temperature. */
#define WATER_DIFFUSIVITY 1.43e-7
#define WATER_HEAT_CAPACITY 4182

typedef struct {
    bool is_used;
    double reference, range; /* the second: the most by which any two temperatures differ */
    double conduction;       /* the diffusivity over h */
} Heat;

extern const NbModule nb_heat_module;

static Heat *heat_of(const NbScene *scene) {
    return nb_scene_part(scene, &nb_heat_module);
}

/* ---- Set-up ---- */

/* The key of the first temperature that a group or a solid has, or else an empty text. */
static NbShortText first_given(const NbScene *scene) {
    for (size_t k = 0; k < scene->groups.count; k++) {
        if (!isnan(((const NbGroup *)scene->groups.items)[k].temperature))
            return nb_key_path("particles", k, "temperature");
    }
    for (size_t k = 0; k < scene->solid_keys.count; k++) {
        if (!isnan(((const NbSolidKeys *)scene->solid_keys.items)[k].temperature))
            return nb_key_path("solids", k, "temperature");
    }
    return (NbShortText){""};
}

static void refuse(const NbScene *scene, NbProblems *problems) {
    NbShortText given = first_given(scene);
    NbError error;
    if (*given.text)
        nb_problems_note(
            problems, nb_fail(&error, NB_BAD_INPUT, "%s needs a fluid model; remove it", given.text), &error);
}

/* A group's temperature means nothing without the model's, for which the first group's may stand. */
static NbStatus inherit(NbScene *scene, size_t group, const NbGroupTraits *traits, NbError *error) {
    bool has_reference = group == 0 || !isnan(nb_sph_keys(scene)->temperature) ||
                         !isnan(nb_scene_group(scene, 0)->temperature);
    return has_reference ? nb_inherit_key(scene, group, "temperature", traits->temperature, error) : NB_OK;
}

/* The kernels' sums are scaled for the temperatures at the start. */
static NbStatus check_written(const void *context, double value, NbError *error) {
    const Heat *heat = context;
    if (fabs(value - heat->reference) <= 1.001 * heat->range) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "its temperature %g is over %g from model.temperature; give some group or solid one as extreme",
        value, heat->range);
}

static NbStatus add_fields(NbScene *scene, NbError *error) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    Heat *heat = heat_of(scene);
    heat->is_used = *first_given(scene).text || !isnan(sph->temperature) || !isnan(sph->diffusivity) ||
                    !isnan(sph->expansion) || !isnan(sph->heat_capacity);
    if (!heat->is_used) return NB_OK;
    heat->reference = isnan(sph->temperature) && scene->groups.count > 0
                          ? nb_scene_group(scene, 0)->temperature
                          : sph->temperature;
    if (isnan(heat->reference))
        return nb_fail(
            error, NB_BAD_INPUT,
            "model.temperature is needed: that which the fluid starts with, and at which it has its density");

    /* One more, for the water of an inlet in a scenario with no groups. */
    NbNumbers start = {nb_arena_allocate(&scene->arena, scene->groups.count + 1, sizeof(double)),
                       scene->groups.count + 1, .is_list = true};
    if (!start.values) return nb_fail_memory(error);
    for (size_t k = 0; k < start.count; k++) {
        double own = k < scene->groups.count ? nb_scene_group(scene, k)->temperature : NAN;
        start.values[k] = isnan(own) ? heat->reference : own;
    }
    NB_TRY(nb_fields_add(&scene->fields,
                         (NbField){"temperature", NB_STATE, NB_F32, 1, "K", .start = start, .context = heat,
                                   .check = check_written},
                         error));
    return nb_fields_add(&scene->fields,
                         (NbField){"temperature_rest", NB_STATE, NB_F32, 1, "K", .is_hidden = true}, error);
}

static void plan_heat(NbScene *scene, NbProblems *problems) {
    NbError error;
    nb_problems_note(problems, add_fields(scene, &error), &error);
}

static void widen(double range[2], double temperature) {
    range[0] = fmin(range[0], temperature);
    range[1] = fmax(range[1], temperature);
}

/* Gives the walls their temperatures too. */
static NbStatus find_range(NbScene *scene, NbError *error) {
    Heat *heat = heat_of(scene);
    if (!heat->is_used) return NB_OK;
    const NbPoints *walls = &scene->points[NB_SOLID];
    size_t word = nb_fields_find(&scene->fields, "temperature")->word;
    double range[2] = {heat->reference, heat->reference};
    for (size_t k = 0; k < walls->count; k = nb_species_end(walls, (size_t)walls->items[k].species)) {
        size_t solid = (size_t)walls->items[k].species;
        widen(range,
              nb_species_state(scene, NB_SOLID, solid)[word] = (float)scene->solids[solid].keys->temperature);
    }
    for (size_t k = 0; k < scene->points[NB_MOBILE].count; k++) widen(range, nb_scene_state(scene, k)[word]);
    for (size_t k = 0; k < scene->groups.count; k++) widen(range, nb_scene_group(scene, k)->temperature);
    NbReduction all = {{-range[0], range[1]}};
    NB_TRY(nb_ranks_reduce(scene->ranks, &all, error));
    /* Never less than the rounding of a float. */
    heat->range = fmax(all.most[1] + all.most[0], 1e-6 * fabs(heat->reference) + 1e-9);
    return NB_OK;
}

static NbStatus settle(NbScene *scene, NbError *error) {
    NbSphKeys *sph = nb_sph_keys(scene);
    Heat *heat = heat_of(scene);
    if (!heat->is_used) return NB_OK;
    sph->temperature = heat->reference;
    if (isnan(sph->diffusivity)) sph->diffusivity = WATER_DIFFUSIVITY;
    if (isnan(sph->expansion)) sph->expansion = 0;
    if (isnan(sph->heat_capacity)) sph->heat_capacity = WATER_HEAT_CAPACITY;
    double h = nb_smoothing_length(sph);
    heat->conduction = sph->diffusivity / h;
    if (sph->diffusivity > 0)
        scene->longest_step = fmin(scene->longest_step, 0.125 * h * h / sph->diffusivity);
    if (fabs(sph->expansion) * heat->range <= 2) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "model.expansion is %g, so the %g degrees between the temperatures would change the "
                   "fluid's weight many times over; water's is 2.1e-4",
                   sph->expansion, heat->range);
}

/* ---- Terms ---- */

#define BOTH_FIELDS NB_NAMES("temperature", "temperature_rest")

static const NbTerm mirror = {"wall_heat", "wall", NB_NAMES("difference"), BOTH_FIELDS,
                              NB_NAMES("temperature_rest")};
static const NbTerm conduction = {"conduction", "force",     NB_NAMES("flow"),
                                  BOTH_FIELDS,  BOTH_FIELDS, .updates_last = true};
static const NbTerm load = {"heat_load", "load", NB_NAMES("flow"), BOTH_FIELDS};

static bool is_used(const NbScene *scene) {
    return heat_of(scene)->is_used;
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    const Heat *heat = heat_of(scene);
    NbPlan *plan = &setup->plan;
    nb_plan_switch(plan, "HEAT", 1);
    nb_plan_param(plan, "temperature", heat->reference);
    nb_plan_param(plan, "temperature_range", heat->range);
    nb_plan_param(plan, "conduction", heat->conduction);
    nb_plan_param(plan, "expansion", nb_sph_keys(scene)->expansion);
    nb_plan_term(plan, mirror);
    nb_plan_term(plan, conduction);
    nb_plan_file(plan, NB_HELPERS, "models/sph/heat/temperature.cl");
    nb_plan_file(plan, NB_RULES, "models/sph/heat/terms.cl");
    if (!nb_water_finds_loads(scene)) return NB_OK;
    nb_plan_term(plan, load);
    nb_plan_file(plan, NB_RULES, "models/sph/heat/load.cl");
    return NB_OK;
}

const NbModule nb_heat_module = {
    .family = &nb_fluid_family,
    .refuse = refuse,
    .size = sizeof(Heat),
    .inherit = inherit,
    .plan = {[NB_PLAN_FIELDS] = plan_heat},
    .fill = {[NB_FILL_INSPECT] = find_range, [NB_FILL_SETTLE] = settle},
    .is_used = is_used,
    .declare = declare,
};

/* ---- Probes ---- */

static NbStatus check_probe(NbScene *scene, void *keys, const char *path, NbError *error) {
    if (is_used(scene)) return nb_gauge_check(scene, keys, path, error);
    return nb_fail(error, NB_BAD_INPUT,
                   "%s.type is %s, but nothing has a temperature; give model.temperature", path,
                   ((const NbProbe *)keys)->kind->table.name);
}

static void finish_temperature(const NbReading *reading, double *values) {
    const Heat *heat = heat_of(reading->scene);
    const int64_t *sums = nb_gauge_point_sums(reading);
    values[0] = sums ? heat->reference +
                           heat->range * (double)sums[NB_POINT_TEMPERATURE] / (double)sums[NB_POINT_THERMAL]
                     : NAN;
}

static void finish_heat_flow(const NbReading *reading, double *values) {
    const NbScene *scene = reading->scene;
    const NbSphKeys *sph = nb_sph_keys(scene);
    const Heat *heat = heat_of(scene);
    double watts = sph->heat_capacity * sph->density * nb_water_of(scene)->volume *
                   nb_kernel_gradient(scene) * heat->conduction * heat->range;
    values[0] = watts / NB_LOAD_UNIT * (double)nb_gauge_load_sums(reading)[NB_LOAD_HEAT];
}

const NbProbeKind nb_temperature_probe = {
    NB_GAUGE("temperature", nb_point_gauge_keys, NB_NEEDS_POINT | NB_NEEDS_WALLS), .check = check_probe,
    .finish = finish_temperature};
const NbProbeKind nb_heat_flow_probe = {NB_GAUGE("heat_flow", nb_solid_gauge_keys, NB_NEEDS_LOADS),
                                        .check = check_probe, .finish = finish_heat_flow};
