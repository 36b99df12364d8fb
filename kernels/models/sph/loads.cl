/* The fluid's force on a wall particle: the reaction to the force stage, less any background pressure. */

/* The sums of the first solid. */
#define LOAD_TOTALS(context) ((context)->load_totals + 2 * (context)->load_order.first_sum)

INLINE bool load_begin(const Context *context, Particle *self) {
    return !(SOLIDS_ARE_FREE && context->load_order.free_only &&
             !context->poses[TAG_SPECIES(self->low.w)].is_free);
}

INLINE load_sums load_bounds(const Context *context, const Particle *self) {
    float bound = force_bound(context, self);
    return (load_sums){bound, bound, IN_3D(bound)};
}

INLINE load_terms load_terms_of(const Context *context, const Particle *self, Neighbor other) {
    Params p = context->params;
    PICK(real, p, viscosity, other.tag, viscosity);
    lanes has_friction = TAG_STICKS((lanes)self->low.w);
    if (SOLIDS_ARE_THIN && TAG_IS_THIN_WALL(self->low.w)) viscosity *= 2.0f;
    real3 force =
        force_between(p, self, other, deviation_felt_by(context, self, other) + other.scalar, has_friction,
                      mass_ratio_of(p, other.tag), viscosity, drag_of(p, self->low.w));
    return (load_terms){force.x, force.y, force.z};
}

INLINE load_terms load_pair(const Context *context, const Particle *self, Neighbor other) {
    RETURN_WITH_IMAGES(load, TAG_IS_THIN_WALL(self->low.w), as_borne)
    return load_terms_of(context, self, other);
}

/* In units of the pressure unit times a volume, for each radius. */
INLINE void load_update(const Context *context, Particle *self, load_sums sums) {
    Params p = context->params;
    float per_sum = p.gradient / context->space->radii_per_length / p.sound_speed_squared;
    float3 force = (float3)(sums.x, sums.y, sums.z) *
                   (per_sum * TAG_VOLUME(self->low.w, convert_float) / (1.0f + self->scalar));
    int solid = TAG_SPECIES(self->low.w);
    add_load(LOAD_TOTALS(context), solid,
             arm_from(context->space, LONG3(context->poses[solid].center), self->position), force);
}
