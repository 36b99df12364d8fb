/* The fluids of weakly compressible SPH.
 *
 * A particle's scalar is its density deviation, e = rho / rho0 - 1, so that p = rho0 c0^2 e and V = V0 / (1 +
 * e). All fluids share rho0 c0^2, and differ in mass_ratio. With d the offset in radii and t = 1 - |d|,
 * Wendland's kernel gives V0 grad W = gradient * t^3 * d. The upper-case switches are fixed for a run, so
 * that what it does not use costs nothing. */

/* A module that is not used defines nothing. */
#ifndef HEAT
#define HEAT 0
#endif
#ifndef HAS_FORCES
#define HAS_FORCES 0
#endif

/* The largest value of t^3 |d|; and of the volume that a neighbor stands for, while the density is in its
 * allowed range. */
#define PEAK_SLOPE 0.1055f
#define PEAK_VOLUME (2.0f * IMAGES_BOUND)

/* Of the speed of the fastest particle: how fast shifting evens the particles out, and its limit. */
#define SHIFT_RATE 1.0f
#define SHIFT_LIMIT 0.5f

/* The extra push between particles closer than a spacing; and a dither, without which a symmetric flow would
 * squeeze a row of a lattice into a line, having no reason to buckle it either way. */
#define CLUMP_PUSH 0.2f
#define SHIFT_DITHER 0.01f

#define WENDLAND(r) ((1.0f - (r)) * (1.0f - (r)) * ((1.0f - (r)) * (1.0f - (r))) * (4.0f * (r) + 1.0f))

/* A column of the table of fluids, in the row that a tag names. */
#define PICK(type, p, column, tag, result)                                                                   \
    type result = (p).fluids[0].column;                                                                      \
    _Pragma("unroll") for (int k = 1; k < FLUIDS; k++) result =                                              \
        TAG_MATERIAL(tag) == k ? (type)((p).fluids[k].column) : result

INLINE float own_mass_ratio(Params p, int tag) {
    PICK(float, p, mass_ratio, tag, mass_ratio);
    return MIXED ? mass_ratio : 1.0f;
}

INLINE real mass_ratio_of(Params p, lanes tag) {
    PICK(real, p, mass_ratio, tag, mass_ratio);
    return MIXED ? mass_ratio : (real)1.0f;
}

INLINE real volume_of(Neighbor other) {
    return TAG_VOLUME(other.tag, to_real);
}

/* A wall's drag, in the units of a viscosity for each m/s. */
INLINE real drag_of(Params p, lanes tag) {
    real drag = 0.0f;
#if DRAGS
#pragma unroll
    for (int k = 0; k < DRAGS; k++)
        drag = TAG_MATERIAL(tag) == NB_WALL_FIRST_DRAG + k ? (real)(p.rough_walls[k].drag) : drag;
#endif
    return drag;
}

/* The density deviation that still fluid gains in a radius, seen from a frame with this acceleration. */
INLINE float3 hydrostatic_slope(const Context *context, float3 frame) {
    float3 slope = VECTOR(context->params, hydrostatic);
#if HAS_FORCES
    slope += (FLOAT3(context->forces.acceleration) - frame) * context->params.slope_per_acceleration;
#elif SOLIDS_MOVE
    slope += (0.0f - frame) * context->params.slope_per_acceleration;
#endif
    return slope;
}
