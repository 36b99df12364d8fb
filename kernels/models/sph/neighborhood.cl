/* What each particle makes of its neighborhood, every few steps. It keeps five records:
 *
 *   strain  xx, xy and yy of the rate of strain, for each radius; and what COVER_OF reads
 *   shear   xz, yz and zz of that rate; and the lagging pressure, as a scalar
 *   spin    the rate of turning, for each radius; and the eddy viscosity
 *   held    the acceleration by friction; and how far it is inside the water
 *   drift   the shift in a step; and the scalar's rate. These are NaN until this stage has run */

/* The shift, in radii, for each unit of the gradient of the packing over a radius. Twice this is unstable. */
#define SHIFT_RATE 0.08f
#define SHIFT_LIMIT 0.075f

/* The kernel hardly feels how particles lie within a spacing. So while the flow deforms, those closer than
 * this many spacings also move apart, by a share of their overlap, which is whole at this strain. */
#define ELBOW_ROOM_INSIDE 1.1f
#define ELBOW_RATE 0.2f
#define ELBOW_STRAIN 0.01f

/* In radii, for each unit of strain. Without it a symmetric flow would squeeze a row of a lattice into a
 * line, having no reason to buckle it either way. */
#define SHIFT_DITHER 0.12f

/* With this share of its kernel's weight on particles of a free surface, a particle is not inside at all. Any
 * nearer to the surface, differences of pressure would feed waves. */
#define EXPOSED 0.005f

/* Of the support of a bare particle. Flow round a sharp edge leaves more than this. */
#define TORN 0.7f

/* The density's error grows with the strain, so it is drawn toward its sum by this share for each unit of
 * that, too. */
#define RELAXATION_BY_STRAIN 0.5f
#define MOST_RELAXATION 0.25f

/* Of the density. Water that has just been made stiffer would else burst out of its packing. */
#define MOST_MISMATCH 0.02f
#define LEAST_MISMATCH 2e-6f /* less is rounding */

#if !GASES
#define pitch_between(p, self, other) (p).pitch
#define GAS_WEIGHT(self) 0.0f
#define as_light_as(p, self) p
#endif

INLINE float held_time(const Context *context) {
    return context->params.held_steps * context->dt;
}

/* From one look to the next. */
INLINE float held_strain(const Context *context, const Particle *self) {
    float3 a = self->state.strain.xyz, b = self->state.shear.xyz;
    return (fast_scalar_sqrt(dot(a, a)) + fast_scalar_sqrt(dot(b, b))) * context->space->radii_per_length *
           held_time(context);
}

/* What is borne is the part of the pressure's gradient that is made exact: uneven neighbors would turn a
 * little of the weight of the water into a force that feeds waves. Water in free fall bears none. */
INLINE bool neighborhood_begin(const Context *context, Particle *self) {
    Params p = context->params;
    float3 slope = hydrostatic_slope(context, 0.0f);
    float size = fast_scalar_sqrt(DOT(slope, slope)) + 1e-30f, mass_ratio = own_mass_ratio(p, self->low.w);
    self->downward = slope * (1.0f / size);
    float weight =
        IS_GAS(self->low.w) ? size * mass_ratio : fmin(2.0f * fabs(self->scalar), size * mass_ratio);
    self->borne = self->downward * (p.sound_speed_squared * OWN_INSIDE(self) * weight);
    self->elbow = ELBOW_RATE * fmin(held_strain(context, self) * (1.0f / ELBOW_STRAIN), 1.0f);
    return true;
}

/* ---- Sums ---- */

INLINE neighborhood_sums neighborhood_bounds(const Context *context, const Particle *self) {
    Params p = context->params;
    float d = PEAK_VOLUME * NB_PEAK_SLOPE,
          own = length(self->state.strain.xyz) + length(self->state.shear.xyz) + length(self->state.spin.xyz);
    float u = d * (3.0f * speed_bound(context) + 2.0f * own);
    if (IS_GAS(self->low.w)) p = as_light_as(p, self);
    float f = PEAK_VOLUME * friction_bound(p, speed_bound(context)) + d * length(self->borne);
    float s = d * SHIFT_RATE * p.gradient / context->space->radii_per_length + PEAK_VOLUME * ELBOW_RATE;
    return (neighborhood_sums){u,
                               u,
                               IN_3D(u),
                               u,
                               u,
                               IN_3D(u),
                               IN_3D(u),
                               IN_3D(u),
                               IN_3D(u),
                               s,
                               s,
                               IN_3D(s),
                               .support = d,
                               .packing = PEAK_VOLUME,
                               .exposure = PEAK_VOLUME,
                               .overhang = d,
                               .x = f,
                               .y = f,
                               .z = IN_3D(f)};
}

INLINE real3 halfway(real3 own, real3 theirs, lanes is_wall) {
    return (real3){is_wall ? own.x : 0.5f * (own.x + theirs.x), is_wall ? own.y : 0.5f * (own.y + theirs.y),
                   IN_3D(is_wall ? own.z : 0.5f * (own.z + theirs.z))};
}

INLINE Friction friction_with(const Context *context, const Particle *self, Neighbor other, real3 dv,
                              real eddy_viscosity) {
    Params p = context->params;
    PICK(float, p, viscosity, self->low.w, own_viscosity);
    real mass_ratio = pair_mass_ratio(p, self, other), viscosity = pair_viscosity(p, self, other);
    real turbulent = other.solid ? wall_friction(context, other.tag, dv, own_viscosity, mass_ratio)
                                 : mass_ratio * eddy_viscosity;
    lanes damps = !other.solid | (TAG_MATERIAL(other.tag) == NB_WALL_STICKS);
    return (Friction){damps ? mass_ratio * p.damping : (real)0.0f,
                      VISCOSITY_IS_HELD ? turbulent + viscosity : turbulent,
                      other.solid ? viscosity : viscosity + turbulent};
}

/* Times the offset, how far a neighbor makes a particle shift. */
INLINE real push_of(const Context *context, const Particle *self, Neighbor other, real share) {
    Params p = context->params;
    real r = fast_sqrt(other.distance_squared),
         overlap = fmax(ELBOW_ROOM_INSIDE * pitch_between(p, self, other) - r, 0.0f) * volume_of(other);
    return NB_MAD(-SHIFT_RATE * p.gradient / context->space->radii_per_length, share,
                  -self->elbow * fast_divide(overlap, r + 1e-6f));
}

/* The gradient is corrected by what it leaves unexplained, so it tends to the exact one of a linear flow,
 * also at a wall or a free surface. */
INLINE neighborhood_terms neighborhood_terms_of(const Context *context, const Particle *self,
                                                Neighbor other) {
    Params p = context->params;
    real3 d = other.offset, dv = relative_velocity(self, other);
    Findings theirs = findings_of(context, other);
    Gradient own = own_gradient(self);
    real share = slope_at(other) * volume_beside(p, self, other),
         weight = weight_at(other) * volume_of(other);
    if (GASES) weight = OTHER_IS_GAS(other) ? weight * volume_beside(p, self, other) : weight;
    /* A liquid has a free surface where it meets a gas, but the gas has none. */
    lanes is_air = GASES && !IS_GAS(self->low.w) ? OTHER_IS_GAS(other) : (lanes)0,
          is_apart = GASES ? other.solid | is_other_phase(self, other) : other.solid;
    real3 e = {share * d.x, share * d.y, IN_3D(share * d.z)}, miss = unexplained(own, dv, d),
          left = unexplained(theirs.gradient, dv, d);

    Friction friction = friction_with(
        context, self, other, dv, EDDIES ? 0.5f * (self->state.spin.w + theirs.eddy_viscosity) : (real)0.0f);
    real closing = DOT(miss, d);
    closing = other.solid ? closing : 0.5f * (closing + DOT(left, d));
    real damping = damping_between(friction, other, dv, closing);
    real3 force = friction_between(
        friction, damping + DOT(self->borne, d), d, dv,
        halfway(transposed_along(own, d), transposed_along(theirs.gradient, d), other.solid));
    real push = push_of(context, self, other, share);

    lanes shears = SOLIDS_STICK ? !other.solid | TAG_STICKS(other.tag) : !other.solid;
    if (GASES) shears &= !is_air;
    miss = (real3){shears ? miss.x : (real)0.0f, shears ? miss.y : (real)0.0f,
                   IN_3D(shears ? miss.z : (real)0.0f)};
    real bareness = is_apart ? (real)0.0f : 1.0f - COVER_OF(theirs.packing),
         overhang = other.solid ? -DOT(self->downward, d) : (real)0.0f;
    neighborhood_terms terms = {miss.x,
                                miss.x,
                                miss.x,
                                miss.y,
                                miss.y,
                                miss.y,
                                miss.z,
                                miss.z,
                                miss.z,
                                d.x,
                                d.y,
                                d.z,
                                is_air ? (real)0.0f : other.distance_squared,
                                1.0f,
                                bareness,
                                overhang,
                                force.x,
                                force.y,
                                force.z,
                                .times = {e.x, e.y, e.z, e.x, e.y, e.z, e.x, e.y, e.z, push, push, push,
                                          share, weight, weight, share, share, share, share}};
    neighborhood_each_sum(MULTIPLY_OUT) return terms;
}

INLINE neighborhood_terms neighborhood_pair(const Context *context, const Particle *self, Neighbor other) {
    RETURN_WITH_IMAGES(neighborhood, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return neighborhood_terms_of(context, self, other);
}

/* ---- The update ---- */

/* Spray has too few neighbors to correct its gradient across itself, so that fades. */
INLINE void correct_gradient(Params p, ParticleState *state, neighborhood_sums s, float per_sum) {
    float kept = 0.5f + 0.5f * ramp(s.support, 0.4f * p.bare_support, 0.8f * p.bare_support),
          limit = gradient_limit(p) / 2.0f;
    float3 strain = (float3)(s.ux, 0.5f * (s.uy + s.vx), s.vy),
           shear = (float3)(0.5f * (s.uz + s.wx), 0.5f * (s.vz + s.wy), s.wz);
    float3 spin = 0.5f * (float3)(s.wy - s.vz, s.uz - s.wx, s.vx - s.uy);
    state->strain.xyz = clamp(kept * (state->strain.xyz + per_sum * strain), -limit, limit);
    state->shear.xyz = clamp(kept * (state->shear.xyz + per_sum * shear), -limit, limit);
    state->spin.xyz = clamp(kept * (state->spin.xyz + per_sum * spin), -limit, limit);
}

/* Air comes from a free surface. Away from one, a gap is only a flaw in the packing, unless it lays a
 * particle more than bare, as when a gate opens, or the water boils. */
INLINE bool meets_air(Params p, const Particle *self, neighborhood_sums sums) {
    return sums.exposure > 0.0f || GAS_WEIGHT(self) > 0.0f || self->state.strain.w < 0.5f ||
           sums.support < (self->scalar > -p.most_suction ? TORN : 1.0f) * p.bare_support;
}

/* Particles in lines have little support, though they fill their space. An opening's buffer ends, but not in
 * air. */
INLINE float find_cover(Params p, const Particle *self, neighborhood_sums sums, float weight) {
    if (self->holder || (GAS_IS_SEALED && IS_GAS(self->low.w)) || !meets_air(p, self, sums)) return 1.0f;
    return fmax(ramp(sums.support, p.bare_support, p.covered_support),
                ramp(weight, p.bare_weight, p.covered_weight));
}

/* In radii. The particle takes the velocity of the place that it goes to, so that shifting mixes no momentum.
 */
INLINE float3 take_shift(const Context *context, Particle *self, float3 push) {
    float3 shift =
        push + SHIFT_DITHER * fmin(held_strain(context, self), 0.3f) * particle_dither(context, self);
#if TENSION
    float4 sharpening = self->state.sharpening;
    shift = mix(OWN_INSIDE(self), 1.0f, sharpening.w) * shift + SHIFT_RATE * sharpening.xyz;
#endif
    shift *= OWN_MOBILITY(self) * (TENSION ? 1.0f : OWN_INSIDE(self)) *
             fmin(1.0f, SHIFT_LIMIT / (sqrt(DOT(shift, shift)) + 1e-20f));
    float3 a = self->state.strain.xyz, b = self->state.shear.xyz;
    self->velocity +=
        (float3)(dot((float3)(a.xy, b.x), shift), dot((float3)(a.yz, b.y), shift), dot(b, shift)) +
        cross(self->state.spin.xyz, shift);
    return shift;
}

INLINE float relaxation_of(const Context *context, const Particle *self) {
    float time = held_time(context);
    return fmin(context->params.relaxation * time + RELAXATION_BY_STRAIN * held_strain(context, self),
                MOST_RELAXATION) /
           time;
}

/* Toward the density that the particles' packing gives, and with the pressure that lags. */
INLINE float find_rate(const Context *context, Particle *self, float weight) {
    Params p = context->params;
#if GASES
    if (IS_GAS(self->low.w))
        return gas_source(p, self, weight * p.lattice_weight, relaxation_of(context, self));
#endif
    float time = held_time(context),
          lagging = isnan(self->state.drift.w) ? self->scalar : self->state.shear.w;
    self->state.shear.w = lagging + fmin(p.lag_rate * time, 1.0f) * (self->scalar - lagging);
    float summed = p.stiffness * (weight * p.lattice_weight - 1.0f - p.packing_excess);
    float most = MOST_MISMATCH * p.stiffness, least = LEAST_MISMATCH * p.stiffness;
    float relaxation = relaxation_of(context, self);
    float mismatch = summed - self->scalar - p.creep * lagging;
    mismatch = clamp(mismatch, -most, most) - clamp(mismatch, -least, least);
    return p.creep * p.lag_rate * lagging + OWN_MOBILITY(self) * OWN_INSIDE(self) * relaxation * mismatch;
}

INLINE void neighborhood_update(const Context *context, Particle *self, neighborhood_sums sums) {
    Params p = context->params;
    float radius = 1.0f / context->space->radii_per_length, per_sum = p.gradient * radius;
    float3 force = (float3)(sums.x, sums.y, sums.z) - self->borne * (1.0f / per_sum);
    correct_gradient(p, &self->state, sums, per_sum);

    bool is_gas = IS_GAS(self->low.w);
    float weight = KERNEL_WEIGHT(0.0f, 0.0f) / (is_gas ? GAS_COMPRESSION(self) : 1.0f) + sums.packing,
          filled = weight - GAS_WEIGHT(self), cover = find_cover(p, self, sums, filled);
    float inside = cover * (1.0f - ramp(sums.exposure * p.lattice_weight, 0.0f, EXPOSED));
    /* At first no neighbor knows whether it is at a surface, so only a full kernel tells. */
    if (self->state.strain.w == 0.0f && !self->holder)
        inside = ramp(filled * p.lattice_weight, 0.985f, 0.995f);
    if (is_never_inside(context, self)) inside = 0.0f;
    float packing =
        self->holder ? 1.0f : weight * p.lattice_weight / (is_gas ? 1.0f : COMPRESSION(p, self->scalar));
    self->state.strain.w = cover < 1.0f ? fmax(0.5f * cover, 1e-20f) : fmax(packing, 0.5f);
    if (cover < 1.0f && sums.overhang > 0.0f) self->state.strain.w = -self->state.strain.w;
    self->state.held = (float4)(per_force_sum(p, self) * force, inside);

    float3 shift = 0.0f;
    if (PARTICLES_SHIFT && !self->holder)
        shift = take_shift(context, self, (float3)(sums.shift_x, sums.shift_y, sums.shift_z));
    self->state.drift = (float4)(shift * (radius / p.held_steps), find_rate(context, self, weight));
}

/* Adds up, over the water that is inside, by how much it is packed more densely than its pressure says; and
 * then its share. */
GROUP_KERNEL void sum_packing(NbRange range, CONTEXT_ARGUMENTS, global uint *sums) {
    long excess = 0, count = 0;
    FOR_MY_PARTICLES (i, range) {
        if (high[i].w & NB_REMOVED || IS_GHOST(high[i].w) || IS_GAS(low[i].w)) continue;
        ParticleState own = STATE_ARRAY[i];
        float scalar = velocity[i].w, share = own.strain.w < 0.5f ? 0.0f : own.held.w * 0x1p30f;
        float strain = params.softness * (scalar + params.creep * own.shear.w);
        excess += (long)(share * (own.strain.w * COMPRESSION(params, scalar) - 1.0f - strain));
        count += (long)share;
    }
    add_to_sum(sums, 0, excess);
    add_to_sum(sums, 1, count);
}
