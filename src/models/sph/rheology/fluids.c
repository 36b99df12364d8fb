/* Which fluids carry their stress, and how stiff they must be for it. */
#include "models/sph/openings/openings.h"
#include "models/sph/rheology/rheology.h"

/* The elastic strain under the largest stress that is expected. The lag doubles that of the modulus. */
#define ELASTIC_STRAIN 0.02

/* How far a pump may squeeze the fluid. */
#define PUMPED_STRAIN 0.004

/* In spacings: the layer over which a given speed is taken to shear the fluid. */
#define SHEARED_LAYER 10

/* A fluid that only coasts or falls meets no more stress than its momentum gives, however viscous it is. So
 * its sound need be no faster than this many times its speed. */
#define IMPACT_SOUND 30

/* A step that carries the stress costs about this many that do not. */
#define STEP_COST 2

/* As a share of h times the sound speed: the viscosity that friction.c can hold between steps. */
#define THIN_VISCOSITY 0.005

NbFluid nb_with_rheology(NbFluid fluid, const NbGroup *group) {
    const NbFlowCurve *curve = group->rheology.values;
    if (!curve) return fluid;
    bool is_newtonian = curve->yield_stress == 0 && curve->index == 1;
    fluid.viscosity = is_newtonian ? curve->consistency / fluid.density : 0;
    if (!is_newtonian) fluid.curve = *curve;
    return fluid;
}

const char *nb_rheology_conflict(const NbGroup *group) {
    const NbFlowCurve *curve = group->rheology.values;
    if (!curve) return NULL;
    if (!isnan(group->viscosity)) return ".viscosity and rheology both give its friction; keep one";
    if (!isnan(group->shear_modulus))
        return ".rheology is for a fluid, and shear_modulus for a solid; keep one";
    if (curve->yield_stress == 0 && curve->consistency == 0)
        return ".rheology has neither a yield_stress nor a consistency; give one, or remove it";
    return NULL;
}

static NbFlowCurve curve_of(const NbFluid *fluid) {
    return fluid->curve.index > 0 ? fluid->curve : (NbFlowCurve){0, fluid->viscosity * fluid->density, 1};
}

double nb_flow_stress(const NbFluid *fluid, double rate) {
    NbFlowCurve curve = curve_of(fluid);
    return curve.yield_stress + curve.consistency * pow(rate, curve.index);
}

/* ---- The stresses to expect ---- */

/* Of the solids and the openings that keep their speed whatever resists them. */
static double forced_speed(const NbScene *scene) {
    const NbOpenings *openings = nb_openings_of(scene);
    double speed = 0;
    for (size_t k = 0; k < scene->solid_count; k++)
        speed = fmax(speed, nb_motion_top_speed(&scene->solids[k].motion));
    for (size_t k = 0; k < openings->count; k++) speed = fmax(speed, openings->items[k].top_speed);
    return speed;
}

/* That of a fluid as it first meets something. A slump gathers none, since the stress resists it at once. */
static double impact_speed(const NbScene *scene) {
    const NbWater *water = nb_water_of(scene);
    double g = nb_length(scene->scale.gravity), given = fmax(scene->top_speed, scene->driven_speed);
    return sqrt(given * given + 2 * g * fmax(water->fall_height - water->depth, 0));
}

/* Of a periodic pipe that gravity alone drives, which is at most as wide as the domain; or 0. */
static double pipe_width(const NbScene *scene) {
    double width = INFINITY;
    for (int axis = 0; axis < scene->space.dimensions; axis++) {
        if (!nb_space_periodic(&scene->space, axis)) width = fmin(width, nb_space_side(&scene->space, axis));
    }
    return isinf(width) || nb_water_of(scene)->depth > 0 ? 0 : width;
}

static double pipe_stress(const NbScene *scene, const NbFluid *fluid) {
    double along[3] = {0};
    for (int axis = 0; axis < scene->space.dimensions; axis++) {
        if (nb_space_periodic(&scene->space, axis)) along[axis] = scene->scale.gravity[axis];
    }
    return 0.5 * fluid->density * nb_length(along) * pipe_width(scene);
}

/* That of the plug between two plates. */
static double pipe_speed(const NbScene *scene, const NbFluid *fluid) {
    NbFlowCurve curve = curve_of(fluid);
    double stress = pipe_stress(scene, fluid), excess = stress - curve.yield_stress;
    if (excess <= 0) return 0;
    double rate = pow(excess / curve.consistency, 1 / curve.index);
    double laminar = 0.5 * pipe_width(scene) * excess / stress * rate * curve.index / (curve.index + 1);
    return fmin(laminar, sqrt(stress / fluid->density / NB_LEAST_DRAG));
}

/* That which drives a fluid through a full pipe, as narrow as the narrowest opening and as long as the
 * domain. */
static double pumping_pressure(const NbScene *scene, const NbFluid *fluid, double speed) {
    const NbOpenings *openings = nb_openings_of(scene);
    if (!nb_water_of(scene)->is_sealed || openings->count == 0 || speed == 0) return 0;
    double length = 0, width = INFINITY;
    for (int axis = 0; axis < scene->space.dimensions; axis++) {
        length = fmax(length, nb_space_side(&scene->space, axis));
        for (const NbOpening *opening = openings->items; opening < openings->items + openings->count;
             opening++) {
            if (axis != opening->axis) width = fmin(width, opening->face.max[axis] - opening->face.min[axis]);
        }
    }
    /* Between plates in 2D, and in a round pipe in 3D. */
    int sides = 2 * (scene->space.dimensions - 1);
    return nb_flow_stress(fluid, (4 + sides) * speed / width) * sides * length / width;
}

static double sound_for_stress(const NbScene *scene, double stress) {
    return sqrt(2 * stress / (ELASTIC_STRAIN * NB_SHEAR_STIFFNESS * nb_sph_keys(scene)->density));
}

/* That which keeps a fluid's elastic strain small. A depth's own sound speed does so under its weight. */
static double sound_for_fluid(const NbScene *scene, const NbFluid *fluid) {
    double layer = SHEARED_LAYER * scene->scale.spacing, impact = impact_speed(scene),
           forced = forced_speed(scene);
    double lasting = fmax(forced > 0 ? nb_flow_stress(fluid, forced / layer) : 0, pipe_stress(scene, fluid));
    double passing = sound_for_stress(scene, nb_flow_stress(fluid, impact / layer));
    double pumped =
        sqrt(pumping_pressure(scene, fluid, forced) / (PUMPED_STRAIN * nb_sph_keys(scene)->density));
    return fmax(fmax(sound_for_stress(scene, lasting), pumped), fmin(passing, IMPACT_SOUND * impact));
}

static double sound_for_fluids(const NbScene *scene) {
    const NbWater *water = nb_water_of(scene);
    double speed = 0;
    for (const NbFluid *fluid = water->fluids; fluid < water->fluids + water->fluid_count; fluid++) {
        if (!fluid->is_gas && nb_flow_stress(fluid, 1) > 0)
            speed = fmax(speed, sound_for_fluid(scene, fluid));
    }
    return speed;
}

/* ---- The choice ---- */

static bool has_mud(const NbWater *water) {
    bool found = false;
    for (int k = 0; k < water->fluid_count; k++) found |= nb_fluid_is_mud(&water->fluids[k]);
    return found;
}

static bool pays_to_carry_stress(const NbScene *scene, double sound_speed) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    const NbWater *water = nb_water_of(scene);
    double h = nb_smoothing_length(sph);
    double step = isnan(scene->fixed_step) ? sph->cfl * h / sound_speed : scene->fixed_step, viscosity = 0;
    for (const NbFluid *fluid = water->fluids; fluid < water->fluids + water->fluid_count; fluid++) {
        if (nb_fluid_is_mud(fluid)) return true;
        if (!fluid->is_gas) viscosity = fmax(viscosity, fluid->viscosity);
    }
    return step * viscosity > STEP_COST * NB_VISCOUS_STEP * h * h;
}

double nb_sound_for_stresses(const NbScene *scene, double speed) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    const NbWater *water = nb_water_of(scene);
    for (const NbFluid *fluid = water->fluids; fluid < water->fluids + water->fluid_count; fluid++) {
        if (nb_fluid_is_mud(fluid)) speed = fmax(speed, 10 * pipe_speed(scene, fluid));
    }
    if (speed == 0 && !has_mud(water)) return 0;
    double stiff = fmax(speed, sound_for_fluids(scene));
    if (pays_to_carry_stress(scene, stiff)) return stiff;
    if (!isnan(scene->fixed_step)) return speed;
    /* Where viscosity sets the step, sound is as fast as that step allows, against the pressures of a slow,
     * stiff flow. */
    return fmax(speed, sph->cfl * water->top_viscosity / (NB_VISCOUS_STEP * nb_smoothing_length(sph)));
}

void nb_choose_stressed_fluids(const NbScene *scene) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    NbWater *water = nb_water_of(scene);
    double speed = fmax(sph->sound_speed, sound_for_fluids(scene));
    if (!pays_to_carry_stress(scene, speed)) return;
    water->shear_modulus = NB_SHEAR_STIFFNESS * sph->density * speed * speed;
    water->top_viscosity = 0;
    double thin = THIN_VISCOSITY * nb_smoothing_length(sph) * sph->sound_speed;
    for (NbFluid *fluid = water->fluids; fluid < water->fluids + water->fluid_count; fluid++) {
        fluid->is_stressed = nb_fluid_is_mud(fluid) || (!fluid->is_gas && fluid->viscosity > thin);
        if (fluid->is_stressed) fluid->curve = curve_of(fluid);
        if (fluid->is_stressed) fluid->viscosity = 0;
        water->top_viscosity = fmax(water->top_viscosity, fluid->viscosity);
    }
}
