/* Near a free surface water is not shifted, since its pressure alone rearranges it. A stress does not: mud
 * that spreads would draw its top rows apart into ridges. So there it is shifted too, but only along the
 * surface. This is a term of the neighborhood stage. */

INLINE leveling_sums leveling_bounds(const Context *context, const Particle *self) {
    float d = PEAK_VOLUME * NB_PEAK_SLOPE;
    return (leveling_sums){PEAK_VOLUME, PEAK_VOLUME, IN_3D(PEAK_VOLUME), d, d, IN_3D(d)};
}

/* The way into the fluid, by a broad weight that does not feel how the nearest lie; and the gradient of the
 * packing. */
INLINE leveling_terms leveling_terms_of(const Context *context, const Particle *self, Neighbor other) {
    real weight = (1.0f - other.distance_squared) * volume_of(other),
         share = slope_at(other) * volume_of(other);
    real3 d = other.offset;
    return (leveling_terms){weight * d.x, weight * d.y, IN_3D(weight * d.z),
                            share * d.x,  share * d.y,  IN_3D(share * d.z)};
}

INLINE leveling_terms leveling_pair(const Context *context, const Particle *self, Neighbor other,
                                    neighborhood_terms neighborhood) {
    RETURN_WITH_IMAGES(leveling, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return leveling_terms_of(context, self, other);
}

INLINE void leveling_update(const Context *context, Particle *self, leveling_sums sums,
                            neighborhood_sums neighborhood) {
    Params p = context->params;
    if (self->holder || !CARRIES_STRESS(self->low.w) || is_never_inside(context, self)) return;
    float3 inward = (float3)(sums.x, sums.y, sums.z);
    inward /= sqrt(DOT(inward, inward)) + 1e-20f;
    float3 shift = (float3)(neighborhood.shift_x, neighborhood.shift_y, neighborhood.shift_z) +
                   SHIFT_DITHER * fmin(held_strain(context, self), 0.3f) * particle_dither(context, self);
    shift -= DOT(shift, inward) * inward;
    /* A thread or a drop would only be drawn apart. */
    float share = OWN_MOBILITY(self) * (1.0f - OWN_INSIDE(self)) *
                  ramp(neighborhood.support, 0.5f * p.bare_support, 0.75f * p.bare_support);
    shift *= share * fmin(1.0f, SHIFT_LIMIT / (sqrt(DOT(shift, shift)) + 1e-20f));
    shift /= context->space->radii_per_length * p.held_steps;
    /* Nothing here draws the density toward its sum. So it must follow what the shift does to the packing of
     * both of each pair, or else the fluid would swell. */
    float packing = 2.0f * p.gradient * dot(shift, (float3)(sums.packing_x, sums.packing_y, sums.packing_z));
    self->state.drift += (float4)(shift, p.stiffness * packing / context->dt);
}
