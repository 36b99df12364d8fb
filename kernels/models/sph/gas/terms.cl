/* How liquids and walls learn the state of the gas beside them. gas.cl says what they keep. */

/* ---- Walls ---- */

INLINE wall_air_sums wall_air_bounds(const Context *context, const Particle *self) {
    return (wall_air_sums){deviation_bound(context), 1.0f, NB_MOST_GAS_COMPRESSION};
}

INLINE wall_air_terms wall_air_pair(const Context *context, const Particle *self, Neighbor other,
                                    wall_terms wall) {
    float bound = deviation_bound(context);
    real of_gas = ARE_GAS(other.tag) ? weight_at(other) : (real)0.0f;
    real ambient = ARE_GAS(other.tag) ? other.scalar : clamp(AMBIENT_OF(context, other), -bound, bound);
    return (wall_air_terms){wall.weight * ambient, of_gas, of_gas * STATE_OF(context, other, gas_strain)};
}

INLINE float mean_strain(float sum, float weight) {
    return clamp(sum / weight, NB_LEAST_GAS_COMPRESSION - 1.0f, NB_MOST_GAS_COMPRESSION - 1.0f);
}

INLINE void wall_air_update(const Context *context, Particle *self, wall_air_sums sums, wall_sums wall) {
    float bound = deviation_bound(context);
    AMBIENT(self) = wall.weight > 0.0f ? clamp(sums.ambient / wall.weight, -bound, bound) : 0.0f;
    self->state.gas_strain = sums.gas > 0.0f ? mean_strain(sums.strain, sums.gas) : 0.0f;
}

/* ---- In every step, a liquid takes the pressure of the gas in its reach ---- */

/* A weight under this is mostly rounding. */
#define LEAST_WEIGHT 1e-4f

INLINE touch_air_sums touch_air_bounds(const Context *context, const Particle *self) {
    return (touch_air_sums){1.0f, context->peak[NB_PEAK_SCALAR]};
}

/* A gas weighs the walls instead. */
INLINE touch_air_terms touch_air_pair(const Context *context, const Particle *self, Neighbor other,
                                      density_terms density) {
    real weight = in_sight(self, other, weight_at(other));
    if (IS_GAS(self->low.w)) return (touch_air_terms){other.solid ? weight * volume_of(other) : (real)0.0f};
    weight = OTHER_IS_GAS(other) ? weight : (real)0.0f;
    return (touch_air_terms){weight, weight * other.scalar};
}

INLINE void touch_air_update(const Context *context, Particle *self, touch_air_sums sums,
                             density_sums density) {
    if (IS_GAS(self->low.w))
        self->wall_share = sums.weight * context->params.lattice_weight;
    else if (sums.weight > LEAST_WEIGHT)
        AMBIENT(self) = sums.scalar / sums.weight + self->state.gap_pull;
}

/* ---- At each look, it passes that on to those that are near its surface ---- */

/* The share of a gas particle's kernel that gas fills: with one neighbor, and in a flat layer of one
 * particle. */
#define STRANDED_SHARE (DIMENSIONS == 3 ? 0.2f : 0.38f)
#define FREE_SHARE (DIMENSIONS == 3 ? 0.35f : 0.5f)

/* Of a bubble one spacing wide, over the root of gravity times that (Davies and Taylor 1950). */
#define RISE_SPEED 0.7f

/* The share of a kernel that may be empty at a rough interface. */
#define USUAL_GAP 0.1f

/* The share of an atmosphere that a void loses at each look. */
#define VOID_SUCTION 1e-3f

INLINE find_air_sums find_air_bounds(const Context *context, const Particle *self) {
    float speed = 2.0f * speed_bound(context), scalar = deviation_bound(context);
    return (find_air_sums){1.0f, scalar, NB_MOST_GAS_COMPRESSION, 1.0f, speed, speed, IN_3D(speed),
                           1.0f, scalar};
}

INLINE find_air_terms find_air_pair(const Context *context, const Particle *self, Neighbor other,
                                    neighborhood_terms found) {
    float bound = deviation_bound(context);
    real weight = in_sight(self, other, weight_at(other)), of_gas = OTHER_IS_GAS(other) ? weight : (real)0.0f,
         of_carrier = other.solid ? (real)0.0f : weight - OWN_INSIDE(self) * of_gas;
    real3 dv = relative_velocity(self, other);
    return (find_air_terms){of_gas,
                            of_gas * other.scalar,
                            of_gas * STATE_OF(context, other, gas_strain),
                            of_carrier,
                            of_carrier * dv.x,
                            of_carrier * dv.y,
                            IN_3D(of_carrier * dv.z),
                            found.exposure,
                            found.exposure * clamp(AMBIENT_OF(context, other), -bound, bound)};
}

INLINE float cover_of(const Particle *self) {
    return first_lane(COVER_OF((real)self->state.strain.w));
}

/* Gas that is too finely divided to have a flow of its own rises through the liquid round it. At a free
 * surface, where nothing holds it together, it goes with the gas too; and it takes the atmosphere's pressure.
 */
INLINE void carry_along(const Context *context, Particle *self, find_air_sums sums) {
    Params p = context->params;
    float share = (KERNEL_WEIGHT(0.0f, 0.0f) + sums.gas) * p.lattice_weight / GAS_COMPRESSION(self);
    float coherent = ramp(share, STRANDED_SHARE, FREE_SHARE), carried = 1.0f - OWN_INSIDE(self) * coherent;
    self->velocity +=
        carried / fmax(sums.carrier, 0.1f / p.lattice_weight) * (float3)(sums.x, sums.y, sums.z);
    float rise = RISE_SPEED * sqrt(p.hydrostatic_size * p.sound_speed_squared * p.pitch);
    self->velocity -= (1.0f - coherent) * OWN_INSIDE(self) *
                      ramp(sums.carrier * p.lattice_weight, 0.1f, 0.3f) * rise * self->downward;
    float change = -0.5f * (1.0f - coherent * cover_of(self)) * (1.0f - OWN_INSIDE(self)) * self->scalar;
    compress_gas(p, self, change);
    self->scalar += change;
}

/* The scalar of a gap that has no gas in it. That is the sky; but in a sealed vessel it is a void, which must
 * close. */
INLINE float scalar_of_gap(Params p, float inherited) {
    return GAS_IS_SEALED ? fmax(inherited - VOID_SUCTION * p.atmosphere, -p.atmosphere) : 0.0f;
}

/* A little gas at the rim of a large gap does not press on all of that. */
INLINE void meet_gas(Params p, Particle *self, find_air_sums sums, float inherited, float packing) {
    self->state.gas_strain = mean_strain(sums.strain, sums.gas);
    GAS_WEIGHT(self) = sums.gas / GAS_COMPRESSION(self);
    float of_gas = sums.scalar / sums.gas,
          gap = fmax(1.0f - USUAL_GAP - (KERNEL_WEIGHT(0.0f, 0.0f) + packing) * p.lattice_weight, 0.0f);
    self->state.gap_pull = gap / (gap + GAS_WEIGHT(self) * p.lattice_weight) *
                           (scalar_of_gap(p, fmin(inherited, of_gas)) - of_gas);
    AMBIENT(self) = of_gas + self->state.gap_pull;
}

INLINE void find_air_update(const Context *context, Particle *self, find_air_sums sums,
                            neighborhood_sums found) {
    Params p = context->params;
    bool inherits = sums.bare > LEAST_WEIGHT;
    float inherited = inherits ? sums.ambient / sums.bare : AMBIENT(self);
    if (IS_GAS(self->low.w)) {
        if (!self->holder) carry_along(context, self, sums);
    } else if (sums.gas > LEAST_WEIGHT) {
        meet_gas(p, self, sums, inherited, found.packing);
    } else {
        AMBIENT(self) = inherits ? mix(scalar_of_gap(p, inherited), inherited, cover_of(self)) : 0.0f;
        self->state.gap_pull = 0.0f;
    }
}
