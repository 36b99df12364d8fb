/* For the rules of agents: random numbers, headings, and the solids ahead. */

/* ---- Philox4x32-10 (Salmon et al. 2011). Its counter is the id and the step, and its key the seed. ---- */

typedef struct {
    uint4 counter, words;
    uint2 key;
    uint drawn;
} Random;

INLINE uint4 philox(uint4 counter, uint2 key) {
#pragma unroll
    for (int round = 0; round < 10; round++) {
        ulong a = (ulong)0xd2511f53U * counter.x, b = (ulong)0xcd9e8d57U * counter.z;
        counter = (uint4)((uint)(b >> 32) ^ counter.y ^ key.x, (uint)b, (uint)(a >> 32) ^ counter.w ^ key.y,
                          (uint)a);
        key += (uint2)(0x9e3779b9U, 0xbb67ae85U);
    }
    return counter;
}

INLINE Random random_begin(const Context *context, const Particle *self) {
    ulong id = context->arrays.id[self->index], step = context->step->number, seed = context->step->seed;
    return (Random){.counter = (uint4)((uint)id, (uint)(id >> 32), (uint)step, (uint)(step >> 32)),
                    .key = (uint2)((uint)seed, (uint)(seed >> 32))};
}

/* Each neighbor turns the key into another, so its draws are apart from the agent's own and from all others'.
 */
INLINE Random random_for_neighbor(Random random, ulong id) {
    ulong mixed = (id + 1) * 0xd1342543de82ef95UL;
    random.key ^= (uint2)((uint)mixed, (uint)(mixed >> 32));
    return random;
}

/* Between 0 and 1, and never either. */
INLINE float draw_uniform(Random *random) {
    if (random->drawn % 4 == 0)
        random->words = philox(random->counter ^ (uint4)(0, random->drawn / 4 << 8, 0, 0), random->key);
    uint word = random->words.x;
    random->words = random->words.yzwx;
    random->drawn++;
    return ((float)(word >> 9) + 0.5f) * 0x1p-23f;
}

INLINE float2 around_circle(float turns) {
    return (float2)(cospi(2.0f * turns), sinpi(2.0f * turns));
}

/* Two, of unit variance (Box and Muller 1958). */
INLINE float2 draw_normals(Random *random) {
    float size = sqrt(-2.0f * log(draw_uniform(random)));
    return size * around_circle(draw_uniform(random));
}

INLINE float3 draw_direction(Random *random) {
    float2 ring = around_circle(draw_uniform(random));
    float height = IN_3D(2.0f * draw_uniform(random) - 1.0f);
    return (float3)(ring * sqrt(1.0f - height * height), height);
}

/* ---- Constants ---- */

/* Less than 1 while a ramp has the model's widest range below its peak. */
#define RANGE_SQUARED(context) (context)->params.range_squared

/* For the models that call nb_declare_swimmers, each of which names the type of its Row. */
#ifdef OWN_TRAITS
#if OWN_TRAITS
#define OWN(context, self) (((const global Row *)(context)->table)[TAG_SPECIES((self)->low.w)])
#else
#define OWN(context, self) (context)->params
#endif
#endif

/* ---- Headings ---- */

INLINE float3 unit_or(float3 vector, float3 fallback) {
    float size = sqrt(DOT(vector, vector));
    return size > 0.0f ? vector / size : fallback;
}

INLINE float3 heading_of(const Particle *self) {
    return unit_or(self->velocity, (float3)(1.0f, 0.0f, 0.0f));
}

INLINE real3 neighbors_heading(Neighbor other) {
    real3 v = other.velocity;
    real inverse = fast_rsqrt(DOT(v, v) + 1e-37f);
    return (real3){inverse * v.x, inverse * v.y, IN_3D(inverse * v.z)};
}

/* A unit vector across a heading: to its left in 2D, and in 3D at this share of a turn round it. */
INLINE float3 across(float3 heading, float turns) {
#if DIMENSIONS == 2
    return (float3)(-heading.y, heading.x, 0.0f);
#else
    float3 side =
        unit_or(cross(heading, fabs(heading.z) < 0.7f ? (float3)(0, 0, 1) : (float3)(1, 0, 0)), 0.0f);
    float2 ring = around_circle(turns);
    return ring.x * side + ring.y * cross(heading, side);
#endif
}

INLINE float3 turned(float3 heading, float3 side, float radians) {
    float2 ring = around_circle(radians * (0.5f * M_1_PI_F));
    return ring.x * heading + ring.y * side;
}

/* Moves with this heading. A solid takes from the velocity, but an agent that swims keeps its speed. */
INLINE void swim(const Context *context, Particle *self, float3 heading, float speed) {
    self->velocity = speed * heading;
    particle_move(context, self, context->dt);
    if (SOLIDS_ARE_BARE) self->velocity = speed * unit_or(self->velocity, -heading);
}

/* `cosine` is of half the field of view. An agent at rest sees all round. */
INLINE lanes in_view(const Particle *self, Neighbor other, real distance, float cosine) {
    return (lanes)(cosine <= -1.0f ? TRUE_LANE : 0) |
           (DOT(other.offset, self->velocity) >=
            cosine * sqrt(DOT(self->velocity, self->velocity)) * distance);
}

/* ---- Solids ---- */

/* From the nearest point of a collider, in its solid's frame; or at least `range` long. */
INLINE float3 from_collider(const NbDeviceSpace *space, Walls walls, const global NbCollider *collider,
                            float3 point, float range) {
    float3 from_center = point - FLOAT3(collider->offset), nearest = (float3)(range, 0.0f, 0.0f);
    if (!collider->end_node && collider->radius > 0.0f)
        return unit_or(from_center, 0.0f) *
               fmax(sqrt(DOT(from_center, from_center)) - collider->radius, 1e-6f);
    if (!collider->end_node) {
        float3 gap =
            fabs(from_center) - convert_float3(LONG3(collider->half_size)) * FLOAT3(space->radii_per_unit);
        return copysign(fmax((float3)(gap.xy, IN_3D(gap.z)), (float3)0.0f), from_center);
    }
    for (uint at = collider->first_node; at < collider->end_node;) {
        const global NbColliderNode *node = &walls.nodes[at];
        float3 gap = fmax(fmax(FLOAT3(node->min) - point, point - FLOAT3(node->max)), (float3)0.0f);
        bool near = DOT(gap, gap) < DOT(nearest, nearest);
        for (uint k = 0; near && k < node->count; k++) {
            float3 offset = from_triangle(walls.corners, node->first + k, point);
            if (DOT(offset, offset) < DOT(nearest, nearest)) nearest = offset;
        }
        at = near ? at + 1 : node->after;
    }
    return nearest;
}

/* Away from each piece of solid within `range` radii: 1 at its surface, and fading to nothing. */
INLINE float3 away_from_solids(const Context *context, const Particle *self, float range) {
    float3 total = 0.0f;
    if (!SOLIDS_ARE_BARE) return total;
    SlabSpans near = slabs_near(context->space, self->position, range);
    FOR_COLLIDERS_IN (k, WALLS(context), near) {
        const global NbCollider *collider = &context->colliders[k];
        const global NbPose *pose = &context->poses[collider->solid];
        float3 point =
            times_transposed(pose->rotation, arm_from_solid(context->space, pose, collider, self->position));
        float3 offset = from_collider(context->space, WALLS(context), collider, point, range);
        float nearness = fmax(1.0f - sqrt(DOT(offset, offset)) / range, 0.0f);
        total += nearness * times(pose->rotation, unit_or(offset, 0.0f));
    }
    return total;
}
