/* What the modules of water share. */
#pragma once

#include "scene/bins.h"
#include "scene/module.h"
#include "solids/solid.h"

enum { NB_SHIFTING_AUTO, NB_SHIFTING_ON, NB_SHIFTING_OFF };
enum { NB_SOUND_AUTO, NB_SOUND_ARTIFICIAL, NB_SOUND_PHYSICAL };
enum { NB_CONTINUITY, NB_SUMMATION };

typedef struct {
    double spacing, density, viscosity;
    NbVector gravity;
    double smoothing, artificial_viscosity, cfl, sound_speed, background_pressure;
    int shifting, sound, density_method;
    double temperature, diffusivity, expansion, heat_capacity;
    double atmospheric_pressure, adiabatic_index;
    double surface_tension;
    NbList interfaces;
} NbSphKeys;

typedef struct {
    double density, viscosity;
    bool is_gas;
    NbFlowCurve curve;      /* in place of the viscosity, unless it is all zeros */
    bool is_stressed;       /* it carries its shear stress; see rheology/rheology.h */
    double surface_tension; /* against air */
    const char *name;       /* that tells it from a fluid that is alike; else empty */
} NbFluid;

/* The longest step that a viscosity allows, over h^2 / viscosity. */
#define NB_VISCOUS_STEP 0.125

/* Of a smooth wall in a fast flow: its stress over the density times the square of the speed. */
#define NB_LEAST_DRAG 0.002

typedef struct NbFlood NbFlood;

typedef struct {
    NbFluid fluids[NB_MAX_MATERIALS]; /* each group's material is one of these */
    int fluid_count;

    /* While the groups are filled. */
    NbFlood *floods; /* one for each group */
    NbBoxTree region_tree;
    NbBins placed; /* the groups' points so far */
    NbPoints cuts; /* lattice points left out next to a solid or an earlier group */

    /* What the defaults follow from. */
    double depth;       /* of the deepest fluid */
    double fall_height; /* from the highest fluid to the floor */
    double floor;       /* its height */
    bool is_sealed;     /* there is no free surface at the start */
    double shear_speed; /* of waves in the stiffest elastic group, or 0 */
    bool has_gauges, has_wires, counts_collisions;

    /* Once those are settled. */
    double volume;                                      /* of a particle */
    double pressure_unit;                               /* that of a scalar of 1 */
    double sound_speed, top_sound_speed, top_viscosity; /* of the model; of any liquid; of any fluid */
    double shear_modulus; /* the artificial one of the fluids that carry their stress, or 0 */
} NbWater;

extern const NbFamily nb_fluid_family;
extern const NbModule nb_sph_module;

static inline NbWater *nb_water_of(const NbScene *scene) {
    return nb_scene_part(scene, &nb_sph_module);
}

static inline NbSphKeys *nb_sph_keys(const NbScene *scene) {
    return scene->model_keys;
}

static inline double nb_smoothing_length(const NbSphKeys *keys) {
    return keys->smoothing * keys->spacing;
}

/* Whether the run has the stage that finds the fluid's loads on the solids. */
static inline bool nb_water_finds_loads(const NbScene *scene) {
    return nb_water_of(scene)->has_gauges || nb_solids_of(scene)->are_free ||
           nb_solids_of(scene)->are_elastic;
}
