/* Springs between particles. They are listed by id, less the first that has any, and from both ends. */

/* The acceleration that a particle's bonds add, and the strength that they give; none without any. */
INLINE float4 bond_pull(const Context *context, const Particle *self) {
    ulong bonded = context->arrays.id[self->index] - context->bonded_ids.first;
    return bonded < context->bonded_ids.count ? context->bond_pulls[bonded] : (float4)0.0f;
}

/* `places` must have been cleared. Each becomes the particle's position, and then its species plus one. */
GROUP_KERNEL void locate_bonded(NbRange range, NbRange bonded_ids, const global int4 *restrict low,
                                const global int4 *restrict high, const global ulong *restrict id,
                                global long4 *restrict places) {
    FOR_MY_PARTICLES (i, range) {
        ulong bonded = id[i] - bonded_ids.first;
        if (bonded < bonded_ids.count && !STANDING(high[i].w))
            places[bonded] = (long4)(position_join(low[i], high[i]), TAG_SPECIES(low[i].w) + 1);
    }
}

/* Lengths are in radii, and 0 once broken. Both ends compute the same bits, so they break together. Each kind
 * has the acceleration for a strain of one, and the strain that breaks it. A pull ends with the particle's
 * strength: the tension that it bears, over its density. */
GROUP_KERNEL void pull_bonds(NbRange range, NbDeviceSpace space, float spacing,
                             const global float2 *restrict kinds, const global long4 *restrict places,
                             const global uint *restrict starts, const global uint *restrict partners,
                             global float *restrict lengths, global float4 *restrict pulls,
                             global uint *restrict broken) {
    FOR_MY_PARTICLES (bonded, range) {
        float4 pull = 0.0f;
        long4 own = places[bonded];
        if (own.w) {
            float2 kind = kinds[own.w - 1];
            float strength = 3.0f * kind.x * spacing / space.radii_per_length * kind.y /
                             max(starts[bonded + 1] - starts[bonded], 1U);
            for (uint k = starts[bonded]; k < starts[bonded + 1]; k++) {
                long4 place = places[partners[k]];
                float rest = lengths[k];
                if (rest == 0.0f || !place.w) continue;
                float3 offset = arm_from(&space, own.xyz, place.xyz);
                float length = sqrt(DOT(offset, offset)), stretch = length - rest;
                if (stretch > kind.y * rest) {
                    lengths[k] = 0.0f;
                    if (partners[k] > bonded) atomic_inc(broken);
                    continue;
                }
                /* With these weights a square or cubic lattice is equally stiff in all directions. */
                float weight = DIMENSIONS == 3 ? 1.0f : 2.0f / pown(fmax(rest / spacing, 1.0f), 2);
                pull.xyz += kind.x * weight * stretch / spacing / (length + 1e-20f) * offset;
                pull.w += strength;
            }
        }
        pulls[bonded] = pull;
    }
}
