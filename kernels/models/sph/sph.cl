/* Weakly compressible SPH, with the formulas of docs/models.md.
 *
 * A particle's scalar is its excess density, e = rho / rho0 - 1, so that p = rho0 c0^2 e and V = V0 / (1 +
 * e). All fluids share rho0 c0^2, and differ in inertia. With d the offset in radii and t = 1 - |d|,
 * Wendland's kernel gives V0 grad W = gradient * t^3 * d. The upper-case switches are fixed for a run, so
 * that what it does not use costs nothing. */

/* The largest value of t^3 |d|; and of the volume that a neighbor stands for, while the density is in its
 * allowed range. */
#define PEAK_SLOPE 0.1055f
#define PEAK_VOLUME (2.0f * IMAGES_BOUND)

/* Of the speed of the fastest particle: how fast shifting evens the particles out, and its limit. */
#define SHIFT_RATE 1.0f
#define SHIFT_LIMIT 0.5f

/* The extra push between particles closer than a spacing; and a dither, without which a symmetric flow would
 * squeeze a row of a lattice into a line, having no reason to buckle it either way. */
#define CLUMP_PUSH 0.2f
#define SHIFT_DITHER 0.01f

#define WENDLAND(r) ((1.0f - (r)) * (1.0f - (r)) * ((1.0f - (r)) * (1.0f - (r))) * (4.0f * (r) + 1.0f))

/* A fluid's value, from the params name0, name1, ... */
#define PICK(type, p, name, tag, result)                                                                     \
    type result = (p).name##0;                                                                               \
    _Pragma("unroll") for (int k = 1; k < FLUIDS; k++) result =                                              \
        TAG_MATERIAL(tag) == k ? (type)((&(p).name##0)[k]) : result

INLINE float own_inertia(Params p, int tag) {
    PICK(float, p, inertia, tag, inertia);
    return MIXED ? inertia : 1.0f;
}

INLINE real inertia_of(Params p, lanes tag) {
    PICK(real, p, inertia, tag, inertia);
    return MIXED ? inertia : (real)1.0f;
}

INLINE real volume_of(Neighbor other) {
    return TAG_VOLUME(other.tag, to_real);
}

#include "models/sph/heat.cl"

/* A wall's drag, in the units of a viscosity for each m/s. */
INLINE real drag_of(Params p, lanes tag) {
    real drag = 0.0f;
#if DRAGS
#pragma unroll
    for (int k = 0; k < DRAGS; k++)
        drag = TAG_MATERIAL(tag) == NB_WALL_FIRST_DRAG + k ? (real)((&p.drag0)[k]) : drag;
#endif
    return drag;
}

/* The excess density that still fluid gains in a radius, seen from a frame with this acceleration. */
INLINE float3 hydrostatic_slope(const Context *context, float3 frame) {
    float3 slope = VECTOR(context->params, hydrostatic);
    if (HAS_FORCES || SOLIDS_MOVE)
        slope += (FLOAT3(context->step->acceleration) - frame) * context->params.slope_per_acceleration;
    return slope;
}

#include "models/sph/thin_walls.cl"

INLINE float excess_bound(const Context *context) {
    Params p = context->params;
    float fluid = context->peak[NB_PEAK_SCALAR], slope = p.hydrostatic_size;
    if (HAS_FORCES || SOLIDS_MOVE) slope += context->step->top_acceleration * p.slope_per_acceleration;
    return fluid + (1.0f + fluid) * slope * (MIXED ? p.most_inertia : 1.0f) * most_weight(p);
}

/* Half of the most by which two velocities can differ. */
INLINE float speed_bound(const Context *context) {
    return context->peak[NB_PEAK_SPEED] + (SOLIDS_MOVE ? context->step->wall_speed : 0.0f);
}

/* Walls take the pressure that balances the fluid next to them, and sticky ones the velocity that mirrors it
 * (Adami, Hu and Adams 2012). */

INLINE wall_sums wall_bounds(const Context *context, const Particle *self) {
    float speed = SOLIDS_STICK ? context->peak[NB_PEAK_SPEED] : 0.0f;
    return (wall_sums){.excess = excess_bound(context),
                       .weight = 1.0f,
                       .x = speed,
                       .y = speed,
                       .z = IN_3D(speed),
                       .warmth = HEAT ? warmth_bound(context->params) : 0.0f};
}

INLINE wall_terms wall_pair(const Context *context, const Particle *self, Neighbor other) {
    real r = fast_sqrt(other.distance_squared), weight = WENDLAND(r);
    float3 slope = hydrostatic_slope(context, self->frame_acceleration);
    real excess = other.scalar - (1.0f + other.scalar) * inertia_of(context->params, other.tag) *
                                     weight_of(context, other) * DOT(slope, other.offset);
    wall_terms terms = {.excess = excess * weight, .weight = weight};
    if (HEAT && !isnan(self->extra.at[0]))
        terms.warmth = weight * warmth_over(context, other, self->extra.at[0]);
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
    float bound = excess_bound(context), speed = context->peak[NB_PEAK_SPEED];
    self->scalar = sums.weight > 0.0f
                       ? clamp(sums.excess / sums.weight, FILLED ? -fmin(bound, 0.5f) : 0.0f, bound)
                       : 0.0f;
    mirror_warmth(context->params, self, sums.warmth, sums.weight);
    bool has_two_sides = SOLIDS_ARE_THIN && TAG_IS_THIN_WALL(self->low.w);
    if (SOLIDS_STICK && TAG_STICKS(self->low.w) && sums.weight > 0.0f && !has_two_sides) {
        self->velocity = 2.0f * self->velocity -
                         clamp((float3)(sums.x, sums.y, sums.z) / sums.weight, (float3)-speed, (float3)speed);
    }
}

/* Pressure and viscosity; then the kick and the first half of the move. */

INLINE float force_bound(const Context *context, const Particle *self) {
    Params p = context->params;
    float excess = fabs(self->scalar) + excess_bound(context);
    if (FILLED) excess += 2.0f * p.background;
    float friction = (MIXED ? p.most_inertia : 1.0f) * p.damping + (VISCOUS ? p.most_viscosity : 0.0f);
#if DRAGS
    friction += p.most_inertia * p.most_drag * 2.0f * speed_bound(context);
#endif
    return PEAK_VOLUME *
           (PEAK_SLOPE * p.sound_speed_squared * excess + friction * 2.0f * speed_bound(context));
}

/* `excess` is the pair's summed pressure; `inertia` and `viscosity` are theirs too, and count where they rub.
 * `wall_drag` counts in any case. */
INLINE real3 force_between(Params p, const Particle *self, Neighbor other, real excess, lanes rubs,
                           real inertia, real viscosity, real wall_drag) {
    real3 d = other.offset, dv = relative_velocity(self, other);
    real t = 1.0f - fast_sqrt(other.distance_squared);
    real softened = other.distance_squared + 0.0025f;
    real damping = rubs ? inertia * p.damping * DOT(dv, d) : (real)0.0f;
    real scale = fast_divide(t * t * t * volume_of(other), softened * (1.0f + other.scalar));
    real size = scale * (damping - p.sound_speed_squared * excess * softened);
    real3 force = {size * d.x, size * d.y, IN_3D(size * d.z)};
#if VISCOUS || DRAGS
    real drag = rubs ? scale * softened * viscosity : (real)0.0f;
    if (DRAGS) drag += scale * softened * inertia * wall_drag * fast_sqrt(DOT(dv, dv));
    force = (real3){force.x + drag * dv.x, force.y + drag * dv.y, IN_3D(force.z + drag * dv.z)};
#endif
    return force;
}

INLINE real harmonic_mean(float own, real other, lanes is_wall) {
    return FLUIDS == 1 ? (real)own
           : is_wall   ? (real)own
                       : fast_divide(2.0f * own * other, own + other + 1e-30f);
}

INLINE float heat_bound(Params p) {
    return HEAT ? PEAK_VOLUME * p.most_inertia * warmth_bound(p) : 0.0f;
}

INLINE force_sums force_bounds(const Context *context, const Particle *self) {
    float bound = force_bound(context, self);
    force_sums bounds = {bound, bound, IN_3D(bound), heat_bound(context->params)};
#if SOLIDS_ARE_THIN
    bounds.wall_x = bounds.wall_y = bound;
    bounds.wall_z = IN_3D(bound);
#endif
    return bounds;
}

INLINE force_terms force_terms_of(const Context *context, const Particle *self, Neighbor other) {
    Params p = context->params;
    /* In a filled domain only differences of pressure act, so its level neither tears holes nor adds
     * friction. */
    real excess = other.scalar + (FILLED ? 2.0f * p.background - self->scalar : self->scalar);
    lanes rubs = SOLIDS_STICK ? !other.solid | TAG_STICKS(other.tag) : !other.solid;
    PICK(float, p, viscosity, self->low.w, own_viscosity);
    PICK(real, p, viscosity, other.tag, other_viscosity);
    real inertia = harmonic_mean(own_inertia(p, self->low.w), inertia_of(p, other.tag), other.solid);
    real viscosity = harmonic_mean(own_viscosity, other_viscosity, other.solid);
    /* A thin wall has its own velocity, which differs from the fluid's by half of what a mirrored one would.
     */
    if (SOLIDS_ARE_THIN) viscosity = TAG_IS_THIN_WALL(other.tag) ? 2.0f * viscosity : viscosity;
    real3 force = force_between(p, self, other, excess, rubs, inertia, viscosity,
                                other.solid ? drag_of(p, other.tag) : (real)0.0f);
    return (force_terms){force.x, force.y, force.z, conduction(context, self, other, inertia)};
}

INLINE force_terms force_with_images(const Context *context, const Particle *self, Neighbor other) {
    RETURN_WITH_IMAGES(force, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return force_terms_of(context, self, other);
}

INLINE force_terms force_pair(const Context *context, const Particle *self, Neighbor other) {
    force_terms terms = force_with_images(context, self, other);
#if SOLIDS_ARE_THIN
    if (!IS_BY_EDGE(self->low.w)) return terms;
    lanes is_walls = is_one_sided(self, other);
    terms.wall_x = is_walls ? terms.x : (real)0.0f;
    terms.wall_y = is_walls ? terms.y : (real)0.0f;
    terms.wall_z = is_walls ? terms.z : (real)0.0f;
#endif
    return terms;
}

INLINE void force_update(const Context *context, Particle *self, force_sums sums) {
    Params p = context->params;
    /* A summed density belongs to the positions at which the next forces act. */
    float share = SUMMATION ? 1.0f : 0.5f;
    if (HAS_OPENINGS && self->opening) {
        self->velocity *= fabs(FLOAT3(self->opening->inward));
        particle_glide(context, self, share * context->dt);
        return;
    }
    float per_sum = p.gradient / (own_inertia(p, self->low.w) * (1.0f + self->scalar));
    float3 acceleration =
        (float3)(sums.x, sums.y, sums.z) * per_sum + own_weight(p, self) * VECTOR(p, gravity);
#if HEAT
    warm_by(self, context->dt * p.conduction * per_sum * sums.heat);
#endif
    if (HAS_FORCES) acceleration += outside_acceleration(context, self);
    if (HAS_BONDS) acceleration += bond_pull(context, self).xyz;
    self->acceleration = sqrt(DOT(acceleration, acceleration));
    self->velocity += context->dt * acceleration;
    self->inertia = own_inertia(p, self->low.w);
#if SOLIDS_ARE_THIN
    react_on_wall(context, self, context->dt * per_sum * (float3)(sums.wall_x, sums.wall_y, sums.wall_z));
#endif
    particle_move(context, self, share * context->dt);
    if (self->moved > share && self->fault == NO_FAULT) self->fault = FAULT_JUMP;
}

/* Continuity with density diffusion (Fourtakas et al. 2019), or summation; then the rest of the move, with
 * any shift. */

#include "models/sph/openings.cl"

INLINE density_sums density_bounds(const Context *context, const Particle *self) {
#if HAS_OPENINGS
    if (self->opening) return buffer_bounds(context);
#endif
    float compression = PEAK_SLOPE * (1.0f + self->scalar) * 2.0f * speed_bound(context);
    float diffusion = context->params.diffusion * (fabs(self->scalar) + excess_bound(context));
    float slope = PARTICLES_SHIFT ? PEAK_VOLUME * PEAK_SLOPE *
                                        (1.0f + CLUMP_PUSH * pown(context->params.inverse_spacing_weight, 4))
                                  : 0.0f;
    density_sums bounds = {PEAK_VOLUME * (SUMMATION ? 1.0f : compression + diffusion), slope, slope,
                           IN_3D(slope), slope};
#if SOLIDS_ARE_THIN
    bounds.thin_x = bounds.thin_y = bounds.thick_x = bounds.thick_y = PEAK_SLOPE;
    bounds.edge = bounds.rounding = 1.0f;
    bounds.surround = PEAK_VOLUME * PEAK_SLOPE;
    bounds.thin_z = bounds.thick_z = IN_3D(PEAK_SLOPE);
#endif
    return bounds;
}

INLINE density_terms density_terms_of(const Context *context, const Particle *self, Neighbor other) {
    Params p = context->params;
    real3 d = other.offset, dv = relative_velocity(self, other);
    real r = fast_sqrt(other.distance_squared), t = 1.0f - r;
    real slope = fast_divide(t * t * t * volume_of(other), 1.0f + other.scalar);
    float3 hydrostatic = hydrostatic_slope(context, 0.0f);
    real gain = DOT(hydrostatic, d) * (0.5f * (own_inertia(p, self->low.w) + inertia_of(p, other.tag)));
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

INLINE density_terms density_with_images(const Context *context, const Particle *self, Neighbor other) {
    RETURN_WITH_IMAGES(density, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return density_terms_of(context, self, other);
}

INLINE density_terms density_pair(const Context *context, const Particle *self, Neighbor other) {
#if HAS_OPENINGS
    if (self->opening) return buffer_pair(context, self, other);
#endif
    density_terms terms = density_with_images(context, self, other);
#if SOLIDS_ARE_THIN
    real t = 1.0f - fast_sqrt(other.distance_squared);
    /* A broad weight turns the ways gently round a corner, so that those of one side never lead apart. */
    real pull = other.solid ? t * t * t * volume_of(other) : (real)0.0f;
    real thin = TAG_IS_THIN_WALL(other.tag) ? pull : (real)0.0f, thick = pull - thin;
    lanes is_gap = lies_across_gap(self, other);
    terms.edge = IS_EDGE(other.tag) | is_gap ? t : (real)0.0f;
    terms.rounding = lies_round_edge(self, other) | is_gap ? t : (real)0.0f;
    terms.surround = t * t * t * other.distance_squared * volume_of(other) *
                     (TAG_IS_THIN_WALL(other.tag) ? TAG_THICKNESS(other.tag, to_real) / context->params.pitch
                                                  : (real)1.0f);
    terms.thin_x = thin * other.offset.x;
    terms.thin_y = thin * other.offset.y;
    terms.thin_z = IN_3D(thin * other.offset.z);
    terms.thick_x = thick * other.offset.x;
    terms.thick_y = thick * other.offset.y;
    terms.thick_z = IN_3D(thick * other.offset.z);
#endif
    return terms;
}

/* Away from where particles crowd (Sun et al. 2019), but not where a free surface cuts the kernel. */
INLINE float3 shift_velocity(const Context *context, const Particle *self, density_sums sums) {
    float per_sum = context->params.gradient / context->space->radii_per_length;
    float3 shift = -SHIFT_RATE * per_sum * (float3)(sums.x, sums.y, sums.z) +
                   SHIFT_DITHER * particle_dither(context, self);
    shift *= fmin(1.0f, SHIFT_LIMIT / (sqrt(DOT(shift, shift)) + 1e-20f));
    if (!FILLED) shift *= clamp((per_sum * sums.support / DIMENSIONS - 0.94f) / 0.05f, 0.0f, 1.0f);
    return shift * fmax(context->peak[NB_PEAK_SPEED], context->step->wall_speed);
}

INLINE void density_update(const Context *context, Particle *self, density_sums sums) {
    float share = SUMMATION ? 0.0f : 0.5f;
#if HAS_OPENINGS
    if (self->opening) {
        buffer_update(context, self, sums);
        particle_glide(context, self, share * context->dt);
        return;
    }
#endif
#if SOLIDS_ARE_THIN
    float surround = context->params.gradient / context->space->radii_per_length * sums.surround / DIMENSIONS;
    self->low.w = tag_by_thin_walls(self->low.w, (float3)(sums.thin_x, sums.thin_y, sums.thin_z),
                                    (float3)(sums.thick_x, sums.thick_y, sums.thick_z),
                                    sums.edge > 0.0f && sums.rounding > 0.0f && surround > SURROUNDED);
#endif
    if (SUMMATION) {
        self->scalar =
            fmax((1.0f + sums.rate) * context->params.lattice_weight - 1.0f, FILLED ? -1.0f : 0.0f);
    } else {
        self->scalar += context->dt * context->params.gradient * sums.rate;
        /* A filled domain keeps its volume, but errors in the divergence would let its mean density creep. */
        if (SUMS_SCALAR) self->scalar -= context->step->scalar_drift;
    }
    self->inertia = own_inertia(context->params, self->low.w);
    /* Or else suction would hold a crack shut. */
    float strength = HAS_BONDS ? bond_pull(context, self).w : 0.0f;
    if (strength > 0.0f)
        self->scalar = fmax(self->scalar, -self->inertia * strength / context->params.sound_speed_squared);
    if (PARTICLES_SHIFT && strength == 0.0f) self->shift = context->dt * shift_velocity(context, self, sums);
    particle_move(context, self, share * context->dt);
    if (!(self->scalar >= -0.5f && self->scalar <= 1.0f)) self->fault = FAULT_DENSITY;
}

/* The fluid's force on a wall particle: the reaction to the force pass, less any background pressure. */

INLINE load_sums load_bounds(const Context *context, const Particle *self) {
    float bound = force_bound(context, self);
    return (load_sums){bound, bound, IN_3D(bound), heat_bound(context->params)};
}

INLINE load_terms load_terms_of(const Context *context, const Particle *self, Neighbor other) {
    Params p = context->params;
    PICK(real, p, viscosity, other.tag, viscosity);
    lanes rubs = TAG_STICKS((lanes)self->low.w);
    if (SOLIDS_ARE_THIN && TAG_IS_THIN_WALL(self->low.w)) viscosity *= 2.0f;
    real3 force = force_between(p, self, other, excess_felt_by(context, self, other) + other.scalar, rubs,
                                inertia_of(p, other.tag), viscosity, drag_of(p, self->low.w));
    return (load_terms){force.x, force.y, force.z,
                        conduction(context, self, other, inertia_of(p, other.tag))};
}

INLINE load_terms load_pair(const Context *context, const Particle *self, Neighbor other) {
    RETURN_WITH_IMAGES(load, TAG_IS_THIN_WALL(self->low.w), as_borne)
    return load_terms_of(context, self, other);
}

INLINE void load_update(const Context *context, Particle *self, load_sums sums) {
    Params p = context->params;
    float per_sum = p.gradient / context->space->radii_per_length / p.sound_speed_squared;
    self->load = (float3)(sums.x, sums.y, sums.z) *
                 (per_sum * TAG_VOLUME(self->low.w, convert_float) / (1.0f + self->scalar));
#if HEAT
    self->heat =
        -sums.heat / p.temperature_range * TAG_VOLUME(self->low.w, convert_float) / (1.0f + self->scalar);
#endif
}

/* For probes. Weights add up to one inside the fluid, and pressures are excess densities. */

INLINE float probe_weight(const Context *context, float distance, float scalar) {
    return context->params.lattice_weight * WENDLAND(distance) / (1.0f + scalar);
}

/* Of a wall particle, as seen from the side of its wall that `away` points to. */
INLINE float probe_wall_weight(const Context *context, float3 offset, float3 away, int tag, float scalar) {
    float weight = probe_weight(context, sqrt(DOT(offset, offset)), scalar);
#if SOLIDS_ARE_THIN
    if (TAG_IS_THIN_WALL(tag)) weight = 0.0f;
    for (int number = 0; number < IMAGES && TAG_IS_THIN_WALL(tag); number++) {
        float3 image = offset - IMAGE_DEPTH(context->params, tag, number, convert_float) * away;
        weight += probe_weight(context, fmin(sqrt(DOT(image, image)), 1.0f), scalar);
    }
#endif
    return weight;
}

INLINE float probe_inertia(const Context *context, int tag) {
    return own_inertia(context->params, tag);
}

INLINE float probe_pressure(const Context *context, float3 offset, int tag, float scalar, float3 frame) {
    float3 slope = hydrostatic_slope(context, frame);
    return scalar - (1.0f + scalar) * own_inertia(context->params, tag) * DOT(slope, offset);
}

INLINE float3 probe_up(const Context *context) {
    float3 gravity = VECTOR(context->params, gravity);
    return -gravity / (sqrt(DOT(gravity, gravity)) + 1e-30f);
}
