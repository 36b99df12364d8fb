/* Matrices of three rows. In 2D the last row and column are those of the identity, or zero. */

typedef struct {
    float3 x, y, z;
} Tensor;

INLINE float3 tensor_times(Tensor a, float3 v) {
    return (float3)(DOT(a.x, v), DOT(a.y, v), IN_3D(DOT(a.z, v)));
}

/* a times the transpose of b. */
INLINE Tensor tensor_times_transposed(Tensor a, Tensor b) {
    return (Tensor){tensor_times(b, a.x), tensor_times(b, a.y), IN_3D(tensor_times(b, a.z))};
}

INLINE Tensor tensor_scaled(Tensor a, float factor) {
    return (Tensor){factor * a.x, factor * a.y, factor * a.z};
}

INLINE Tensor tensor_plus(Tensor a, float factor, Tensor b) {
    return (Tensor){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

INLINE float sum_of_squares(Tensor a) {
    return DOT(a.x, a.x) + DOT(a.y, a.y) + IN_3D(DOT(a.z, a.z));
}

/* The symmetric tensor with no trace that has these components. 2D has only the first two. */
INLINE Tensor deviator_from(float xx, float xy, float yy, float xz, float yz) {
    if (DIMENSIONS == 2) return (Tensor){(float3)(xx, xy, 0.0f), (float3)(xy, -xx, 0.0f), (float3)0.0f};
    return (Tensor){(float3)(xx, xy, xz), (float3)(xy, yy, yz), (float3)(xz, yz, -xx - yy)};
}

/* Twice the deviatoric rate of strain, from a gradient of velocity. */
INLINE Tensor shearing_of(Tensor g) {
    float mean = (g.x.x + g.y.y + IN_3D(g.z.z)) / DIMENSIONS;
    return deviator_from(2.0f * (g.x.x - mean), g.x.y + g.y.x, 2.0f * (g.y.y - mean), g.x.z + g.z.x,
                         g.y.z + g.z.y);
}

INLINE float3 spin_of(Tensor g) {
    return 0.5f * (float3)(IN_3D(g.z.y - g.y.z), IN_3D(g.x.z - g.z.x), g.y.x - g.x.y);
}

/* By a small angle about its own direction. Cayley's form is an exact rotation, so no stress grows by it. */
INLINE Tensor rotation_by(float3 angle) {
    float3 a = 0.5f * angle;
    float squared = dot(a, a), f = 2.0f / (1.0f + squared), same = 1.0f - f * squared;
    return (Tensor){f * (a.x * a + (float3)(0.0f, -a.z, a.y)) + (float3)(same, 0.0f, 0.0f),
                    f * (a.y * a + (float3)(a.z, 0.0f, -a.x)) + (float3)(0.0f, same, 0.0f),
                    f * (a.z * a + (float3)(-a.y, a.x, 0.0f)) + (float3)(0.0f, 0.0f, same)};
}

INLINE Tensor symmetric_turned(Tensor a, Tensor rotation) {
    return tensor_times_transposed(tensor_times_transposed(rotation, a), rotation);
}

/* The neighbors' spread is the identity in a full kernel. A sheet or a thread of spray has less than this
 * across it, and there the gradient fades to nothing. */
#define THINNEST_SPREAD 0.02f

typedef struct {
    Tensor inverse;
    float least; /* from a third of the least spread in any direction, to all of it if that is small */
} Spread;

INLINE Spread invert_spread(Tensor m, float added) {
    m.x.x += added;
    m.y.y += added;
    m.z.z = DIMENSIONS == 3 ? m.z.z + added : 1.0f;
    Tensor adjugate = {cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
    float determinant = fmax(dot(m.x, adjugate.x), 1e-12f);
    float trace = adjugate.x.x + adjugate.y.y + IN_3D(adjugate.z.z);
    return (Spread){tensor_scaled(adjugate, 1.0f / determinant), determinant / fmax(trace, 1e-4f)};
}

INLINE Spread spread_of(Tensor moments) {
    Spread spread = invert_spread(moments, 0.0f);
    return spread.least < THINNEST_SPREAD ? invert_spread(moments, THINNEST_SPREAD - spread.least) : spread;
}

/* For a stage that starts with the sums of d e and of dv e: d is the offset, e that times a weight, and dv
 * the relative velocity (u, v, w). */
#define FIT_TERMS(d, dv) d.x, d.x, d.x, d.y, d.y, d.z, dv.x, dv.x, dv.x, dv.y, dv.y, dv.y, dv.z, dv.z, dv.z
#define FIT_FACTORS(e) e.x, e.y, e.z, e.y, e.z, e.z, e.x, e.y, e.z, e.x, e.y, e.z, e.x, e.y, e.z
#define FIT_BOUNDS(d, u)                                                                                     \
    d, d, IN_3D(d), d, IN_3D(d), IN_3D(d), u, u, IN_3D(u), u, u, IN_3D(u), IN_3D(u), IN_3D(u), IN_3D(u)
#define MOMENTS_IN(s)                                                                                        \
    ((Tensor){(float3)((s).xx, (s).xy, (s).xz), (float3)((s).xy, (s).yy, (s).yz),                            \
              (float3)((s).xz, (s).yz, (s).zz)})
#define MOTION_IN(s)                                                                                         \
    ((Tensor){(float3)((s).ux, (s).uy, (s).uz), (float3)((s).vx, (s).vy, (s).vz),                            \
              (float3)((s).wx, (s).wy, (s).wz)})
