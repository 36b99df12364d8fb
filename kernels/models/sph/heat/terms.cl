/* What heat adds to the stages of water. */

/* ---- A wall that is held at a temperature mirrors the fluid's ---- */

INLINE wall_heat_sums wall_heat_bounds(const Context *context, const Particle *self) {
    return (wall_heat_sums){difference_bound(context->params)};
}

INLINE wall_heat_terms wall_heat_pair(const Context *context, const Particle *self, Neighbor other,
                                      wall_terms wall) {
    if (isnan(self->state.temperature)) return (wall_heat_terms){0.0f};
    return (wall_heat_terms){wall.weight * difference_from(context, other, self->state.temperature)};
}

INLINE void wall_heat_update(const Context *context, Particle *self, wall_heat_sums sums, wall_sums wall) {
    float range = context->params.temperature_range;
    self->state.temperature_rest =
        wall.weight > 0.0f ? -clamp(sums.difference / wall.weight, -range, range) : 0.0f;
}

/* ---- Conduction ---- */

/* Into the particle, but for the factors that all its neighbors share. */
INLINE real heat_flow(const Context *context, const Particle *self, Neighbor other, real mass_ratio) {
    real difference = difference_from(context, other, self->state.temperature) - self->state.temperature_rest;
    return isnan(difference) ? (real)0.0f : share_of(context->params, other) * mass_ratio * difference;
}

INLINE float heat_flow_bound(Params p) {
    return PEAK_VOLUME * p.most_mass_ratio * difference_bound(p);
}

INLINE conduction_sums conduction_bounds(const Context *context, const Particle *self) {
    return (conduction_sums){heat_flow_bound(context->params)};
}

INLINE conduction_terms conduction_terms_of(const Context *context, const Particle *self, Neighbor other) {
    return (conduction_terms){heat_flow(context, self, other, pair_mass_ratio(context->params, self, other))};
}

INLINE conduction_terms conduction_pair(const Context *context, const Particle *self, Neighbor other,
                                        force_terms force) {
    RETURN_WITH_IMAGES(conduction, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return conduction_terms_of(context, self, other);
}

/* It comes last, so that the buoyancy of a step is that of the temperature before it. */
INLINE void conduction_update(const Context *context, Particle *self, conduction_sums sums,
                              force_sums force) {
    if (self->holder) return;
    float change =
        context->dt * context->params.conduction * per_force_sum(context->params, self) * sums.flow;
    float old = self->state.temperature, owed = self->state.temperature_rest + change;
    self->state.temperature = old + owed;
    self->state.temperature_rest = owed - (self->state.temperature - old);
}
