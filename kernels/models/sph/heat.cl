/* Heat in SPH: conduction, and Boussinesq's buoyancy.
 *
 * A temperature is the sum of a particle's two fields. In the fluid the second keeps what the first is too
 * coarse for, since water warms by less than a float's last digit in a step. In a wall the first is the
 * temperature that it is held at, or NaN if it is insulated; the sum mirrors the fluid's, so that the face
 * between them has the first. */

#if HEAT

/* No two temperatures differ by more than this, the mirrored ones included. */
INLINE float warmth_bound(Params p) {
    return 4.0f * p.temperature_range;
}

/* How much warmer the neighbor is than `base`. */
INLINE real warmth_over(const Context *context, Neighbor other, float base) {
    return extra_of(context, other.index, 0) - base + extra_of(context, other.index, 1);
}

/* The share of its weight that fluid keeps. */
INLINE float own_weight(Params p, const Particle *self) {
    return 1.0f - p.expansion * (self->extra.at[0] - p.temperature);
}

INLINE float most_weight(Params p) {
    return 1.0f + fabs(p.expansion) * p.temperature_range;
}

INLINE real weight_of(const Context *context, Neighbor other) {
    return 1.0f -
           context->params.expansion * (extra_of(context, other.index, 0) - context->params.temperature);
}

INLINE void mirror_warmth(Params p, Particle *self, float warmth, float weight) {
    self->extra.at[1] =
        weight > 0.0f ? -clamp(warmth / weight, -p.temperature_range, p.temperature_range) : 0.0f;
}

/* Into the particle, but for the factors that all its neighbors share. */
INLINE real conduction(const Context *context, const Particle *self, Neighbor other, real inertia) {
    real t = 1.0f - fast_sqrt(other.distance_squared);
    real warmth = warmth_over(context, other, self->extra.at[0]) - self->extra.at[1];
    return isnan(warmth) ? (real)0.0f
                         : fast_divide(t * t * t * volume_of(other) * inertia * warmth, 1.0f + other.scalar);
}

INLINE void warm_by(Particle *self, float change) {
    float old = self->extra.at[0], owed = self->extra.at[1] + change;
    self->extra.at[0] = old + owed;
    self->extra.at[1] = owed - (self->extra.at[0] - old);
}

/* As a share of the range, from the reference. */
INLINE float probe_warmth(const Context *context, const global Extra *extra) {
    return (extra->at[0] - context->params.temperature + extra->at[1]) / context->params.temperature_range;
}

#else

#define warmth_bound(p) 0.0f
#define warmth_over(context, other, base) 0.0f
#define own_weight(p, self) 1.0f
#define most_weight(p) 1.0f
#define weight_of(context, other) 1.0f
#define mirror_warmth(p, self, warmth, weight)
#define conduction(context, self, other, inertia) 0.0f
#define probe_warmth(context, extra) NAN

#endif
