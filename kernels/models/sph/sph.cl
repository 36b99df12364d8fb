/* Weakly compressible SPH, with the formulas of docs/models.md and the terms of fluids.cl. */

/* What other modules change, for a run without them. */
#if !HEAT
#define own_weight(p, self) 1.0f
#define most_weight(p) 1.0f
#define weight_of(context, other) 1.0f
#endif
#if !SOLIDS_ARE_THIN
#define deviation_felt_by(context, self, other) (self)->scalar
#define RETURN_WITH_IMAGES(pass, has_images, image)
#define IMAGES_BOUND 1.0f
#endif

INLINE float deviation_bound(const Context *context) {
    Params p = context->params;
    float fluid = context->peak[NB_PEAK_SCALAR], slope = p.hydrostatic_size;
    if (HAS_FORCES || SOLIDS_MOVE) slope += context->solids.top_acceleration * p.slope_per_acceleration;
    return fluid + (1.0f + fluid) * slope * (MIXED ? p.most_mass_ratio : 1.0f) * most_weight(p);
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

INLINE wall_sums wall_bounds(const Context *context, const Particle *self) {
    float speed = SOLIDS_STICK ? context->peak[NB_PEAK_SPEED] : 0.0f;
    return (wall_sums){
        .deviation = deviation_bound(context), .weight = 1.0f, .x = speed, .y = speed, .z = IN_3D(speed)};
}

INLINE wall_terms wall_pair(const Context *context, const Particle *self, Neighbor other) {
    real r = fast_sqrt(other.distance_squared), weight = WENDLAND(r);
    float3 slope = hydrostatic_slope(context, self->frame_acceleration);
    real deviation = other.scalar - (1.0f + other.scalar) * mass_ratio_of(context->params, other.tag) *
                                        weight_of(context, other) * DOT(slope, other.offset);
    wall_terms terms = {.deviation = deviation * weight, .weight = weight};
#if SOLIDS_STICK
    terms.x = weight * other.velocity.x;
    terms.y = weight * other.velocity.y;
    terms.z = IN_3D(weight * other.velocity.z);
#endif
    return terms;
}

INLINE void wall_update(const Context *context, Particle *self, wall_sums sums) {
    /* Under a free surface a wall does not pull. The other limits only catch rounding, where the weight is a
     * few quanta. */
    float bound = deviation_bound(context), speed = context->peak[NB_PEAK_SPEED];
    self->scalar = sums.weight > 0.0f
                       ? clamp(sums.deviation / sums.weight, FILLED ? -fmin(bound, 0.5f) : 0.0f, bound)
                       : 0.0f;
    bool has_two_sides = SOLIDS_ARE_THIN && TAG_IS_THIN_WALL(self->low.w);
    if (SOLIDS_STICK && TAG_STICKS(self->low.w) && sums.weight > 0.0f && !has_two_sides) {
        self->velocity = 2.0f * self->velocity -
                         clamp((float3)(sums.x, sums.y, sums.z) / sums.weight, (float3)-speed, (float3)speed);
    }
}

/* Pressure and viscosity; then the kick and the first half of the move. */

INLINE float force_bound(const Context *context, const Particle *self) {
    Params p = context->params;
    float deviation = fabs(self->scalar) + deviation_bound(context);
    if (FILLED) deviation += 2.0f * p.background;
    float friction = (MIXED ? p.most_mass_ratio : 1.0f) * p.damping + (VISCOUS ? p.most_viscosity : 0.0f);
#if DRAGS
    friction += p.most_mass_ratio * p.most_drag * 2.0f * speed_bound(context);
#endif
    return PEAK_VOLUME *
           (PEAK_SLOPE * p.sound_speed_squared * deviation + friction * 2.0f * speed_bound(context));
}

/* `deviation` is the pair's summed pressure; `mass_ratio` and `viscosity` are theirs too, and count where
 * they rub. `wall_drag` counts in any case. */
INLINE real3 force_between(Params p, const Particle *self, Neighbor other, real deviation, lanes has_friction,
                           real mass_ratio, real viscosity, real wall_drag) {
    real3 d = other.offset, dv = relative_velocity(self, other);
    real t = 1.0f - fast_sqrt(other.distance_squared);
    real softened = other.distance_squared + 0.0025f;
    real damping = has_friction ? mass_ratio * p.damping * DOT(dv, d) : (real)0.0f;
    real scale = fast_divide(t * t * t * volume_of(other), softened * (1.0f + other.scalar));
    real size = scale * (damping - p.sound_speed_squared * deviation * softened);
    real3 force = {size * d.x, size * d.y, IN_3D(size * d.z)};
#if VISCOUS || DRAGS
    real drag = has_friction ? scale * softened * viscosity : (real)0.0f;
    if (DRAGS) drag += scale * softened * mass_ratio * wall_drag * fast_sqrt(DOT(dv, dv));
    force = (real3){force.x + drag * dv.x, force.y + drag * dv.y, IN_3D(force.z + drag * dv.z)};
#endif
    return force;
}

INLINE real harmonic_mean(float own, real other, lanes is_wall) {
    return FLUIDS == 1 ? (real)own
           : is_wall   ? (real)own
                       : fast_divide(2.0f * own * other, own + other + 1e-30f);
}

INLINE real pair_mass_ratio(Params p, const Particle *self, Neighbor other) {
    return harmonic_mean(own_mass_ratio(p, self->low.w), mass_ratio_of(p, other.tag), other.solid);
}

INLINE force_sums force_bounds(const Context *context, const Particle *self) {
    float bound = force_bound(context, self);
    return (force_sums){bound, bound, IN_3D(bound)};
}

INLINE force_terms force_terms_of(const Context *context, const Particle *self, Neighbor other) {
    Params p = context->params;
    /* In a filled domain only differences of pressure act, so its level neither tears holes nor adds
     * friction. */
    real deviation = other.scalar + (FILLED ? 2.0f * p.background - self->scalar : self->scalar);
    lanes has_friction = SOLIDS_STICK ? !other.solid | TAG_STICKS(other.tag) : !other.solid;
    PICK(float, p, viscosity, self->low.w, own_viscosity);
    PICK(real, p, viscosity, other.tag, other_viscosity);
    real mass_ratio = pair_mass_ratio(p, self, other);
    real viscosity = harmonic_mean(own_viscosity, other_viscosity, other.solid);
    /* A thin wall has its own velocity, which differs from the fluid's by half of what a mirrored one would.
     */
    if (SOLIDS_ARE_THIN) viscosity = TAG_IS_THIN_WALL(other.tag) ? 2.0f * viscosity : viscosity;
    real3 force = force_between(p, self, other, deviation, has_friction, mass_ratio, viscosity,
                                other.solid ? drag_of(p, other.tag) : (real)0.0f);
    return (force_terms){force.x, force.y, force.z};
}

INLINE force_terms force_pair(const Context *context, const Particle *self, Neighbor other) {
    RETURN_WITH_IMAGES(force, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return force_terms_of(context, self, other);
}

/* Turns a sum of the force stage into a rate for each unit of mass. */
INLINE float per_force_sum(Params p, const Particle *self) {
    return p.gradient / (own_mass_ratio(p, self->low.w) * (1.0f + self->scalar));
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
    float3 acceleration =
        (float3)(sums.x, sums.y, sums.z) * per_sum + own_weight(p, self) * VECTOR(p, gravity);
#if HAS_FORCES
    acceleration += outside_acceleration(context, self);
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
    float compression = PEAK_SLOPE * (1.0f + self->scalar) * 2.0f * speed_bound(context);
    float diffusion = context->params.diffusion * (fabs(self->scalar) + deviation_bound(context));
    float slope = PARTICLES_SHIFT ? PEAK_VOLUME * PEAK_SLOPE *
                                        (1.0f + CLUMP_PUSH * pown(context->params.inverse_spacing_weight, 4))
                                  : 0.0f;
    return (density_sums){PEAK_VOLUME * (SUMMATION ? 1.0f : compression + diffusion), slope, slope,
                          IN_3D(slope), slope};
}

INLINE density_terms density_terms_of(const Context *context, const Particle *self, Neighbor other) {
    Params p = context->params;
    real3 d = other.offset, dv = relative_velocity(self, other);
    real r = fast_sqrt(other.distance_squared), t = 1.0f - r;
    real slope = fast_divide(t * t * t * volume_of(other), 1.0f + other.scalar);
    float3 hydrostatic = hydrostatic_slope(context, 0.0f);
    real gain = DOT(hydrostatic, d) * (0.5f * (own_mass_ratio(p, self->low.w) + mass_ratio_of(p, other.tag)));
    if (HEAT) gain *= 0.5f * (own_weight(p, self) + weight_of(context, other));
    real unevenness = other.solid ? (real)0.0f : other.scalar - self->scalar - gain;
    real rate = p.diffusion * unevenness - (1.0f + self->scalar) * DOT(dv, d);
    density_terms terms = {SUMMATION ? WENDLAND(r) * volume_of(other) : slope * rate};
#if PARTICLES_SHIFT
    real closeness = WENDLAND(r) * p.inverse_spacing_weight,
         push = slope * (1.0f + CLUMP_PUSH * closeness * closeness * (closeness * closeness));
    terms.x = push * d.x;
    terms.y = push * d.y;
    terms.z = IN_3D(push * d.z);
    terms.support = slope * other.distance_squared;
#endif
    return terms;
}

INLINE density_terms density_pair(const Context *context, const Particle *self, Neighbor other) {
#if HAS_OPENINGS
    if (self->holder) return buffer_pair(context, self, other);
#endif
    RETURN_WITH_IMAGES(density, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return density_terms_of(context, self, other);
}

/* Away from where particles crowd (Sun et al. 2019), but not where a free surface cuts the kernel. */
INLINE float3 shift_velocity(const Context *context, const Particle *self, density_sums sums) {
    float per_sum = context->params.gradient / context->space->radii_per_length;
    float3 shift = -SHIFT_RATE * per_sum * (float3)(sums.x, sums.y, sums.z) +
                   SHIFT_DITHER * particle_dither(context, self);
    shift *= fmin(1.0f, SHIFT_LIMIT / (sqrt(DOT(shift, shift)) + 1e-20f));
    if (!FILLED) shift *= clamp((per_sum * sums.support / DIMENSIONS - 0.94f) / 0.05f, 0.0f, 1.0f);
    return shift * fmax(context->peak[NB_PEAK_SPEED], context->solids.top_speed);
}

INLINE void density_update(const Context *context, Particle *self, density_sums sums) {
    float share = SUMMATION ? 0.0f : 0.5f;
#if HAS_OPENINGS
    if (self->holder) {
        buffer_update(context, self, sums);
        particle_glide(context, self, share * context->dt);
        return;
    }
#endif
    if (SUMMATION) {
        self->scalar =
            fmax((1.0f + sums.rate) * context->params.lattice_weight - 1.0f, FILLED ? -1.0f : 0.0f);
    } else {
        self->scalar += context->dt * context->params.gradient * sums.rate;
        /* A filled domain keeps its volume, but errors in the divergence would let its mean density creep. */
        if (SUMS_SCALAR) self->scalar -= context->step->scalar_drift;
    }
    self->mass = own_mass_ratio(context->params, self->low.w);
    /* Or else suction would hold a crack shut. */
#if HAS_BONDS
    float strength = bond_pull(context, self).w;
#else
    const float strength = 0.0f;
#endif
    if (strength > 0.0f)
        self->scalar = fmax(self->scalar, -self->mass * strength / context->params.sound_speed_squared);
    if (PARTICLES_SHIFT && strength == 0.0f) self->shift = context->dt * shift_velocity(context, self, sums);
    particle_move(context, self, share * context->dt);
    if (!(self->scalar >= -0.5f && self->scalar <= 1.0f)) self->fault = FAULT_DENSITY;
}
