/* The pull of the contact line on a wall particle, as a term of the load stage. */

INLINE contact_line_sums contact_line_bounds(const Context *context, const Particle *self) {
    float bound = IMAGES_BOUND * MOST_LINE_LOAD;
    return (contact_line_sums){bound, bound, IN_3D(bound)};
}

INLINE contact_line_terms contact_line_terms_of(const Context *context, const Particle *self,
                                                Neighbor other) {
    real4 pull = RECORD_OF(context, other, contact);
    real weight = weight_at(other);
    return (contact_line_terms){weight * pull.x, weight * pull.y, IN_3D(weight * pull.z)};
}

INLINE contact_line_terms contact_line_pair(const Context *context, const Particle *self, Neighbor other,
                                            load_terms load) {
    RETURN_WITH_IMAGES(contact_line, TAG_IS_THIN_WALL(self->low.w), as_borne)
    return contact_line_terms_of(context, self, other);
}

/* In the units of the stage's own sums, to which its update adds it. */
INLINE void contact_line_update(const Context *context, Particle *self, contact_line_sums sums,
                                load_sums load) {
    Params p = context->params;
    self->line_pull = p.capillarity * p.lattice_weight / p.gradient * (float3)(sums.x, sums.y, sums.z);
}
