/* What a model's rules see and may call. docs/architecture.md describes the rules themselves. */

#if VECTOR_LOOPS
typedef unsigned_lanes NeighborIndex;
#else
typedef uint NeighborIndex;
#endif

/* As they were before the pass. */
typedef struct {
    const global int4 *low, *high;
    const global float4 *velocity;
    const global ulong *id;
    const global ParticleState *state;
    uint first_mobile;
    const global float *scalars; /* a copy, in some passes */
} NeighborArrays;

#define BINDING_MEMBER(type, name, qualifier) type name;

typedef struct {
    Params params;
    float dt;
    const float *peak; /* as of the last pass that moved particles */

    const NbDeviceStep *step;
    const NbDeviceSpace *space;
    const global float *table; /* the model's own */
    NeighborArrays arrays;
    BINDINGS(BINDING_MEMBER)
} Context;

/* The neighbor to which the pair rule gave the lowest rank; of equals, that with the lowest id. */
typedef struct {
    float rank; /* infinite if there is none */
    uint index;
} Choice;

typedef struct {
    float3 velocity;
    float scalar;       /* the model's own value, which travels with the velocity */
    float acceleration; /* its size, for the time step; an update may set it */
    int fault;          /* an update may set it, to stop the run */
    float mass;         /* an update may set it, for collisions: as a multiple of the model's own */
    float3 shift;       /* an update may set it: a length that the next move adds */

    bool among_nearest; /* the neighbor in hand was found as one of them, and not by its range */
    float reach;        /* in radii: no neighbor is farther */
    float3 mirror;      /* after a move: -1 along each axis where a face turned it back, else 1 */
    Choice choice;
    bool captured; /* an update may set it, with `removed`: the choice has caught it */
    ParticleState state;
    DerivedFields derived;
    PARTICLE_LOCALS
    int holder; /* or 0 */

    /* The engine's own. */
    long3 travel; /* during this pass, through any periodic face */
    uint index;
    int4 low;
    long3 position;
    float moved; /* in radii, during this pass */
    bool near_solid, removed;
} Particle;

#define NO_FAULT (-1)

typedef struct {
    real3 offset; /* from the particle to this neighbor, in radii */
    real distance_squared;
    real3 velocity;
    real scalar;
    lanes solid, tag;
    NeighborIndex index;
    lanes counts; /* the terms of others are dropped */
} Neighbor;

/* In radii, at any distance. */
INLINE float3 offset_to(const Context *context, const Particle *self, uint j) {
    return arm_from(context->space, self->position,
                    position_join(context->arrays.low[j], context->arrays.high[j]));
}

INLINE real3 relative_velocity(const Particle *self, Neighbor other) {
    return (real3){other.velocity.x - self->velocity.x, other.velocity.y - self->velocity.y,
                   IN_3D(other.velocity.z - self->velocity.z)};
}

/* From -1 to 1 along each axis: a hash of the id and the step, which rounding cannot change. */
INLINE float3 particle_dither(const Context *context, const Particle *self) {
    uint mixed =
        (uint)context->arrays.id[self->index] * 0x9e3779b9U + (uint)context->step->number * 0x85ebca6bU;
    mixed = (mixed ^ mixed >> 16) * 0xc2b2ae35U;
    mixed = (mixed ^ mixed >> 15) * 0x2c1b3c6dU;
    mixed ^= mixed >> 13;
    return (float3)(mixed & 1023, mixed >> 10 & 1023, DIMENSIONS == 3 ? mixed >> 20 & 1023 : 511.5f) /
               511.5f -
           1.0f;
}

/* Asks for children at the end of the step, in a plan that breeds. A parent that dies is removed then. */
INLINE void particle_breed(Particle *self, int children, bool dies) {
    self->scalar = dies ? -children : children;
}

#if PARTICLES_COLLIDE
/* Gives what is left of a move, in radii. */
INLINE float3 collide_with_solids(const Context *context, Particle *self, float3 move, float dt);

/* For a particle that a face has turned back, in a move that began at `start`. */
INLINE void collide_after_bounce(const Context *context, Particle *self, long3 start, float dt);
#endif

/* Moves a particle through solids and the domain's faces alike. */
INLINE void particle_glide(const Context *context, Particle *self, float dt) {
    float3 move = (self->velocity * dt + self->shift) * context->space->radii_per_length;
    self->moved += sqrt(DOT(move, move));
    if (self->moved < NB_LONGEST_DISPLACEMENT) {
        self->position += convert_long3_rte(move * FLOAT3(context->space->units_per_radius));
        self->position &= LONG3(context->space->wrap);
    } else {
        self->fault = NB_FAULT_POSITION;
    }
}

/* Moves a particle with its velocity. Solids and the domain's faces may change that velocity. */
INLINE void particle_move(const Context *context, Particle *self, float dt) {
    const NbDeviceSpace *space = context->space;
    float3 move = self->velocity * (dt * space->radii_per_length);
    if (PARTICLES_SHIFT) move += self->shift * space->radii_per_length;
    self->moved += sqrt(DOT(move, move));
    if (!isfinite(DOT(self->velocity, self->velocity))) {
        self->fault = NB_FAULT_VELOCITY;
        return;
    }
#if PARTICLES_COLLIDE
    move = collide_with_solids(context, self, move, dt);
#endif
    float3 units = move * FLOAT3(space->units_per_radius);
    if (!(fabs(units.x) + fabs(units.y) + fabs(units.z) < 0x1p61f)) {
        self->fault = NB_FAULT_POSITION;
        return;
    }
    units += copysign((float3)0.5f, units); /* so that truncating rounds */
    long x = self->position.x + (long)units.x, y = self->position.y + (long)units.y;
    long z = IN_3D(self->position.z + (long)units.z);
    float3 turn = (float3)(meet_faces(space, 0, &x), meet_faces(space, 1, &y),
                           DIMENSIONS == 3 ? meet_faces(space, 2, &z) : 1.0f);
    if (KEEPS_TRAVEL)
        self->travel += LONG3(space->wrap) < 0 ? (long3)(x, y, z) - self->position : convert_long3(units);
    const long3 start = self->position;
    self->position = (long3)(x, y, z);
    if (turn.x * turn.y * turn.z == 0.0f) {
        self->removed = true;
    } else if (max(max(abs(x), abs(y)), abs(z)) > NB_FARTHEST) {
        self->fault = NB_FAULT_POSITION;
    } else {
        self->velocity *= turn;
        self->mirror = turn;
#if PARTICLES_COLLIDE
        if (any(turn < 0.0f)) collide_after_bounce(context, self, start, dt);
#endif
    }
}
