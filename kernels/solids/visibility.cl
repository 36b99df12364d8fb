/* Whether a solid lies on the straight way between two nearby points, by the colliders. Lengths are
 * in radii. */

/* `low` and `high` are its faces, from the way's start. */
INLINE bool crosses_box(float3 low, float3 high, float3 way) {
    way = fabs(way) < 1e-20f ? (float3)1e-20f : way;
    float3 enters = fmin(low / way, high / way), leaves = fmax(low / way, high / way);
    float first = fmax(fmax(enters.x, enters.y), DIMENSIONS == 3 ? fmax(enters.z, 0.0f) : 0.0f);
    return first < fmin(fmin(leaves.x, leaves.y), DIMENSIONS == 3 ? fmin(leaves.z, 1.0f) : 1.0f);
}

INLINE bool crosses_triangle(const global float *corners, size_t triangle, float3 start, float3 way) {
    float3 a = vload3(3 * triangle, corners) - start, b = vload3(3 * triangle + 1, corners) - start;
#if DIMENSIONS == 3
    float3 c = vload3(3 * triangle + 2, corners) - start, normal = cross(b - a, c - a);
    float3 turns = (float3)(dot(cross(a, way), b - a), dot(cross(b, way), c - b), dot(cross(c, way), a - c));
    bool is_in_line = all(turns >= 0.0f) || all(turns <= 0.0f);
#else
    float3 normal = (float3)(b.y - a.y, a.x - b.x, 0.0f);
    bool is_in_line = cross(a, way).z * cross(b, way).z <= 0.0f;
#endif
    return is_in_line && DOT(a, normal) * DOT(a - way, normal) < 0.0f;
}

INLINE bool crosses_surface(Walls walls, const global NbCollider *collider, float3 start, float3 way) {
    float3 least = fmin(start, start + way), most = fmax(start, start + way);
    for (uint at = collider->first_node; at < collider->end_node;) {
        const global NbColliderNode *node = &walls.nodes[at];
        bool near = all(FLOAT3(node->min) <= most + 1e-5f) && all(least <= FLOAT3(node->max) + 1e-5f);
        for (uint k = 0; near && k < node->count; k++) {
            if (crosses_triangle(walls.corners, node->first + k, start, way)) return true;
        }
        at = near ? at + 1 : node->after;
    }
    return false;
}

INLINE bool crosses_collider(const NbDeviceSpace *space, Walls walls, const global NbCollider *collider,
                             float margin, long3 start, float3 way) {
    const global NbPose *pose = &walls.poses[collider->solid];
    float3 per_unit = FLOAT3(space->radii_per_unit), to_center, low, high;
    long3 half_size = LONG3(collider->half_size);
    if (SOLIDS_MOVE && pose->displaces) {
        to_center = FLOAT3(collider->offset) -
                    times_transposed(pose->rotation, arm_from_solid(space, pose, collider, start));
        way = times_transposed(pose->rotation, way);
        low = to_center - convert_float3(half_size) * per_unit;
        high = to_center + convert_float3(half_size) * per_unit;
    } else {
        /* In integers, so that a box may be of any length. */
        long3 center = nearest_image(space, LONG3(collider->center) - start);
        to_center = convert_float3(center) * per_unit;
        low = convert_float3(center - half_size) * per_unit;
        high = convert_float3(center + half_size) * per_unit;
    }
    if (SOLIDS_HAVE_MESHES && collider->end_node)
        return crosses_surface(walls, collider, FLOAT3(collider->offset) - to_center, way);
    if (collider->radius == 0.0f) return crosses_box(low + margin, high - margin, way);
    float3 nearest = from_segment(0.0f, way, to_center);
    return sqrt(DOT(nearest, nearest)) < collider->radius - margin;
}

/* `margin` is that which the colliders have round the solids. */
INLINE bool is_hidden(const NbDeviceSpace *space, Walls walls, float margin, long3 start, float3 way) {
    SlabSpans near = slabs_for_move(space, start, way);
    FOR_COLLIDERS_IN (k, walls, near) {
        if (crosses_collider(space, walls, &walls.colliders[k], margin, start, way)) return true;
    }
    return false;
}
