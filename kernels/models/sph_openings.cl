/* The particles in an opening's buffer. Of velocity and pressure, one is prescribed and the other carried back
 * from the particles ahead. They borrow the density pass's sums: `rate` and `support` for the pressure and its
 * weight, `x` and `y` for the inward speed and its weight. */

#if HAS_OPENINGS

/* How much of a mismatch of pressure turns into speed, as a share of what a sound wave would carry. */
#define YIELDING 0.5f

/* Under this share of the usual weight, what is ahead counts as air. */
#define THIN_AHEAD 0.25f

INLINE density_sums buffer_bounds(const Context *context) {
    return (density_sums){excess_bound(context), 2.0f * speed_bound(context), 1.0f, 1.0f, 1.0f};
}

INLINE density_terms buffer_pair(const Context *context, const Particle *self, Neighbor other) {
    float3 inward = FLOAT3(self->opening->inward), slope = hydrostatic_slope(context, 0.0f);
    real r = fast_sqrt(other.distance_squared), weight = WENDLAND(r) * fmax(DOT(inward, other.offset), 0.0f);
    real of_fluid = other.solid ? (real)0.0f : weight;
    real of_movers = SOLIDS_STICK ? TAG_STICKS(other.tag) ? weight : of_fluid : of_fluid;
    real excess = other.scalar - inertia_of(context->params, other.tag) * DOT(slope, other.offset);
    return (density_terms){.rate = of_fluid * excess,
                           .support = of_fluid,
                           .x = of_movers * DOT(inward, other.velocity),
                           .y = of_movers};
}

INLINE void buffer_update(const Context *context, Particle *self, density_sums sums) {
    Params p = context->params;
    const global NbDeviceOpening *opening = self->opening;
    float3 inward = FLOAT3(opening->inward), arm = opening_arm(context->space, opening, self->position);
    float thin = THIN_AHEAD * p.weight_ahead, ahead = sums.rate / fmax(sums.support, thin), speed;
    if (opening->kind == NB_OPENING_FEEDS || opening->kind == NB_OPENING_DRAWS) {
        speed = opening_speed(opening, arm, context->step->time + context->dt);
        self->scalar = FILLED ? ahead : fmax(ahead, 0.0f);
    } else {
        float own = fmax(thin - sums.y, 0.0f), inertia = own_inertia(p, self->low.w);
        speed = (sums.x + own * DOT(self->velocity, inward)) / (sums.y + own);
        /* Water that comes in has paid for its speed with some of its head. */
        float head = -(DIMENSIONS == 3 ? p.hydrostatic_z : p.hydrostatic_y) * below_level(opening, arm) -
                     0.5f * pown(fmax(speed, 0.0f), 2) / p.sound_speed_squared;
        self->scalar = inertia * fmax(head, 0.0f);
        speed += YIELDING * sqrt(p.sound_speed_squared / inertia) * (self->scalar - ahead);
        if (opening->kind == NB_OPENING_FREE) speed = fmin(speed, 0.0f);
    }
    self->velocity = speed * inward;
}

#endif
