/* The no-penetration guard. Each barrier is convex, so a move that stays behind a plane separating the
 * particle from it can neither enter it nor jump over it, however thin it is. */

/* Stopping this many radii short keeps rounding from catching a particle on the seam of two flush boxes. */
#define GUARD_CLEARANCE 1e-5f
#define GUARD_ROUNDS 4

/* The separating plane: its normal, pointing at the particle, and in w the distance to it in radii. */
INLINE float4 separating_plane(const NbDeviceSpace *space, const global NbBarrier *barrier, long3 position) {
    long3 from_center = nearest_image(space, position - LONG3(barrier->center));
    if (barrier->radius > 0.0f) {
        float3 offset = convert_float3(from_center) * FLOAT3(space->radii_per_unit);
        float apart = sqrt(DOT(offset, offset));
        return (float4)(offset / apart, apart - barrier->radius);
    }
    long3 beyond = (from_center < 0 ? -from_center : from_center) - LONG3(barrier->half_size);
    float3 gap = convert_float3(beyond) * FLOAT3(space->radii_per_unit);
    float4 plane = (float4)(from_center.x < 0 ? -1.0f : 1.0f, 0.0f, 0.0f, gap.x);
    if (gap.y > plane.w) plane = (float4)(0.0f, from_center.y < 0 ? -1.0f : 1.0f, 0.0f, gap.y);
    if (IN_3D(gap.z > plane.w)) plane = (float4)(0.0f, 0.0f, from_center.z < 0 ? -1.0f : 1.0f, gap.z);
    return plane;
}

/* Shortens a move, in radii, to slide along whatever it meets, and takes that part from the velocity. */
INLINE float3 guard_move(const NbDeviceSpace *space, const global NbBarrier *barriers, uint barrier_count,
                         long3 position, float3 move, float3 *velocity) {
    for (int round = 0; round < GUARD_ROUNDS; round++) {
        bool clear = true;
        for (uint k = 0; k < barrier_count; k++) {
            float4 plane = separating_plane(space, &barriers[k], position);
            float excess = -DOT(move, plane) - fmax(plane.w - GUARD_CLEARANCE, 0.0f);
            if (!(excess > 0.0f)) continue;
            move += excess * plane.xyz;
            *velocity -= fmin(DOT(*velocity, plane), 0.0f) * plane.xyz;
            clear &= excess < 0.01f * GUARD_CLEARANCE;
        }
        if (clear) return move;
    }
    return 0.0f; /* wedged: each push leads into another barrier */
}
