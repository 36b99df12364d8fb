/* The Vicsek model, with the formulas of docs/agents.md. Where all agents have one speed, velocities add as
 * headings do. */

typedef NbVicsekRow Row;

INLINE align_sums align_bounds(const Context *context, const Particle *self) {
    float speed = OWN_TRAITS ? 1.0f : context->peak[NB_PEAK_SPEED];
    return (align_sums){speed, speed, IN_3D(speed), VECTORIAL};
}

INLINE align_terms align_pair(const Context *context, const Particle *self, Neighbor other) {
    real3 v = OWN_TRAITS ? neighbors_heading(other) : other.velocity;
    if (SPECIES && !NEAREST) {
        real seen = other.distance_squared < OWN(context, self).radius_squared ? (real)1.0f : (real)0.0f;
        return (align_terms){seen * v.x, seen * v.y, IN_3D(seen * v.z), seen};
    }
    return (align_terms){v.x, v.y, IN_3D(v.z), VECTORIAL};
}

INLINE float3 noisy_heading(float noise, bool is_vectorial, Random *random, float3 heading, float3 total,
                            float agents) {
    if (is_vectorial) return unit_or(total + noise * agents * draw_direction(random), heading);
    float3 mean = unit_or(total, heading);
    float share = draw_uniform(random);
    if (DIMENSIONS == 2) return turned(mean, across(mean, 0.0f), noise * (share - 0.5f));
    /* A cap's area goes with the square of the sine of half its angle. */
    float sine = sqrt(share) * sin(fmin(noise / 4.0f, M_PI_2_F));
    return (1.0f - 2.0f * sine * sine) * mean +
           2.0f * sine * sqrt(1.0f - sine * sine) * across(mean, draw_uniform(random));
}

INLINE void align_update(const Context *context, Particle *self, align_sums sums) {
    float speed = OWN(context, self).speed;
    bool is_vectorial = VECTORIAL && (!SPECIES || OWN(context, self).is_vectorial > 0.0f);
    Random random = random_begin(context, self);
    float3 heading = heading_of(self);
    float3 others = (float3)(sums.x, sums.y, sums.z);
    float3 total =
        OWN_TRAITS ? others + heading : (others + self->velocity) / sqrt(DOT(self->velocity, self->velocity));
    float3 next =
        noisy_heading(OWN(context, self).noise, is_vectorial, &random, heading, total, sums.neighbors + 1.0f);
    if (UPDATES_FORWARD && (!SPECIES || OWN(context, self).moves_forward > 0.0f)) {
        swim(context, self, unit_or(next, heading), speed);
        return;
    }

    /* The move uses the old heading. What turned that back turns the new one back too. */
    swim(context, self, heading, speed);
    float3 turn = self->velocity * self->mirror - speed * heading;
    if (SOLIDS_ARE_BARE && DOT(turn, turn) > 1e-8f * speed * speed) {
        float3 normal = unit_or(turn, 0.0f);
        next -= 2.0f * fmin(DOT(next, normal), 0.0f) * normal;
    }
    next = self->mirror < 0.0f ? copysign(next, self->velocity) : next;
    self->velocity = speed * unit_or(next, heading);
}
