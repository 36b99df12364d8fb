/* Reynolds' boids, with the formulas of docs/agents.md. Cohesion and alignment are both means over the
 * neighbors, so they share one sum, the pull. Plain boids have their traits in the params; with SPECIES they
 * come from the table, and the push takes in flight too. With CAPTURES the scalar is how long a boid's last
 * move took. */

#if SPECIES
#define TRAITS(context, self) (((const global NbBoidTraits *)(context)->table)[TAG_SPECIES((self)->low.w)])
#define ATTITUDES(context, self)                                                                             \
    ((const global float4 *)((const global NbBoidTraits *)(context)->table + SPECIES) +                      \
     SPECIES * TAG_SPECIES((self)->low.w))
#define PUSH_BOUND(traits) fmax((traits).separation, (traits).most_flight)
#else
#define TRAITS(context, self) (context)->params
#define PUSH_BOUND(traits) 1.0f
#endif

INLINE steer_sums steer_bounds(const Context *context, const Particle *self) {
    float pull = TRAITS(context, self).cohesion * (NEAREST ? self->reach : 1.0f) +
                 2.0f * TRAITS(context, self).alignment * context->peak[NB_PEAK_SPEED];
    float push = PUSH_BOUND(TRAITS(context, self));
    return (steer_sums){1.0f, pull, pull, IN_3D(pull), push, push, IN_3D(push)};
}

/* Squared: the least distance during the last move, which both made with the velocities that they still have.
 */
INLINE real closest_approach(const Context *context, const Particle *self, Neighbor other) {
    real3 d = other.offset, dv = relative_velocity(self, other);
    real duration = fmin(other.scalar, self->scalar) * context->space->radii_per_length;
    real3 path = {duration * dv.x, duration * dv.y, IN_3D(duration * dv.z)};
    real back = clamp(fast_divide(DOT(d, path), DOT(path, path) + 1e-30f), 0.0f, 1.0f);
    real3 closest = {d.x - back * path.x, d.y - back * path.y, IN_3D(d.z - back * path.z)};
    return DOT(closest, closest);
}

/* A boid chooses the neighbor of the lowest rank. From 0 up, that is the distance of a prey to chase, and
 * below CAUGHT it is a captor's. */
#define CAUGHT (-0.5f)

#if HANDLING
/* A hunter that takes one prey at a time must know which it got, so such a capture takes two steps. In the
 * first, each boid proposes the closest pass that it has had. In the second, two that have proposed each
 * other see so alike, whatever else happens. These ranks, and those of the proposals times their closeness,
 * do not overlap. */
#define IS_EATEN (-1e30f)
#define EATS (-0.25f)
#define PROPOSES_AS_PREY (-0x1p-30f)
#define PROPOSES_AS_HUNTER (-0x1p-60f)

#define MEALS(context, self) (ATTITUDES(context, self) + SPECIES * SPECIES) /* as in NbBoidMeal */

/* Whether it will have finished by the step in which its proposal would hold. */
#define IS_FREE(context, handling) ((handling) <= 1.01f * (context)->dt)

/* The two ids, in parts that a float holds exactly. The first is never 0, and is negative for the prey. */
INLINE float4 pairing_of(ulong own, ulong other, bool is_prey) {
    ulong low = min(own, other), high = max(own, other);
    float first = (float)((uint)low & 0xffffff) + 1.0f;
    return (float4)(is_prey ? -first : first, (float)(low >> 24), (float)((uint)high & 0xffffff),
                    (float)(high >> 24));
}

INLINE real rank_for_meal(const Context *context, const Particle *self, Neighbor other, real closest,
                          real rank) {
    real4 meal = table_rows(MEALS(context, self), TAG_SPECIES(other.tag)),
          theirs = RECORD_OF(context, other, pairing);
    float4 own = self->state.pairing;
    real closeness = fast_rsqrt(closest + 1e-12f);
    if (IS_FREE(context, self->state.handling))
        rank = closest < meal.x * meal.x ? PROPOSES_AS_HUNTER * closeness : rank;
    rank = IS_FREE(context, STATE_OF(context, other, handling)) & (closest < meal.y * meal.y)
               ? PROPOSES_AS_PREY * closeness
               : rank;
    if (own.x == 0.0f) return rank;
    lanes agrees =
        (fabs(theirs.x) == fabs(own.x)) & (theirs.y == own.y) & (theirs.z == own.z) & (theirs.w == own.w);
    return agrees ? (real)(own.x < 0.0f ? IS_EATEN : EATS) : rank;
}

INLINE void handle_prey(const Context *context, Particle *self) {
    Choice choice = self->choice;
    const global ulong *id = context->arrays.id;
    self->state.pairing = 0.0f;
    if (choice.rank == EATS) {
        self->state.handling = MEALS(context, self)[TAG_SPECIES(context->arrays.low[choice.index].w)].z;
        self->state.handling_residue = 0.0f;
    } else if (choice.rank < 0.0f) {
        self->state.pairing =
            pairing_of(id[self->index], id[choice.index], choice.rank < 0.5f * PROPOSES_AS_PREY);
    }
    /* Kahan's sum, since a step may be a tiny part of the time. */
    float spent = context->dt + self->state.handling_residue, left = self->state.handling - spent;
    self->state.handling_residue = left > 0.0f ? spent - (self->state.handling - left) : 0.0f;
    self->state.handling = fmax(left, 0.0f);
}
#endif

INLINE steer_terms steer_pair(const Context *context, const Particle *self, Neighbor other) {
    real3 d = other.offset, dv = relative_velocity(self, other);
    real cohesion = TRAITS(context, self).cohesion, alignment = TRAITS(context, self).alignment;
    /* (1 - r / separation_radius) / r. Boids on one spot have no offset, so any finite value pushes nothing.
     */
    real inverse = fast_rsqrt(other.distance_squared + 1e-30f),
         push = inverse - TRAITS(context, self).inverse_separation_radius;
    push = push > 0.0f ? push : (real)0.0f;
    real weight = other.counts ? (real)1.0f : (real)0.0f;
    steer_terms terms = {1.0f};
#if SPECIES
    real4 attitude = table_rows(ATTITUDES(context, self), TAG_SPECIES(other.tag)); /* as in NbBoidAttitude */
    real distance = other.distance_squared * inverse;
    lanes seen = in_view(self, other, distance, TRAITS(context, self).view_cosine),
          in_range = seen & (distance < attitude.z);
    lanes flocks = seen & (other.distance_squared < attitude.x * attitude.x);
    /* The nearest are only for flocking. A hunt is among all in range, which come after them. */
    if (NEAREST && self->among_nearest) {
        flocks |= seen & (attitude.x < 0.0f);
        attitude.y = attitude.w = 0.0f;
    } else if (NEAREST) {
        flocks = 0;
    }
    weight = flocks ? weight : (real)0.0f;
    push *= weight * TRAITS(context, self).separation;
    push =
        in_range & (attitude.y < 0.0f) ? attitude.y * (fast_divide((real)1.0f, attitude.z) - inverse) : push;
    terms.rank = in_range & (attitude.y > 0.0f) ? distance : (real)INFINITY;
    if (CAPTURES) {
        /* A captor ranks before any prey. */
        real closest = closest_approach(context, self, other), reach = attitude.w * attitude.w;
        lanes catches = closest < reach;
#if HANDLING
        if (!(NEAREST && self->among_nearest))
            terms.rank = rank_for_meal(context, self, other, closest, terms.rank);
        catches &= terms.rank != IS_EATEN;
#endif
        terms.rank = catches ? -fast_rsqrt(closest + 1e-30f) : terms.rank;
    }
#endif
    push = other.counts ? push : (real)0.0f;
    terms.pull_x = NB_MAD(cohesion, d.x, alignment * dv.x);
    terms.pull_y = NB_MAD(cohesion, d.y, alignment * dv.y);
    terms.pull_z = IN_3D(NB_MAD(cohesion, d.z, alignment * dv.z));
    terms.push_x = d.x;
    terms.push_y = d.y;
    terms.push_z = d.z;
    terms.times = (steer_factors){weight, weight, weight, weight, push, push, push};
    return terms;
}

#if SPECIES
INLINE float3 with_aims(const Context *context, const Particle *self, float3 acceleration) {
    NbBoidTraits traits = TRAITS(context, self);
    if (self->choice.rank < INFINITY) {
        float drive = ATTITUDES(context, self)[TAG_SPECIES(context->arrays.low[self->choice.index].w)].y;
        if (HANDLING) drive = fmax(drive, 0.0f); /* the choice may be its own hunter */
        acceleration += drive * unit_or(offset_to(context, self, self->choice.index), 0.0f);
    }
    float3 goal = FLOAT3(traits.goal);
    if (traits.goal_is_point > 0.0f)
        goal = -arm_from(context->space, convert_long3_sat(goal * FLOAT3(context->space->units_per_radius)),
                         self->position);
    if (traits.avoidance < 0.0f)
        traits.avoidance = 4.0f * DOT(self->velocity, self->velocity) * context->space->radii_per_length /
                           traits.avoidance_radius;
    acceleration += traits.goal_weight * unit_or(goal, 0.0f) +
                    traits.avoidance * away_from_solids(context, self, traits.avoidance_radius);
    float size = sqrt(DOT(acceleration, acceleration));
    return size > traits.max_force ? acceleration * (traits.max_force / size) : acceleration;
}
#endif

INLINE void steer_update(const Context *context, Particle *self, steer_sums sums) {
    float3 pull = (float3)(sums.pull_x, sums.pull_y, sums.pull_z) / fmax(sums.neighbors, 1.0f);
    float3 push = (float3)(sums.push_x, sums.push_y, sums.push_z);
#if SPECIES
    if (self->choice.rank < CAUGHT) {
        self->captured = self->removed = true;
        return;
    }
#if HANDLING
    handle_prey(context, self);
#endif
    if (CAPTURES) self->scalar = context->dt;
    self->velocity += context->dt * with_aims(context, self, pull - push);
#else
    self->velocity += context->dt * (pull - context->params.separation * push);
#endif

    float speed = sqrt(DOT(self->velocity, self->velocity));
    float allowed = clamp(speed, TRAITS(context, self).min_speed, TRAITS(context, self).max_speed);
    if (allowed != speed && speed > 0.0f && isfinite(speed))
        self->velocity = self->velocity / speed * allowed;
    self->shift = context->dt * VECTOR(context->params, wind);
    particle_move(context, self, context->dt);
}
