/* The second pass of surface tension: it smooths the normals and the curvatures along the surface, and finds
 * the shift that keeps the surface sharp. */

/* The curvature is smoothed over the kernel by each of the three passes. What that takes away is given
 * back, up to this share of the usual curvature. More would be mostly noise. */
#define SMOOTHINGS 3.0f
#define MOST_RESTORED 0.05f

/* Between two fluids both sides shift, and the whole rate would overshoot. */
#define MOST_SHARPENING (FLUIDS > 1 ? 0.5f : 1.0f)

INLINE smoothing_sums smoothing_bounds(const Context *context, const Particle *self) {
    float bend = STEEPEST * MOST_BEND(context->params);
    return (smoothing_sums){STEEPEST,
                            STEEPEST,
                            IN_3D(STEEPEST),
                            STEEPEST,
                            bend,
                            bend,
                            bend,
                            TRIPLE_LINES ? M_PI_F * STEEPEST : 0.0f};
}

/* The far side of a film is left out of the normal, by a particle that knows which side it is on. */
INLINE smoothing_terms smoothing_pair(const Context *context, const Particle *self, Neighbor other) {
    real4 theirs = RECORD_OF(context, other, surface), bend = RECORD_OF(context, other, bend);
    float3 own = self->state.surface.xyz;
    real size = fast_sqrt(DOT(theirs, theirs)),
         weight = shares_surface(self, other) ? weight_at(other) : (real)0.0f;
    real opposed =
        fmin(fmax(fast_divide(-2.0f * DOT(own, theirs), size_of(own) * size + 1e-20f), 0.0f), 1.0f);
    real alike = weight * (1.0f - opposed * ramp(size_of(own), 1.5f * DISTINCT, 5.0f * DISTINCT)),
         area = weight * size;
    return (smoothing_terms){
        alike * theirs.x, alike * theirs.y, alike * theirs.z, area,
        area * bend.x,    area * bend.y,    area * bend.z,    area * CORNER_OF(context, other)};
}

/* Nothing in a jump of pressure keeps the particles of a surface in order, and in disorder they would feed
 * waves. So they shift until their gradient is that of a flat surface at their depth, as fast as ripples go.
 * Spray and films are too unlike one. */
INLINE void sharpen(const Context *context, Particle *self, float3 normal, float agreement) {
    float3 push = self->state.sharpening.xyz - self->state.capillary.w * normal;
    float rate = fmin(ripple_rate(context, self) * context->params.held_steps * context->dt, MOST_SHARPENING);
    if (is_never_inside(context, self)) rate = 0.0f;
    self->state.sharpening = rate * ramp(agreement, 0.5f, 0.8f) * (float4)(push, 1.0f);
}

INLINE void smoothing_update(const Context *context, Particle *self, smoothing_sums s) {
    Params p = context->params;
    float size = size_of(self->state.surface.xyz), own_area = KERNEL_WEIGHT(0.0f, 0.0f) * size,
          per_area = 1.0f / (s.area + own_area + 1e-6f);
    float3 mean = (float3)(s.x, s.y, s.z) + KERNEL_WEIGHT(0.0f, 0.0f) * self->state.surface.xyz;
    sharpen(context, self, direction_of(mean), size_of(mean) * per_area);
    self->state.surface.xyz =
        size * ramp(size_of(mean) * p.lattice_weight, 0.5f * FAINT, 0.5f * DISTINCT) * direction_of(mean);
#if TRIPLE_LINES
    OWN_CORNER(self) = (s.corner + own_area * OWN_CORNER(self)) * per_area;
#endif

    /* What one more smoothing takes from a smooth curvature is what each of the others did. */
    float3 last = self->state.bend.xyz,
           bend = ((float3)(s.usual, s.last, s.smoothed) + own_area * last) * per_area;
    float most = MOST_RESTORED * fabs(bend.x);
    self->state.bend = (float4)(bend.x, last.y, bend.y, clamp(SMOOTHINGS * (last.z - bend.z), -most, most));
}
