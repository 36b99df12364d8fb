/* Fixed-point positions and the domain's faces.
 *
 * Pair loops read only the low 32 bits of a position. Their wrapped difference is exact for nearby
 * particles anywhere, and is already the nearest image, because a periodic side is 2^k units with k >= 32. */

INLINE long3 position_join(int4 low, int4 high) {
    return convert_long3(high.xyz) << 32 | convert_long3(as_uint4(low).xyz);
}

/* These suit both a particle's own tag and a neighbor's. */
#define TAG_SPECIES(tag) ((tag) & (NB_MAX_SPECIES - 1))
#define TAG_MATERIAL(tag) ((tag) >> NB_TAG_MATERIAL_SHIFT & (NB_MAX_MATERIALS - 1))

/* From the last of the high words. The standing is 0 unless a particle is removed, a ghost, or held. */
#define IS_GHOST(word) (HAS_GHOSTS && (word)&NB_GHOST)
#define BORDER_BIT(word) (HAS_GHOSTS ? (word)&NB_BORDER : 0)
#define STANDING(word) ((word)-BORDER_BIT(word))

INLINE int3 position_low_words(long3 position) {
    return as_int3(convert_uint3(position & 0xffffffffL));
}

INLINE int3 position_high_words(long3 position) {
    return convert_int3(position >> 32);
}

/* From one nearby position to another, in radii. */
INLINE float3 offset_between(const NbDeviceSpace *space, int3 from, int3 to) {
    return (float3)((float)as_int(as_uint(to.x) - as_uint(from.x)) * space->radii_per_unit[0],
                    (float)as_int(as_uint(to.y) - as_uint(from.y)) * space->radii_per_unit[1],
                    IN_3D((float)as_int(as_uint(to.z) - as_uint(from.z)) * space->radii_per_unit[2]));
}

/* Anchors are the low words at the last sort: all x, then all y, then all z. */
INLINE int3 anchor_load(const global uint *anchors, size_t stride, uint i) {
    return as_int3((uint3)(anchors[i], anchors[stride + i], IN_3D(anchors[2 * stride + i])));
}

INLINE void anchor_store(global uint *anchors, size_t stride, uint i, int4 low) {
    anchors[i] = low.x;
    anchors[stride + i] = low.y;
#if DIMENSIONS == 3
    anchors[2 * stride + i] = low.z;
#endif
}

/* Where a particle was at the last sort, but for any wrap round a periodic axis. */
INLINE long3 anchor_position(int4 low, int4 high, int3 anchor) {
    return position_join(low, high) - convert_long3(as_int3(as_uint3(low.xyz) - as_uint3(anchor)));
}

/* A difference of full positions, taken to the nearest periodic image. */
INLINE long3 nearest_image(const NbDeviceSpace *space, long3 difference) {
    long3 wrap = LONG3(space->wrap);
    long3 half_side = wrap < 0 ? (long3)0 : LONG3(space->size) >> 1;
    return ((difference + half_side) & wrap) - half_side;
}

/* From a center to a position at any distance, in radii. */
INLINE float3 arm_from(const NbDeviceSpace *space, long3 center, long3 position) {
    return convert_float3(nearest_image(space, position - center)) * FLOAT3(space->radii_per_unit);
}

/* Whether the low words alone give the true offset between two positions. */
INLINE bool low_words_suffice(const NbDeviceSpace *space, long3 a, long3 b) {
    long3 difference = nearest_image(space, b - a);
    return all(difference >= INT_MIN && difference <= INT_MAX);
}

/* Applies one axis's boundary. Returns the factor for that velocity component, or 0 to remove. */
INLINE float meet_faces(const NbDeviceSpace *space, int axis, long *position) {
    long size = space->size[axis], x = *position & space->wrap[axis];
    *position = x;
    if (x >= 0 && x <= size) return 1.0f;
    if (space->boundary[axis] == NB_OPEN) return 1.0f;
    if (space->boundary[axis] == NB_REMOVE) {
        return x >= -space->slack[axis] && x <= size + space->slack[axis] ? 1.0f : 0.0f;
    }
    /* One long move can bounce several times. */
    long beyond = (x < 0 ? -x : x - size) - 1;
    bool odd = beyond / size % 2 == 0;
    long depth = beyond % size + 1;
    *position = (x < 0) == odd ? depth : size - depth;
    return odd ? -1.0f : 1.0f;
}
