/* Active Brownian particles, with the formulas of docs/agents.md. The velocity is that of propulsion alone;
 * repulsion and diffusion are a shift. The scalar counts contacts, since a crowd needs shorter steps. */

INLINE repel_sums repel_bounds(const Context *context, const Particle *self) {
    return (repel_sums){1.0f, 1.0f, IN_3D(1.0f), REPELS};
}

INLINE repel_terms repel_pair(const Context *context, const Particle *self, Neighbor other) {
    real push = 1.0f - fast_rsqrt(other.distance_squared + 1e-30f);
    return (repel_terms){push * other.offset.x, push * other.offset.y, IN_3D(push * other.offset.z), REPELS};
}

INLINE void repel_update(const Context *context, Particle *self, repel_sums sums) {
    Params p = context->params;
    p.speed = KEPT_SPEED(context, self);
    if (REPELS) self->scalar = sums.contacts;
    Random random = random_begin(context, self);
    float2 first = draw_normals(&random), second = draw_normals(&random);
    float3 kick = (float3)(first, IN_3D(second.y));
    self->shift = context->dt * p.stiffness * (float3)(sums.x, sums.y, sums.z) +
                  sqrt(2.0f * p.diffusion * context->dt) * kick;
    /* A solid stops a swimmer, and does not turn it; a reflecting face does. */
    float3 heading = heading_of(self);
    swim(context, self, heading, p.speed);
    heading *= self->mirror;

#if DIMENSIONS == 2
    float angle = second.x;
#else
    float2 tilt = draw_normals(&random);
    float angle = sqrt(dot(tilt, tilt));
#endif
    float3 side = across(heading, IN_3D(draw_uniform(&random)));
    self->velocity =
        p.speed *
        unit_or(turned(heading, side, sqrt(2.0f * p.rotational_diffusion * context->dt) * angle), heading);
}
