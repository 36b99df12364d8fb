/* The Vicsek model, with the formulas of docs/agents.md. Where all agents have one speed, velocities add as
 * headings do. */

INLINE align_sums align_bounds(const Context *context, const Particle *self) {
    float speed = OWN_SPEEDS ? 1.0f : context->peak[NB_PEAK_SPEED];
    return (align_sums){speed, speed, IN_3D(speed), VECTORIAL};
}

INLINE align_terms align_pair(const Context *context, const Particle *self, Neighbor other) {
    real3 v = OWN_SPEEDS ? neighbors_heading(other) : other.velocity;
    return (align_terms){v.x, v.y, IN_3D(v.z), VECTORIAL};
}

INLINE float3 noisy_heading(Params p, Random *random, float3 heading, float3 total, float agents) {
    if (VECTORIAL) return unit_or(total + p.noise * agents * draw_direction(random), heading);
    float3 mean = unit_or(total, heading);
    float share = draw_uniform(random);
    if (DIMENSIONS == 2) return turned(mean, across(mean, 0.0f), p.noise * (share - 0.5f));
    /* A cap's area goes with the square of the sine of half its angle. */
    float sine = sqrt(share) * sin(fmin(p.noise / 4.0f, M_PI_2_F));
    return (1.0f - 2.0f * sine * sine) * mean +
           2.0f * sine * sqrt(1.0f - sine * sine) * across(mean, draw_uniform(random));
}

INLINE void align_update(const Context *context, Particle *self, align_sums sums) {
    Params p = context->params;
    p.speed = KEPT_SPEED(context, self);
    Random random = random_begin(context, self);
    float3 heading = heading_of(self);
    float3 others = (float3)(sums.x, sums.y, sums.z);
    float3 total =
        OWN_SPEEDS ? others + heading : (others + self->velocity) / sqrt(DOT(self->velocity, self->velocity));
    float3 next = noisy_heading(p, &random, heading, total, sums.neighbors + 1.0f);
    if (UPDATES_FORWARD) {
        swim(context, self, unit_or(next, heading), p.speed);
        return;
    }

    /* The move uses the old heading. What turned that back turns the new one back too. */
    swim(context, self, heading, p.speed);
    float3 turn = self->velocity * self->mirror - p.speed * heading;
    if (SOLIDS_ARE_BARE && DOT(turn, turn) > 1e-8f * p.speed * p.speed) {
        float3 normal = unit_or(turn, 0.0f);
        next -= 2.0f * fmin(DOT(next, normal), 0.0f) * normal;
    }
    next = self->mirror < 0.0f ? copysign(next, self->velocity) : next;
    self->velocity = p.speed * unit_or(next, heading);
}
