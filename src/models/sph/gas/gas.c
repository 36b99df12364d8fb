/* Gases as a module. kernels/models/sph/gas/gas.cl has the method. */
#include "models/sph/gas/gas.h"

#include "models/sph/abi.h"
#include "scene/fields.h"

/* A fluid is a gas if the densest is this many times as dense. */
#define GAS_RATIO 50

#define STANDARD_ATMOSPHERE 101325
#define AIR_ADIABATIC_INDEX 1.4

/* In kg/m^3: a little under hydrogen's. A thinner gas is taken to be under less of an atmosphere. */
#define THINNEST_GAS 0.08

/* How much stiffer than a gas the liquids are made, so that it is the gas that yields. */
#define STIFFER 30

/* A gas bears a step this much longer than a liquid with its speed of sound, since its pressure is hardly
 * diffused. */
#define GAS_STEP 1.5

typedef struct {
    double densest, lightest;
    double top_pressure; /* that is given */
    double isentrope;    /* the most of P^(1 / gamma) / density, with P the pressure over a vacuum */
    size_t strain_word;
} Gases;

extern const NbModule nb_gas_module;

static Gases *gases_of(const NbScene *scene) {
    return nb_scene_part(scene, &nb_gas_module);
}

static double density_of(const NbScene *scene, const NbGroup *group) {
    return isnan(group->density) ? nb_sph_keys(scene)->density : group->density;
}

/* A gas has no pressure of its own to keep its particles apart, and needs its density as it is integrated. */
static bool allows_gases(const NbSphKeys *sph) {
    return sph->density_method == NB_CONTINUITY && sph->shifting != NB_SHIFTING_OFF;
}

bool nb_is_gas(const NbScene *scene, double density) {
    return allows_gases(nb_sph_keys(scene)) && GAS_RATIO * density <= gases_of(scene)->densest;
}

bool nb_has_gases(const NbScene *scene) {
    return nb_is_gas(scene, gases_of(scene)->lightest);
}

double nb_sound_speed_beside_gases(const NbScene *scene) {
    if (!nb_has_gases(scene)) return 0;
    const NbSphKeys *sph = nb_sph_keys(scene);
    return sqrt(STIFFER * sph->adiabatic_index * (sph->atmospheric_pressure + gases_of(scene)->top_pressure) /
                sph->density);
}

double nb_gas_sound_speed(const NbScene *scene, double peak) {
    const NbWater *water = nb_water_of(scene);
    if (!nb_has_gases(scene)) return 0;
    const NbSphKeys *sph = nb_sph_keys(scene);
    double index = sph->adiabatic_index, pressure = sph->atmospheric_pressure + peak * water->pressure_unit;
    double speed = sqrt(index * gases_of(scene)->isentrope * pow(pressure, 1 - 1 / index));
    return speed / GAS_STEP;
}

double nb_gas_density(const NbScene *scene, const NbFrame *frame, size_t index) {
    return nb_water_of(scene)->fluids[nb_frame_material(frame, index)].density *
           (1 + nb_frame_state(frame, index)[gases_of(scene)->strain_word]);
}

/* ---- Planning ---- */

static void refuse(const NbScene *scene, NbProblems *problems) {
    NbError error;
    for (size_t k = 0; k < scene->groups.count; k++) {
        if (!isnan(nb_scene_group(scene, k)->pressure))
            nb_problems_note(
                problems,
                nb_fail(&error, NB_BAD_INPUT, "particles.%zu.pressure needs a fluid model; remove it", k),
                &error);
    }
}

/* The scheme's constants follow from the model's density, which must thus be a liquid's. */
static void refer_to_liquid(NbScene *scene) {
    NbSphKeys *sph = nb_sph_keys(scene);
    NbGroup *groups = scene->groups.items;
    for (size_t k = 0; k < scene->groups.count; k++) groups[k].density = density_of(scene, &groups[k]);
    sph->sound_speed *= sqrt(sph->density / gases_of(scene)->densest);
    sph->density = gases_of(scene)->densest;
}

static void find_gases(NbScene *scene, NbProblems *problems) {
    (void)problems;
    NbSphKeys *sph = nb_sph_keys(scene);
    Gases *gases = gases_of(scene);
    gases->lightest = INFINITY;
    for (size_t k = 0; k < scene->groups.count; k++) {
        gases->densest = fmax(gases->densest, density_of(scene, nb_scene_group(scene, k)));
        gases->lightest = fmin(gases->lightest, density_of(scene, nb_scene_group(scene, k)));
    }
    if (!allows_gases(sph) && GAS_RATIO * gases->lightest <= gases->densest)
        nb_text_add(&scene->warnings,
                    "model.%s, so the fluid of density %g is as stiff as a liquid, and takes far shorter "
                    "steps than a gas; remove that key\n",
                    sph->shifting == NB_SHIFTING_OFF ? "shifting is off" : "density_method is summation",
                    gases->lightest);
    if (!nb_has_gases(scene)) return;
    if (nb_is_gas(scene, sph->density)) refer_to_liquid(scene);
    if (isnan(sph->adiabatic_index)) sph->adiabatic_index = AIR_ADIABATIC_INDEX;
    if (isnan(sph->atmospheric_pressure))
        sph->atmospheric_pressure = STANDARD_ATMOSPHERE * fmin(gases->lightest / THINNEST_GAS, 1);
}

static NbStatus check_pressure(NbScene *scene, size_t index, NbError *error) {
    const NbGroup *group = nb_scene_group(scene, index);
    if (isnan(group->pressure)) return NB_OK;
    if (!nb_is_gas(scene, density_of(scene, group)))
        return nb_fail(error, NB_BAD_INPUT,
                       "particles.%zu.pressure is for a gas, which has at most 1/%d of the density of "
                       "another group; remove it",
                       index, GAS_RATIO);
    if (nb_group_is_snapshot(group))
        return nb_fail(error, NB_BAD_INPUT,
                       "particles.%zu.pressure is given, but its snapshot has the gas's pressure; remove it",
                       index);
    double atmosphere = nb_sph_keys(scene)->atmospheric_pressure;
    if (group->pressure <= -atmosphere)
        return nb_fail(error, NB_BAD_INPUT,
                       "particles.%zu.pressure is %g Pa over the atmosphere's, which is less than a vacuum; "
                       "expected over %g",
                       index, group->pressure, -atmosphere);
    gases_of(scene)->top_pressure = fmax(gases_of(scene)->top_pressure, group->pressure);
    scene->driven_speed =
        fmax(scene->driven_speed, sqrt(2 * fabs(group->pressure) / gases_of(scene)->densest));
    return NB_OK;
}

static NbStatus check_idle_keys(const NbScene *scene, NbError *error) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    if (nb_has_gases(scene) || !scene->is_whole ||
        (isnan(sph->atmospheric_pressure) && isnan(sph->adiabatic_index)))
        return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "model.%s is for gases, and no group has at most 1/%d of another's density; remove it",
                   isnan(sph->adiabatic_index) ? "atmospheric_pressure" : "adiabatic_index", GAS_RATIO);
}

static NbStatus check_strain(const void *unused, double value, NbError *error) {
    (void)unused;
    if (1 + value >= NB_LEAST_GAS_COMPRESSION && 1 + value <= NB_MOST_GAS_COMPRESSION) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "its gas_strain is %g; expected from %.3g to %g", value,
                   NB_LEAST_GAS_COMPRESSION - 1, NB_MOST_GAS_COMPRESSION - 1);
}

static void add_fields(NbScene *scene, NbProblems *problems) {
    static const NbField fields[] = {{"gas_strain", NB_STATE, NB_F32, 1, .check = check_strain},
                                     {"ambient", NB_STATE, NB_F32, 1, .is_hidden = true},
                                     {"gap_pull", NB_STATE, NB_F32, 1, .is_hidden = true}};
    NbError error;
    nb_problems_note(problems, check_idle_keys(scene, &error), &error);
    for (size_t k = 0; k < scene->groups.count; k++)
        nb_problems_note(problems, check_pressure(scene, k, &error), &error);
    for (size_t k = 0; k < NB_COUNT(fields) && nb_has_gases(scene); k++)
        nb_problems_note(problems, nb_fields_add(&scene->fields, fields[k], &error), &error);
}

/* ---- The first particles ---- */

/* In a sealed vessel, a pressure that all the gases are given is in the liquids too. */
static double shared_pressure(const NbScene *scene) {
    double least = INFINITY, most = -INFINITY;
    for (size_t k = 0; k < scene->groups.count; k++) {
        const NbGroup *group = nb_scene_group(scene, k);
        if (nb_group_is_snapshot(group)) return 0;
        if (!nb_is_gas(scene, density_of(scene, group))) continue;
        least = fmin(least, isnan(group->pressure) ? 0 : group->pressure);
        most = fmax(most, isnan(group->pressure) ? 0 : group->pressure);
    }
    return least == most && nb_water_of(scene)->is_sealed ? most : 0;
}

static NbStatus settle(NbScene *scene, NbError *error) {
    if (!nb_has_gases(scene)) return NB_OK;
    const NbSphKeys *sph = nb_sph_keys(scene);
    const NbWater *water = nb_water_of(scene);
    const NbPoints *points = &scene->points[NB_MOBILE];
    Gases *gases = gases_of(scene);
    double shared = shared_pressure(scene);
    gases->strain_word = nb_fields_find(&scene->fields, "gas_strain")->word;
    gases->isentrope = pow(sph->atmospheric_pressure, 1 / sph->adiabatic_index) / gases->densest;
    for (size_t k = 0; k < points->count; k++) {
        NbPoint *point = &points->items[k];
        point->scalar += (float)(shared / water->pressure_unit);
        if (!nb_point_is_gas(water, point)) continue;
        double given = nb_scene_group(scene, (size_t)point->species)->pressure;
        if (!isnan(given) && shared == 0) point->scalar = (float)(given / water->pressure_unit);
        double pressure = sph->atmospheric_pressure + point->scalar * water->pressure_unit,
               density = water->fluids[point->material].density *
                         (1 + nb_scene_state(scene, k)[gases->strain_word]);
        gases->isentrope = fmax(gases->isentrope, pow(pressure, 1 / sph->adiabatic_index) / density);
    }
    return nb_ranks_most(scene->ranks, &gases->isentrope, error);
}

/* ---- Terms ---- */

#define BOTH_FIELDS NB_NAMES("gas_strain", "ambient")

static const NbTerm terms[] = {
    {"wall_air", "wall", NB_NAMES("ambient", "gas", "strain"), BOTH_FIELDS, BOTH_FIELDS},
    {"find_air", "neighborhood",
     NB_NAMES("gas", "scalar", "strain", "carrier", "x", "y", "z", "bare", "ambient"), BOTH_FIELDS,
     NB_NAMES("gas_strain", "ambient", "gap_pull", "scalar")},
    {"touch_air", "density", NB_NAMES("weight", "scalar"), .writes = BOTH_FIELDS}};

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    const NbSphKeys *sph = nb_sph_keys(scene);
    const NbWater *water = nb_water_of(scene);
    NbPlan *plan = &setup->plan;
    nb_plan_switch(plan, "GASES", (int)nb_solids_of(scene)->gas_materials);
    nb_plan_param(plan, "atmosphere", sph->atmospheric_pressure / water->pressure_unit);
    nb_plan_param(plan, "adiabatic_index", sph->adiabatic_index);
    nb_plan_param(plan, "gas_squeeze", 0); /* as a rate of strain; sealed.c sets it */
    nb_plan_local(plan, "float", "gas_weight");
    nb_plan_local(plan, "float", "wall_share");
    nb_plan_fault(plan, "GAS", "is of a gas, and has a density outside 0.4 to 20 times that at the start");
    for (size_t k = 0; k < NB_COUNT(terms); k++) nb_plan_term(plan, terms[k]);
    nb_plan_file(plan, NB_HELPERS, "models/sph/gas/gas.cl");
    nb_plan_file(plan, NB_RULES, "models/sph/gas/terms.cl");
    return NB_OK;
}

const NbModule nb_gas_module = {.family = &nb_fluid_family,
                                .refuse = refuse,
                                .size = sizeof(Gases),
                                .plan = {[NB_PLAN_START] = find_gases, [NB_PLAN_FIELDS] = add_fields},
                                .fill = {[NB_FILL_SETTLE] = settle},
                                .is_used = nb_has_gases,
                                .declare = declare};
