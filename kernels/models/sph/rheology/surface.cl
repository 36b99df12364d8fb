/* Near a free surface water is not shifted, since its pressure alone rearranges it. A stress does not: mud
 * that spreads would draw its top rows apart into ridges, and mud that folds would keep the voids. So there
 * it is shifted along the surface, and its voids are closed. This is a term of the neighborhood stage. */

/* A particle of a sound fluid has at least this packing, less so much for each radius by which its neighbors
 * lie to one side. Under the last it is part of a sheet or of spray. */
#define LEAST_PACKING 0.98f
#define LOSS_BY_OFFSET 1.1f
#define SHEET_PACKING 0.6f

INLINE leveling_sums leveling_bounds(const Context *context, const Particle *self) {
    float d = PEAK_VOLUME * NB_PEAK_SLOPE;
    return (leveling_sums){PEAK_VOLUME, PEAK_VOLUME, IN_3D(PEAK_VOLUME), PEAK_VOLUME, d, d, IN_3D(d)};
}

/* The way into the fluid, by a broad weight that does not feel how the nearest lie; and the gradient of the
 * packing. */
INLINE leveling_terms leveling_terms_of(const Context *context, const Particle *self, Neighbor other) {
    real weight = (1.0f - other.distance_squared) * volume_of(other),
         share = slope_at(other) * volume_of(other);
    if (GASES) weight = OTHER_IS_GAS(other) ? (real)0.0f : weight;
    if (GASES) share = OTHER_IS_GAS(other) ? (real)0.0f : share;
    real3 d = other.offset;
    return (leveling_terms){weight * d.x, weight * d.y, IN_3D(weight * d.z), weight,
                            share * d.x,  share * d.y,  IN_3D(share * d.z)};
}

INLINE leveling_terms leveling_pair(const Context *context, const Particle *self, Neighbor other,
                                    neighborhood_terms neighborhood) {
    RETURN_WITH_IMAGES(leveling, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return leveling_terms_of(context, self, other);
}

/* In a step. A thread or a drop would only be drawn apart. */
INLINE float3 shift_along_surface(const Context *context, const Particle *self, float3 inward,
                                  neighborhood_sums sums) {
    Params p = context->params;
    float3 shift = (float3)(sums.shift_x, sums.shift_y, sums.shift_z) +
                   SHIFT_DITHER * fmin(held_strain(context, self), 0.3f) * particle_dither(context, self);
    shift -= DOT(shift, inward) / (DOT(inward, inward) + 1e-20f) * inward;
    shift *= fmin(1.0f, SHIFT_LIMIT / (sqrt(DOT(shift, shift)) + 1e-20f)) *
             ramp(sums.support, 0.5f * p.bare_support, 0.75f * p.bare_support);
    return shift / (context->space->radii_per_length * p.held_steps);
}

/* The scalar's rate, where a particle's neighbors are sparser than lying to one side of it explains. */
INLINE float closing_rate(const Context *context, const Particle *self, float3 inward,
                          neighborhood_sums sums) {
    Params p = context->params;
    float packing = (KERNEL_WEIGHT(0.0f, 0.0f) + sums.packing - GAS_WEIGHT(self)) * p.lattice_weight;
    float voids = LEAST_PACKING - LOSS_BY_OFFSET * sqrt(DOT(inward, inward)) - packing;
    return -relaxation_of(context, self) * p.stiffness * clamp(voids, 0.0f, MOST_MISMATCH) *
           ramp(packing, SHEET_PACKING, SHEET_PACKING + 0.1f);
}

INLINE void leveling_update(const Context *context, Particle *self, leveling_sums sums,
                            neighborhood_sums neighborhood) {
    Params p = context->params;
    if (self->holder || !CARRIES_STRESS(self->low.w) || is_never_inside(context, self)) return;
    float3 inward = (float3)(sums.x, sums.y, sums.z) / (1.0f + sums.weight);
    float3 shift = shift_along_surface(context, self, inward, neighborhood);
    /* The density must follow what the shift does to the packing of both of each pair, or else the fluid
     * would swell. */
    float packing = 2.0f * p.gradient * dot(shift, (float3)(sums.packing_x, sums.packing_y, sums.packing_z));
    float rate = p.stiffness * packing / context->dt + closing_rate(context, self, inward, neighborhood);
    self->state.drift += OWN_MOBILITY(self) * (1.0f - OWN_INSIDE(self)) * (float4)(shift, rate);
}
