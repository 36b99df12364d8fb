/* What a user's functions see; docs/rules.md describes it. Their text comes last in the program, so that its
 * macros reach nothing else. No name of a user's starts with an underscore. The host has defined:
 *
 *   RULE_NUMBERS(X)   X(name) for each parameter that is one number
 *   RULE_LISTS(X)     X(name, offset in the table)
 *   RULE_FIELDS(X)    X(name) for each field
 *   RULE_TOTALS(X)    X(name, number, an agent's term)
 *   RULE_GRIDS(X)     X(name, number) */

#define DECLARE_FLOAT(name) float name;
#define DECLARE_LIST(name, offset) const global float *name;
#define DECLARE_TOTAL(name, number, term) float name;
#define DECLARE_GRID(name, number) Grid name;
#define DECLARE_EATEN(name, number) float name;

typedef struct {
    float radius;
    int *_fault;
    RULE_NUMBERS(DECLARE_FLOAT)
    RULE_LISTS(DECLARE_LIST)
    RULE_GRIDS(DECLARE_GRID)
#if RULE_TOTAL_COUNT
    struct {
        RULE_TOTALS(DECLARE_TOTAL)
    } totals;
#endif
} Parameters;

typedef struct {
    const float3 position;
    float3 velocity, shift;
    int species;
    const ulong id, step;
    const float time;
    bool removed;
    Random random;
#if PARTICLES_BREED
    int children;
    const int sibling;
#endif
#if GRID_COUNT
    const struct { RULE_GRIDS(DECLARE_EATEN) } eaten;
#endif
    RULE_FIELDS(DECLARE_FLOAT)
} Agent;

typedef struct {
    float3 offset, velocity;
    float distance, inverse_distance;
    int species;
    ulong id;
    RULE_FIELDS(DECLARE_FLOAT)
} Other;

INLINE float random_uniform(Agent *self) {
    return draw_uniform(&self->random);
}

INLINE float random_normal(Agent *self) {
    return draw_normals(&self->random).x;
}

INLINE float3 random_direction(Agent *self) {
    return draw_direction(&self->random);
}

/* The host puts it round each index into a list. */
INLINE uint checked_index(int *fault, long index, uint count, int its_fault) {
    bool is_within = (ulong)index < count;
    *fault = is_within ? *fault : its_fault;
    return is_within ? (uint)index : 0;
}

#define TAKE_NUMBER(name) , .name = context->params.own_##name
#define TAKE_LIST(name, offset) , .name = context->table + (offset)
#define TAKE_TOTAL(name, number, term) , .totals.name = context->totals[number]
#define TAKE_GRID(name, number) , .name = grid_for(context, number, position, amounts, fault)
#define TAKE_OWN_FIELD(name) , .name = self->state.name
#define TAKE_EATEN(name, number) , .eaten.name = eaten_by(self, number)

/* Only an update has `amounts`, for what it deposits and asks to consume. */
INLINE Parameters parameters_of(const Context *context, long3 position, DerivedFields *amounts, int *fault) {
    return (Parameters){context->params.radius, fault RULE_NUMBERS(TAKE_NUMBER) RULE_LISTS(TAKE_LIST)
                                                    RULE_TOTALS(TAKE_TOTAL) RULE_GRIDS(TAKE_GRID)};
}

INLINE long3 position_before_pass(const Context *context, const Particle *self) {
    return position_join(self->low, context->arrays.high[self->index]);
}

/* An agent's draws in one function are apart from those in any other. The last pass has stream 0. */
INLINE Random random_for_rule(const Context *context, const Particle *self, ulong id, uint stream) {
    Random random = random_begin(context, self);
    random.counter.xy = (uint2)((uint)id, (uint)(id >> 32));
    random.key.y ^= stream << 24;
    return random;
}

/* The compiler drops whatever the rule does not use. */
INLINE Agent agent_of(const Context *context, const Particle *self, ulong id, uint stream, int sibling) {
    float3 radii =
        convert_float3(position_before_pass(context, self)) * FLOAT3(context->space->radii_per_unit);
    return (Agent) {
        VECTOR(context->params, origin) + radii * context->params.search_radius, self->velocity,
            .species = TAG_SPECIES(self->low.w), .id = id, .step = context->step->number,
            .time = context->step->time,
#if PARTICLES_BREED
            .sibling = sibling,
#endif
            .random =
                random_for_rule(context, self, id, stream) RULE_FIELDS(TAKE_OWN_FIELD) RULE_GRIDS(TAKE_EATEN)
    };
}

#define KEEP_FIELD(name)                                                                                     \
    self->state.name = agent->name;                                                                          \
    if (!isfinite(agent->name)) self->fault = FAULT_FIELD;

INLINE void keep_agent(const Context *context, Particle *self, const Agent *agent) {
    RULE_FIELDS(KEEP_FIELD)
    if ((uint)agent->species >= (uint)context->params.species_count) self->fault = FAULT_SPECIES;
    self->low.w = self->low.w & -NB_MAX_SPECIES | TAG_SPECIES(agent->species);
    self->velocity = (float3)(agent->velocity.xy, IN_3D(agent->velocity.z));
    self->shift = (float3)(agent->shift.xy, IN_3D(agent->shift.z));
}

#if PARTICLES_BREED
#define CHILDREN_OF(agent) (agent).children
#else
#define CHILDREN_OF(agent) 0
#endif

/* ---- For pass.cl, which is applied to each of a pass's sums ---- */

/* The loop only notes a neighbor whose terms are at fault; the update finds what is wrong with them. It takes
 * no branch, which would keep a GPU from loading the next neighbors early. */
#define SUSPECT(j) (NB_FAULT_COUNT + (int)(j))

#define BOUND(name, its_fault, bits) .name = as_float(bits),
#define IS_WITHIN(name, its_fault, bits) &(fabs(terms.name) <= as_float(bits))
#define TAKE_OTHERS_FIELD(name) , .name = context->arrays.state[j].name
#define LANE(vector, type) ((const type *)&(vector))[lane]
#define PUT_IN_LANE(name, its_fault, bits) ((float *)&terms.name)[lane] = one.name;
#define COPY_TERM(name, its_fault, bits) .name = one.name,

/* The worst, since a term that was just over may round otherwise here. */
#define BLAME(name, its_fault, bits)                                                                         \
    share = isnan(terms.name) ? INFINITY : fabs(terms.name) / as_float(bits);                                \
    if (share > worst) self->fault = its_fault;                                                              \
    worst = fmax(worst, share);
