/* Gases beside liquids. A gas follows p V^gamma = constant, with its pressure counted from a vacuum.
 *
 * A liquid has a free surface where it meets a gas, just as where it meets nothing, but with the gas's pressure
 * beyond it. To the gas, a liquid is a moving wall. Each particle keeps two more values:
 *
 *   gas_strain  the density of a gas over that at the start, less 1; for the rest, that of the gas beside them
 *   ambient     the scalar beyond a liquid's free surface, or before a wall; 0 for a gas */

/* What a gas counts for beside a liquid, where the liquid is to decide if it is near at all. */
#define GAS_SAY 1e-3f

/* Packing that is off by less is left alone, since a gas would answer with a pressure. */
#define GAS_TOLERANCE 2e-3f
#define MOST_GAS_MISMATCH 0.05f

#define GAS_WEIGHT(self) ((self)->gas_weight)

/* The scalar that a fluid gains for each share of its volume that it loses. */
INLINE float stiffness_of(Params p, const Particle *self) {
    return IS_GAS(self->low.w) ? p.adiabatic_index * (p.atmosphere + self->scalar)
                               : p.stiffness + self->scalar;
}

/* By the midpoint rule, before its scalar changes. */
INLINE void compress_gas(Params p, Particle *self, float change) {
    if (!IS_GAS(self->low.w)) return;
    float share = change / (p.adiabatic_index * (p.atmosphere + self->scalar + 0.5f * change));
    self->state.gas_strain += GAS_COMPRESSION(self) * share / (1.0f - 0.5f * share);
    if (!(GAS_COMPRESSION(self) >= NB_LEAST_GAS_COMPRESSION && GAS_COMPRESSION(self) <= NB_MOST_GAS_COMPRESSION))
        self->fault = FAULT_GAS;
}

/* As a scalar. `filled` is the share of its kernel that the neighbors' volumes fill. */
INLINE float gas_mismatch(Params p, const Particle *self, float filled) {
    float excess = clamp(filled - 1.0f, -MOST_GAS_MISMATCH, MOST_GAS_MISMATCH);
    return stiffness_of(p, self) * (excess - clamp(excess, -GAS_TOLERANCE, GAS_TOLERANCE));
}

INLINE real pitch_between(Params p, const Particle *self, Neighbor other) {
    float of_gas = p.pitch * (DIMENSIONS == 3 ? 1.0f / cbrt(GAS_COMPRESSION(self)) : rsqrt(GAS_COMPRESSION(self)));
    return 0.5f * ((IS_GAS(self->low.w) ? of_gas : p.pitch) + (OTHER_IS_GAS(other) ? (real)of_gas : (real)p.pitch));
}

/* ---- Walls. They take a liquid's pressure, which would blow a gas away; so a gas feels its own mirrored. ---- */

INLINE real weight_on_wall(Params p, Neighbor other) {
    return ARE_GAS(other.tag) ? GAS_SAY * weight_at(other) : weight_at(other);
}

INLINE Neighbor as_felt_by_gas(const Context *context, const Particle *self, Neighbor other) {
    real mirrored = mirrored_scalar(context, self->scalar, own_mass_ratio(context->params, self->low.w),
                                    OWN_INSIDE(self), 0.0f, other.offset);
    if (IS_GAS(self->low.w)) other.scalar = other.solid ? mirrored : other.scalar;
    return other;
}

INLINE real as_borne_from_gas(const Context *context, Neighbor other, real scalar) {
    real3 to_wall = {-other.offset.x, -other.offset.y, IN_3D(-other.offset.z)};
    real mirrored = mirrored_scalar(context, other.scalar, mass_ratio_of(context->params, other.tag),
                                    INSIDE_OF(context, other), 0.0f, to_wall);
    return ARE_GAS(other.tag) ? mirrored : scalar;
}
