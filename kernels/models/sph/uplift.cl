/* The pressure in the patch where a free solid lies on another. It is that of still water at the rim's level.
 * It is given to the whole of each face that is near the other solid, and taken back from what particles
 * reach, so the two always add up to that face. Thin walls have none. */

/* In spacings: a gap counts wholly up to the first, and not at all from the second on. */
#define PATCH_GAP 1.0f
#define OPEN_GAP 2.0f

/* A look along an axis goes this many times as far, since it may meet a wall at a slant. */
#define SLANT 1.5f

/* In spacings. A wall with less than this over the pressure of a gas has only the gas before it. */
#define LEAST_WET_HEAD 0.05f

typedef struct {
    float3 normal; /* toward the free solid */
    float share;
    bool is_buried; /* the wall particle is inside the other solid */
} Patch;

/* Looks along a way from a wall particle at this depth. */
INLINE Patch patch_toward(const Context *context, long3 position, int tag, float3 way, float depth,
                          float farther) {
    Params p = context->params;
    Patch patch = {0.0f};
    if (DOT(way, way) < 1e-8f || TAG_IS_THIN_WALL(tag)) return patch;
    way *= farther * (depth + 1.5f * OPEN_GAP * p.pitch) / sqrt(DOT(way, way));
    float most = 0.0f;
    SlabSpans near = slabs_for_move(context->space, position, way);
    FOR_COLLIDERS_IN (k, WALLS(context), near) {
        if (context->colliders[k].solid == TAG_SPECIES(tag)) continue;
        PieceHit met =
            hit_on_collider(context->space, WALLS(context), &context->colliders[k], position, way, 0.0f);
        if (met.excess <= fmax(most, COLLISION_GRAZE)) continue;
        most = met.excess;
        patch.normal = met.normal;
        float gap = -DOT(way, patch.normal) - met.excess + p.collision_margin - depth;
        patch.is_buried = gap + depth < p.collision_margin + 1e-3f;
        patch.share = 1.0f - ramp(gap, PATCH_GAP * p.pitch, OPEN_GAP * p.pitch);
    }
    return patch;
}

/* Rules out most wall particles at the cost of one look. A corner in a recess may be far from any surface. */
INLINE bool may_be_in_patch(const Context *context, long3 position, int tag, float3 area, float depth) {
    if (DOT(area, area) < 1e-8f) return false;
    if (SOLIDS_ARE_JOINED) return true;
    SlabSpans near =
        slabs_near(context->space, position, SLANT * (depth + 1.5f * OPEN_GAP * context->params.pitch));
    FOR_COLLIDERS_IN (k, WALLS(context), near) {
        if (context->colliders[k].solid != TAG_SPECIES(tag)) return true;
    }
    return false;
}

/* A floor is only a few spacings thick, and a mesh has no inside. So a corner that dips deep is known by the
 * solid that lies between it and the surface at its hinge. */
INLINE Patch patch_in_recess(const Context *context, long3 position, int tag) {
#if SOLIDS_ARE_JOINED
    const global NbDeviceRecess *recess = &context->recesses[TAG_SPECIES(tag)];
    const global NbPose *pose = &context->poses[TAG_SPECIES(tag)];
    float3 normal = times(context->poses[recess->base].rotation, FLOAT3(recess->normal));
    float3 from_hinge = arm_from(context->space, LONG3(pose->center), position) -
                        times(pose->rotation, FLOAT3(recess->hinge));
    float below = -recess->height - DOT(from_hinge, normal);
    if (below > context->params.pitch &&
        any(patch_toward(context, position, tag, normal, below, 1.0f).normal != 0.0f))
        return (Patch){normal, 1.0f, true};
#endif
    return (Patch){0.0f};
}

/* A solid may lean on the other at any angle, dip into it at a hinge, and run along a wall too. So it looks
 * both ways along every axis for a patch that is not among those found, whichever way its face is turned. */
INLINE Patch patch_along(const Context *context, long3 position, int tag, int axis, float depth,
                         float3 *found) {
    Patch patch = axis == DIMENSIONS - 1 ? patch_in_recess(context, position, tag) : (Patch){0.0f};
    float3 way = (float3)(axis == 0, axis == 1, axis == 2);
    for (int side = -1; side <= 1 && patch.share < 1.0f; side += 2) {
        Patch other = patch_toward(context, position, tag, (float)side * way, depth, SLANT);
        if (other.share > patch.share) patch = other;
    }
    if (fmax(fabs(DOT(patch.normal, found[0])), fabs(DOT(patch.normal, found[1]))) > 0.7f) patch.share = 0.0f;
    if (patch.share > 0.0f) found[axis % 2] = patch.normal;
    return patch;
}

/* Of the scalar, in still fluid of the model's own density. */
INLINE float gain_along(const Context *context, float3 arm) {
    return DOT(hydrostatic_slope(context, 0.0f), arm);
}

INLINE void press_patch(const Context *context, const Particle *self, Patch patch, float3 area, float depth,
                        float sign) {
    int solid = TAG_SPECIES(self->low.w);
    float3 arm = arm_from(context->space, LONG3(context->poses[solid].center), self->position);
    float scalar = fmax(context->rims[solid] + gain_along(context, arm - depth * patch.normal), 0.0f);
    if (patch.share > 0.0f)
        bear_load(context, self, -sign * patch.share * scalar * DOT(area, patch.normal) * patch.normal, 0.0f);
}

/* Adds the patches' pressure on an outward area, which is in volumes of a particle over a radius. */
INLINE void press(const Context *context, const Particle *self, float3 area, float depth, float sign) {
    if (!may_be_in_patch(context, self->position, self->low.w, area, depth)) return;
    float3 found[2] = {(float3)0.0f, (float3)0.0f};
    for (int axis = DIMENSIONS - 1; axis >= 0; axis--) {
        Patch patch = patch_along(context, self->position, self->low.w, axis, depth, found);
        press_patch(context, self, patch, area, depth, sign);
    }
}

/* From a wall particle's face as it was drawn. */
INLINE float3 face_now(const Context *context, int tag, ulong id, float3 face) {
#if SOLIDS_ARE_ELASTIC
    if (is_elastic_wall(context->elastic, tag)) return deformed_area(context->elastic, tag, id, face);
#endif
    return times(context->poses[TAG_SPECIES(tag)].rotation, face);
}

GROUP_KERNEL void press_patches(NbRange range, CONTEXT_ARGUMENTS) {
    const Context context = CONTEXT(step.peak, 0);
    FOR_MY_PARTICLES (i, range) {
        int tag = low[i].w;
        if (isnan(rims[TAG_SPECIES(tag)]) || IS_GHOST(high[i].w) || high[i].w & NB_REMOVED) continue;
        float4 face = wall_row(faces, tag, id[i]);
        Particle self = particle_load(i, low[i], velocity[i]);
        self.position = position_join(low[i], high[i]);
        press(&context, &self, face_now(&context, tag, id[i], face.xyz) / params.pitch, face.w, 1.0f);
    }
}

/* The rim is where a face in the patch turns away into the open. A dry part of it counts as air if it is a
 * sharp edge at the foot, so a solid that dams the water bears half of its head. */
INLINE void add_to_rim(const Context *context, long3 position, int tag, Patch patch, float3 area, float depth,
                       float scalar, global uint *sums) {
    float3 across = area - DOT(area, patch.normal) * patch.normal, down = hydrostatic_slope(context, 0.0f);
    bool is_wet = scalar != 0.0f, is_foot = 4.0f * DOT(across, across) > DOT(area, area) &&
                                            DOT(down, patch.normal) < -0.5f * length(down);
    if (patch.share == 0.0f || !(is_wet || is_foot)) return;
    float open = is_wet ? 1.0f : 1.0f - patch_toward(context, position, tag, across, depth, 1.0f).share;
    float weight = NB_LOAD_UNIT * patch.share * open * length(across);
    float at_center =
        scalar - gain_along(context, arm_from(context->space, LONG3(context->poses[TAG_SPECIES(tag)].center),
                                              position));
    long terms[] = {
        [NB_RIM_WET] = is_wet, [NB_RIM_WEIGHT] = (long)weight, [NB_RIM_SCALAR] = (long)(weight * at_center)};
    for (int k = 0; k < NB_RIM_SUMS; k++) add_to_sum(sums, NB_RIM_SUMS * TAG_SPECIES(tag) + k, terms[k]);
}

GROUP_KERNEL void sum_rims(NbRange range, CONTEXT_ARGUMENTS, global uint *sums) {
    const Context context = CONTEXT(step.peak, 0);
    FOR_MY_PARTICLES (i, range) {
        int tag = low[i].w;
        if (!has_wall_rows(faces, tag) || IS_GHOST(high[i].w) || high[i].w & NB_REMOVED) continue;
        long3 position = position_join(low[i], high[i]);
        float4 face = wall_row(faces, tag, id[i]);
        float3 area = face_now(&context, tag, id[i], face.xyz), found[2] = {(float3)0.0f, (float3)0.0f};
        if (!may_be_in_patch(&context, position, tag, area, face.w)) continue;
        float scalar = velocity[i].w - AMBIENT_AT(&context, i);
        if (GASES && fabs(scalar) < LEAST_WET_HEAD * params.pitch * params.hydrostatic_size) scalar = 0.0f;
        for (int axis = DIMENSIONS - 1; axis >= 0; axis--) {
            Patch patch = patch_along(&context, position, tag, axis, face.w, found);
            if (!patch.is_buried) add_to_rim(&context, position, tag, patch, area, face.w, scalar, sums);
        }
    }
}

/* ---- A term of the load stage: the area that particles reach ---- */

INLINE reached_sums reached_bounds(const Context *context, const Particle *self) {
    float d = PEAK_VOLUME * NB_PEAK_SLOPE;
    return (reached_sums){d, d, IN_3D(d)};
}

INLINE reached_terms reached_pair(const Context *context, const Particle *self, Neighbor other,
                                  load_terms load) {
    real share = share_of(context->params, other);
    return (reached_terms){share * other.offset.x, share * other.offset.y, IN_3D(share * other.offset.z)};
}

INLINE void reached_update(const Context *context, Particle *self, reached_sums sums, load_sums load) {
    int tag = self->low.w;
    if (isnan(context->rims[TAG_SPECIES(tag)])) return;
    float per_sum =
        2.0f * context->params.gradient / context->space->radii_per_length * TAG_VOLUME(tag, convert_float);
    press(context, self, per_sum * (float3)(sums.x, sums.y, sums.z),
          wall_row(context->faces, tag, context->arrays.id[self->index]).w, -1.0f);
}
