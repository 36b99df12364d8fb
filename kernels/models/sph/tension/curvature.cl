/* The last pass of surface tension: the curvature that best fits the turning of the normals, and the force.
 * Curvatures here are means over the directions in the surface. */

/* Of the fit. A particle with less has no surface round it. */
#define LEAST_SPAN 0.002f

/* In ripple times: how long the usual curvature takes to follow. Meanwhile it spreads along the surface. */
#define USUAL_LAG 25.0f

/* For each spacing. A body that is too small to have a shape takes the usual curvature all over, since an
 * uneven one would drive it along. */
#define SMALL_BEND 0.15f
#define TINY_BEND 0.3f

/* The angle's error acts through the product of a wall's gradient and the surface's. This makes its force
 * Young's, since that product sums to three quarters. */
#define YOUNG (4.0f / 3.0f)

/* Of the kernel. A particle with less wall in it gives the wall no more pull for each weight. */
#define LEAST_WALL 0.005f

INLINE curvature_sums curvature_bounds(const Context *context, const Particle *self) {
    float d = 2.0f * NB_PEAK_SLOPE * STEEPEST, mixed = FLUIDS > 1 ? d : 0.0f;
    return (curvature_sums){d, d, mixed, mixed, IN_3D(mixed)};
}

INLINE curvature_terms curvature_pair(const Context *context, const Particle *self, Neighbor other) {
    real4 theirs = RECORD_OF(context, other, surface);
    float3 own = direction_of(self->state.surface.xyz);
    real size = fast_sqrt(DOT(theirs, theirs)), per_size = fast_divide(1.0f, size + 1e-20f);
    real3 d = other.offset;
    real facing = fmin(fmax(DOT(own, theirs) * per_size + 0.5f, 0.0f), 1.0f),
         weight = shares_surface(self, other) ? slope_at(other) * size * facing : (real)0.0f;
    real own_rise = DOT(own, d), rise = DOT(theirs, d) * per_size, across = 0.5f * (own_rise + rise);
    real3 gain = stretched(weight * (theirs.w - self->state.surface.w), d);
    return (curvature_terms){weight * (rise - own_rise), weight * (other.distance_squared - across * across),
                             gain.x, gain.y, gain.z};
}

/* The curvature that a wall adds, unless the surface would meet it at the contact angle by going on as it is
 * bent. */
INLINE float bend_by_wall(Params p, const Particle *self, float bend) {
    float4 contact = self->state.contact;
    if (DOT(contact, contact) == 0.0f) return 0.0f;
    Profile wall = profile_at(size_of(contact.xyz));
    float cosine = dot(direction_of(self->state.surface.xyz), direction_of(contact.xyz));
    float at_wall = cosine - bend * (wall.depth + p.layer_depth * cosine);
    return YOUNG * 2.0f * wall.steepness * (at_wall - contact.w) / (DIMENSIONS - 1);
}

/* The contact line pulls a wall along the surface. Its length is the product of the two gradients, each of
 * which sums to a half; contact_line.cl shares the pull out by the walls' weights. */
INLINE float3 pull_on_walls(const Particle *self) {
    float4 contact = self->state.contact, plane = self->state.meniscus;
    if (DOT(plane, plane) == 0.0f) return 0.0f;
    float wall = size_of(contact.xyz);
    float3 away = direction_of(contact.xyz);
    float line = 4.0f * self->state.capillary.w * profile_at(wall).steepness *
                 ramp(size_of(self->state.surface.xyz), FAINT, DISTINCT);
    return self->state.surface.w * line / fmax(wall, LEAST_WALL) * (away - contact.w * plane.xyz);
}

/* At the start, the usual curvature is the mean of all so far. */
INLINE float follow_bend(const Context *context, Particle *self, float bend) {
    Params p = context->params;
    float rate =
        fmax(ripple_rate(context, self) * context->dt / USUAL_LAG, 1.0f / (context->step->number + 1.0f));
    float usual =
        mix(self->state.bend.x, clamp(bend, -0.5f * MOST_BEND(p), 0.5f * MOST_BEND(p)), fmin(rate, 1.0f));
    self->state.bend.xy = (float2)(usual, clamp(bend, -MOST_BEND(p), MOST_BEND(p)));
    return usual;
}

/* The jump acts through the same gradient as the pressure does, so a surface at rest feels no force at all.
 */
INLINE void curvature_update(const Context *context, Particle *self, curvature_sums s) {
    Params p = context->params;
    float4 own = self->state.surface;
    float3 outward = self->state.capillary.xyz, normal = direction_of(own.xyz);
    float per_span = 1.0f / fmax(s.span, LEAST_SPAN),
          bend = clamp(s.turn * per_span, -MOST_BEND(p), MOST_BEND(p));
    float by_wall = bend_by_wall(p, self, bend);
    float usual = follow_bend(context, self, bend),
          is_surface = size_of(own.xyz) / (size_of(outward) + 1e-20f);
    bend = mix(is_surface * (bend + by_wall + self->state.bend.w), usual,
               ramp(usual * p.pitch, SMALL_BEND, TINY_BEND));
    /* It was found at the particles, which lie under the surface. */
    bend /= fmax(1.0f + p.layer_depth * usual, 0.6f);

    /* The tension changes along the surface where three fluids meet. */
    float3 gain = per_span * size_of(own.xyz) * (float3)(s.gain_x, s.gain_y, s.gain_z);
    float3 force = 2.0f * (DIMENSIONS - 1) * (gain - dot(gain, normal) * normal - own.w * bend * outward);
    self->state.contact.xyz = pull_on_walls(self);
    self->state.capillary.xyz = p.capillarity / own_mass_ratio(p, self->low.w) * force;
}
