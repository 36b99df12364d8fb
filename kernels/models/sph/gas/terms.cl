/* How liquids and walls learn the state of the gas beside them. gas.cl says what they keep. */

/* With no gas in reach, a free surface forgets this share of its neighbors' ambient pressure at each look, so
 * that one which is open to the sky has none. */
#define FORGOTTEN 0.1f

/* The weight of a neighbor, unless a thin wall hides it. */
INLINE real weight_in_sight(const Particle *self, Neighbor other) {
#if SOLIDS_ARE_THIN
    if (TAG_IS_BY_THIN_WALL(self->low.w)) return is_behind_wall(self, other) ? (real)0.0f : weight_at(other);
#endif
    return weight_at(other);
}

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

INLINE touch_air_terms touch_air_pair(const Context *context, const Particle *self, Neighbor other,
                                      density_terms density) {
    real weight = OTHER_IS_GAS(other) ? weight_in_sight(self, other) : (real)0.0f;
    return (touch_air_terms){weight, weight * other.scalar};
}

INLINE void touch_air_update(const Context *context, Particle *self, touch_air_sums sums,
                             density_sums density) {
    if (!IS_GAS(self->low.w) && sums.weight > LEAST_WEIGHT) AMBIENT(self) = sums.scalar / sums.weight;
}

/* ---- At each look, it passes that on to those that are near its surface ---- */

/* The share of a gas particle's kernel that gas fills: with one neighbor, and in a flat layer of one
 * particle. */
#define STRANDED_SHARE (DIMENSIONS == 3 ? 0.2f : 0.38f)
#define FREE_SHARE (DIMENSIONS == 3 ? 0.35f : 0.5f)

INLINE find_air_sums find_air_bounds(const Context *context, const Particle *self) {
    float speed = 2.0f * speed_bound(context), scalar = deviation_bound(context);
    return (find_air_sums){1.0f, scalar, NB_MOST_GAS_COMPRESSION, 1.0f, speed, speed, IN_3D(speed),
                           1.0f, scalar};
}

INLINE find_air_terms find_air_pair(const Context *context, const Particle *self, Neighbor other,
                                    neighborhood_terms found) {
    float bound = deviation_bound(context);
    real weight = weight_in_sight(self, other), of_gas = OTHER_IS_GAS(other) ? weight : (real)0.0f,
         of_liquid = other.solid ? (real)0.0f : weight - of_gas;
    real3 dv = relative_velocity(self, other);
    return (find_air_terms){of_gas,
                            of_gas * other.scalar,
                            of_gas * STATE_OF(context, other, gas_strain),
                            of_liquid,
                            of_liquid * dv.x,
                            of_liquid * dv.y,
                            IN_3D(of_liquid * dv.z),
                            found.exposure,
                            found.exposure * clamp(AMBIENT_OF(context, other), -bound, bound)};
}

/* Gas that is too finely divided to have a flow of its own goes with the liquid round it. */
INLINE void carry_along(Params p, Particle *self, find_air_sums sums) {
    float share = (KERNEL_WEIGHT(0.0f, 0.0f) + sums.gas) * p.lattice_weight / GAS_COMPRESSION(self);
    float stranded = 1.0f - ramp(share, STRANDED_SHARE, FREE_SHARE);
    self->velocity +=
        stranded / fmax(sums.liquid, 0.1f / p.lattice_weight) * (float3)(sums.x, sums.y, sums.z);
}

INLINE void find_air_update(const Context *context, Particle *self, find_air_sums sums,
                            neighborhood_sums found) {
    if (IS_GAS(self->low.w)) {
        if (!self->holder) carry_along(context->params, self, sums);
    } else if (sums.gas > LEAST_WEIGHT) {
        AMBIENT(self) = sums.scalar / sums.gas;
        self->state.gas_strain = mean_strain(sums.strain, sums.gas);
        GAS_WEIGHT(self) = sums.gas / GAS_COMPRESSION(self);
    } else {
        float kept = 1.0f - FORGOTTEN * (1.0f - first_lane(COVER_OF((real)self->state.strain.w)));
        AMBIENT(self) = sums.bare > LEAST_WEIGHT ? kept * sums.ambient / sums.bare : 0.0f;
    }
}
