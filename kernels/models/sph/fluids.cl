/* The fluids of weakly compressible SPH.
 *
 * A particle's scalar is its pressure over rho0 c0^2, where c0 is the sound speed at the start. Times the
 * `softness`, which is 1 until sound.c lowers it, that is its strain, rho / rho0 - 1. All fluids share rho0
 * c0^2, and differ in mass_ratio. With d the offset in radii, V0 grad W = gradient * slope * d. The
 * upper-case switches are fixed for a run, so that what it does not use costs nothing. */

/* A module that is not used defines nothing. */
#ifndef HEAT
#define HEAT 0
#endif
#ifndef HAS_FORCES
#define HAS_FORCES 0
#endif
#ifndef TENSION
#define TENSION 0
#endif
#ifndef EDDIES
#define EDDIES 0
#endif
#ifndef GASES
#define GASES 0
#endif
#ifndef GAS_IS_SEALED
#define GAS_IS_SEALED 0
#endif
#ifndef STRESSED_FLUIDS
#define STRESSED_FLUIDS 0
#define FEELS_WALLS(self) 1.0f
#define OWN_MOBILITY(self) 1.0f
#define PAIR_MOBILITY(context, self, other) 1.0f
#endif

/* The largest volume that a neighbor stands for, while the density is in its allowed range. */
#define PEAK_VOLUME ((GASES ? 2.5f : 2.0f) * IMAGES_BOUND)

/* Of a distance in radii, and of its square. */
#define KERNEL_WEIGHT(r, squared) NB_KERNEL_WEIGHT(1.0f - (squared), 1.0f - (r))
#define KERNEL_SLOPE(r, squared) NB_KERNEL_SLOPE(1.0f - (squared), r)

/* The density over that at rest. */
#define COMPRESSION(p, scalar) NB_MAD((p).softness, scalar, 1.0f)

/* GASES has a bit for each material that is a gas, and gas.cl keeps the state that these read. The ambient
 * scalar is that beyond a particle's free surface. */
#define IS_GAS(tag) (GASES != 0 && (GASES >> TAG_MATERIAL(tag) & 1))
#define ARE_GAS(tags) (((lanes)GASES >> TAG_MATERIAL(tags) & 1) != 0)
#define OTHER_IS_GAS(other) (!(other).solid & ARE_GAS((other).tag))
#if GASES
#define AMBIENT(self) ((self)->state.ambient)
#define AMBIENT_OF(context, other) STATE_OF(context, other, ambient)
#define AMBIENT_AT(context, index) (context)->arrays.state[index].ambient
#define GAS_COMPRESSION(self) (1.0f + (self)->state.gas_strain)
#define GAS_STRAIN_AT(context, index) (context)->arrays.state[index].gas_strain
#else
#define AMBIENT(self) 0.0f
#define AMBIENT_OF(context, other) 0.0f
#define AMBIENT_AT(context, index) 0.0f
#define GAS_COMPRESSION(self) 1.0f
#define GAS_STRAIN_AT(context, index) 0.0f
#endif

/* STRESSED_FLUIDS has a bit for each material that carries its shear stress; see rheology/records.cl. The
 * pressure in such a fluid's outer row is not its normal stress, so another liquid meets it as a wall. */
#define IS_AMONG(fluids, tag) ((((tag)&0 | (fluids)) >> TAG_MATERIAL(tag) & 1) != 0)
#define CARRIES_STRESS(tag) IS_AMONG(STRESSED_FLUIDS, tag)
#define HAS_MUD_AND_WATER (STRESSED_FLUIDS && (STRESSED_FLUIDS | GASES) != (1 << FLUIDS) - 1)
#define IS_MUD_AND_WATER(self, other)                                                                        \
    (!(other).solid & (CARRIES_STRESS((lanes)((self)->low.w)) != CARRIES_STRESS((other).tag)) &              \
     !ARE_GAS((lanes)((self)->low.w)) & !ARE_GAS((other).tag))

/* Surface tension keeps air from getting between a liquid and a wall, up to this suction. */
#if TENSION
#define ADHESION(p) (p).adhesion
#else
#define ADHESION(p) 0.0f
#endif

/* From 0 within a radius of a free surface to 1 beyond that. neighborhood.cl sets it. */
#define OWN_INSIDE(self) ((self)->state.held.w)
#define INSIDE_OF(context, other) COMPONENT_OF(context, other, held, 3)

/* The fourth of its strain record is 0 until it is known, under 0.5 at a free surface, and else how densely
 * its neighbors are packed, which is about 1. It is negative at a free surface with more wall above it than
 * below. */
#define COVER_OF(packing) ((packing) == 0.0f ? (real)1.0f : fmin(2.0f * fabs(packing), 1.0f))
#define HANGS(self) ((self)->state.strain.w < 0.0f)

#define AS_REAL4(v) ((real4){(v).x, (v).y, (v).z, (v).w})

INLINE float ramp(float value, float from, float to) {
    return clamp((value - from) / (to - from), 0.0f, 1.0f);
}

INLINE real weight_at(Neighbor other) {
    real r = fast_sqrt(other.distance_squared);
    return KERNEL_WEIGHT(r, other.distance_squared);
}

INLINE real slope_at(Neighbor other) {
    real r = fast_sqrt(other.distance_squared);
    return KERNEL_SLOPE(r, other.distance_squared);
}

/* A column of the table of fluids, in the row that a tag names. Each row is read before the choice, or else a
 * compiler chooses an address, and copies all the constants to memory for that. */
#define PICK(type, p, column, tag, result)                                                                   \
    type result = (p).fluids[0].column;                                                                      \
    _Pragma("unroll") for (int k = 1; k < FLUIDS; k++) {                                                     \
        type of_row = (p).fluids[k].column;                                                                  \
        result = TAG_MATERIAL(tag) == k ? of_row : result;                                                   \
    }

INLINE float own_mass_ratio(Params p, int tag) {
    PICK(float, p, mass_ratio, tag, mass_ratio);
    return MIXED ? mass_ratio : 1.0f;
}

INLINE real mass_ratio_of(Params p, lanes tag) {
    PICK(real, p, mass_ratio, tag, mass_ratio);
    return MIXED ? mass_ratio : (real)1.0f;
}

INLINE real volume_of(Neighbor other) {
    return other.solid ? TAG_VOLUME(other.tag, to_real) : (real)1.0f;
}

INLINE real volume_now(Params p, Neighbor other) {
    return fast_divide(volume_of(other), COMPRESSION(p, other.scalar));
}

INLINE real share_of(Params p, Neighbor other) {
    return slope_at(other) * volume_now(p, other);
}

/* Gas is much the same over a radius, so a particle need not load its neighbors' strains. */
INLINE real volume_beside(Params p, const Particle *self, Neighbor other) {
    real volume = volume_now(p, other);
    return GASES ? (OTHER_IS_GAS(other) ? fast_divide((real)1.0f, (real)GAS_COMPRESSION(self)) : volume)
                 : volume;
}

/* Of a fluid particle. */
INLINE float own_compression(Params p, const Particle *self) {
    return IS_GAS(self->low.w) ? GAS_COMPRESSION(self) : COMPRESSION(p, self->scalar);
}

/* Whether one of two fluid particles is a gas, and the other a liquid. */
INLINE lanes is_other_phase(const Particle *self, Neighbor other) {
    return !other.solid & (IS_GAS(self->low.w) ? !ARE_GAS(other.tag) : ARE_GAS(other.tag));
}

/* From -1 to 1: how much heavier a particle is than a fluid neighbor. Their interface has the pressure of the
 * lighter and the velocity of the heavier, in this proportion (Hu and Adams 2007). That sets in from a ratio
 * of 2 to one of 5, since liquids that are more alike part better with plain means. */
INLINE real contrast_with(Params p, const Particle *self, Neighbor other) {
    float own = own_mass_ratio(p, self->low.w);
    real theirs = mass_ratio_of(p, other.tag);
    real contrast = other.solid ? (real)0.0f : fast_divide(own - theirs, own + theirs);
    contrast = CONTRASTS ? contrast * clamp(3.0f * fabs(contrast) - 1.0f, 0.0f, 1.0f) : (real)0.0f;
    return HAS_MUD_AND_WATER
               ? (IS_MUD_AND_WATER(self, other) ? (real)(CARRIES_STRESS(self->low.w) ? 1.0f : -1.0f)
                                                : contrast)
               : contrast;
}

INLINE real harmonic_mean(float own, real other, lanes is_wall) {
    return FLUIDS == 1 ? (real)own
           : is_wall   ? (real)own
                       : fast_divide(2.0f * own * other, own + other + 1e-30f);
}

INLINE real pair_mass_ratio(Params p, const Particle *self, Neighbor other) {
    return harmonic_mean(own_mass_ratio(p, self->low.w), mass_ratio_of(p, other.tag), other.solid);
}

/* The scalar that still fluid gains in a radius, seen from a frame with this acceleration. */
INLINE float3 hydrostatic_slope(const Context *context, float3 frame) {
    float3 slope = VECTOR(context->params, hydrostatic);
#if HAS_FORCES
    slope += (FLOAT3(context->forces.acceleration) - frame) * context->params.slope_per_acceleration;
#elif SOLIDS_MOVE
    slope += (0.0f - frame) * context->params.slope_per_acceleration;
#endif
    return slope;
}

/* The pressure that a wall particle would have if there were only this fluid particle. */
INLINE real mirrored_scalar(const Context *context, real scalar, real mass_ratio, real inside, real ambient,
                            real3 to_wall) {
    Params p = context->params;
    real mirrored =
        scalar + COMPRESSION(p, scalar) * mass_ratio * DOT(hydrostatic_slope(context, 0.0f), to_wall);
    if (TENSION) ambient -= ADHESION(p);
    if (GASES || TENSION) return mirrored < ambient ? ambient + inside * (mirrored - ambient) : mirrored;
    return mirrored < 0.0f ? fmax(inside * mirrored, -0.5f * p.stiffness) : mirrored;
}
