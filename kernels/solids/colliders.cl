/* The collision clamp. It takes the pieces in the order in which a move strikes them, so that a piece that
 * lies behind another's surface is never met. */

#define COLLISION_ROUNDS 8

/* A solid pushes a particle back out of its margin by up to this many radii a move, so that errors cannot add
 * up. Those of a fixed solid are smaller. */
#define COLLISION_RECOVERY COLLISION_GRAZE
#define FIXED_RECOVERY (0.05f * COLLISION_RECOVERY)

/* With a box, or a ball if it has a radius. `gap` is how far the start is beyond each pair of a box's faces,
 * which `from_center` does not give exactly enough for a long box. */
INLINE PieceHit hit_on_piece(float radius, SPILLED float3 from_center, SPILLED float3 gap,
                             SPILLED float3 move, float recovery) {
    SPILLED PieceCast cast = {0.0f};
    float4 plane;
    do {
        float3 ahead = cast.time * move, outward = from_center < 0.0f ? -ahead : ahead,
               gained = fmax(outward, -outward - 2.0f * fabs(from_center));
        plane = radius > 0.0f ? ball_plane(from_center + ahead, radius)
                              : box_plane(from_center + ahead, gap + gained);
    } while (cast_on(&cast, plane, move, recovery));
    return hit_of_cast(cast, move);
}

/* The collider's radius is the margin round its triangles. */
INLINE PieceHit hit_on_surface(Walls walls, const global NbCollider *collider, SPILLED float3 point,
                               SPILLED float3 move, float recovery) {
    SPILLED PieceHit first = NO_PIECE_HIT;
    float reach = collider->radius + sqrt(DOT(move, move)) + COLLISION_RECOVERY;
    for (uint at = collider->first_node; at < collider->end_node;) {
        const global NbColliderNode *node = &walls.nodes[at];
        float3 gap = fmax(fmax(FLOAT3(node->min) - point, point - FLOAT3(node->max)), (float3)0.0f);
        bool near = DOT(gap, gap) < reach * reach;
        for (uint k = 0; near && k < node->count; k++) {
            SPILLED PieceCast cast = {0.0f};
            SPILLED uint triangle = node->first + k;
            float3 offset;
            do {
                offset = from_triangle(walls.corners, triangle, point + cast.time * move);
            } while (cast_on(&cast, ball_plane(offset, collider->radius), move, recovery));
            PieceHit other = hit_of_cast(cast, move);
            if (other.turn < first.turn) first = other;
        }
        at = near ? at + 1 : node->after;
    }
    return first;
}

/* The image that counts is the one nearest to the piece, which may be far from the solid's center. */
INLINE float3 arm_from_solid(const NbDeviceSpace *space, const global NbPose *pose,
                             const global NbCollider *collider, long3 position) {
    float3 to_piece = times(pose->rotation, FLOAT3(collider->offset));
    long3 piece = LONG3(pose->center) + convert_long3(to_piece * FLOAT3(space->units_per_radius));
    return to_piece + arm_from(space, piece, position);
}

/* Works in the solid's own frame, on the move relative to it. */
INLINE PieceHit hit_on_moving(const NbDeviceSpace *space, Walls walls, const global NbCollider *collider,
                              long3 position, float3 move, float dt) {
    const global NbPose *pose = &walls.poses[collider->solid];
    float3 arm = arm_from_solid(space, pose, collider, position), carried = field_at(&pose->velocity, arm);
    float3 point = times_transposed(pose->rotation, arm), from_center = point - FLOAT3(collider->offset),
           half_size = convert_float3(LONG3(collider->half_size)) * FLOAT3(space->radii_per_unit);
    move = times_transposed(pose->rotation, move - carried * (dt * space->radii_per_length));
    PieceHit found = SOLIDS_HAVE_MESHES && collider->end_node
                         ? hit_on_surface(walls, collider, point, move, COLLISION_RECOVERY)
                         : hit_on_piece(collider->radius, from_center, fabs(from_center) - half_size, move,
                                        COLLISION_RECOVERY);
    found.normal = times(pose->rotation, found.normal);
    found.speed = DOT(carried, found.normal);
    return found;
}

/* The gaps are found in integers, so that a box may be of any length. */
INLINE PieceHit hit_on_fixed(const NbDeviceSpace *space, Walls walls, const global NbCollider *collider,
                             long3 position, float3 move) {
    long3 from_center = nearest_image(space, position - LONG3(collider->center));
    float3 per_unit = FLOAT3(space->radii_per_unit), arm = convert_float3(from_center) * per_unit;
    if (SOLIDS_HAVE_MESHES && collider->end_node)
        return hit_on_surface(walls, collider, FLOAT3(collider->offset) + arm, move, FIXED_RECOVERY);
    long3 beyond = (from_center < 0 ? -from_center : from_center) - LONG3(collider->half_size);
    return hit_on_piece(collider->radius, arm, convert_float3(beyond) * per_unit, move, FIXED_RECOVERY);
}

INLINE bool collider_displaces(Walls walls, const global NbCollider *collider) {
    return SOLIDS_MOVE && walls.poses[collider->solid].displaces;
}

/* For a move in radii. */
INLINE PieceHit hit_on_collider(const NbDeviceSpace *space, Walls walls, const global NbCollider *collider,
                                long3 position, float3 move, float dt) {
    return collider_displaces(walls, collider) ? hit_on_moving(space, walls, collider, position, move, dt)
                                               : hit_on_fixed(space, walls, collider, position, move);
}

/* A free solid gets the velocity that a particle lost, times `mass`; and a probe, times `mass_ratio`. The
 * clamp bears part of the load on a thin wall, and on any wall that a thin sheet of water strikes. */
INLINE void give_impulse(const NbDeviceSpace *space, Walls walls, const global NbCollider *collider,
                         long3 position, float3 lost, float mass, float mass_ratio) {
#if SOLIDS_ARE_FREE || COUNTS_COLLISIONS
    if (all(lost == 0.0f)) return;
    const global NbPose *pose = &walls.poses[collider->solid];
    float3 arm = arm_from_solid(space, pose, collider, position);
    if (SOLIDS_ARE_FREE && pose->is_free) add_load(walls.loads, collider->solid, arm, mass * lost);
    if (pose->impulse_slot) add_load(walls.loads, pose->impulse_slot, arm, mass_ratio * lost);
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
        PieceHit hit = hit_on_collider(space, walls, collider, position, way, 0.0f);
        float blocked = -hit.excess * DOT(hit.normal, way);
        if (blocked > most) found = collider;
        most = fmax(most, blocked);
    }
    if (found) give_impulse(space, walls, found, position, -change, mass, mass_ratio);
}

/* The part of a move along the line in which two planes meet. */
INLINE float3 along_crease(float3 move, float3 a, float3 b) {
    float3 crease = cross(a, b);
    return crease * (DOT(move, crease) / (dot(crease, crease) + 1e-20f));
}

/* Shortens a move, in radii, to slide along whatever it meets, and takes that part from the velocity. */
INLINE float3 clamp_move(const NbDeviceSpace *space, Walls walls, SPILLED long3 position, float3 move,
                         float3 *velocity, float dt, float mass, float mass_ratio) {
    SlabSpans near = slabs_for_move(space, position, move);
    SPILLED float3 before = *velocity, after = *velocity, last_normal = 0.0f;
    bool carried = false, clear = false;
    for (int round = 0; round < COLLISION_ROUNDS; round++) {
        SPILLED PieceHit first;
        SPILLED uint index;
        float soonest = INFINITY;
        FOR_COLLIDERS_IN (k, walls, near) {
            PieceHit other = hit_on_collider(space, walls, &walls.colliders[k], position, move, dt);
            if (!(other.turn < soonest)) continue;
            soonest = other.turn;
            first = other;
            index = k;
        }
        clear = soonest == INFINITY || first.excess < 10.0f * COLLISION_CLEARANCE;
        if (soonest == INFINITY) break;
        const global NbCollider *struck = &walls.colliders[index];
        float3 kick = kick_from_hit(first, after);
        move += first.excess * first.normal;
        after += kick;
        carried |= collider_displaces(walls, struck);
        give_impulse(space, walls, struck, position, -kick, mass, mass_ratio);
        /* The sides of a sharp groove pass a move back and forth. The last round checks the way along it. */
        if (round == COLLISION_ROUNDS - 2 && !clear && !carried && DOT(first.normal, last_normal) < 0.0f)
            move = along_crease(move, first.normal, last_normal);
        last_normal = first.normal;
    }
    *velocity = after;
    /* Two colliders in turn can bend a push into their corner until it leads out again. Water's density would
     * then follow a move that it does not make. */
    float ahead = DOT(*velocity, before), squared = DOT(*velocity, *velocity);
    if (!SOLIDS_ARE_BARE && !carried && ahead < 0.9f * squared)
        *velocity *= fmax(ahead, 0.0f) / (squared + 1e-30f);
    /* Wedged, so that each push leads into another collider: it stays put, unless that would let a solid run
     * over it. */
    return clear || carried ? move : 0.0f;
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
    self->moved = fmax(self->moved, sqrt(DOT(move, move)));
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
