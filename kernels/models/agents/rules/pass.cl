/* Fits one pass of a user's rule to the engine. The host repeats this text for each, having defined:
 *
 *   THIS_PASS        its number, and THIS_PASS_HAS_SUMS
 *   THESE_SUMS(X)    X(name, its fault, bits of its bound)
 *   STAGE(part)      the name of one of its stage's types or functions
 *   USERS(part)      the same for the user's, unless it is the last pass */

#define IS_LAST_PASS (THIS_PASS == RULE_PASS_COUNT - 1)
#define THIS_STREAM (IS_LAST_PASS ? 0 : 1 + THIS_PASS)

#if IS_LAST_PASS
#define USERS(part) part
typedef STAGE(sums) Sums;
#else
typedef STAGE(sums) USERS(sums);
#endif

INLINE void USERS(update)(Parameters p, Agent *self, STAGE(sums) sums, float dt);

#if THIS_PASS_HAS_SUMS

INLINE void USERS(pair)(Parameters p, Agent self, Other other, STAGE(sums) * sums);

INLINE STAGE(sums) STAGE(bounds)(const Context *context, const Particle *self) {
    return (STAGE(sums)){THESE_SUMS(BOUND)};
}

INLINE STAGE(sums) STAGE(ask)(const Context *context, const Particle *self, uint j, int tag, float3 offset,
                              float3 velocity, float distance_squared, int *fault) {
    float radius = context->params.search_radius;
    Other other = {radius * offset,
                   velocity,
                   radius * fast_scalar_sqrt(distance_squared),
                   1.0f / radius * fast_rsqrt(distance_squared + 1e-30f),
                   TAG_SPECIES(tag),
                   context->arrays.id[j] RULE_FIELDS(TAKE_OTHERS_FIELD)};
    STAGE(sums) terms = {0};
    Agent agent = agent_of(context, self, context->arrays.id[self->index], THIS_STREAM, 0);
    agent.random = random_for_neighbor(agent.random, other.id);
    USERS(pair)(parameters_of(context, position_before_pass(context, self), 0, fault), agent, other, &terms);
    return terms;
}

INLINE STAGE(sums) STAGE(pair_with)(const Context *context, Particle *self, uint j, int tag, float3 offset,
                                    float3 velocity, float distance_squared, bool counts) {
    int fault = NO_FAULT;
    STAGE(sums) terms = STAGE(ask)(context, self, j, tag, offset, velocity, distance_squared, &fault);
    self->fault = counts & !((fault == NO_FAULT) THESE_SUMS(IS_WITHIN)) ? SUSPECT(j) : self->fault;
    return terms;
}

#if VECTOR_LOOPS

/* A rule is written for one neighbor, so the lanes take turns. */
INLINE STAGE(terms) STAGE(pair)(const Context *context, Particle *self, Neighbor other) {
    STAGE(terms) terms = {0};
    for (uint left = lane_bits(other.counts); left; left &= left - 1) {
        uint lane = 31 - clz(left & -left), j = LANE(other.index, uint);
        float3 offset = (float3)(LANE(other.offset.x, float), LANE(other.offset.y, float),
                                 IN_3D(LANE(other.offset.z, float)));
        STAGE(sums)
        one = STAGE(pair_with)(context, self, j, context->arrays.low[j].w, offset,
                               context->arrays.velocity[j].xyz, LANE(other.distance_squared, float), true);
        THESE_SUMS(PUT_IN_LANE)
    }
    return terms;
}

#else

INLINE STAGE(terms) STAGE(pair)(const Context *context, Particle *self, Neighbor other) {
    STAGE(sums)
    one = STAGE(pair_with)(context, self, other.index, other.tag,
                           (float3)(other.offset.x, other.offset.y, other.offset.z),
                           (float3)(other.velocity.x, other.velocity.y, IN_3D(other.velocity.z)),
                           other.distance_squared, other.counts);
    return (STAGE(terms)){THESE_SUMS(COPY_TERM)};
}

#endif

INLINE void STAGE(name_fault)(const Context *context, Particle *self) {
    uint j = self->fault - SUSPECT(0);
    int fault = NO_FAULT;
    float3 offset = offset_to(context, self, j);
    STAGE(sums)
    terms = STAGE(ask)(context, self, j, context->arrays.low[j].w, offset, context->arrays.velocity[j].xyz,
                       DOT(offset, offset), &fault);
    float worst = -1.0f, share;
    THESE_SUMS(BLAME)
    if (fault != NO_FAULT) self->fault = fault;
}

#else

INLINE STAGE(sums) STAGE(bounds)(const Context *context, const Particle *self) {
    return (STAGE(sums)){0};
}

INLINE STAGE(terms) STAGE(pair)(const Context *context, Particle *self, Neighbor other) {
    return (STAGE(terms)){0};
}

#endif

INLINE void STAGE(update)(const Context *context, Particle *self, STAGE(sums) sums) {
#if THIS_PASS_HAS_SUMS
    if (self->fault >= SUSPECT(0)) STAGE(name_fault)(context, self);
    if (self->fault != NO_FAULT) return;
#endif
    Agent agent = agent_of(context, self, context->arrays.id[self->index], THIS_STREAM, 0);
    int fault = NO_FAULT;
    USERS(update)(parameters_of(context, self->position, &self->derived, &fault), &agent, sums, context->dt);
    keep_agent(context, self, &agent);
#if IS_LAST_PASS
    particle_move(context, self, context->dt);
    if ((uint)CHILDREN_OF(agent) > MOST_CHILDREN) fault = FAULT_CHILDREN;
    if (CHILDREN_OF(agent) > 0) particle_breed(self, CHILDREN_OF(agent), agent.removed);
#else
    if (CHILDREN_OF(agent) != 0 || any(self->shift != 0.0f)) fault = FAULT_ONLY_IN_UPDATE;
    if (!isfinite(DOT(self->velocity, self->velocity))) self->fault = NB_FAULT_VELOCITY;
#endif
    self->removed |= agent.removed && CHILDREN_OF(agent) == 0;
    if (fault != NO_FAULT) self->fault = fault;
}

#undef THIS_PASS
#undef THIS_PASS_HAS_SUMS
#undef THESE_SUMS
#undef STAGE
#undef USERS
