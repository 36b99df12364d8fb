/* Weakly compressible SPH, with the formulas of docs/sph_scheme.md and the terms of fluids.cl. */

/* What other modules change, for a run without them. */
#if !HEAT
#define own_weight(p, self) 1.0f
#define most_weight(p) 1.0f
#define weight_of(context, other) 1.0f
#endif
#if !GASES
#define weight_on_wall(p, other) weight_at(other)
#define as_felt_by_gas(context, self, other) (other)
#define as_borne_from_gas(context, other, scalar) (scalar)
#define stiffness_of(p, self) ((p).stiffness + (self)->scalar)
#endif
#if !SOLIDS_ARE_THIN
#define in_sight(self, other, weight) (weight)
#define deviation_felt_by(context, self, other) (self)->scalar
#define RETURN_WITH_IMAGES(pass, has_images, image)
#define MULTIPLY_OUT(name)
#define IMAGES_BOUND 1.0f
#define IS_BY_EDGE(tag) false
#endif

/* Whether something other than the level of the pressure keeps particles apart. */
#define DROPS_LEVEL(p) (PARTICLES_SHIFT || (p).background > 0.0f)

/* Whether some pair takes other than plain means. */
#define HAS_INTERFACES (CONTRASTS || HAS_MUD_AND_WATER)

/* The most by which a contrast of density multiplies a term. */
#define INTERFACE_BOUND (HAS_INTERFACES ? 2.0f : 1.0f)

/* The suction of a flow at a seventh of the sound speed, as a strain. */
#define FLOW_SUCTION 0.01f

/* A particle whose neighbors are packed more loosely than this may be beside a gap. */
#define LOOSE_PACKING 0.87f
#define SOUND_PACKING 0.95f

/* As a scalar: that of the differences of velocity over a few radii. */
#define DYNAMIC_PRESSURE(p, strain, shear)                                                                   \
    (10.0f / (p).sound_speed_squared *                                                                       \
     ((strain).x * (strain).x + (strain).y * (strain).y + (strain).z * (strain).z +                          \
      IN_3D(DOT(shear, shear))))

INLINE float strength_of(const Context *context, const Particle *self) {
#if HAS_BONDS
    return bond_pull(context, self).w;
#else
    return 0.0f;
#endif
}

/* These neither shift nor drop their level, whether or not air is near. */
INLINE bool is_never_inside(const Context *context, const Particle *self) {
    return strength_of(context, self) > 0.0f || IS_BY_EDGE(self->low.w);
}

INLINE float deviation_bound(const Context *context) {
    Params p = context->params;
    float fluid = context->peak[NB_PEAK_SCALAR], slope = p.hydrostatic_size;
    if (HAS_FORCES || SOLIDS_MOVE) slope += context->solids.top_acceleration * p.slope_per_acceleration;
    return fluid + COMPRESSION(p, fluid) * slope * (MIXED ? p.most_mass_ratio : 1.0f) * most_weight(p);
}

/* Half of the most by which two velocities can differ. */
INLINE float speed_bound(const Context *context) {
    return context->peak[NB_PEAK_SPEED] + (SOLIDS_MOVE ? context->solids.top_speed : 0.0f);
}

/* Walls take the pressure that balances the fluid next to them, and sticky ones the velocity that mirrors it
 * (Adami, Hu and Adams 2012). */

INLINE bool wall_begin(const Context *context, Particle *self) {
    const global NbPose *pose = &context->poses[TAG_SPECIES(self->low.w)];
    long3 position = position_join(self->low, context->arrays.high[self->index]);
    if (SOLIDS_MOVE)
        self->frame_acceleration =
            field_at(&pose->acceleration, arm_from(context->space, LONG3(pose->center), position));
    return true;
}

/* A wall that turns mirrors only what differs from its own turning. */
INLINE const global NbRigidField *motion_of(const Context *context, const Particle *self) {
    return &context->poses[TAG_SPECIES(self->low.w)].velocity;
}

INLINE float mirror_bound(const Context *context, const Particle *self) {
    float bound = context->peak[NB_PEAK_SPEED];
    for (int row = 0; SOLIDS_MOVE && row < DIMENSIONS; row++)
        bound += length(FLOAT3(motion_of(context, self)->gradient[row]));
    return bound;
}

INLINE wall_sums wall_bounds(const Context *context, const Particle *self) {
    float speed = SOLIDS_STICK ? mirror_bound(context, self) : 0.0f;
    return (wall_sums){.deviation = deviation_bound(context),
                       .weight = 1.0f,
                       .inside = 1.0f,
                       .x = speed,
                       .y = speed,
                       .z = IN_3D(speed)};
}

INLINE wall_terms wall_pair(const Context *context, const Particle *self, Neighbor other) {
    real weight = weight_on_wall(context->params, other);
#if HAS_MUD_AND_WATER
    weight *= CARRIES_STRESS(other.tag) | ARE_GAS(other.tag) ? (real)MUD_SAY : (real)1.0f;
#endif
    float3 slope = hydrostatic_slope(context, self->frame_acceleration);
    real deviation = other.scalar - COMPRESSION(context->params, other.scalar) *
                                        mass_ratio_of(context->params, other.tag) *
                                        weight_of(context, other) * DOT(slope, other.offset);
    wall_terms terms = {
        .deviation = deviation * weight, .weight = weight, .inside = weight * INSIDE_OF(context, other)};
#if SOLIDS_STICK
    real3 v = other.velocity;
    if (SOLIDS_MOVE) {
        const global float(*gradient)[3] = motion_of(context, self)->gradient;
        v = (real3){v.x - DOT(FLOAT3(gradient[0]), other.offset),
                    v.y - DOT(FLOAT3(gradient[1]), other.offset),
                    v.z - DOT(FLOAT3(gradient[2]), other.offset)};
    }
    terms.x = weight * v.x;
    terms.y = weight * v.y;
    terms.z = IN_3D(weight * v.z);
#endif
    return terms;
}

INLINE void wall_update(const Context *context, Particle *self, wall_sums sums) {
    /* The limits only catch rounding, where the weight is a few quanta. */
    float bound = deviation_bound(context), speed = mirror_bound(context, self);
    self->scalar = sums.weight > 0.0f ? clamp(sums.deviation / sums.weight,
                                              -fmin(bound, 0.5f * context->params.stiffness), bound)
                                      : 0.0f;
    /* Air gets behind water that is near a free surface, so a wall does not pull on that. */
    float ambient = AMBIENT(self) - ADHESION(context->params);
    if (self->scalar < ambient)
        self->scalar = ambient + (self->scalar - ambient) * fmin(sums.inside / sums.weight, 1.0f);
    bool has_two_sides = SOLIDS_ARE_THIN && TAG_IS_THIN_WALL(self->low.w);
    if (SOLIDS_STICK && TAG_STICKS(self->low.w) && sums.weight > 0.0f && !has_two_sides) {
        self->velocity = 2.0f * self->velocity -
                         clamp((float3)(sums.x, sums.y, sums.z) / sums.weight, (float3)-speed, (float3)speed);
    }
}

/* Pressure and the held forces; then the kick and the first half of the move. */

INLINE float pressure_bound(const Context *context, const Particle *self) {
    Params p = context->params;
    float ambient = fabs(AMBIENT(self));
    return INTERFACE_BOUND * PEAK_VOLUME * NB_PEAK_SLOPE * p.sound_speed_squared *
           (fabs(self->scalar) + deviation_bound(context) + 2.0f * p.background + ambient);
}

INLINE float force_bound(const Context *context, const Particle *self) {
    float viscosity = VISCOSITY_IS_HELD ? 0.0f : 2.0f * context->params.most_viscosity;
    return pressure_bound(context, self) + PEAK_VOLUME * viscosity * 3.0f * speed_bound(context);
}

/* Of the fluid's own pressure, the share that a wall particle pushes back with. One above the waterline
 * stands for air, or else it would push the surface away from the wall. */
INLINE real wetness(Params p, real wall_scalar, real scalar, real inside) {
    if (TENSION) wall_scalar += ADHESION(p);
    real wet = fmin(fast_divide(wall_scalar, 0.5f * p.pitch * p.hydrostatic_size + 1e-20f), 1.0f);
    return scalar < 0.0f ? (real)1.0f : fmax(wet, inside);
}

/* What a wall particle pushes back with. */
INLINE real returned_scalar(Params p, real wall_scalar, real scalar, real inside, real ambient) {
    if (!GASES) return wetness(p, wall_scalar, scalar, inside) * scalar;
    return ambient + wetness(p, wall_scalar - ambient, scalar - ambient, inside) * (scalar - ambient);
}

INLINE force_sums force_bounds(const Context *context, const Particle *self) {
    float bound = force_bound(context, self);
    return (force_sums){bound, bound, IN_3D(bound)};
}

/* Of a particle's pressure, the part that is only a level: all but what the flow round it accounts for. The
 * rest keeps momentum exactly, which matters in an impact. Beside a gap, a sudden strong tension is no level:
 * it must pull the particle back, or those behind would shoot out after it. */
INLINE float level_of(Params p, const Particle *self) {
    if (!DROPS_LEVEL(p)) return 0.0f;
    float4 strain = self->state.strain, shear = self->state.shear;
    float own = self->scalar, by_gap = fmax(own, fmin(shear.w, -FLOW_SUCTION * p.stiffness));
    if (own < 0.0f) return mix(by_gap, own, ramp(strain.w, LOOSE_PACKING, SOUND_PACKING)) - p.background;
    return fmax(own - DYNAMIC_PRESSURE(p, strain, shear), 0.0f) - p.background;
}

INLINE bool force_begin(const Context *context, Particle *self) {
    self->dropped = 2.0f * OWN_INSIDE(self) * level_of(context->params, self);
#if GASES
    self->dropped += 2.0f * (1.0f - OWN_INSIDE(self)) * AMBIENT(self);
    if (IS_GAS(self->low.w)) self->dropped = 2.0f * OWN_INSIDE(self) * self->scalar;
#endif
    return true;
}

/* A pair takes the sum of its pressures, which keeps momentum and closes a free surface. Inside the water the
 * level is taken out of that, so that it neither tears holes nor resists shear. */
INLINE force_terms force_terms_of(const Context *context, const Particle *self, Neighbor other) {
    Params p = context->params;
    float own = self->scalar;
    other = as_felt_by_gas(context, self, other);
    real felt =
        other.solid ? returned_scalar(p, other.scalar, own, OWN_INSIDE(self), AMBIENT(self)) : (real)own;
    if (IS_GAS(self->low.w)) felt = own;
    real contrast = HAS_INTERFACES ? contrast_with(p, self, other) : (real)0.0f;
    if (IS_GAS(self->low.w)) contrast = ARE_GAS(other.tag) ? contrast : (real)0.0f;
    if (HAS_INTERFACES) felt += contrast * (other.scalar - own);
#if HAS_MUD_AND_WATER
    felt += head_of_water(context, self, other);
#endif
    real volume = volume_beside(p, self, other), slope = slope_at(other);
    slope *= other.solid ? (real)FEELS_WALLS(self) : (real)1.0f;
    real size = slope * fma(volume, p.sound_speed_squared * (self->dropped - felt),
                            -p.sound_speed_squared * other.scalar * volume);
    real3 d = other.offset;
    force_terms terms = {d.x, d.y, d.z, .times = {size, size, size}};
#if !VISCOSITY_IS_HELD
    real3 force =
        plus_scaled((real3){size * d.x, size * d.y, IN_3D(size * d.z)},
                    slope * volume * pair_viscosity(p, self, other), relative_velocity(self, other));
    terms = (force_terms){force.x, force.y, force.z, .times = {1.0f, 1.0f, 1.0f}};
#endif
    force_each_sum(MULTIPLY_OUT) return terms;
}

INLINE force_terms force_pair(const Context *context, const Particle *self, Neighbor other) {
    RETURN_WITH_IMAGES(force, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return force_terms_of(context, self, other);
}

/* Turns a sum of the force stage into a rate for each unit of mass. */
INLINE float per_force_sum(Params p, const Particle *self) {
    return p.gradient / (own_mass_ratio(p, self->low.w) * own_compression(p, self));
}

INLINE void force_update(const Context *context, Particle *self, force_sums sums) {
    Params p = context->params;
    /* A summed density belongs to the positions at which the next forces act. */
    float share = SUMMATION ? 1.0f : 0.5f;
#if HAS_OPENINGS
    if (self->holder) {
        self->velocity *= fabs(FLOAT3(OPENING_OF(context, self)->inward));
        particle_glide(context, self, share * context->dt);
        return;
    }
#endif
    float per_sum = per_force_sum(p, self);
    float3 acceleration = (float3)(sums.x, sums.y, sums.z) * per_sum +
                          own_weight(p, self) * VECTOR(p, gravity) + self->state.held.xyz;
#if HAS_FORCES
    acceleration += outside_acceleration(context, self);
#endif
#if TENSION
    acceleration += self->state.capillary.xyz;
#endif
#if HAS_BONDS
    acceleration += bond_pull(context, self).xyz;
#endif
    self->acceleration = sqrt(DOT(acceleration, acceleration));
    self->velocity += context->dt * acceleration;
    self->mass = own_mass_ratio(p, self->low.w);
    particle_move(context, self, share * context->dt);
    if (self->moved > share && self->fault == NO_FAULT) self->fault = FAULT_JUMP;
}

/* Continuity with density diffusion (Fourtakas et al. 2019), or summation; then the rest of the move, with
 * any shift. */

#if HAS_OPENINGS
INLINE density_sums buffer_bounds(const Context *context);
INLINE density_terms buffer_pair(const Context *context, const Particle *self, Neighbor other);
INLINE void buffer_update(const Context *context, Particle *self, density_sums sums);
#endif

INLINE density_sums density_bounds(const Context *context, const Particle *self) {
#if HAS_OPENINGS
    if (self->holder) return buffer_bounds(context);
#endif
    Params p = context->params;
    float compression = INTERFACE_BOUND * NB_PEAK_SLOPE * stiffness_of(p, self) * 2.0f * speed_bound(context);
    float diffusion = p.diffusion * (fabs(self->scalar) + deviation_bound(context));
    return (density_sums){PEAK_VOLUME * (SUMMATION ? 1.0f : compression + diffusion)};
}

INLINE density_terms density_terms_of(const Context *context, const Particle *self, Neighbor other) {
    if (SUMMATION) return (density_terms){weight_at(other) * volume_of(other), .times = {1.0f}};
    Params p = context->params;
    real3 d = other.offset, dv = relative_velocity(self, other);
    float3 hydrostatic = hydrostatic_slope(context, 0.0f);
    real weight = 0.5f * (own_mass_ratio(p, self->low.w) + mass_ratio_of(p, other.tag));
    if (HEAT) weight *= 0.5f * (own_weight(p, self) + weight_of(context, other));
    real3 gain = {weight * hydrostatic.x, weight * hydrostatic.y, weight * hydrostatic.z};
    lanes is_apart = GASES ? other.solid | is_other_phase(self, other) : other.solid;
    /* The pressure jumps at an interface with tension. */
    if (TENSION && FLUIDS > 1) is_apart |= TAG_MATERIAL(other.tag) != TAG_MATERIAL(self->low.w);
    real unevenness = is_apart ? (real)0.0f : less_along(other.scalar - self->scalar, gain, d);
    unevenness *= other.solid ? (real)1.0f : PAIR_MOBILITY(context, self, other);
    /* Water that hangs from a ceiling lets air in as it falls, and is not stretched. */
    real parting = DOT(dv, d);
    if (HANGS(self) && self->scalar <= AMBIENT(self) - ADHESION(p)) {
        real by_falling = fast_divide(fmin(DOT(hydrostatic, dv), 0.0f) * DOT(hydrostatic, d),
                                      (real)(DOT(hydrostatic, hydrostatic) + 1e-30f));
        parting -= other.solid ? by_falling : (real)0.0f;
    }
    parting *= other.solid ? (real)FEELS_WALLS(self) : (real)1.0f;
    if (HAS_INTERFACES) parting *= 1.0f - contrast_with(p, self, other);
#if GASES
    if (IS_GAS(self->low.w)) parting = gas_parting(self, other, parting);
#endif
    density_terms terms = {NB_MAD(p.diffusion, unevenness, -stiffness_of(p, self) * parting),
                           .times = {slope_at(other) * volume_beside(p, self, other)}};
    density_each_sum(MULTIPLY_OUT) return terms;
}

INLINE density_terms density_pair(const Context *context, const Particle *self, Neighbor other) {
#if HAS_OPENINGS
    if (self->holder) return buffer_pair(context, self, other);
#endif
    RETURN_WITH_IMAGES(density, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return density_terms_of(context, self, other);
}

INLINE void density_update(const Context *context, Particle *self, density_sums sums) {
    Params p = context->params;
    float share = SUMMATION ? 0.0f : 0.5f;
#if HAS_OPENINGS
    if (self->holder) {
        buffer_update(context, self, sums);
        particle_glide(context, self, share * context->dt);
        return;
    }
#endif
    float4 drift = self->state.drift;
    float strength = strength_of(context, self), rate = p.gradient * sums.rate;
#if GASES
    if (IS_GAS(self->low.w)) rate *= gas_gain(self);
#endif
    if (!isnan(drift.w) && strength == 0.0f) {
        rate += IS_GAS(self->low.w) ? drift.w : drift.w - p.creep * p.lag_rate * self->scalar;
        self->shift = drift.xyz;
    }
    if (SUMMATION) {
        self->scalar = p.stiffness * ((KERNEL_WEIGHT(0.0f, 0.0f) + sums.rate) * p.lattice_weight - 1.0f);
        if (self->scalar < 0.0f) self->scalar *= DROPS_LEVEL(p) ? OWN_INSIDE(self) : 0.0f;
    } else {
#if GASES
        compress_gas(p, self, context->dt * rate);
#endif
        self->scalar += context->dt * rate;
    }
    self->mass = own_mass_ratio(p, self->low.w);
    /* Water boils under this tension, and a bonded body cracks. */
    float least = strength > 0.0f ? -self->mass * strength / p.sound_speed_squared : -p.most_suction;
    if (self->scalar < least) self->scalar = least;
    particle_move(context, self, share * context->dt);
    float compression = COMPRESSION(p, self->scalar);
    if (!(compression >= 0.5f && compression <= 2.0f)) self->fault = FAULT_DENSITY;
}
