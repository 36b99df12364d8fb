/* The particles in an opening's buffer. Of velocity and pressure, one is prescribed and the other carried
 * back from the particles ahead. Of the density stage's sums, `rate` and `support` are the pressure and its
 * weight; `speed` and `movers` the inward speed and its weight; and `x`, `y` and `z` the crowding. */

/* How much of a mismatch of pressure turns into speed, as a share of what a sound wave would carry. */
#define YIELDING 0.5f

/* The share of the way to the speed of the water ahead that a particle goes in a step. It is in proportion to
 * the spacings that the water passes, since to hold a speed against it costs head. As a particle leaves, more
 * would throttle a jet, which gathers speed up to the face. */
#define FOLLOWS 8.0f
#define LEAST_FOLLOWS 0.01f
#define LEAVING_FOLLOWS 0.1f

/* Under this share of the usual weight, what is ahead counts as air. */
#define THIN_AHEAD 0.25f

/* In spacings. Particles that are closer move apart, or else the water that they become would be too stiff
 * for its time step. */
#define ELBOW_ROOM 0.95f

INLINE density_sums buffer_bounds(const Context *context) {
    return (density_sums){deviation_bound(context),    1.0f, 1.0f, 1.0f, 1.0f,
                          2.0f * speed_bound(context), 1.0f};
}

INLINE density_terms buffer_pair(const Context *context, const Particle *self, Neighbor other) {
    float3 inward = FLOAT3(OPENING_OF(context, self)->inward), slope = hydrostatic_slope(context, 0.0f);
    real r = fast_sqrt(other.distance_squared),
         weight = weight_at(other) * fmax(DOT(inward, other.offset), 0.0f);
    real of_fluid = other.solid ? (real)0.0f : weight;
    real of_movers = SOLIDS_STICK ? TAG_STICKS(other.tag) ? weight : of_fluid : of_fluid;
    real deviation = other.scalar - mass_ratio_of(context->params, other.tag) * DOT(slope, other.offset);
    real crowding =
        fast_divide(fmax(1.0f - r / (ELBOW_ROOM * OPENING_OF(context, self)->spacing), 0.0f), r + 1e-6f);
    return (density_terms){.rate = deviation,
                           .x = other.offset.x,
                           .y = other.offset.y,
                           .z = other.offset.z,
                           .support = 1.0f,
                           .speed = DOT(inward, other.velocity),
                           .movers = 1.0f,
                           .times = {of_fluid, crowding, crowding, crowding, of_fluid, of_movers, of_movers}};
}

/* Away from the crowd, but not over an edge of the face. */
INLINE float3 elbow_way(const global NbDeviceOpening *opening, float3 arm, float3 crowding) {
    float3 way = -crowding / fmax(sqrt(DOT(crowding, crowding)), 1.0f);
    float3 share = arm / (FLOAT3(opening->half_size) - 0.4f * opening->spacing);
    if (!opening->is_round) return fabs(share) > 1.0f & way * arm > 0.0f ? (float3)0.0f : way;
    return DOT(share, share) > 1.0f && DOT(way, share) > 0.0f ? way * fabs(FLOAT3(opening->inward)) : way;
}

INLINE void buffer_update(const Context *context, Particle *self, density_sums sums) {
    Params p = context->params;
    const global NbDeviceOpening *opening = OPENING_OF(context, self);
    float3 inward = FLOAT3(opening->inward), arm = opening_arm(context->space, opening, self->position);
    float thin = THIN_AHEAD * p.weight_ahead, ahead = sums.rate / fmax(sums.support, thin), speed;
    if (opening->kind == NB_OPENING_FEEDS || opening->kind == NB_OPENING_DRAWS) {
        speed = opening_speed(opening, arm, context->step->time + context->dt);
        self->scalar = ahead < 0.0f ? OWN_INSIDE(self) * ahead : ahead;
    } else {
        float mass_ratio = own_mass_ratio(p, opening->material << NB_TAG_MATERIAL_SHIFT),
              own = DOT(self->velocity, inward);
        float passing =
            context->peak[NB_PEAK_SPEED] * context->dt * context->space->radii_per_length / p.pitch;
        float most = own < 0.0f && DOT(arm, inward) > -opening->spacing ? LEAVING_FOLLOWS : 1.0f;
        float following = clamp(FOLLOWS * passing, LEAST_FOLLOWS, most);
        speed = own + following * (sums.speed - sums.movers * own) / fmax(sums.movers, thin);
        /* Water that comes in has paid for its speed with some of its head. */
        float head = -(DIMENSIONS == 3 ? p.hydrostatic_z : p.hydrostatic_y) * below_level(opening, arm) -
                     0.5f * pown(fmax(speed, 0.0f), 2) / p.sound_speed_squared;
        self->scalar = mass_ratio * fmax(head, 0.0f);
        speed += YIELDING * sqrt(p.softness * p.sound_speed_squared / mass_ratio) * (self->scalar - ahead);
        if (below_level(opening, arm) < 0.0f) speed = fmin(speed, 0.0f);
        self->shift = context->dt * context->peak[NB_PEAK_SPEED] *
                      elbow_way(opening, arm, (float3)(sums.x, sums.y, sums.z));
    }
    self->velocity = speed * inward;
}
