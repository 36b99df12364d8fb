/* The fluid's force on a wall particle: the reaction to its pressure and its friction, less any background
 * pressure. */

/* The sums of the first solid. */
#define LOAD_TOTALS(context) ((context)->load_totals + 2 * (context)->load_order.first_sum)

/* Inside the water nothing pushes back on particles that crowd, so a load would be off by the whole pressure
 * times their excess. That is divided out. This share of the kernel of those next to a wall is fluid. */
#define FLUID_SHARE 0.77f

/* Friction that is not along the line between a pair acts halfway between them, at the surface. At the wall
 * particle, a thin rod would get too little torque. */
#define FRICTION_TURNS (WHOLE_STRESS || DRAGS || STRESSED_FLUIDS)

INLINE bool load_begin(const Context *context, Particle *self) {
#if SOLIDS_ARE_ELASTIC
    if (is_elastic_wall(context->elastic, self->low.w)) return true;
#endif
    return !((SOLIDS_ARE_FREE || SOLIDS_ARE_ELASTIC) && context->load_order.free_only &&
             !context->poses[TAG_SPECIES(self->low.w)].is_free);
}

INLINE load_sums load_bounds(const Context *context, const Particle *self) {
    float bound =
        pressure_bound(context, self) + PEAK_VOLUME * friction_bound(context->params, speed_bound(context));
#if STRESSED_FLUIDS
    bound += 2.0f * PEAK_VOLUME * traction_bound(context->params);
#endif
    float turn = FRICTION_TURNS ? bound : 0.0f;
    return (load_sums){bound, bound, IN_3D(bound), IN_3D(turn), IN_3D(turn), turn};
}

INLINE real crowding_of(const Context *context, Neighbor other) {
    if (!PARTICLES_SHIFT) return 0.0f;
    const real4 none = {0.0f, 0.0f, 0.0f, 0.0f};
    real4 strain = RECORD_OF(context, other, strain),
          shear = DIMENSIONS == 3 ? RECORD_OF(context, other, shear) : none;
    real level_share =
        1.0f -
        fmin(fast_divide(DYNAMIC_PRESSURE(context->params, strain, shear), fmax(other.scalar, 1e-9f)), 1.0f);
    real crowding = INSIDE_OF(context, other) * level_share * (fmax(strain.w, 0.9f) - 1.0f);
    if (SOLIDS_ARE_THIN) crowding = TAG_IS_BY_THIN_WALL(other.tag) ? (real)0.0f : crowding;
    return strain.w < 0.5f ? (real)0.0f : crowding;
}

INLINE load_terms load_terms_of(const Context *context, const Particle *self, Neighbor other) {
    Params p = context->params;
    PICK(real, p, viscosity, other.tag, own_viscosity);
    lanes tag = self->low.w;
    real3 d = other.offset, dv = relative_velocity(self, other);
    real mass_ratio = mass_ratio_of(p, other.tag), viscosity = wall_viscosity(own_viscosity, tag);
    Friction friction = {TAG_MATERIAL(self->low.w) == NB_WALL_STICKS ? mass_ratio * p.damping : (real)0.0f,
                         viscosity + wall_friction(context, tag, dv, own_viscosity, mass_ratio), viscosity};
    Gradient theirs = {0.0f};
    if (SOLIDS_STICK) theirs = findings_of(context, other).gradient;
    real3 left = unexplained(theirs, dv, d);
    real damping = damping_between(friction, other, dv, DOT(left, d));
    real3 force = friction_between(friction, damping, d, dv, transposed_along(theirs, d));
    real own = as_borne_from_gas(context, other, deviation_felt_by(context, self, other));
    real share = fast_divide(slope_at(other) * volume_beside(p, self, other),
                             1.0f + crowding_of(context, other) / FLUID_SHARE);
    real push =
        p.sound_speed_squared *
        (own + returned_scalar(p, own, other.scalar, INSIDE_OF(context, other), AMBIENT_OF(context, other)));
#if STRESSED_FLUIDS
    push = push_if_felt(context, other, push);
#endif
    load_terms terms = {share * (force.x - push * d.x), share * (force.y - push * d.y),
                        IN_3D(share * (force.z - push * d.z))};
    if (FRICTION_TURNS) {
        terms.about_x = IN_3D(0.5f * share * (d.y * force.z - d.z * force.y));
        terms.about_y = IN_3D(0.5f * share * (d.z * force.x - d.x * force.z));
        terms.about_z = 0.5f * share * (d.x * force.y - d.y * force.x);
    }
#if STRESSED_FLUIDS
    real3 pull = stress_on_wall(context, self, other);
    terms = (load_terms){terms.x + pull.x,
                         terms.y + pull.y,
                         terms.z + pull.z,
                         terms.about_x + 0.5f * (d.y * pull.z - d.z * pull.y),
                         terms.about_y + 0.5f * (d.z * pull.x - d.x * pull.z),
                         terms.about_z + 0.5f * (d.x * pull.y - d.y * pull.x)};
#endif
    return terms;
}

INLINE load_terms load_pair(const Context *context, const Particle *self, Neighbor other) {
    RETURN_WITH_IMAGES(load, TAG_IS_THIN_WALL(self->low.w), as_borne)
    return load_terms_of(context, self, other);
}

/* Gives a wall particle a force, and a torque about its own place. The force is in units of the pressure unit
 * times a volume, for each radius. */
INLINE void bear_load(const Context *context, const Particle *self, float3 force, float3 torque) {
    int solid = TAG_SPECIES(self->low.w);
    float3 arm = arm_from(context->space, LONG3(context->poses[solid].center), self->position);
#if SOLIDS_ARE_ELASTIC
    if (is_elastic_wall(context->elastic, self->low.w)) {
        const global NbElasticPoint *point =
            point_of_wall(context->elastic, self->low.w, context->arrays.id[self->index]);
        if (context->load_order.free_only) {
            load_structure(context, point->cell, force);
            return;
        }
        arm = FLOAT3(point->arm);
    }
#endif
    add_wrench(LOAD_TOTALS(context), solid, force, cross(arm, force) + torque);
}

INLINE void load_update(const Context *context, Particle *self, load_sums sums) {
    Params p = context->params;
#if TENSION
    sums.x += self->line_pull.x, sums.y += self->line_pull.y, sums.z += self->line_pull.z;
#endif
    float per_sum = p.gradient / context->space->radii_per_length / p.sound_speed_squared;
    float scale = per_sum * TAG_VOLUME(self->low.w, convert_float) / COMPRESSION(p, self->scalar);
    bear_load(context, self, scale * (float3)(sums.x, sums.y, sums.z),
              scale * (float3)(sums.about_x, sums.about_y, sums.about_z));
}
