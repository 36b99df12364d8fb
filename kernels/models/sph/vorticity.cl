/* The curl of the velocity gradient that best fits the fluid neighbors, weighted as in the kernel's own
 * gradient. The fit is exact for a linear flow wherever the neighbors lie, so also at a wall or a free
 * surface. With d the offset and (u, v, w) the relative velocity, the sums are those of d d and of (u, v, w)
 * d. */

/* As a share of the neighbors' whole spread. A sheet or a thread of spray has less across it, and there the
 * gradient fades to nothing. */
#define LEAST_SPREAD 0.02f

INLINE vorticity_sums vorticity_bounds(const Context *context, const Particle *self) {
    float d = NB_PEAK_SLOPE, u = NB_PEAK_SLOPE * 2.0f * context->peak[NB_PEAK_SPEED];
    return (vorticity_sums){d,        d, IN_3D(d), d,        IN_3D(d), IN_3D(d), u,       u,
                            IN_3D(u), u, u,        IN_3D(u), IN_3D(u), IN_3D(u), IN_3D(u)};
}

INLINE vorticity_terms vorticity_pair(const Context *context, const Particle *self, Neighbor other) {
    real weight = in_sight(self, other, slope_at(other));
    real3 d = other.offset, dv = relative_velocity(self, other),
          e = {weight * d.x, weight * d.y, weight * d.z};
    return (vorticity_terms){d.x * e.x,  d.x * e.y,  d.x * e.z,  d.y * e.y,  d.y * e.z,
                             d.z * e.z,  dv.x * e.x, dv.x * e.y, dv.x * e.z, dv.y * e.x,
                             dv.y * e.y, dv.y * e.z, dv.z * e.x, dv.z * e.y, dv.z * e.z};
}

/* Of a symmetric matrix with a trace of 1 in the run's dimensions: its adjugate's rows, and its determinant.
 */
INLINE float find_adjugate(vorticity_sums s, float trace, float added, float3 *rows) {
    float3 x = (float3)(s.xx, s.xy, s.xz) / trace, y = (float3)(s.xy, s.yy, s.yz) / trace,
           z = (float3)(s.xz, s.yz, s.zz) / trace;
    x.x += added;
    y.y += added;
    z.z = DIMENSIONS == 3 ? z.z + added : 1.0f;
    rows[0] = cross(y, z);
    rows[1] = cross(z, x);
    rows[2] = cross(x, y);
    return dot(x, rows[0]);
}

INLINE void vorticity_update(const Context *context, Particle *self, vorticity_sums sums) {
    float trace = sums.xx + sums.yy + sums.zz;
    float3 rows[3], curl = 0.0f;
    if (trace > 0.0f) {
        /* The determinant over the adjugate's trace is about the least spread. */
        float determinant = find_adjugate(sums, trace, 0.0f, rows);
        float least = determinant / fmax(rows[0].x + rows[1].y + IN_3D(rows[2].z), LEAST_SPREAD);
        determinant = find_adjugate(sums, trace, fmax(LEAST_SPREAD - least, 0.0f), rows);
        float3 u = (float3)(sums.ux, sums.uy, sums.uz), v = (float3)(sums.vx, sums.vy, sums.vz),
               w = (float3)(sums.wx, sums.wy, sums.wz);
        curl = (float3)(IN_3D(dot(w, rows[1]) - dot(v, rows[2])), IN_3D(dot(u, rows[2]) - dot(w, rows[0])),
                        dot(v, rows[0]) - dot(u, rows[1]));
        curl *= context->space->radii_per_length / (determinant * trace);
    }
    vstore3(curl, 0, self->derived.vorticity);
}
