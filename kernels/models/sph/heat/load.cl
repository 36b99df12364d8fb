/* The heat that a wall particle gives to the fluid, as a term of the load stage. */

INLINE heat_load_sums heat_load_bounds(const Context *context, const Particle *self) {
    return (heat_load_sums){heat_flow_bound(context->params)};
}

INLINE heat_load_terms heat_load_terms_of(const Context *context, const Particle *self, Neighbor other) {
    return (heat_load_terms){heat_flow(context, self, other, mass_ratio_of(context->params, other.tag))};
}

INLINE heat_load_terms heat_load_pair(const Context *context, const Particle *self, Neighbor other,
                                      load_terms load) {
    RETURN_WITH_IMAGES(heat_load, TAG_IS_THIN_WALL(self->low.w), as_borne)
    return heat_load_terms_of(context, self, other);
}

INLINE void heat_load_update(const Context *context, Particle *self, heat_load_sums sums, load_sums load) {
    float heat = -sums.flow / context->params.temperature_range * TAG_VOLUME(self->low.w, convert_float) /
                 COMPRESSION(context->params, self->scalar);
    add_to_sum(LOAD_TOTALS(context), NB_LOAD_SUMS * TAG_SPECIES(self->low.w) + NB_LOAD_HEAT,
               (long)(heat * NB_LOAD_UNIT));
}
