#include "models/sph/defaults.h"

#include "base/parallel.h"
#include "models/sph/gas/gas.h"
#include "models/sph/rheology/rheology.h"
#include "models/sph/tension/tension.h"
#include "scene/origins.h"

#define USUAL_DAMPING 0.02
#define LEAST_DAMPED_SHARE 0.25

/* As a share of rho0 c0^2. */
#define USUAL_BACKGROUND 0.01

/* Where gravity only drives the water round a periodic pipe, the speed at which the walls bear its weight.
 * The pipe is at most as wide as the domain. */
static double terminal_speed(const NbScene *scene) {
    double width = INFINITY, viscosity = nb_water_of(scene)->top_viscosity;
    for (int axis = 0; axis < scene->space.dimensions; axis++) {
        if (!nb_space_periodic(&scene->space, axis))
            width = fmin(width, scene->space.box.max[axis] - scene->space.box.min[axis]);
    }
    if (isinf(width) || viscosity == 0) return 0;
    double stress = 0.5 * nb_length(nb_sph_keys(scene)->gravity.at) * width;
    return fmin(0.25 * stress * width / viscosity, sqrt(stress / NB_LEAST_DRAG));
}

/* Ten times the top speed keeps the density within 1%; the depth term keeps still water within 0.25%. The
 * densest fluid is the softest, so it sets the speed. An elastic group then keeps its volume, as rubber does.
 */
static double default_sound_speed(const NbScene *scene) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    const NbWater *water = nb_water_of(scene);
    double g = nb_length(sph->gravity.at), given = fmax(scene->top_speed, scene->driven_speed);
    double top_speed = sqrt(given * given + 2 * g * water->fall_height),
           top_mass = nb_solids_of(scene)->top_density / sph->density;
    double speed =
        fmax(fmax(10 * top_speed, 3 * water->shear_speed) * sqrt(top_mass), 20 * sqrt(g * water->depth));
    if (speed == 0) speed = 10 * terminal_speed(scene);
    return nb_sound_for_stresses(scene, fmax(speed, nb_capillary_sound_speed(scene)));
}

/* Water from a snapshot is never made softer than it was. */
static double earlier_sound_speed(const NbScene *scene) {
    double speed = 0;
    for (const NbOrigin *origin = scene->origins; origin; origin = origin->next)
        speed = fmax(speed, origin->context.sound_speed);
    return speed;
}

static NbStatus fill_defaults(const NbScene *scene, NbError *error) {
    NbSphKeys *sph = nb_sph_keys(scene);
    NbWater *water = nb_water_of(scene);
    for (int k = 0; k < water->fluid_count; k++)
        water->top_viscosity = fmax(water->top_viscosity, water->fluids[k].viscosity);
    if (sph->sound == NB_SOUND_AUTO)
        sph->sound = isnan(sph->sound_speed) ? NB_SOUND_ARTIFICIAL : NB_SOUND_PHYSICAL;
    /* Liquids that are stiff only for the sake of a gas need not be damped in proportion. */
    double damped_share = 1;
    if (isnan(sph->sound_speed)) {
        double alone = default_sound_speed(scene);
        sph->sound_speed = fmax(fmax(alone, earlier_sound_speed(scene)), nb_sound_speed_beside_gases(scene));
        if (nb_has_gases(scene)) damped_share = fmax(sqrt(alone / sph->sound_speed), LEAST_DAMPED_SHARE);
    }
    if (!(sph->sound_speed > 0)) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "model.sound_speed is needed, since there is no depth, fall or speed to derive it from; "
            "give about ten times the top speed that you expect, in m/s");
    }
    if (sph->sound_speed < NB_SLOWEST_SOUND || sph->sound_speed > NB_FASTEST_SOUND) {
        return nb_fail(error, NB_BAD_INPUT,
                       "model.sound_speed would be %.3g m/s, from the depth, the fall and the speeds given; "
                       "check those for a wrong unit",
                       sph->sound_speed);
    }
    nb_choose_stressed_fluids(scene);
    double c = sph->sound_speed, least_viscosity = INFINITY;
    for (int k = 0; k < water->fluid_count; k++) {
        if (water->fluids[k].is_gas) continue;
        least_viscosity = fmin(least_viscosity, water->fluids[k].viscosity);
        water->top_sound_speed =
            fmax(water->top_sound_speed, c * sqrt(sph->density / water->fluids[k].density));
    }
    if (isnan(sph->artificial_viscosity)) {
        sph->artificial_viscosity =
            fmax(nb_capillary_damping(scene) / c,
                 damped_share * USUAL_DAMPING -
                     2 * (scene->space.dimensions + 2) * least_viscosity / (nb_smoothing_length(sph) * c));
    }
    /* A summed density evens the particles out by itself, wherever there is pressure. */
    bool evens_out = sph->density_method == NB_SUMMATION && !water->is_sealed;
    if (sph->shifting == NB_SHIFTING_AUTO) sph->shifting = evens_out ? NB_SHIFTING_OFF : NB_SHIFTING_ON;
    /* Either keeps particles apart, and background pressure adds friction to slow flows. */
    bool needs_pressure = water->is_sealed && sph->shifting == NB_SHIFTING_OFF;
    if (isnan(sph->background_pressure))
        sph->background_pressure = needs_pressure ? USUAL_BACKGROUND * sph->density * c * c : 0;
    if (sph->background_pressure == 0 || water->is_sealed) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "model.background_pressure is %g, but the fluid has a free surface, which that would blow "
                   "apart; remove it",
                   sph->background_pressure);
}

/* Water from a snapshot keeps its pressure, if this run is stiffer or softer. */
static void keep_pressure(NbScene *scene, double pressure_unit) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    double factor = 1;
    for (size_t k = 0; scene->origins && k < points->count; k++) {
        NbPoint *point = &points->items[k];
        if (k == 0 || point->species != point[-1].species) {
            const NbGroup *group = (const NbGroup *)scene->groups.items + point->species;
            const NbSnapshotContext *context =
                nb_group_is_snapshot(group) ? nb_origin_of(scene, group) : NULL;
            double earlier =
                context ? context->rest_density * context->sound_speed * context->sound_speed : 0;
            factor = earlier > 0 ? earlier / pressure_unit : 1;
        }
        if (!point->holder) point->scalar = (float)(factor * point->scalar);
    }
}

static void press_some(void *context, size_t first, size_t end) {
    const NbScene *scene = context;
    const NbSphKeys *sph = nb_sph_keys(scene);
    double per_depth = nb_length(sph->gravity.at) / (sph->sound_speed * sph->sound_speed);
    for (size_t k = first; k < end; k++) {
        NbPoint *point = &scene->points[NB_MOBILE].items[k];
        if (isnan(point->scalar)) point->scalar = (float)(point->depth * per_depth);
    }
}

NbStatus nb_water_settle(NbScene *scene, NbError *error) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    NbWater *water = nb_water_of(scene);
    NB_TRY(fill_defaults(scene, error));
    double c = water->sound_speed = sph->sound_speed;
    water->volume = pow(sph->spacing, scene->space.dimensions);
    water->pressure_unit = sph->density * c * c;
    for (int k = 0; k < water->fluid_count; k++) scene->masses[k] = water->fluids[k].density * water->volume;
    scene->viscosity = water->top_viscosity;
    scene->numerical_viscosity =
        sph->artificial_viscosity * nb_smoothing_length(sph) * c / (2 * (scene->space.dimensions + 2));
    keep_pressure(scene, water->pressure_unit);
    nb_parallel_for(scene->points[NB_MOBILE].count, NB_POINTS_WORTH_A_THREAD, press_some, scene);
    return NB_OK;
}
