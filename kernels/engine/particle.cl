/* What a model's rules see and may call. docs/architecture.md describes the rules themselves. */

typedef struct {
    Params params;
    float dt;
    const float *peak; /* as of the last pass that moved particles */

    /* The engine's own. */
    const NbDeviceSpace *space;
    const global NbBarrier *barriers;
    uint barrier_count;
} Context;

typedef struct {
    float3 velocity;
    float scalar;       /* the model's own value, which travels with the velocity */
    float acceleration; /* its size, for the time step; an update may set it */
    int fault;          /* an update may set it, to stop the run */

    /* The engine's own. */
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
    lanes solid;
} Neighbor;

INLINE real3 relative_velocity(const Particle *self, Neighbor other) {
    return (real3){other.velocity.x - self->velocity.x, other.velocity.y - self->velocity.y,
                   IN_3D(other.velocity.z - self->velocity.z)};
}

/* Moves a particle with its velocity. Solids and the domain's faces may change that velocity. */
INLINE void particle_move(const Context *context, Particle *self, float dt) {
    const NbDeviceSpace *space = context->space;
    float3 move = self->velocity * (dt * space->radii_per_length);
    self->moved += sqrt(DOT(move, move));
    if (!isfinite(DOT(self->velocity, self->velocity))) {
        self->fault = NB_FAULT_VELOCITY;
        return;
    }
    if (self->near_solid) {
        move = guard_move(space, context->barriers, context->barrier_count, self->position, move,
                          &self->velocity);
    }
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
    self->position = (long3)(x, y, z);
    if (turn.x * turn.y * turn.z == 0.0f) {
        self->removed = true;
    } else if (max(max(abs(x), abs(y)), abs(z)) > NB_FARTHEST) {
        self->fault = NB_FAULT_POSITION;
    } else {
        self->velocity *= turn;
    }
}
