/* The rate of shear, from the gradient of velocity that best fits the fluid neighbors. A fluid that carries
 * its stress knows its own, without the elastic part, so that is exactly 0 in a plug. */

INLINE shear_rate_sums shear_rate_bounds(const Context *context, const Particle *self) {
    float d = NB_PEAK_SLOPE, u = NB_PEAK_SLOPE * 2.0f * context->peak[NB_PEAK_SPEED];
    return (shear_rate_sums){FIT_BOUNDS(d, u)};
}

INLINE shear_rate_terms shear_rate_pair(const Context *context, const Particle *self, Neighbor other) {
    real weight = in_sight(self, other, slope_at(other));
    real3 d = other.offset, dv = relative_velocity(self, other),
          e = {weight * d.x, weight * d.y, weight * d.z};
    return (shear_rate_terms){FIT_TERMS(d, dv), .times = {FIT_FACTORS(e)}};
}

INLINE void shear_rate_update(const Context *context, Particle *self, shear_rate_sums sums) {
    float per_sum = context->params.gradient / context->space->radii_per_length;
    Tensor inverse = spread_of(tensor_scaled(MOMENTS_IN(sums), per_sum)).inverse;
    Tensor shearing = shearing_of(tensor_times_transposed(MOTION_IN(sums), inverse));
    self->derived.shear_rate = context->params.gradient * sqrt(0.5f * sum_of_squares(shearing));
#if STRESSED_FLUIDS
    if (CARRIES_STRESS(self->low.w) && any(self->state.deviator != 0.0f))
        self->derived.shear_rate = self->state.yielding.z;
#endif
}
