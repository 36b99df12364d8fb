/* Fluids that carry their shear stress from step to step: those of Herschel and Bulkley, and those so viscous
 * that an explicit viscosity would set the step. docs/mud.md has the method. */
#pragma once

#include "models/sph/water.h"

/* The artificial shear modulus, over the model's density times the square of a sound speed. */
#define NB_SHEAR_STIFFNESS 0.2

/* The sums that a gradient of velocity is fitted from, as tensors.cl takes them. */
#define NB_FIT_SUMS "xx", "xy", "xz", "yy", "yz", "zz", "ux", "uy", "uz", "vx", "vy", "vz", "wx", "wy", "wz"

static inline bool nb_has_stressed_fluids(const NbScene *scene) {
    return nb_water_of(scene)->shear_modulus > 0;
}

/* Whether it has a yield stress or an index other than 1. */
static inline bool nb_fluid_is_mud(const NbFluid *fluid) {
    return fluid->curve.yield_stress > 0 || (fluid->curve.consistency > 0 && fluid->curve.index != 1);
}

static inline bool nb_same_flow_curve(NbFlowCurve a, NbFlowCurve b) {
    return a.yield_stress == b.yield_stress && a.consistency == b.consistency && a.index == b.index;
}

/* Puts a group's rheology in place of a fluid's viscosity, if it has one. */
NbFluid nb_with_rheology(NbFluid fluid, const NbGroup *group);

/* What is wrong with a group's rheology, completing "particles.0", or NULL. */
const char *nb_rheology_conflict(const NbGroup *group);

/* The stress of a fluid at a rate of shear, in Pa. */
double nb_flow_stress(const NbFluid *fluid, double rate);

/* The automatic sound speed, from that which the depth and the speeds call for. */
double nb_sound_for_stresses(const NbScene *scene, double speed);

/* Once the sound speed is known: chooses the fluids that carry their stress, and takes their viscosity out of
 * the friction between particles. */
void nb_choose_stressed_fluids(const NbScene *scene);
