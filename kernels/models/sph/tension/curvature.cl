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

INLINE curvature_sums curvature_bounds(const Context *context, const Particle *self) {
    float d = 2.0f * NB_PEAK_SLOPE * STEEPEST, corner = TRIPLE_LINES ? M_PI_F * d : 0.0f;
    float slip = 2.0f * speed_bound(context);
    return (curvature_sums){d, d, corner, corner, IN_3D(corner), slip, slip, IN_3D(slip)};
}

INLINE curvature_terms curvature_pair(const Context *context, const Particle *self, Neighbor other) {
    real4 theirs = RECORD_OF(context, other, surface);
    float3 own = direction_of(self->state.surface.xyz);
    real size = fast_sqrt(DOT(theirs, theirs)), per_size = fast_divide(1.0f, size + 1e-20f);
    real3 d = other.offset;
    real facing = fmin(fmax(DOT(own, theirs) * per_size + 0.5f, 0.0f), 1.0f),
         weight = shares_surface(self, other) ? slope_at(other) * size * facing : (real)0.0f;
    real own_rise = DOT(own, d), rise = DOT(theirs, d) * per_size, across = 0.5f * (own_rise + rise);
    real3 gain = stretched(weight * (CORNER_OF(context, other) - OWN_CORNER(self)), d);
    real3 slip = slip_past(self, other);
    return (curvature_terms){weight * (rise - own_rise),
                             weight * (other.distance_squared - across * across),
                             gain.x,
                             gain.y,
                             gain.z,
                             slip.x,
                             slip.y,
                             slip.z};
}

/* Of the normals' turning, the part that the corner at a triple line should have. */
INLINE float turn_at_corner(curvature_sums s, float3 normal) {
    float3 gain = (float3)(s.gain_x, s.gain_y, s.gain_z);
    return TRIPLE_LINES ? size_of(gain - dot(gain, normal) * normal) : 0.0f;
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
    float per_span = 1.0f / fmax(s.span, LEAST_SPAN), turn = s.turn - turn_at_corner(s, normal),
          bend = clamp(turn * per_span, -MOST_BEND(p), MOST_BEND(p));
    Contact wall = contact_of(self);
    float usual = follow_bend(context, self, bend),
          is_surface = size_of(own.xyz) / (size_of(outward) + 1e-20f);
    bend = mix(is_surface * (bend + bend_by_wall(p, wall, normal, bend) + self->state.bend.w), usual,
               ramp(usual * p.pitch, SMALL_BEND, TINY_BEND));
    /* It was found at the particles, which lie under the surface. */
    bend /= fmax(1.0f + p.layer_depth * usual, 0.6f);

    float3 force = -2.0f * (DIMENSIONS - 1) * own.w * bend * outward;
    float3 friction = line_friction(context, self, wall, (float3)(s.slip_x, s.slip_y, s.slip_z));
    self->state.contact.xyz = load_on_walls(p, self, wall, bend, friction);
    self->state.capillary.xyz = p.capillarity / own_mass_ratio(p, self->low.w) * (force + friction);
}
