/* The elastic solids as the rest of a run sees them: points that ride in their cells, and the discs that make
 * their surfaces. */

#define CORNERS (1 << DIMENSIONS)
#define FOR_CORNERS(corner) _Pragma("unroll") for (int corner = 0; corner < CORNERS; corner++)

/* The buffer, with a copy of its head, so that no store makes a kernel read that again. */
typedef struct {
    global uint4 *rows;
    NbElasticHead head;
} Elastic;

INLINE Elastic open_elastic(global NbElasticHead *buffer) {
    return (Elastic){(global uint4 *)buffer, *buffer};
}

#define ELASTIC_PART(type, elastic, part) ((global type *)((elastic)->rows + (elastic)->head.parts[part]))
#define ELASTIC_SOLID(elastic, solid) (ELASTIC_PART(NbElasticSolid, elastic, NB_ELASTIC_SOLIDS) + (solid))
#define ELASTIC_DISC(elastic, disc) (ELASTIC_PART(NbElasticDisc, elastic, NB_ELASTIC_DISCS) + (disc))
#define ELASTIC_POINT(elastic, point) (ELASTIC_PART(NbElasticPoint, elastic, NB_ELASTIC_POINTS) + (point))
#define DISC_POINT(elastic, disc) ELASTIC_POINT(elastic, (elastic)->head.wall_count + (disc))

#define ELASTIC_ARGUMENTS , global NbElasticHead *elastic, float elastic_lag

INLINE bool is_elastic_wall(global NbElasticHead *buffer, int tag) {
    Elastic elastic = open_elastic(buffer);
    return ELASTIC_SOLID(&elastic, TAG_SPECIES(tag))->is_elastic;
}

INLINE const global NbElasticPoint *point_of_wall(global NbElasticHead *buffer, int tag, ulong id) {
    Elastic elastic = open_elastic(buffer);
    return ELASTIC_POINT(&elastic, (uint)id + ELASTIC_SOLID(&elastic, TAG_SPECIES(tag))->point_offset);
}

/* With this share of the step still to go. */
INLINE long3 point_position(const NbDeviceSpace *space, const global NbElasticPoint *point, float lag) {
    long3 back = convert_long3(lag * FLOAT3(point->move) * FLOAT3(space->units_per_radius));
    return (LONG3(point->position) - back) & LONG3(space->wrap);
}

INLINE void load_cell(const Elastic *elastic, uint cell, float3 impulse) {
    global uint *sums = ELASTIC_PART(uint, elastic, NB_CELL_LOADS);
    long3 terms = convert_long3(impulse * NB_LOAD_UNIT);
    add_to_sum(sums, 3 * cell, terms.x);
    add_to_sum(sums, 3 * cell + 1, terms.y);
    if (DIMENSIONS == 3) add_to_sum(sums, 3 * cell + 2, terms.z);
}

/* ---- Finding discs. Bins are hashed to buckets, and each bucket is a chain of links in no fixed order. A
 * link has the low words of its disc's position, and the next link. ---- */

INLINE uint3 bin_at(const Elastic *elastic, int3 low) {
    return mul_hi(as_uint3(low),
                  (uint3)(elastic->head.bins[0], elastic->head.bins[1], IN_3D(elastic->head.bins[2])));
}

INLINE global uint *bucket_of(const Elastic *elastic, uint3 bin) {
    uint mixed = bin.x * 0x9e3779b1U + bin.y * 0x85ebca6bU + bin.z * 0xc2b2ae35U;
    return ELASTIC_PART(uint, elastic, NB_ELASTIC_BUCKETS) +
           ((mixed ^ mixed >> 15) & elastic->head.bucket_count - 1);
}

/* A bin is at least twice the reach wide. */
INLINE void list_disc(const Elastic *elastic, const NbDeviceSpace *space, uint disc, long3 position) {
    long3 reach = convert_long3(NB_DISC_REACH * elastic->head.spacing * FLOAT3(space->units_per_radius));
    uint3 first = bin_at(elastic, position_low_words(position - reach)),
          last = bin_at(elastic, position_low_words(position + reach));
    for (int corner = 0; corner < CORNERS; corner++) {
        int3 is_last = ((int3)corner & (int3)(1, 2, 4)) != 0;
        if (any(is_last & first == last)) continue;
        uint link = CORNERS * disc + corner,
             next = atomic_xchg(bucket_of(elastic, is_last ? last : first), link + 1);
        ELASTIC_PART(int4, elastic, NB_ELASTIC_LINKS)[link] = (int4)(position_low_words(position), next);
    }
}

typedef struct {
    int3 low;
    uint next, disc;
} NearDiscs;

INLINE NearDiscs discs_near(const Elastic *elastic, long3 position) {
    int3 low = position_low_words(position);
    return (NearDiscs){low, *bucket_of(elastic, bin_at(elastic, low))};
}

/* It gives all that are within reach as the step ends, perhaps twice; and perhaps some that are far away. */
INLINE bool next_disc(const Elastic *elastic, const NbDeviceSpace *space, NearDiscs *near) {
    float reach = 0.999f * NB_DISC_REACH * elastic->head.spacing;
    while (near->next) {
        int4 link = ELASTIC_PART(int4, elastic, NB_ELASTIC_LINKS)[near->next - 1];
        float3 offset = offset_between(space, near->low, link.xyz);
        near->disc = (near->next - 1) / CORNERS;
        near->next = link.w;
        if (DOT(offset, offset) < reach * reach) return true;
    }
    return false;
}
