/* Where a straight move meets a box, a ball or a triangle. Each is convex, so a move that stays behind a
 * plane separating the particle from one can neither enter it nor jump over it, however thin it is. */

/* Stopping this many radii short keeps rounding from putting a particle inside. */
#define COLLISION_CLEARANCE 1e-5f

/* A move that goes no deeper than this many radii into a piece's margin only grazes it. That covers the
 * rounding between pieces that are drawn flush. */
#define COLLISION_GRAZE 1e-3f

/* A cast ends after this many planes, or when two in a row are within this many radians. */
#define CAST_LOOKS 8
#define CAST_SETTLED 1e-4f

/* Separating planes are a normal that points at the particle, and in w the distance to it in radii. */
INLINE float4 box_plane(float3 from_center, float3 gap) {
    float4 plane = (float4)(from_center.x < 0 ? -1.0f : 1.0f, 0.0f, 0.0f, gap.x);
    if (gap.y > plane.w) plane = (float4)(0.0f, from_center.y < 0 ? -1.0f : 1.0f, 0.0f, gap.y);
    if (IN_3D(gap.z > plane.w)) plane = (float4)(0.0f, 0.0f, from_center.z < 0 ? -1.0f : 1.0f, gap.z);
    return plane;
}

INLINE float4 ball_plane(float3 offset, float radius) {
    float apart = sqrt(DOT(offset, offset));
    return (float4)(offset / apart, apart - radius);
}

INLINE float3 from_segment(float3 a, float3 b, float3 point) {
    float3 edge = b - a, arm = point - a;
    return arm - edge * clamp(DOT(arm, edge) / (DOT(edge, edge) + 1e-30f), 0.0f, 1.0f);
}

INLINE float3 from_triangle(const global float *corners, size_t triangle, float3 point) {
    float3 a = vload3(3 * triangle, corners), b = vload3(3 * triangle + 1, corners),
           nearest = from_segment(a, b, point);
#if DIMENSIONS == 3
    float3 c = vload3(3 * triangle + 2, corners), normal = cross(b - a, c - a);
    bool over = dot(cross(b - a, point - a), normal) > 0.0f && dot(cross(c - b, point - b), normal) > 0.0f &&
                dot(cross(a - c, point - c), normal) > 0.0f;
    if (over) return normal * (dot(point - a, normal) / dot(normal, normal));
    float3 second = from_segment(b, c, point), third = from_segment(c, a, point);
    if (dot(second, second) < dot(nearest, nearest)) nearest = second;
    if (dot(third, third) < dot(nearest, nearest)) nearest = third;
#endif
    return nearest;
}

/* The search for a plane that a move must not cross. It starts from zeros. */
typedef struct {
    float3 normal;
    float room; /* how far the move may go against the normal */
    float time; /* the share of the move after which it is deeper than a graze; negative if it starts so */
    int looks;
} PieceCast;

/* One step of Newton's method, given the separating plane at the cast's time. Returns whether to go on. The
 * plane at the start would be safe, but it also stops a move that passes the piece by, such as one over the
 * seam between two pieces of a floor. A start inside the margin is pushed out by up to `recovery`. */
INLINE bool cast_on(SPILLED PieceCast *cast, float4 plane, float3 move, float recovery) {
    float3 turned = plane.xyz - cast->normal;
    if (DOT(turned, turned) < CAST_SETTLED * CAST_SETTLED) return false;
    float reached = cast->time, closing = -DOT(move, plane), gap = plane.w + reached * closing,
          way = gap + COLLISION_GRAZE;
    cast->normal = plane.xyz;
    cast->room = fmax(gap - COLLISION_CLEARANCE, -recovery);
    cast->time = way;
    cast->looks++;
    if (!(closing > cast->room)) return false;
    if (way > 0.0f) cast->time = closing > way ? way / closing : 1.0f;
    return cast->time > reached && cast->looks < CAST_LOOKS;
}

typedef struct {
    float3 normal;
    float excess; /* by which the move would cross the plane */
    float share;  /* of its closing speed, that the particle loses */
    float turn;   /* the least comes first: hits by their times, and then grazes from the deepest on */
    float speed;  /* of the solid, along the normal */
} PieceHit;

#define NO_PIECE_HIT ((PieceHit){.turn = INFINITY})

/* A graze takes no more from the velocity than from the move, because its normal may be that of an edge that
 * rounding has raised. */
INLINE PieceHit hit_of_cast(PieceCast cast, float3 move) {
    float closing = -DOT(move, cast.normal), excess = closing - cast.room,
          depth = excess / (COLLISION_GRAZE + COLLISION_CLEARANCE);
    if (!(excess > 0.1f * COLLISION_CLEARANCE)) return NO_PIECE_HIT;
    if (depth > 1.0f) return (PieceHit){cast.normal, excess, 1.0f, cast.time};
    return (PieceHit){cast.normal, excess, excess / fmax(closing, excess), 2.0f - depth};
}

/* What a collision adds to a particle's velocity. */
INLINE float3 kick_from_hit(PieceHit hit, float3 velocity) {
    return hit.share * fmax(hit.speed - DOT(velocity, hit.normal), 0.0f) * hit.normal;
}
