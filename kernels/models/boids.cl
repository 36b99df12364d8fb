/* Reynolds' boids, with the formulas of docs/models.md. Cohesion and alignment are both means over the
 * neighbors, so they share one sum, the pull. */

INLINE steer_sums steer_bounds(const Context *context, const Particle *self) {
    float pull = context->params.cohesion + 2.0f * context->params.alignment * context->peak[NB_PEAK_SPEED];
    return (steer_sums){.neighbors = 1.0f,
                        .pull_x = pull,
                        .pull_y = pull,
                        .pull_z = pull,
                        .push_x = 1.0f,
                        .push_y = 1.0f,
                        .push_z = 1.0f};
}

INLINE steer_terms steer_pair(const Context *context, const Particle *self, Neighbor other) {
    Params p = context->params;
    real3 d = other.offset, dv = relative_velocity(self, other);
    /* (1 - r / separation_radius) / r. Boids on one spot have no offset, so any finite value pushes nothing.
     */
    real push = fast_rsqrt(other.distance_squared + 1e-30f) - p.inverse_separation_radius;
    push = push > 0.0f ? push : (real)0.0f;
    return (steer_terms){.neighbors = 1.0f,
                         .pull_x = p.cohesion * d.x + p.alignment * dv.x,
                         .pull_y = p.cohesion * d.y + p.alignment * dv.y,
                         .pull_z = IN_3D(p.cohesion * d.z + p.alignment * dv.z),
                         .push_x = push * d.x,
                         .push_y = push * d.y,
                         .push_z = IN_3D(push * d.z)};
}

INLINE void steer_update(const Context *context, Particle *self, steer_sums sums) {
    Params p = context->params;
    float3 pull = (float3)(sums.pull_x, sums.pull_y, sums.pull_z) / fmax(sums.neighbors, 1.0f);
    float3 push = (float3)(sums.push_x, sums.push_y, sums.push_z);
    self->velocity += context->dt * (pull - p.separation * push);

    float speed = sqrt(DOT(self->velocity, self->velocity));
    float allowed = clamp(speed, p.min_speed, p.max_speed);
    if (allowed != speed && speed > 0.0f && isfinite(speed))
        self->velocity = self->velocity / speed * allowed;
    particle_move(context, self, context->dt);
}
