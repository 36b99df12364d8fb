/* Weakly compressible SPH, with the formulas of docs/models.md.
 *
 * A particle's scalar is its excess density, e = rho / rho0 - 1, so that p = rho0 c0^2 e and V = V0 / (1 +
 * e). With d the offset in radii and t = 1 - |d|, Wendland's kernel gives V0 grad W = gradient * t^3 * d. */

/* The largest value of t^3 |d|, and of 1 / (1 + e) while the density is in its allowed range. */
#define PEAK_SLOPE 0.1055f
#define PEAK_VOLUME 2.0f

/* The excess density that still water gains along an offset. */
INLINE real hydrostatic_gain(Params p, real3 offset) {
    real3 slope = {p.hydrostatic_x, p.hydrostatic_y, p.hydrostatic_z};
    return DOT(slope, offset);
}

INLINE float excess_bound(const Context *context) {
    float fluid = context->peak[NB_PEAK_SCALAR];
    return fluid + (1.0f + fluid) * context->params.hydrostatic_size;
}

/* Walls take the pressure that balances the fluid next to them (Adami, Hu and Adams 2012). */

INLINE wall_sums wall_bounds(const Context *context, const Particle *self) {
    return (wall_sums){.excess = excess_bound(context), .weight = 1.0f};
}

INLINE wall_terms wall_pair(const Context *context, const Particle *self, Neighbor other) {
    real r = fast_sqrt(other.distance_squared), t = 1.0f - r;
    real weight = t * t * (t * t) * (4.0f * r + 1.0f);
    real excess = other.scalar - (1.0f + other.scalar) * hydrostatic_gain(context->params, other.offset);
    return (wall_terms){.excess = excess * weight, .weight = weight};
}

INLINE void wall_update(const Context *context, Particle *self, wall_sums sums) {
    /* The upper limit only catches rounding, where the weight is a few quanta. */
    self->scalar = sums.weight > 0.0f ? clamp(sums.excess / sums.weight, 0.0f, excess_bound(context)) : 0.0f;
}

/* Pressure and artificial viscosity; then the kick and the first half of the move. */

INLINE force_sums force_bounds(const Context *context, const Particle *self) {
    Params p = context->params;
    float pressure = PEAK_SLOPE * p.sound_speed_squared * (fabs(self->scalar) + excess_bound(context));
    float bound = PEAK_VOLUME * (pressure + p.damping * 2.0f * context->peak[NB_PEAK_SPEED]);
    return (force_sums){bound, bound, bound};
}

INLINE force_terms force_pair(const Context *context, const Particle *self, Neighbor other) {
    Params p = context->params;
    real3 d = other.offset, dv = relative_velocity(self, other);
    real t = 1.0f - fast_sqrt(other.distance_squared);
    real softened = other.distance_squared + 0.0025f;
    real viscous = other.solid ? (real)0.0f : p.damping * DOT(dv, d); /* walls are free-slip */
    real pressure = p.sound_speed_squared * (self->scalar + other.scalar);
    real size = fast_divide(t * t * t * (viscous - pressure * softened), softened * (1.0f + other.scalar));
    return (force_terms){size * d.x, size * d.y, IN_3D(size * d.z)};
}

INLINE void force_update(const Context *context, Particle *self, force_sums sums) {
    Params p = context->params;
    float3 acceleration = (float3)(p.gravity_x, p.gravity_y, p.gravity_z) +
                          (float3)(sums.x, sums.y, sums.z) * (p.gradient / (1.0f + self->scalar));
    self->acceleration = sqrt(DOT(acceleration, acceleration));
    self->velocity += context->dt * acceleration;
    particle_move(context, self, 0.5f * context->dt);
    if (self->moved > 0.5f && self->fault == NO_FAULT) self->fault = FAULT_JUMP;
}

/* Continuity with density diffusion (Fourtakas et al. 2019); then the second half of the move. */

INLINE density_sums density_bounds(const Context *context, const Particle *self) {
    float compression = PEAK_SLOPE * (1.0f + self->scalar) * 2.0f * context->peak[NB_PEAK_SPEED];
    float diffusion = context->params.diffusion * (fabs(self->scalar) + excess_bound(context));
    return (density_sums){PEAK_VOLUME * (compression + diffusion)};
}

INLINE density_terms density_pair(const Context *context, const Particle *self, Neighbor other) {
    Params p = context->params;
    real3 d = other.offset, dv = relative_velocity(self, other);
    real t = 1.0f - fast_sqrt(other.distance_squared);
    real unevenness = other.solid ? (real)0.0f : other.scalar - self->scalar - hydrostatic_gain(p, d);
    real rate = p.diffusion * unevenness - (1.0f + self->scalar) * DOT(dv, d);
    return (density_terms){fast_divide(t * t * t * rate, 1.0f + other.scalar)};
}

INLINE void density_update(const Context *context, Particle *self, density_sums sums) {
    self->scalar += context->dt * context->params.gradient * sums.rate;
    particle_move(context, self, 0.5f * context->dt);
    if (!(self->scalar >= -0.5f && self->scalar <= 1.0f)) self->fault = FAULT_DENSITY;
}
