/* Surface tension is a jump of pressure, of the tension times the curvature. Each fluid finds its own
 * surface, in three passes: this one, smoothing.cl and curvature.cl. docs/surface_tension.md has the
 * formulas. Lengths are in radii, and tensions are shares of the largest. A particle keeps six records:
 *
 *   surface     the outward normal, times the size of the gradient that the jump acts through; its tension
 *   capillary   that gradient, which the last pass turns into the acceleration; and a flat surface's
 *   bend        mean curvatures: the usual one, the last, the last smoothed, and what smoothing took away
 *   sharpening  what the shift is to have besides its own push; and how much of it acts at a surface
 *   meniscus    the plane in which the surface goes on into a wall: its normal, and how far away it is
 *   contact     the way from the walls, times their share of the kernel; and the contact angle's cosine. The
 *               last pass turns the first into the contact line's pull on them
 *
 * Where two liquids meet air, the outline of each has a corner, whose angle follows from the three tensions.
 * Then a particle also keeps `corner`: how far round that it is, in radians from the side of the air. */

#if TRIPLE_LINES
#define OWN_CORNER(self) ((self)->state.corner)
#define CORNER_OF(context, other) STATE_OF(context, other, corner)
#else
#define OWN_CORNER(self) 0.0f
#define CORNER_OF(context, other) 0.0f
#endif

/* Below a flat surface, a particle with a share e of its kernel beyond that lies at the depth (1 - e)^k -
 * e^k. With this k, the slope at the surface is the kernel's integral over a plane through its middle. */
#define PROFILE_POWER 0.192f

/* Bounds for a gradient, which is at most 1.5 at a flat surface; and for a curvature. */
#define STEEPEST 3.0f
#define MOST_BEND(p) (1.0f / (p).pitch)

/* A smaller gradient may be only a flaw in the packing. */
#define FAINT 0.015f
#define DISTINCT 0.06f

typedef struct {
    float depth, steepness;
} Profile;

INLINE Profile profile_at(float beyond) {
    float e = clamp(beyond, 1e-6f, 0.99f), a = powr(1.0f - e, PROFILE_POWER), b = powr(e, PROFILE_POWER);
    return (Profile){a - b, 1.0f / (PROFILE_POWER * (a / (1.0f - e) + b / e))};
}

INLINE float size_of(float3 v) {
    return sqrt(DOT(v, v));
}

INLINE float3 direction_of(float3 v) {
    return v * (1.0f / (size_of(v) + 1e-20f));
}

INLINE real3 stretched(real factor, real3 v) {
    return (real3){factor * v.x, factor * v.y, IN_3D(factor * v.z)};
}

INLINE lanes is_same_fluid(const Particle *self, Neighbor other) {
    return FLUIDS == 1 ? !other.solid : !other.solid & (TAG_MATERIAL(other.tag) == TAG_MATERIAL(self->low.w));
}

/* Whether a neighbor may be part of the same surface. */
INLINE lanes shares_surface(const Particle *self, Neighbor other) {
#if SOLIDS_ARE_THIN
    if (TAG_IS_BY_THIN_WALL(self->low.w) && !IS_BY_EDGE(self->low.w))
        return is_same_fluid(self, other) & !is_behind_wall(self, other);
#endif
    return is_same_fluid(self, other);
}

/* Of capillary waves at the scale of a spacing, in radians for each second. */
INLINE float ripple_rate(const Context *context, const Particle *self) {
    Params p = context->params;
    return sqrt(p.capillarity * self->state.surface.w * context->space->radii_per_length /
                (own_mass_ratio(p, self->low.w) * p.pitch)) /
           p.pitch;
}

/* ---- Sums: over all neighbors, the walls, their dry part, and other fluids ---- */

INLINE outline_sums outline_bounds(const Context *context, const Particle *self) {
    float d = PEAK_VOLUME * NB_PEAK_SLOPE, w = PEAK_VOLUME;
    float mixed_d = FLUIDS > 1 ? d : 0.0f, mixed_w = FLUIDS > 1 ? w : 0.0f;
    return (outline_sums){d,
                          d,
                          IN_3D(d),
                          w,
                          d,
                          d,
                          IN_3D(d),
                          d,
                          d,
                          IN_3D(d),
                          w,
                          mixed_d,
                          mixed_d,
                          IN_3D(mixed_d),
                          .foreign = mixed_w,
                          .tension = mixed_w,
                          .signed_tension = mixed_w,
                          .corner = TRIPLE_LINES ? M_PI_F * w : 0.0f,
                          .wall = w,
                          .cosine = w};
}

/* A wall stands for more of the fluid, up to the meniscus. */
INLINE real dry_share(const Context *context, const Particle *self, Neighbor other) {
    float4 plane = self->state.meniscus;
    if (DOT(plane, plane) == 0.0f) return 0.0f;
    real beyond = (DOT(plane, other.offset) - plane.w) * (1.0f / context->params.pitch);
    return other.solid ? fmin(fmax(0.5f + beyond, 0.0f), 1.0f) : (real)0.0f;
}

INLINE outline_terms outline_terms_of(const Context *context, const Particle *self, Neighbor other) {
    const global float4 *rows = context->tensions;
    real weight = weight_at(other) * volume_of(other), dry = dry_share(context, self, other);
    real is_wall = other.solid ? (real)1.0f : (real)0.0f,
         is_foreign = other.solid | is_same_fluid(self, other) ? (real)0.0f : (real)1.0f;
    real3 all = stretched(share_of(context->params, other), other.offset), wall = stretched(is_wall, all),
          to_dry = stretched(dry, all), foreign = stretched(is_foreign, all);
    real4 pair = table_rows(rows + NB_TENSION_ROW(TAG_MATERIAL(self->low.w), 0), TAG_MATERIAL(other.tag));
    real tension = is_foreign * weight * pair.x;
    real cosine = table_rows(rows + NB_FIRST_WETTING_ROW, other.solid ? TAG_SPECIES(other.tag) : (lanes)0).x;
    return (outline_terms){all.x,
                           all.y,
                           all.z,
                           weight,
                           wall.x,
                           wall.y,
                           wall.z,
                           to_dry.x,
                           to_dry.y,
                           to_dry.z,
                           dry * weight,
                           foreign.x,
                           foreign.y,
                           foreign.z,
                           .foreign = is_foreign * weight,
                           .tension = fabs(tension),
                           .signed_tension = tension,
                           .corner = is_foreign * weight * pair.y,
                           .wall = is_wall * weight,
                           .cosine = is_wall * weight * cosine};
}

INLINE outline_terms outline_pair(const Context *context, const Particle *self, Neighbor other) {
    RETURN_WITH_IMAGES(outline, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return outline_terms_of(context, self, other);
}

/* ---- The update ---- */

typedef struct {
    float3 to_gap;  /* the gradient of what is neither fluid nor wall */
    float3 outward; /* and of all that lies beyond the surface, which inside the water is only other fluid */
    float tension;  /* negative if the fluid beyond is the denser */
    float corner;
} Outline;

INLINE float4 own_tension_row(const Context *context, const Particle *self) {
    return context->tensions[NB_TENSION_ROW(TAG_MATERIAL(self->low.w), TAG_MATERIAL(self->low.w))];
}

INLINE Outline outline_of(const Context *context, const Particle *self, outline_sums s) {
    float per_sum = context->params.gradient / context->space->radii_per_length;
    float3 to_gap = -per_sum * (float3)(s.x, s.y, s.z),
           to_foreign = per_sum * (float3)(s.foreign_x, s.foreign_y, s.foreign_z);
#if HAS_OPENINGS
    /* A buffer ends, but not in air. */
    if (self->holder) to_gap *= 1.0f - fabs(FLOAT3(OPENING_OF(context, self)->inward));
#endif
    float3 to_air = (1.0f - OWN_INSIDE(self)) * to_gap, outward = to_air + to_foreign;
    float tension = own_tension_row(context, self).x, corner = 0.0f;
    if (FLUIDS > 1 && s.foreign > 0.0f) {
        float air = size_of(to_air) * ramp(size_of(to_air), DISTINCT, 5.0f * DISTINCT);
        float share = size_of(to_foreign) / (size_of(to_foreign) + air + 1e-20f);
        tension = copysign(mix(tension, fmin(s.tension / s.foreign, 1.0f), share),
                           mix(tension, s.signed_tension / s.foreign, share));
        corner = share * fmin(s.corner / s.foreign, M_PI_F);
    }
    return (Outline){to_gap, outward * fmin(STEEPEST / (size_of(outward) + 1e-20f), 1.0f), tension, corner};
}

INLINE float contact_cosine(outline_sums s) {
    return clamp(s.cosine / (s.wall + 1e-20f), -1.0f, 1.0f);
}

INLINE void meet_walls(Params p, Particle *self, outline_sums s, Outline outline, float depth) {
    float3 away = -direction_of((float3)(s.wall_x, s.wall_y, s.wall_z)),
           along = direction_of(outline.outward - dot(outline.outward, away) * away);
    float cosine = copysign(1.0f, outline.tension) * contact_cosine(s), sine = sqrt(1.0f - cosine * cosine);
    bool has_meniscus = s.wall > 0.0f && size_of(outline.outward) > FAINT;
    self->state.meniscus = has_meniscus ? (float4)(sine * along + cosine * away, depth) : (float4)0.0f;
    self->state.contact = (float4)(away * (s.wall * p.lattice_weight), cosine);
}

/* The depth and the meniscus each follow from the other, and settle within a few steps. */
INLINE void outline_update(const Context *context, Particle *self, outline_sums s) {
    Params p = context->params;
    Outline outline = outline_of(context, self, s);
    float per_weight = p.lattice_weight / COMPRESSION(p, (1.0f + p.creep) * self->scalar);
    float gap = 1.0f - per_weight * (s.weight + KERNEL_WEIGHT(0.0f, 0.0f));
    Profile profile = profile_at((1.0f - OWN_INSIDE(self)) * gap + per_weight * (s.foreign + s.dry));
    float3 whole =
        outline.outward + p.gradient / context->space->radii_per_length * (float3)(s.dry_x, s.dry_y, s.dry_z);
    meet_walls(p, self, s, outline, profile.depth);
    self->state.surface = (float4)(direction_of(whole) * size_of(outline.outward), fabs(outline.tension));
#if TRIPLE_LINES
    self->state.corner = outline.corner;
#endif
    self->state.capillary = (float4)(outline.outward, profile.steepness);
    self->state.sharpening = (float4)(whole - outline.to_gap, 0.0f);
}
