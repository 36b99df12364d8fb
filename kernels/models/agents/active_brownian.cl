/* Active Brownian particles, with the formulas of docs/agents.md. The velocity is that of propulsion alone;
 * repulsion and diffusion are a shift. The scalar counts contacts, since a crowd needs shorter steps. */

typedef NbBrownianRow Row;

/* All have the same bound, so that the two of a pair round their terms alike, and push each other equally. */
INLINE repel_sums repel_bounds(const Context *context, const Particle *self) {
    float most = SPECIES ? 1.01f * context->params.most_stiffness : 1.0f;
    return (repel_sums){most, most, IN_3D(most), REPELS};
}

INLINE repel_terms repel_pair(const Context *context, const Particle *self, Neighbor other) {
    real inverse = fast_rsqrt(other.distance_squared + 1e-30f);
#if SPECIES
    real4 theirs = table_rows((const global float4 *)context->table, 2 * TAG_SPECIES(other.tag));
    real diameter = 0.5f * (OWN(context, self).diameter + theirs.y),
         stiffness = OWN(context, self).root_of_stiffness * theirs.z;
    lanes touches = (other.distance_squared < diameter * diameter) & (stiffness > 0.0f);
    real push = touches ? stiffness * NB_MAD(-diameter, inverse, (real)1.0f) : (real)0.0f,
         contacts = touches ? (real)1.0f : (real)0.0f;
#else
    real push = NB_MAD((real)(-OWN(context, self).diameter), inverse, (real)1.0f), contacts = REPELS;
#endif
    return (repel_terms){push * other.offset.x, push * other.offset.y, IN_3D(push * other.offset.z),
                         contacts};
}

INLINE void repel_update(const Context *context, Particle *self, repel_sums sums) {
    float speed = OWN(context, self).speed, stiffness = SPECIES ? 1.0f : OWN(context, self).stiffness;
    if (REPELS) self->scalar = sums.contacts;
    Random random = random_begin(context, self);
    float2 first = draw_normals(&random), second = draw_normals(&random);
    float3 kick = (float3)(first, IN_3D(second.y));
    self->shift = context->dt * stiffness * (float3)(sums.x, sums.y, sums.z) +
                  sqrt(2.0f * OWN(context, self).diffusion * context->dt) * kick;
    /* A solid stops a swimmer, and does not turn it; a reflecting face does. */
    float3 heading = heading_of(self);
    swim(context, self, heading, speed);
    heading *= self->mirror;

#if DIMENSIONS == 2
    float angle = second.x;
#else
    float2 tilt = draw_normals(&random);
    float angle = sqrt(dot(tilt, tilt));
#endif
    float3 side = across(heading, IN_3D(draw_uniform(&random)));
    self->velocity =
        speed * unit_or(turned(heading, side,
                               sqrt(2.0f * OWN(context, self).rotational_diffusion * context->dt) * angle),
                        heading);
}
