/* Searches at any distance, through the tree that far_build.cl makes. Without one, a range is searched whole.
 * The tree is a heap of boxes, four to a parent, over the particles in Morton order. */

typedef struct {
    NbDeviceFar shape;
    const global NbFarNode *nodes;
    const global ulong *order; /* the high word of each is a particle's index */
    const global uint *places; /* each particle's in that order */
    const global int4 *low, *high;
} Far;

#define FAR_ARGUMENTS                                                                                        \
    NbDeviceFar far_shape, const global NbFarNode *restrict far_nodes,                                       \
        const global ulong *restrict far_order, const global uint *restrict far_places
#define FAR_OF(low, high) ((Far){far_shape, far_nodes, far_order, far_places, low, high})

/* A search finds ghosts too, unless its program leaves them to their own ranks. */
#ifdef FAR_SKIPS_GHOSTS
#define FAR_STANDING(word) STANDING(word)
#else
#define FAR_STANDING(word) (HAS_GHOSTS ? (word) & ~(NB_BORDER | NB_GHOST) : (word))
#endif

INLINE bool far_holds(int species, int4 low, int4 high) {
    return !FAR_STANDING(high.w) && (species < 0 || (low.w & (NB_MAX_SPECIES - 1)) == species);
}

/* With the fused operations spelled out, so that every kernel ranks two distances alike. */
INLINE float squared_length(const NbDeviceSpace *space, float3 units) {
    float3 d = units * FLOAT3(space->radii_per_unit);
    return fma(d.x, d.x, fma(d.y, d.y, IN_3D(d.z * d.z) + 0.0f));
}

INLINE float squared_radii(const NbDeviceSpace *space, long3 offset) {
    return squared_length(space, convert_float3(offset));
}

INLINE uint far_particle(const Far *far, uint place) {
    return far->shape.has_tree ? (uint)(far->order[place] >> 32) : far->shape.among.first + place;
}

/* Infinite for a particle that the search is not about. */
INLINE float far_distance_squared(const Far *far, const NbDeviceSpace *space, long3 position, uint j) {
    int4 low = far->low[j], high = far->high[j];
    if (!far_holds(far->shape.species, low, high)) return INFINITY;
    return squared_radii(space, nearest_image(space, position_join(low, high) - position));
}

#define FAR_WALK_ENDS UINT_MAX

/* Gives the places [x, y) of the next leaf that comes within the bound, or none; and in z the node to go on
 * from. */
INLINE uint3 far_step(const Far *far, const NbDeviceSpace *space, long3 position, float bound_squared,
                      uint node) {
    if (!far->shape.has_tree) return (uint3)(0, node ? 0 : far->shape.among.count, 1);
    while (node != FAR_WALK_ENDS) {
        const global NbFarNode *box = &far->nodes[node];
        long3 offset = nearest_image(space, position - LONG3(box->center));
        long3 gap = max((offset < 0 ? -offset : offset) - LONG3(box->half_size), (long3)0);
        bool near = box->half_size[0] >= 0 && squared_radii(space, gap) <= bound_squared;
        if (near && node < far->shape.first_leaf) {
            node = 4 * node + 1;
            continue;
        }
        uint first = (node - far->shape.first_leaf) * NB_FAR_LEAF;
        while (node && node % 4 == 0) node = (node - 1) / 4;
        node = node ? node + 1 : FAR_WALK_ENDS;
        if (near) return (uint3)(first, min(first + NB_FAR_LEAF, far->shape.among.count), node);
    }
    return 0;
}

/* `bound` may shrink as the loop goes. */
#define FOR_EACH_FAR_PLACE(place, far, space, position, bound)                                               \
    for (uint3 walk = 0; walk = far_step(far, space, position, bound, walk.z), walk.y;)                      \
        for (uint place = walk.x; place < walk.y; place++)

/* The nearest so far, in order. Of two at one distance the lower id comes first. */
typedef struct {
    uint *indices;
    float *distances_squared;
    uint count, wanted;
    float bound;
} Nearest;

INLINE void nearest_offer(Nearest *nearest, const global ulong *id, uint j, float distance_squared) {
    if (distance_squared > nearest->bound || distance_squared == INFINITY) return;
    uint at = nearest->count;
    for (; at > 0; at--) {
        float before = nearest->distances_squared[at - 1];
        if (before < distance_squared || (before == distance_squared && id[nearest->indices[at - 1]] < id[j]))
            break;
        nearest->distances_squared[at] = before;
        nearest->indices[at] = nearest->indices[at - 1];
    }
    nearest->distances_squared[at] = distance_squared;
    nearest->indices[at] = j;
    nearest->count = min(nearest->count + 1, nearest->wanted);
    if (nearest->count == nearest->wanted) nearest->bound = nearest->distances_squared[nearest->wanted - 1];
}

/* Starts a search with those beside the particle in the tree's order, for a tight bound. Gives their places,
 * [x, y). The arrays need room for one more than is wanted. */
INLINE uint2 nearest_begin(Nearest *nearest, const Far *far, const NbDeviceSpace *space,
                           const global ulong *id, long3 position, uint i) {
    uint first = 0, end = 0;
    nearest->count = 0;
    nearest->bound = INFINITY;
    if (far->shape.has_tree) {
        uint own = far->places[i], side = nearest->wanted + NB_FAR_LEAF / 2;
        first = own - min(own, side);
        end = min(own + side + 1, far->shape.among.count);
    }
    for (uint place = first; place < end; place++) {
        uint j = far_particle(far, place);
        if (j != i) nearest_offer(nearest, id, j, far_distance_squared(far, space, position, j));
    }
    return (uint2)(first, end);
}

/* The bound ends as the squared distance of the last. */
INLINE void nearest_finish(Nearest *nearest, const Far *far, const NbDeviceSpace *space,
                           const global ulong *id, long3 position, uint i, uint2 seen) {
    FOR_EACH_FAR_PLACE (place, far, space, position, nearest->bound) {
        uint j = far_particle(far, place);
        if (j != i && place - seen.x >= seen.y - seen.x)
            nearest_offer(nearest, id, j, far_distance_squared(far, space, position, j));
    }
    if (nearest->count) nearest->bound = nearest->distances_squared[nearest->count - 1];
}

INLINE void find_nearest(Nearest *nearest, const Far *far, const NbDeviceSpace *space, const global ulong *id,
                         uint i) {
    long3 position = position_join(far->low[i], far->high[i]);
    uint2 seen = nearest_begin(nearest, far, space, id, position, i);
    nearest_finish(nearest, far, space, id, position, i, seen);
}
