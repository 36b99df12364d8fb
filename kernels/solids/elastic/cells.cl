/* The cells of an elastic solid: bricks with a node at each corner, in a total-Lagrangian form.
 * docs/elastic.md has the energy that the forces here derive from.
 *
 * A cell's displacements are split into modes, each numbered by the axes along which it varies: 1, 2 and 4
 * are stretches, 3, 5 and 6 bend or twist it, and 7 warps it. */

#define NODE_STATES(elastic, row)                                                                            \
    (ELASTIC_PART(float4, elastic, NB_NODE_STATES) + (row) * (size_t)(elastic)->head.node_count)

/* Of its volume. A cell that is squeezed further resists no harder, so that it can come back from inside out.
 */
#define LEAST_VOLUME 0.05f

/* The mean of the square of a place in a cell, which runs from -1 to 1. */
#define THIRD (1.0f / 3.0f)

INLINE uint node_at(const Elastic *elastic, uint cell, int corner) {
    return ELASTIC_PART(uint, elastic, NB_CELL_NODES)[corner * elastic->head.cell_count + cell];
}

INLINE float corner_weight(float3 in_cell, int corner) {
    float3 shares = 0.5f + 0.5f * (((int3)corner & (int3)(1, 2, 4)) != 0 ? in_cell : -in_cell);
    return shares.x * shares.y * (DIMENSIONS == 3 ? shares.z : 1.0f);
}

INLINE float3 interpolate(const Elastic *elastic, const global float4 *values, uint cell, float3 in_cell) {
    float3 first = values[node_at(elastic, cell, 0)].xyz, rest = 0.0f;
    FOR_CORNERS (corner)
        rest += corner_weight(in_cell, corner) * (values[node_at(elastic, cell, corner)].xyz - first);
    return first + rest;
}

/* The Walsh transform, from corners to modes if `way` is 1, and from the modes' forces to the corners' if -1.
 */
INLINE void transform_corners(float3 *values, float way) {
#pragma unroll
    for (int bit = 1; bit < CORNERS; bit *= 2) {
        FOR_CORNERS (corner) {
            if (corner & bit) continue;
            float3 low = values[corner], high = values[corner | bit];
            values[corner] = low + way * high;
            values[corner | bit] = high - way * low;
        }
    }
    FOR_CORNERS (corner) values[corner] *= 1.0f / CORNERS;
}

/* The large parts cancel exactly, so steel keeps its strain however far it has gone. */
INLINE void find_modes(const Elastic *elastic, uint cell, const global float4 *small, float3 *modes) {
    const global float4 *large = NODE_STATES(elastic, NB_DISPLACEMENTS);
    uint first = node_at(elastic, cell, 0);
    FOR_CORNERS (corner) {
        uint node = node_at(elastic, cell, corner);
        modes[corner] = (large[node].xyz - large[first].xyz) + (small[node].xyz - small[first].xyz);
    }
    transform_corners(modes, 1.0f);
}

INLINE float3 unit_along(int axis) {
    return (float3)(axis == 0, axis == 1, axis == 2);
}

/* At a cell's center, by columns: the gradient F of the deformation and its cofactor C, each less the
 * identity; and the determinant less 1. */
typedef struct {
    float3 stretch[3], cofactor[3];
    float swelling;
} Deformation;

INLINE Deformation deformation_of(const float3 *modes, float3 scale) {
    float3 x = scale.x * modes[1], y = scale.y * modes[2];
#if DIMENSIONS == 3
    float3 z = scale.z * modes[4];
    Deformation d = {{x, y, z},
                     {(float3)(y.y + z.z, -y.x, -z.x) + cross(y, z),
                      (float3)(-x.y, z.z + x.x, -z.y) + cross(z, x),
                      (float3)(-x.z, -y.z, x.x + y.y) + cross(x, y)}};
#else
    Deformation d = {{x, y}, {(float3)(y.y, -y.x, 0.0f), (float3)(-x.y, x.x, 0.0f)}};
#endif
    d.swelling = d.stretch[0].x + d.cofactor[0].x + DOT(d.stretch[0], d.cofactor[0]);
    return d;
}

/* Each of these adds to `pulls`, the derivative of the energy in a unit of volume by each mode. */

INLINE void add_stretching(const global NbElasticSolid *solid, const Deformation *d, const float *scale,
                           float3 *pulls) {
    float volume = fmax(1.0f + d->swelling, LEAST_VOLUME),
          tension =
              solid->lame * d->swelling + solid->shear * fmax(d->swelling, LEAST_VOLUME - 1.0f) / volume;
#pragma unroll
    for (int axis = 0; axis < DIMENSIONS; axis++)
        pulls[1 << axis] += scale[axis] * (solid->shear * (d->stretch[axis] - d->cofactor[axis]) +
                                           tension * (unit_along(axis) + d->cofactor[axis]));
}

/* The strains that vary along an axis are those of a plate that is bent across it. A plate's faces bear no
 * stress, which is why the cell locks neither in shear nor in volume. */
INLINE void add_bending(const global NbElasticSolid *solid, const Deformation *d, const float *scale,
                        const float3 *modes, int across, float3 *pulls) {
    int i = (across + 1) % DIMENSIONS, j = (across + 2) % DIMENSIONS, mode_i = 1 << i | 1 << across,
        mode_j = 1 << j | 1 << across;
    float3 along_i = unit_along(i) + d->stretch[i], bend_i = scale[i] * modes[mode_i];
#if DIMENSIONS == 3
    float3 along_j = unit_along(j) + d->stretch[j], bend_j = scale[j] * modes[mode_j];
    float strain_i = DOT(along_i, bend_i), strain_j = DOT(along_j, bend_j);
    float moment_i = solid->plate * THIRD * (strain_i + solid->poisson * strain_j),
          moment_j = solid->plate * THIRD * (strain_j + solid->poisson * strain_i),
          twist = solid->shear * THIRD * (DOT(along_i, bend_j) + DOT(along_j, bend_i));
    pulls[mode_i] += scale[i] * (moment_i * along_i + twist * along_j);
    pulls[mode_j] += scale[j] * (moment_j * along_j + twist * along_i);
    pulls[1 << i] += scale[i] * (moment_i * bend_i + twist * bend_j);
    pulls[1 << j] += scale[j] * (moment_j * bend_j + twist * bend_i);
#else
    float moment = scale[i] * (solid->plate * THIRD) * DOT(along_i, bend_i);
    pulls[mode_i] += moment * along_i;
    pulls[1 << i] += moment * bend_i;
#endif
}

INLINE void add_warping(const global NbElasticSolid *solid, const Deformation *d, const float *scale,
                        const float3 *modes, int axis, float3 *pulls) {
    float3 along = unit_along(axis) + d->stretch[axis], warp = scale[axis] * modes[CORNERS - 1];
    float youngs = 2.0f * solid->shear * (1.0f + solid->poisson),
          moment = scale[axis] * (youngs * (THIRD * THIRD)) * DOT(along, warp);
    pulls[CORNERS - 1] += moment * along;
    pulls[1 << axis] += moment * warp;
}

INLINE float3 turned_by(float3 turn, float3 v) {
    return DIMENSIONS == 3 ? cross(turn, v) : turn.z * (float3)(-v.y, v.x, 0.0f);
}

/* Takes a small turn out of the modes. */
INLINE void turn_back(float3 turn, const float *scale, float3 *modes) {
    FOR_CORNERS (mode) modes[mode] -= turned_by(turn, modes[mode]);
#pragma unroll
    for (int axis = 0; axis < DIMENSIONS; axis++)
        modes[1 << axis] -= turned_by(turn, unit_along(axis)) * (1.0f / scale[axis]);
}

/* The nodes' leads take in the `damping` time. The cell's own turn in that time is left out, or else the
 * viscosity would brake a solid that spins. */
INLINE void find_corner_forces(const Elastic *elastic, const global NbElasticSolid *solid, uint cell,
                               float damping, float3 *forces) {
    float4 row = ELASTIC_PART(float4, elastic, NB_CELL_SCALES)[cell];
    float scale[3] = {row.x, row.y, row.z};
    float3 modes[CORNERS];
    find_modes(elastic, cell, ELASTIC_PART(float4, elastic, NB_NODE_LEADS), modes);
    turn_back(damping * ELASTIC_PART(float4, elastic, NB_CELL_SPINS)[cell].xyz, scale, modes);
    Deformation d = deformation_of(modes, row.xyz);
    FOR_CORNERS (corner) forces[corner] = 0.0f;
    add_stretching(solid, &d, scale, forces);
#pragma unroll
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        add_bending(solid, &d, scale, modes, axis, forces);
        if (DIMENSIONS == 3) add_warping(solid, &d, scale, modes, axis, forces);
    }
    transform_corners(forces, -1.0f);
    FOR_CORNERS (corner) forces[corner] *= -row.w;
}

INLINE Deformation deformation_now(const Elastic *elastic, uint cell) {
    float3 modes[CORNERS];
    find_modes(elastic, cell, NODE_STATES(elastic, NB_DISPLACEMENT_RESIDUES), modes);
    return deformation_of(modes, ELASTIC_PART(float4, elastic, NB_CELL_SCALES)[cell].xyz);
}

/* Half the curl of the velocity. */
INLINE float3 cell_spin(const Elastic *elastic, uint cell, const Deformation *d, float3 scale) {
    float3 rates[CORNERS], curl = 0.0f;
    float scales[3] = {scale.x, scale.y, scale.z};
    FOR_CORNERS (corner)
        rates[corner] = NODE_STATES(elastic, NB_VELOCITIES)[node_at(elastic, cell, corner)].xyz;
    transform_corners(rates, 1.0f);
#pragma unroll
    for (int axis = 0; axis < DIMENSIONS; axis++)
        curl += scales[axis] * cross(unit_along(axis) + d->cofactor[axis], rates[1 << axis]);
    return 0.5f / fmax(1.0f + d->swelling, LEAST_VOLUME) * curl;
}

/* Nanson's formula, from an area at rest along the lattice's axes to one in the domain. */
INLINE float3 area_in_cell(const Elastic *elastic, const global NbElasticPoint *point, float3 area) {
    Deformation d = deformation_now(elastic, point->cell);
    area += area.x * d.cofactor[0] + area.y * d.cofactor[1] + IN_3D(area.z * d.cofactor[2]);
    return times(ELASTIC_SOLID(elastic, point->solid)->rotation, area);
}

/* Of an area at a wall particle, from how that was drawn. */
INLINE float3 deformed_area(global NbElasticHead *buffer, int tag, ulong id, float3 area) {
    Elastic elastic = open_elastic(buffer);
    return area_in_cell(&elastic, point_of_wall(buffer, tag, id),
                        times_transposed(ELASTIC_SOLID(&elastic, TAG_SPECIES(tag))->rotation, area));
}

/* Of the cell's quickest mode. A mesh has none that is quicker than those of its cells. */
INLINE float frequency_squared(const global NbElasticSolid *solid, const Deformation *d, float3 scale) {
    float scales[3] = {scale.x, scale.y, scale.z}, areas = 0.0f, widest = 0.0f, longest = 0.0f, finest = 0.0f;
#pragma unroll
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        float3 area = unit_along(axis) + d->cofactor[axis], side = unit_along(axis) + d->stretch[axis];
        areas += scales[axis] * scales[axis] * DOT(area, area);
        widest = fmax(widest, DOT(area, area));
        longest = fmax(longest, DOT(side, side));
        finest = fmax(finest, scales[axis]);
    }
    float volume = fmax(1.0f + d->swelling, LEAST_VOLUME),
          shearing = solid->shear * (longest + widest / (volume * volume)) +
                     (DIMENSIONS - 1) * solid->lame * fabs(d->swelling) * sqrt(longest);
    return (solid->lame * areas + shearing * finest * finest) / solid->density;
}
