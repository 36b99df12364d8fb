/* What surface tension means for the rest of the water. All of it is 0 or false for a run without any. */
#pragma once

#include "models/sph/water.h"

bool nb_has_tension(const NbScene *scene);

/* The least sound speed, in m/s; and the least artificial viscosity, times the sound speed. */
double nb_capillary_sound_speed(const NbScene *scene);
double nb_capillary_damping(const NbScene *scene);

/* In J: what 1 stands for in NB_TOTAL_SURFACE. */
double nb_surface_energy_unit(const NbScene *scene);

/* Adds to that total, among those that start at `first_sum`. */
NbStatus nb_add_surface_energy(NbStepper *stepper, NbBuffer *sums, size_t first_sum, NbError *error);
