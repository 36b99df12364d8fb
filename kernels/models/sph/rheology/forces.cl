/* The force of the stress, as a term of the force stage. */

/* The last three are the part that only this particle of a pair feels, round the edge of a thin wall. */
INLINE traction_sums traction_bounds(const Context *context, const Particle *self) {
    float bound = PEAK_VOLUME * traction_bound(context->params), one_sided = SOLIDS_ARE_THIN ? bound : 0.0f;
    return (traction_sums){bound, bound, IN_3D(bound), one_sided, one_sided, IN_3D(one_sided)};
}

INLINE traction_terms traction_terms_of(const Context *context, const Particle *self, Neighbor other) {
    Traction own = own_traction(self);
    real3 pull = traction_along(own, other.offset);
    if (IS_IN_WALL_LOOP(other)) {
        real share = wall_grips(other.tag, (lanes)self->low.w)
                         ? 2.0f * OWN_TOUCH(self) * slope_at(other) * volume_of(other)
                         : (real)0.0f;
        return (traction_terms){share * pull.x, share * pull.y, IN_3D(share * pull.z)};
    }
    Traction theirs = traction_of(context, other);
    real3 push = traction_along(theirs, other.offset);
    real share = CARRIES_STRESS(other.tag) ? slope_at(other) : (real)0.0f;
    return (traction_terms){share * NB_MAD(HOURGLASS, own.x.w - theirs.x.w, pull.x + push.x),
                            share * NB_MAD(HOURGLASS, own.y.w - theirs.y.w, pull.y + push.y),
                            IN_3D(share * NB_MAD(HOURGLASS, own.z.w - theirs.z.w, pull.z + push.z))};
}

INLINE traction_terms traction_with_images(const Context *context, const Particle *self, Neighbor other) {
    RETURN_WITH_IMAGES(traction, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return traction_terms_of(context, self, other);
}

INLINE traction_terms traction_pair(const Context *context, const Particle *self, Neighbor other,
                                    force_terms force) {
    traction_terms terms = traction_with_images(context, self, other);
#if SOLIDS_ARE_THIN
    if (IS_BY_EDGE(self->low.w)) {
        lanes is_walls = is_one_sided(self, other);
        terms.wall_x = is_walls ? terms.x : (real)0.0f;
        terms.wall_y = is_walls ? terms.y : (real)0.0f;
        terms.wall_z = is_walls ? terms.z : (real)0.0f;
    }
#endif
    return terms;
}

INLINE void traction_update(const Context *context, Particle *self, traction_sums sums, force_sums force) {
    if (self->holder || !CARRIES_STRESS(self->low.w)) return;
    self->mass = own_mass_ratio(context->params, self->low.w);
    float per_sum = context->dt * context->params.gradient / self->mass;
    self->velocity += per_sum * (float3)(sums.x, sums.y, sums.z);
#if SOLIDS_ARE_THIN
    react_on_wall(context, self, per_sum * (float3)(sums.wall_x, sums.wall_y, sums.wall_z));
#endif
}
