/* What happens where a surface meets a wall: the contact angle, the friction of the contact line, and its
 * pull. */

/* Of the kernel. A particle with less wall in it gives the wall no more load for each weight. */
#define LEAST_WALL 0.005f

/* A bound on that load, several times what a contact line at rest gives. */
#define MOST_LINE_LOAD 512.0f

typedef struct {
    float3 away;
    float share;  /* of the kernel */
    float cosine; /* through the particle's own fluid */
    float height;
    /* Times the part of `capillary` that is along the wall, the length of contact line in each volume. */
    float line;
} Contact;

/* Over a wedge, the product of the wall's gradient and that part sums to (1 - angle / 2 pi) / 4. */
INLINE Contact contact_of(const Particle *self) {
    float4 contact = self->state.contact;
    if (DOT(contact, contact) == 0.0f) return (Contact){(float3)0.0f};
    float share = size_of(contact.xyz);
    Profile profile = profile_at(share);
    return (Contact){direction_of(contact.xyz), share, contact.w, profile.depth,
                     4.0f * profile.steepness / (1.0f - 0.5f * acospi(contact.w))};
}

/* The curvature that gives Young's force, unless the surface would meet the wall at the contact angle by
 * going on as it is bent. */
INLINE float bend_by_wall(Params p, Contact wall, float3 normal, float bend) {
    float cosine = dot(normal, wall.away), at_wall = cosine - bend * (wall.height + p.layer_depth * cosine);
    /* The shift closes a narrow wedge of air, so an obtuse angle is held up to twice as firmly. */
    float firmness = 1.0f + fmax(-wall.cosine, 0.0f);
    return 0.5f * firmness * wall.line * (at_wall - wall.cosine) / (DIMENSIONS - 1);
}

/* A wall that sticks has a mirrored velocity, which differs twice as much. */
INLINE real3 slip_past(const Particle *self, Neighbor other) {
    real weight = weight_at(other) * volume_of(other);
    weight = TAG_STICKS(other.tag) ? 0.5f * weight : weight;
    return stretched(other.solid ? weight : (real)0.0f, relative_velocity(self, other));
}

/* The tip of a wedge is a few particles, which would rattle and break away. So they are damped as fast as
 * ripples go, the more as the angle differs from a right one. */
INLINE float3 line_friction(const Context *context, const Particle *self, Contact wall, float3 slip) {
    Params p = context->params;
    float rate = fabs(wall.cosine) * ripple_rate(context, self) * self->state.capillary.w *
                 ramp(size_of(self->state.surface.xyz), FAINT, DISTINCT);
    return rate * p.lattice_weight * own_mass_ratio(p, self->low.w) / (p.capillarity + 1e-30f) *
           (slip - dot(slip, wall.away) * wall.away);
}

/* For each weight of wall, by which load.cl shares it out. The line pulls along the surface. The load stage
 * also has the pressure of particles that overhang the line, whose jump is taken out here. */
INLINE float3 load_on_walls(Params p, const Particle *self, Contact wall, float bend, float3 friction) {
    float3 outward = self->state.capillary.xyz, along = outward - dot(outward, wall.away) * wall.away;
    float extent = size_of(along) * ramp(size_of(outward), FAINT, DISTINCT) * wall.line,
          sine = sqrt(1.0f - wall.cosine * wall.cosine);
    float overhang = -p.layer_depth * wall.cosine / fmax(sine, 0.25f);
    float3 pull = (sine + (DIMENSIONS - 1) * bend * overhang) * wall.away - wall.cosine * direction_of(along);
    float3 load = (self->state.surface.w * extent * pull - friction) / fmax(wall.share, LEAST_WALL);
    return clamp(load, -MOST_LINE_LOAD, MOST_LINE_LOAD);
}
