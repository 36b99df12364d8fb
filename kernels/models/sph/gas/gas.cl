/* Gases beside liquids. A gas follows p V^gamma = constant, with its pressure counted from a vacuum.
 *
 * A liquid has a free surface where it meets a gas, just as where it meets nothing, but with the gas's
 * pressure beyond it. To the gas, a liquid is a moving wall. Each particle keeps three more values:
 *
 *   gas_strain  the density of a gas over that at the start, less 1; or that of the gas beside it
 *   ambient     the scalar beyond a liquid's free surface, or before a wall; 0 for a gas
 *   gap_pull    what gaps in the gas add to that */

/* What a gas counts for beside a liquid, where the liquid is to decide if it is near at all. */
#define GAS_SAY 1e-3f

/* Of the density. More is a gap between drops, which shifting closes more gently. */
#define MOST_GAS_MISMATCH 0.05f

/* At a free surface, particles are not evened out, and a clump would ring too fast for the step. */
#define EXPOSED_GAIN 0.25f

/* See gas_gain. A wall share of more would ring too fast as well. */
#define OVERSHOOT 1.03f
#define MOST_WALL_SHARE 0.35f

#define GAS_WEIGHT(self) ((self)->gas_weight)

/* The scalar that a fluid gains for each share of its volume that it loses. */
INLINE float stiffness_of(Params p, const Particle *self) {
    return IS_GAS(self->low.w) ? p.adiabatic_index * (p.atmosphere + self->scalar)
                               : p.stiffness + self->scalar;
}

/* Before its scalar changes. */
INLINE void compress_gas(Params p, Particle *self, float change) {
    if (!IS_GAS(self->low.w)) return;
    self->state.gas_strain +=
        GAS_COMPRESSION(self) * expm1(log1p(change / (p.atmosphere + self->scalar)) / p.adiabatic_index);
    if (!(GAS_COMPRESSION(self) >= NB_LEAST_GAS_COMPRESSION &&
          GAS_COMPRESSION(self) <= NB_MOST_GAS_COMPRESSION))
        self->fault = FAULT_GAS;
}

/* Of its scalar, toward the density that its packing gives. `filled` is the share of its kernel that the
 * particles' volumes fill. */
INLINE float gas_source(Params p, const Particle *self, float filled, float relaxation) {
    float excess = clamp(filled - 1.0f, -MOST_GAS_MISMATCH, MOST_GAS_MISMATCH);
    return stiffness_of(p, self) * (OWN_INSIDE(self) * relaxation * excess + p.gas_squeeze);
}

INLINE real pitch_between(Params p, const Particle *self, Neighbor other) {
    float of_gas = p.pitch * native_powr(GAS_COMPRESSION(self), -1.0f / DIMENSIONS);
    return 0.5f *
           ((IS_GAS(self->low.w) ? of_gas : p.pitch) + (OTHER_IS_GAS(other) ? (real)of_gas : (real)p.pitch));
}

/* For bounds that leave a gas enough digits: a harmonic mean is at most twice the smaller value. */
INLINE Params as_light_as(Params p, const Particle *self) {
    PICK(float, p, viscosity, self->low.w, viscosity);
    p.most_viscosity = 2.0f * viscosity;
    p.most_mass_ratio = 2.0f * own_mass_ratio(p, self->low.w);
    return p;
}

/* Walls take a liquid's pressure. That would blow a gas away, so a gas feels its own mirrored. */
INLINE real weight_on_wall(Params p, Neighbor other) {
    return ARE_GAS(other.tag) ? GAS_SAY * weight_at(other) : weight_at(other);
}

INLINE Neighbor as_felt_by_gas(const Context *context, const Particle *self, Neighbor other) {
    real mirrored = mirrored_scalar(context, self->scalar, own_mass_ratio(context->params, self->low.w), 1.0f,
                                    0.0f, other.offset);
    if (IS_GAS(self->low.w)) other.scalar = OTHER_IS_GAS(other) ? other.scalar : mirrored;
    return other;
}

INLINE real as_borne_from_gas(const Context *context, Neighbor other, real scalar) {
    real3 to_wall = {-other.offset.x, -other.offset.y, IN_3D(-other.offset.z)};
    real mirrored = mirrored_scalar(context, other.scalar, mass_ratio_of(context->params, other.tag), 1.0f,
                                    0.0f, to_wall);
    return ARE_GAS(other.tag) ? mirrored : scalar;
}

/* Sound in a gas is hardly damped, so it must keep its energy. The force takes differences of pressure, and
 * so the continuity takes sums of velocities; and a wall mirrors both. `parting` has their difference. */
INLINE real gas_parting(const Particle *self, Neighbor other, real parting) {
    parting = other.solid & !TAG_STICKS(other.tag) ? 2.0f * parting : parting;
    return parting + 2.0f * OWN_INSIDE(self) * DOT(self->velocity, other.offset);
}

/* Walls tell nothing of the flow along them, so the sums miss their share of a squeeze. The packing would
 * bring that in late, which drives a pocket's ringing; a little too much damps it. */
INLINE float gas_gain(const Particle *self) {
    return mix(EXPOSED_GAIN, OVERSHOOT, OWN_INSIDE(self)) / (1.0f - fmin(self->wall_share, MOST_WALL_SHARE));
}

/* The work that was done on a particle since the start, beyond the atmosphere's, as a scalar times its volume
 * then. */
INLINE float gas_energy(Params p, float scalar, float strain) {
    float logarithm = log1p(strain), gain = (p.adiabatic_index - 1.0f) * logarithm;
    float share = gain == 0.0f ? 1.0f : -expm1(-gain) / gain;
    return ((p.atmosphere + scalar) * share * logarithm - p.atmosphere * strain) / (1.0f + strain);
}
