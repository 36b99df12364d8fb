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

/* Of the weight that a casing gives to itself. Its deepest layer has no water in reach, but walls feel it. */
#define CASING_WEIGHT 0.01f

/* In spacings. Particles that are closer move apart, or else the water that they become would be too stiff
 * for its time step. */
#define ELBOW_ROOM 0.95f

/* In spacings: a place is taken if a particle is this near it. */
#define HEADROOM 0.8f

/* Particles stand for the water's pressure only to a fraction of a spacing's head, and that error would drive
 * water in at one depth and out at another. So a counterflow is resisted, but with no more head than this, in
 * spacings; a true eddy overcomes it. */
#define MOST_RESISTED 0.3f

INLINE density_sums buffer_bounds(const Context *context) {
    return (density_sums){deviation_bound(context),    1.0f, 1.0f, 1.0f, 1.0f,
                          2.0f * speed_bound(context), 1.0f};
}

/* In every fourth step, `x` tells instead whether the place a row above is taken. */
INLINE bool seeks_headroom(const Context *context) {
    return (context->step->number & 3) == 0;
}

INLINE density_terms buffer_pair(const Context *context, const Particle *self, Neighbor other) {
    const global NbDeviceOpening *opening = OPENING_OF(context, self);
    float3 inward = FLOAT3(opening->inward), slope = hydrostatic_slope(context, 0.0f);
    real3 d = other.offset;
    real r = fast_sqrt(other.distance_squared),
         weight = weight_at(other) * (IS_CASING(self->low.w) ? (real)1.0f : fmax(DOT(inward, d), 0.0f));
    real of_casing = IS_CASING(self->low.w) ? CASING_WEIGHT * weight : (real)0.0f;
    real of_fluid = other.solid ? (real)0.0f : IS_CASING(other.tag) ? of_casing : weight;
    if (GASES && !IS_GAS(self->low.w)) of_fluid = OTHER_IS_GAS(other) ? (real)0.0f : of_fluid;
    real of_movers = SOLIDS_STICK ? other.solid & TAG_STICKS(other.tag) ? weight : of_fluid : of_fluid;
    real deviation = other.scalar - mass_ratio_of(context->params, other.tag) * DOT(slope, d);
    real crowding = fast_divide(fmax(1.0f - r / (ELBOW_ROOM * opening->spacing), 0.0f), r + 1e-6f);
    if (seeks_headroom(context)) {
        float row = opening->row_height, room = HEADROOM * opening->spacing;
        real apart_squared = other.distance_squared + row * (row - 2.0f * HEIGHT(d));
        crowding = apart_squared < room * room ? fmax(1.0f - other.distance_squared, 0.0f) : (real)0.0f;
        d.x = 1.0f;
    }
    return (density_terms){.rate = deviation,
                           .x = d.x,
                           .y = d.y,
                           .z = d.z,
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

/* As a head, in radii. */
INLINE float resist_counterflow(const global NbDeviceOpening *opening, float3 arm, float speed) {
    float excess = fmax(speed - between_strips(opening, opening->fastest, arm), 0.0f) +
                   fmin(speed - between_strips(opening, opening->slowest, arm), 0.0f);
    float limit = MOST_RESISTED * opening->spacing;
    return clamp(-opening->resistance * excess, -limit, limit);
}

/* Sets the pressure, and gives the speed. */
INLINE float hold_pressure(const Context *context, Particle *self, float3 arm, density_sums sums,
                           float ahead) {
    Params p = context->params;
    const global NbDeviceOpening *opening = OPENING_OF(context, self);
    float3 inward = FLOAT3(opening->inward);
    float mass_ratio = own_mass_ratio(p, opening->material << NB_TAG_MATERIAL_SHIFT),
          own = DOT(self->velocity, inward);
    float passing = context->peak[NB_PEAK_SPEED] * context->dt * context->space->radii_per_length / p.pitch;
    float most = own < 0.0f && DOT(arm, inward) > -opening->spacing ? LEAVING_FOLLOWS : 1.0f;
    float following = clamp(FOLLOWS * passing, LEAST_FOLLOWS, most);
    float speed =
        own + following * (sums.speed - sums.movers * own) / fmax(sums.movers, THIN_AHEAD * p.weight_ahead);
    float depth = below_level(opening, arm, context->step->time + context->dt);
    /* Water that comes in has paid for its speed with some of its head. */
    float head = head_unit(p) * (depth + resist_counterflow(opening, arm, speed)) -
                 0.5f * pown(fmax(speed, 0.0f), 2) / p.sound_speed_squared;
    self->scalar = mass_ratio * fmax(head, 0.0f);
    speed += YIELDING * sqrt(p.softness * p.sound_speed_squared / mass_ratio) * (self->scalar - ahead);
    if (!seeks_headroom(context))
        self->shift = context->dt * context->peak[NB_PEAK_SPEED] *
                      elbow_way(opening, arm, (float3)(sums.x, sums.y, sums.z));
    return depth < 0.0f ? fmin(speed, 0.0f) : speed;
}

INLINE void buffer_update(const Context *context, Particle *self, density_sums sums) {
    const global NbDeviceOpening *opening = OPENING_OF(context, self);
    float3 arm = opening_arm(context->space, opening, self->position);
    bool is_casing = IS_CASING(self->low.w);
    float thin = THIN_AHEAD * context->params.weight_ahead * (is_casing ? CASING_WEIGHT : 1.0f);
    float ahead = sums.rate / fmax(sums.support, thin), speed;
    if (is_casing || opening->kind < NB_OPENING_LEVEL) {
        speed = is_casing ? 0.0f : opening_speed(opening, arm, context->step->time + context->dt);
        self->scalar = ahead < 0.0f ? OWN_INSIDE(self) * ahead : ahead;
    } else {
        speed = hold_pressure(context, self, arm, sums, ahead);
    }
    self->velocity = speed * FLOAT3(opening->inward);
    if (seeks_headroom(context) && opening->row_height > 0.0f && !is_casing)
        self->holder = (self->holder & (HAS_HEADROOM - 1)) | (sums.x > 0.0f ? 0 : HAS_HEADROOM);
}
