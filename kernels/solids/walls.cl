/* Solids: their poses, and the tags of their wall particles. */

#ifndef SOLIDS_ARE_ELASTIC
#define SOLIDS_ARE_ELASTIC 0
#define ELASTIC_ARGUMENTS
#endif

/* See NB_TAG_* in abi.h. These suit both a particle's own tag and a neighbor's. */
#define TAG_STICKS(tag)                                                                                      \
    ((TAG_MATERIAL(tag) == NB_WALL_STICKS) |                                                                 \
     (TAG_MATERIAL(tag) == (SMOOTH_WALLS_STICK ? NB_WALL_SMOOTH : -1)))
#define TAG_IS_THIN_WALL(tag) ((tag) < 0)
#define TAG_IS_BY_THIN_WALL(tag) (((tag)&NB_TAG_BY_THIN_WALL) != 0)
#define TAG_THICKNESS(tag, convert)                                                                          \
    (convert((tag) >> (NB_TAG_SHORTFALL_SHIFT + NB_TAG_AREA_BITS) & NB_TAG_THICKNESSES - 1) *                \
     (1.0f / NB_TAG_THICKNESSES))
#define TAG_SHARE(tag, convert) (1.0f - convert((tag) >> NB_TAG_SHORTFALL_SHIFT) * (1.0f / NB_TAG_WHOLE))
#define TAG_AREA(tag, convert)                                                                               \
    (convert((tag) >> NB_TAG_SHORTFALL_SHIFT & NB_TAG_WHOLE_AREA) * (1.0f / NB_TAG_WHOLE_AREA))
#if SOLIDS_ARE_THIN
#define TAG_VOLUME(tag, convert)                                                                             \
    (TAG_IS_THIN_WALL(tag) ? TAG_AREA(tag, convert)                                                          \
                           : TAG_SHARE(TAG_IS_BY_THIN_WALL(tag) ? (tag)&0 : (tag), convert))
#else
#define TAG_VOLUME(tag, convert) (SOLIDS_HAVE_MESHES ? TAG_SHARE(tag, convert) : 1.0f)
#endif

typedef struct {
    const global NbCollider *colliders;
    const global uint *slabs;
    const global NbColliderNode *nodes;
    const global float *corners;
    const global NbPose *poses;
    global uint *loads;
    uint collider_count;
} Walls;

#if SOLIDS_HAVE_MESHES
#define MESHES(context) (context)->nodes, (context)->corners
#else
#define MESHES(context) 0, 0
#endif
#define WALLS(context)                                                                                       \
    ((Walls){(context)->colliders, (context)->slabs, MESHES(context), (context)->poses, (context)->impulses, \
             (context)->solids.collider_count})

/* The first and the last slab along each axis, as in src/solids/slabs.c. */
typedef struct {
    int3 first, last;
} SlabSpans;

INLINE SlabSpans slabs_near(const NbDeviceSpace *space, long3 position, float reach) {
    float3 per_unit = (float)NB_SLABS / convert_float3(max(LONG3(space->size), (long3)1));
    float3 at = convert_float3(position) * per_unit,
           side = reach * FLOAT3(space->units_per_radius) * per_unit;
    int3 crosses = convert_int3(LONG3(space->wrap) >= 0) & (at < side | at + side >= (float)NB_SLABS);
    float3 first = crosses ? (float3)0.0f : at - side, last = crosses ? (float3)NB_SLABS : at + side;
    return (SlabSpans){convert_int3(clamp(first, 0.0f, NB_SLABS - 1.0f)),
                       convert_int3(clamp(last, 0.0f, NB_SLABS - 1.0f))};
}

INLINE uint colliders_in(Walls walls, SlabSpans spans, uint word) {
    uint words = (walls.collider_count + 31) / 32;
#define IN_SPAN(axis, a)                                                                                     \
    (walls.slabs[(2 * axis * NB_SLABS + spans.last.a) * words + word] &                                      \
     walls.slabs[((2 * axis + 1) * NB_SLABS + spans.first.a) * words + word])
    return IN_SPAN(0, x) & IN_SPAN(1, y) & (DIMENSIONS == 3 ? IN_SPAN(2, z) : UINT_MAX);
}

/* In order, with `k` the index of each. */
#define FOR_COLLIDERS_IN(k, walls, spans)                                                                    \
    for (uint word = 0; 32 * word < (walls).collider_count; word++)                                          \
        for (uint bits = colliders_in(walls, spans, word), k;                                                \
             bits && (k = 32 * word + 31 - clz(bits & -bits), true); bits &= bits - 1)

/* Those that a move may meet. A turned box's separating plane is nearer than the box. */
INLINE SlabSpans slabs_for_move(const NbDeviceSpace *space, long3 position, float3 move) {
    return slabs_near(space, position, 2.0f * fast_scalar_sqrt(DOT(move, move)) + 0.02f);
}

INLINE float3 times(const global float (*matrix)[3], float3 v) {
    return (float3)(dot(FLOAT3(matrix[0]), v), dot(FLOAT3(matrix[1]), v), dot(FLOAT3(matrix[2]), v));
}

INLINE float3 times_transposed(const global float (*matrix)[3], float3 v) {
    return v.x * FLOAT3(matrix[0]) + v.y * FLOAT3(matrix[1]) + v.z * FLOAT3(matrix[2]);
}

INLINE float3 field_at(const global NbRigidField *field, float3 arm) {
    return FLOAT3(field->at_center) + times(field->gradient, arm);
}

INLINE void add_wrench(global uint *sums, int solid, float3 force, float3 torque) {
    long3 along = convert_long3(force * NB_LOAD_UNIT), about = convert_long3(torque * NB_LOAD_UNIT);
    long terms[] = {along.x, along.y, along.z, about.x, about.y, about.z};
    for (int k = 0; k < 6; k++) add_to_sum(sums, NB_LOAD_SUMS * solid + k, terms[k]);
}

INLINE void add_load(global uint *sums, int solid, float3 arm, float3 force) {
    add_wrench(sums, solid, force, cross(arm, force));
}

/* These read a table of src/solids/wall_table.c. */
INLINE bool has_wall_rows(const global float4 *table, int tag) {
    return ((const global uint4 *)table)[TAG_SPECIES(tag)].z;
}

INLINE float4 wall_row(const global float4 *table, int tag, ulong id) {
    uint4 heading = ((const global uint4 *)table)[TAG_SPECIES(tag)];
    if (!heading.z) return (float4)0.0f;
    return table[(uint)id - heading.x + heading.y];
}

#define PLACED(type, name) PACK_ARGUMENT(type, name) NEXT_ARGUMENT(type, name)

/* Also takes back the velocities that a pass gave sticky walls. Solids are the same in both copies of every
 * field. */
GROUP_KERNEL void place_walls(NbRange range, NbDeviceSpace space, const global NbPose *restrict poses,
                              const global float4 *restrict arms, const global ulong *restrict id,
                              uint active_since ACTIVE_ARGUMENT ELASTIC_ARGUMENTS PLACED(int4, low)
                                  PLACED(int4, high) PLACED(float4, velocity)) {
    if (!SOLIDS_MOVE && GROUP_IS_IDLE(active_since)) return;
    FOR_MY_PARTICLES (i, range) {
        float3 own_velocity = 0.0f;
#if SOLIDS_MOVE
        const global NbPose *pose = &poses[TAG_SPECIES(low[i].w)];
        float3 arm = times(pose->rotation, wall_row(arms, low[i].w, id[i]).xyz);
        own_velocity = field_at(&pose->velocity, arm);
        if (pose->displaces) {
            long3 position =
                LONG3(pose->center) + convert_long3(arm * FLOAT3(space.units_per_radius)) & LONG3(space.wrap);
#if SOLIDS_ARE_ELASTIC
            if (is_elastic_wall(elastic, low[i].w)) {
                const global NbElasticPoint *point = point_of_wall(elastic, low[i].w, id[i]);
                position = point_position(&space, point, elastic_lag);
                own_velocity = FLOAT3(point->velocity);
            }
#endif
            low[i] = next_low[i] = (int4)(position_low_words(position), low[i].w);
            high[i] = next_high[i] = (int4)(position_high_words(position), HAS_GHOSTS ? high[i].w : 0);
        }
#endif
        velocity[i] = next_velocity[i] = (float4)(own_velocity, velocity[i].w);
    }
}
