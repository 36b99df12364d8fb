/* Fits a user's two functions to the engine. Their text comes last in the program, so that its macros reach
 * nothing else. docs/rules.md describes what they see. The host has defined, from the scenario's names:
 *
 *   CUSTOM_NUMBERS(X)   X(name) for each parameter that is one number
 *   CUSTOM_LISTS(X)     X(name, offset in the table)
 *   CUSTOM_FIELDS(X)    X(name) for each field
 *   CUSTOM_SUMS(X)      X(name, number, bits of its bound) */

#define DECLARE_NUMBER(name) float name;
#define DECLARE_LIST(name, offset) const global float *name;
#define DECLARE_FIELD(name) float name;

typedef struct {
    float radius;
    CUSTOM_NUMBERS(DECLARE_NUMBER)
    CUSTOM_LISTS(DECLARE_LIST)
} Parameters;

typedef struct {
    const float3 position;
    float3 velocity, shift;
    const int species;
    const ulong id, step;
    const float time;
    bool removed;
    Random random;
    CUSTOM_FIELDS(DECLARE_FIELD)
} Agent;

typedef struct {
    float3 offset, velocity;
    float distance, inverse_distance;
    int species;
    ulong id;
    CUSTOM_FIELDS(DECLARE_FIELD)
} Other;

typedef custom_sums Sums;

INLINE void pair(Parameters p, Agent self, Other other, Sums *sums);
INLINE void update(Parameters p, Agent *self, Sums sums, float dt);

INLINE float random_uniform(Agent *self) {
    return draw_uniform(&self->random);
}

INLINE float random_normal(Agent *self) {
    return draw_normals(&self->random).x;
}

INLINE float3 random_direction(Agent *self) {
    return draw_direction(&self->random);
}

#define TAKE_NUMBER(name) , .name = context->params.own_##name
#define TAKE_LIST(name, offset) , .name = context->table + (offset)
#define TAKE_OWN_FIELD(name) , .name = self->state.name
#define TAKE_OTHERS_FIELD(name) , .name = context->arrays.state[j].name

INLINE Parameters parameters_of(const Context *context) {
    return (Parameters) {
        context->params.radius CUSTOM_NUMBERS(TAKE_NUMBER)
        CUSTOM_LISTS(TAKE_LIST)
    };
}

/* The compiler drops whatever the rule does not use. */
INLINE Agent agent_of(const Context *context, const Particle *self) {
    float3 radii = convert_float3(position_join(self->low, context->arrays.high[self->index])) *
                   FLOAT3(context->space->radii_per_unit);
    return (Agent) {
        VECTOR(context->params, origin) + radii * context->params.radius, self->velocity,
            .species = TAG_SPECIES(self->low.w), .id = context->arrays.id[self->index],
            .step = context->step->number, .time = context->step->time,
            .random = random_begin(context, self) CUSTOM_FIELDS(TAKE_OWN_FIELD)
    };
}

#define BOUND(name, number, bits) .name = as_float(bits),

/* The loop only notes a neighbor with a term over its bound, in place of a fault; the update finds which
 * term. It takes no branch, which would keep a GPU from loading the next neighbors early. */
#define IS_WITHIN(name, number, bits) &(fabs(terms.name) <= as_float(bits))
#define SUSPECT(j) (NB_FAULT_COUNT + (int)(j))

INLINE custom_sums custom_bounds(const Context *context, const Particle *self) {
    return (custom_sums) {
        CUSTOM_SUMS(BOUND)
    };
}

INLINE Sums pair_with(const Context *context, Particle *self, uint j, int tag, float3 offset, float3 velocity,
                      float distance_squared, bool counts) {
    float radius = context->params.radius;
    Other other = {
        radius * offset,
        velocity,
        radius * fast_scalar_sqrt(distance_squared),
        1.0f / radius * fast_rsqrt(distance_squared + 1e-30f),
        TAG_SPECIES(tag),
        context->arrays.id[j] CUSTOM_FIELDS(TAKE_OTHERS_FIELD)
    };
    Sums terms = {0};
    Agent agent = agent_of(context, self);
    agent.random = random_for_neighbor(agent.random, other.id);
    pair(parameters_of(context), agent, other, &terms);
    self->fault = counts & !(1 CUSTOM_SUMS(IS_WITHIN)) ? SUSPECT(j) : self->fault;
    return terms;
}

#if VECTOR_LOOPS

/* A rule is written for one neighbor, so the lanes take turns. */
#define LANE(vector, type) ((const type *)&(vector))[lane]
#define PUT_IN_LANE(name, number, bits) ((float *)&terms.name)[lane] = one.name;

INLINE custom_terms custom_pair(const Context *context, Particle *self, Neighbor other) {
    custom_terms terms = {0};
    for (uint left = lane_bits(other.counts); left; left &= left - 1) {
        uint lane = 31 - clz(left & -left), j = LANE(other.index, uint);
        float3 offset = (float3)(LANE(other.offset.x, float), LANE(other.offset.y, float),
                                 IN_3D(LANE(other.offset.z, float)));
        Sums one = pair_with(context, self, j, context->arrays.low[j].w, offset,
                             context->arrays.velocity[j].xyz, LANE(other.distance_squared, float), true);
        CUSTOM_SUMS(PUT_IN_LANE)
    }
    return terms;
}

#else

#define COPY_TERM(name, number, bits) .name = one.name,

INLINE custom_terms custom_pair(const Context *context, Particle *self, Neighbor other) {
    Sums one = pair_with(context, self, other.index, other.tag,
                         (float3)(other.offset.x, other.offset.y, other.offset.z),
                         (float3)(other.velocity.x, other.velocity.y, IN_3D(other.velocity.z)),
                         other.distance_squared, other.counts);
    return (custom_terms) {
        CUSTOM_SUMS(COPY_TERM)
    };
}

#endif

#define KEEP_FIELD(name)                                                                                     \
    self->state.name = agent.name;                                                                           \
    if (!isfinite(agent.name)) self->fault = FAULT_FIELD;

/* The worst, since a term that was just over may round otherwise here. */
#define BLAME(name, number, bits)                                                                            \
    share = isnan(terms.name) ? INFINITY : fabs(terms.name) / as_float(bits);                                \
    if (share > worst) self->fault = FAULT_SUM_0 + (number);                                                 \
    worst = fmax(worst, share);

INLINE void name_faulty_sum(const Context *context, Particle *self) {
    uint j = self->fault - SUSPECT(0);
    float3 offset = offset_to(context, self, j);
    Sums terms = pair_with(context, self, j, context->arrays.low[j].w, offset,
                           context->arrays.velocity[j].xyz, DOT(offset, offset), false);
    float worst = -1.0f, share;
    CUSTOM_SUMS(BLAME)
}

INLINE void custom_update(const Context *context, Particle *self, custom_sums sums) {
    if (self->fault >= SUSPECT(0)) name_faulty_sum(context, self);
    if (self->fault != NO_FAULT) return;
    Agent agent = agent_of(context, self);
    update(parameters_of(context), &agent, sums, context->dt);
    CUSTOM_FIELDS(KEEP_FIELD)
    self->velocity = (float3)(agent.velocity.xy, IN_3D(agent.velocity.z));
    self->shift = (float3)(agent.shift.xy, IN_3D(agent.shift.z));
    particle_move(context, self, context->dt);
    self->removed |= agent.removed;
}
