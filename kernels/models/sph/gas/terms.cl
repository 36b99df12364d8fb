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

INLINE wall_air_terms wall_air_pair(const Context *context, const Particle *self, Neighbor other, wall_terms wall) {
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

INLINE touch_air_terms touch_air_pair(const Context *context, const Particle *self, Neighbor other, density_terms density) {
    real weight = OTHER_IS_GAS(other) ? weight_in_sight(self, other) : (real)0.0f;
    return (touch_air_terms){weight, weight * other.scalar};
}

INLINE void touch_air_update(const Context *context, Particle *self, touch_air_sums sums, density_sums density) {
    if (!IS_GAS(self->low.w) && sums.weight > LEAST_WEIGHT) AMBIENT(self) = sums.scalar / sums.weight;
}

/* ---- At each look, it passes that on to those that are near its surface ---- */

INLINE find_air_sums find_air_bounds(const Context *context, const Particle *self) {
    return (find_air_sums){1.0f, context->peak[NB_PEAK_SCALAR], NB_MOST_GAS_COMPRESSION, 1.0f, deviation_bound(context)};
}

INLINE find_air_terms find_air_pair(const Context *context, const Particle *self, Neighbor other, neighborhood_terms found) {
    float bound = deviation_bound(context);
    real of_gas = OTHER_IS_GAS(other) ? weight_in_sight(self, other) : (real)0.0f;
    return (find_air_terms){of_gas, of_gas * other.scalar, of_gas * STATE_OF(context, other, gas_strain),
                            found.exposure, found.exposure * clamp(AMBIENT_OF(context, other), -bound, bound)};
}

INLINE void find_air_update(const Context *context, Particle *self, find_air_sums sums, neighborhood_sums found) {
    if (IS_GAS(self->low.w)) return;
    GAS_WEIGHT(self) = sums.gas / GAS_COMPRESSION(self);
    if (sums.gas > LEAST_WEIGHT) {
        AMBIENT(self) = sums.scalar / sums.gas;
        self->state.gas_strain = mean_strain(sums.strain, sums.gas);
        return;
    }
    float kept = 1.0f - FORGOTTEN * (1.0f - first_lane(COVER_OF((real)self->state.strain.w)));
    AMBIENT(self) = sums.bare > LEAST_WEIGHT ? kept * sums.ambient / sums.bare : 0.0f;
}
