/* The tension of each pair of fluids, from the keys of the model and of the groups. */
#pragma once

#include "models/sph/water.h"

extern const NbTable nb_interface_table;

/* In N/m. A fluid's tension with itself stands for that of its free surface. */
typedef struct {
    double between[NB_MAX_MATERIALS][NB_MAX_MATERIALS];
} NbTensions;

/* Once the groups have their fluids. */
void nb_tensions_plan(const NbScene *scene, NbTensions *tensions, NbProblems *problems);

/* The part of a pair's tension that the first bears. It goes by their densities, so that both are accelerated
 * alike (Adami, Hu and Adams 2010). */
double nb_tension_borne(const NbWater *water, const NbTensions *tensions, int fluid, int other);

/* Whether a contact angle is measured through the first. Of equals, that is the one that comes first. */
bool nb_is_denser(const NbWater *water, int fluid, int other);

/* In radians: how far a liquid's outline turns where it meets another liquid and air. For gases it is 0. */
double nb_corner_turn(const NbWater *water, const NbTensions *tensions, int fluid, int other);

/* What a fluid frees by wetting a wall, in J/m^2, over the cosine of the contact angle. */
double nb_wetting_energy(const NbWater *water, const NbTensions *tensions, int fluid);
