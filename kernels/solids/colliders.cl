/* The collision clamp. Boxes, spheres and triangles are convex, so a move that stays behind a plane
 * separating the particle from one can neither enter it nor jump over it, however thin it is. */

/* Stopping this many radii short keeps rounding from catching a particle on the seam of two flush boxes. */
#define COLLISION_CLEARANCE 1e-5f
#define COLLISION_ROUNDS 4

/* A moving solid pushes a particle back out of its margin by up to this many radii a move, so that errors
 * cannot add up. */
#define COLLISION_RECOVERY 1e-3f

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

/* In integers, so that a box may be of any length. */
INLINE float4 fixed_piece_plane(const NbDeviceSpace *space, const global NbCollider *collider,
                                long3 position) {
    long3 from_center = nearest_image(space, position - LONG3(collider->center));
    if (collider->radius > 0.0f)
        return ball_plane(convert_float3(from_center) * FLOAT3(space->radii_per_unit), collider->radius);
    long3 beyond = (from_center < 0 ? -from_center : from_center) - LONG3(collider->half_size);
    return box_plane(convert_float3(position_high_words(from_center)),
                     convert_float3(beyond) * FLOAT3(space->radii_per_unit));
}

/* A move in radii, and the velocity that goes with it. */
typedef struct {
    float3 move, velocity;
    bool clear;
} Slide;

INLINE void slide_along(Slide *slide, float4 plane, float least_gap) {
    float excess = -DOT(slide->move, plane) - fmax(plane.w - COLLISION_CLEARANCE, least_gap);
    if (!(excess > 0.0f)) return;
    slide->move += excess * plane.xyz;
    slide->velocity -= fmin(DOT(slide->velocity, plane), 0.0f) * plane.xyz;
    slide->clear &= excess < (SOLIDS_MOVE || SOLIDS_HAVE_MESHES ? 10.0f : 0.01f) * COLLISION_CLEARANCE;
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

/* The collider's radius is the margin round its triangles. */
INLINE void slide_along_surface(Slide *slide, Walls walls, const global NbCollider *collider, float3 point,
                                float least_gap) {
    float reach = collider->radius + sqrt(DOT(slide->move, slide->move)) + COLLISION_RECOVERY;
    for (uint at = collider->first_node; at < collider->end_node;) {
        const global NbColliderNode *node = &walls.nodes[at];
        float3 gap = fmax(fmax(FLOAT3(node->min) - point, point - FLOAT3(node->max)), (float3)0.0f);
        bool near = DOT(gap, gap) < reach * reach;
        for (uint k = 0; near && k < node->count; k++) {
            slide_along(slide,
                        ball_plane(from_triangle(walls.corners, node->first + k, point), collider->radius),
                        least_gap);
        }
        at = near ? at + 1 : node->after;
    }
}

/* The image that counts is the one nearest to the piece, which may be far from the solid's center. */
INLINE float3 arm_from_solid(const NbDeviceSpace *space, const global NbPose *pose,
                             const global NbCollider *collider, long3 position) {
    float3 to_piece = times(pose->rotation, FLOAT3(collider->offset));
    long3 piece = LONG3(pose->center) + convert_long3(to_piece * FLOAT3(space->units_per_radius));
    return to_piece + arm_from(space, piece, position);
}

/* Works in the solid's own frame, on the move relative to it. Returns whether they met. */
INLINE bool slide_along_moving(Slide *slide, const NbDeviceSpace *space, Walls walls,
                               const global NbCollider *collider, long3 position, float dt, float mass) {
    const global NbPose *pose = &walls.poses[collider->solid];
    float3 arm = arm_from_solid(space, pose, collider, position),
           point = times_transposed(pose->rotation, arm);
    float3 carried = field_at(&pose->velocity, arm), carried_move = carried * (dt * space->radii_per_length);
    Slide own = {times_transposed(pose->rotation, slide->move - carried_move),
                 times_transposed(pose->rotation, slide->velocity - carried), true};
    float3 before = own.move, from_center = point - FLOAT3(collider->offset);
    if (SOLIDS_HAVE_MESHES && collider->end_node) {
        slide_along_surface(&own, walls, collider, point, -COLLISION_RECOVERY);
    } else {
        float3 gap =
            fabs(from_center) - convert_float3(LONG3(collider->half_size)) * FLOAT3(space->radii_per_unit);
        slide_along(&own,
                    collider->radius > 0.0f ? ball_plane(from_center, collider->radius)
                                            : box_plane(from_center, gap),
                    -COLLISION_RECOVERY);
    }
    if (all(own.move == before)) return false;
    float3 velocity = times(pose->rotation, own.velocity) + carried;
    if (SOLIDS_ARE_FREE && pose->is_free)
        add_load(walls.loads, collider->solid, arm, mass * (slide->velocity - velocity));
    *slide = (Slide){times(pose->rotation, own.move) + carried_move, velocity, slide->clear && own.clear};
    return true;
}

INLINE void slide_along_fixed(Slide *slide, const NbDeviceSpace *space, Walls walls,
                              const global NbCollider *collider, long3 position) {
    if (SOLIDS_HAVE_MESHES && collider->end_node) {
        float3 point = FLOAT3(collider->offset) + arm_from(space, LONG3(collider->center), position);
        slide_along_surface(slide, walls, collider, point, -0.05f * COLLISION_RECOVERY);
    } else {
        slide_along(slide, fixed_piece_plane(space, collider, position), 0.0f);
    }
}

/* Returns whether a moving solid met the particle. */
INLINE bool slide_along_collider(Slide *slide, const NbDeviceSpace *space, Walls walls,
                                 const global NbCollider *collider, long3 position, float dt, float mass) {
    if (SOLIDS_MOVE && walls.poses[collider->solid].displaces)
        return slide_along_moving(slide, space, walls, collider, position, dt, mass);
    slide_along_fixed(slide, space, walls, collider, position);
    return false;
}

/* The clamp bears part of the load on a thin wall, and on any wall that a thin sheet of water strikes. A
 * probe must count that part. */
INLINE void note_impulse(const NbDeviceSpace *space, Walls walls, const global NbCollider *collider,
                         long3 position, float3 impulse) {
#if COUNTS_COLLISIONS
    const global NbPose *pose = &walls.poses[collider->solid];
    if (any(impulse != 0.0f) && pose->impulse_slot)
        add_load(walls.loads, pose->impulse_slot, arm_from_solid(space, pose, collider, position), impulse);
#endif
}

/* Gives the reaction to a change of velocity to the solid that most blocks a way, which is in radii. */
INLINE void react_on_collider(const NbDeviceSpace *space, Walls walls, long3 position, float3 way,
                              float3 change, float mass, float mass_ratio) {
    const global NbCollider *found = 0;
    float most = 0.0f;
    SlabSpans near = slabs_for_move(space, position, way);
    FOR_COLLIDERS_IN (k, walls, near) {
        const global NbCollider *collider = &walls.colliders[k];
        Slide slide = {way, (float3)0.0f, true};
        slide_along_collider(&slide, space, walls, collider, position, 0.0f, 0.0f);
        float3 blocked = way - slide.move;
        if (DOT(blocked, way) > most) found = collider;
        most = fmax(most, DOT(blocked, way));
    }
    if (!found) return;
    const global NbPose *pose = &walls.poses[found->solid];
    note_impulse(space, walls, found, position, -mass_ratio * change);
    if (SOLIDS_ARE_FREE && pose->is_free)
        add_load(walls.loads, found->solid, arm_from_solid(space, pose, found, position), -mass * change);
}

/* Shortens a move, in radii, to slide along whatever it meets, and takes that part from the velocity. A free
 * solid gets it, times `mass`; and a probe, times `mass_ratio`. */
INLINE float3 clamp_move(const NbDeviceSpace *space, Walls walls, long3 position, float3 move,
                         float3 *velocity, float dt, float mass, float mass_ratio) {
    Slide slide = {move, *velocity, false};
    SlabSpans near = slabs_for_move(space, position, move);
    bool carried = false;
    for (int round = 0; round < COLLISION_ROUNDS && !slide.clear; round++) {
        slide.clear = true;
        FOR_COLLIDERS_IN (k, walls, near) {
            const global NbCollider *collider = &walls.colliders[k];
            float3 before = slide.velocity;
            carried |= slide_along_collider(&slide, space, walls, collider, position, dt, mass);
            note_impulse(space, walls, collider, position, mass_ratio * (before - slide.velocity));
        }
    }
    /* Two colliders in turn can bend a push into their corner until it leads out again. Water's density would
     * then follow a move that it does not make. */
    float ahead = DOT(slide.velocity, *velocity), squared = DOT(slide.velocity, slide.velocity);
    if (!SOLIDS_ARE_BARE && !carried && ahead < 0.9f * squared)
        slide.velocity *= fmax(ahead, 0.0f) / (squared + 1e-30f);
    *velocity = slide.velocity;
    /* Wedged, so that each push leads into another collider: it stays put, unless that would let a solid run
     * over it. */
    return slide.clear || carried ? slide.move : 0.0f;
}

#if SOLIDS_ARE_ELASTIC
/* The model gives this, since it knows the units of their loads. */
INLINE float3 collide_with_elastic(const Context *context, Particle *self, float3 move, float dt);
#endif

/* A particle that has no wall particle for a neighbor is far from any solid, unless solids have none. */
INLINE float3 collide_with_solids(const Context *context, Particle *self, float3 move, float dt) {
    if (!self->near_solid && !SOLIDS_ARE_BARE) return move;
#if SOLIDS_ARE_ELASTIC
    move = collide_with_elastic(context, self, move, dt);
#endif
    move = clamp_move(context->space, WALLS(context), self->position, move, &self->velocity, dt,
                      self->mass * context->dt * context->space->radii_per_length, self->mass);
    /* A solid may carry a particle farther than it would have gone. */
    if (SOLIDS_MOVE || SOLIDS_HAVE_MESHES) self->moved = fmax(self->moved, sqrt(DOT(move, move)));
    return move;
}

/* The way back from a face may lead into a solid, so the straight way to where it ends is tried too. Wall
 * particles keep water from that. */
INLINE void collide_after_bounce(const Context *context, Particle *self, long3 start, float dt) {
    if (!SOLIDS_ARE_BARE) return;
    const NbDeviceSpace *space = context->space;
    float3 chord = arm_from(space, start, self->position);
    float3 move = clamp_move(space, WALLS(context), start, chord, &self->velocity, dt, 0.0f, 0.0f);
    if (all(move == chord)) return;
    long3 end = start + convert_long3_rte(move * FLOAT3(space->units_per_radius));
    long3 reflects = (long3)(space->boundary[0], space->boundary[1], space->boundary[2]) == NB_REFLECT;
    end = reflects ? clamp(end, (long3)0, LONG3(space->size)) : end;
    self->travel += end - start - nearest_image(space, self->position - start);
    self->position = end & LONG3(space->wrap);
    self->moved = fmax(self->moved, sqrt(DOT(move, move)));
}
