/* Temperatures, and Boussinesq's buoyancy.
 *
 * A temperature is the sum of a particle's two fields. In the fluid the second keeps what the first is too
 * coarse for, since water warms by less than a float's last digit in a step. In a wall the first is the
 * temperature that it is held at, or NaN if it is insulated; the sum mirrors the fluid's, so that the face
 * between them has the first. */

/* No two temperatures differ by more than this, the mirrored ones included. */
INLINE float difference_bound(Params p) {
    return 4.0f * p.temperature_range;
}

/* How much warmer the neighbor is than `base`. */
INLINE real difference_from(const Context *context, Neighbor other, float base) {
    return STATE_OF(context, other, temperature) - base + STATE_OF(context, other, temperature_rest);
}

/* The share of its weight that fluid keeps. */
INLINE float own_weight(Params p, const Particle *self) {
    return 1.0f - p.expansion * (self->state.temperature - p.temperature);
}

INLINE float most_weight(Params p) {
    return 1.0f + fabs(p.expansion) * p.temperature_range;
}

INLINE real weight_of(const Context *context, Neighbor other) {
    return 1.0f -
           context->params.expansion * (STATE_OF(context, other, temperature) - context->params.temperature);
}

/* As a share of the range, from the reference. */
INLINE float relative_temperature(const Context *context, const global ParticleState *state) {
    return (state->temperature - context->params.temperature + state->temperature_rest) /
           context->params.temperature_range;
}
