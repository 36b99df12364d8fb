/* Gases beside liquids, for the other modules of water. */
#pragma once

#include "models/sph/water.h"

/* Whether a fluid of this density is so much lighter than the scene's densest. */
bool nb_is_gas(const NbScene *scene, double density);

bool nb_has_gases(const NbScene *scene);

/* The model's sound speed at which liquids are stiff beside the gases; 0 if there are none. */
double nb_sound_speed_beside_gases(const NbScene *scene);

/* That which the time step must follow for the gases' sake, while no scalar is over `peak`; or 0. */
double nb_gas_sound_speed(const NbScene *scene, double peak);

double nb_gas_density(const NbScene *scene, const NbFrame *frame, size_t index);

static inline bool nb_is_full_of_liquid(const NbScene *scene) {
    return nb_water_of(scene)->is_sealed && !nb_has_gases(scene);
}

static inline bool nb_point_is_gas(const NbWater *water, const NbPoint *point) {
    return water->fluids[point->material].is_gas;
}
